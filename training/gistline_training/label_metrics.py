"""Measures of labels and of their confidences."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gistline_models.passages import Flags, Floats, Integers

CALIBRATION_BINS = 15


class Tally(NamedTuple):
    rows: int  # that have the label
    given: int
    right: int

    @property
    def scores(self) -> dict[str, float]:
        return {
            "precision": 100 * self.right / max(self.given, 1),
            "recall": 100 * self.right / max(self.rows, 1),
            "f1": 200 * self.right / max(self.rows + self.given, 1),
        }


class Bin(NamedTuple):
    rows: int
    confidence: float
    accuracy: float


class Outcomes:
    """Which rows have each label, were given it, and were given it rightly."""

    def __init__(
        self, answers: Sequence[Collection[str]], references: Sequence[Collection[str]]
    ) -> None:
        self.names = sorted({label for row in (*answers, *references) for label in row})
        numbers = {name: number for number, name in enumerate(self.names)}
        rights = [set(a).intersection(r) for a, r in zip(answers, references, strict=True)]
        self._cells = [  # in the order of a Tally: [row and label, cell]
            np.array([(i, numbers[label]) for i, row in enumerate(rows) for label in row], int)
            .reshape(-1, 2)
            .T
            for rows in (references, answers, rights)
        ]

    def tallies(self, counts: Integers | None = None) -> dict[str, Tally]:
        """For every label that is a reference or an answer. `counts` repeats rows."""
        totals = [
            np.bincount(labels, None if counts is None else counts[rows], len(self.names))
            for rows, labels in self._cells
        ]
        found = zip(self.names, np.array(totals, int).T.tolist(), strict=True)
        return {name: Tally(*one) for name, one in found if any(one)}


def label_scores(accuracy: float, tallies: Collection[Tally], micro: bool) -> dict[str, float]:
    macro_f1 = fmean([one.scores["f1"] for one in tallies] or [0])
    found = {"accuracy": accuracy, "macro_f1": macro_f1}
    if micro:
        found["micro_f1"] = Tally(*np.sum([(0, 0, 0), *tallies], axis=0).tolist()).scores["f1"]
    return found


def reliability(confidences: Floats, right: Flags) -> list[Bin]:
    """In bins of equal width, without the empty ones."""
    bins = np.minimum(confidences * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [
        Bin(int(m.sum()), float(confidences[m].mean()), float(right[m].mean())) for m in members
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The mean gap between confidence and accuracy, from 0 to 1."""
    gaps = sum(one.rows * abs(one.confidence - one.accuracy) for one in bins)
    return gaps / sum(one.rows for one in bins)


def mean_average_precision(scores: Floats, truth: Floats) -> float:
    """From 0 to 100, over the labels that some row has."""
    ranked = np.take_along_axis(truth, np.argsort(-scores, axis=0), axis=0)
    precisions = ranked.cumsum(axis=0) / np.arange(1, len(ranked) + 1)[:, None]
    positives = truth.sum(axis=0)
    averages = (precisions * ranked).sum(axis=0) / np.maximum(positives, 1)
    return 100 * float(averages.sum() / max(np.count_nonzero(positives), 1))
