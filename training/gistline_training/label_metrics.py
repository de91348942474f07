"""Measures of labels and of their confidences."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gistline_models.passages import Flags, Floats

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


def tally(
    answers: Sequence[Collection[str]], references: Sequence[Collection[str]]
) -> dict[str, Tally]:
    """For every label that is a reference or an answer."""
    wanted = Counter(label for row in references for label in row)
    given = Counter(label for row in answers for label in row)
    pairs = zip(answers, references, strict=True)
    right = Counter(label for answer, row in pairs for label in answer if label in row)
    return {name: Tally(wanted[name], given[name], right[name]) for name in sorted(wanted + given)}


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
