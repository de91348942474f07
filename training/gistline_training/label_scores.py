"""Scores a classifier, beside the commonest label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from gistline_models.classifier import Classifier
from gistline_models.passages import Flags, Floats, Integers
from gistline_training.examples import Case, count_labels, label_key
from gistline_training.label_metrics import (
    Outcomes,
    Tally,
    calibration_error,
    label_scores,
    reliability,
)
from gistline_training.metrics import interval
from gistline_training.scorecard import Scorecard, rounded, table_row


@dataclass(frozen=True)
class LabelScorecard(Scorecard):
    """Its `cases` spell their labels as the model does."""

    confidences: Floats
    ok: Flags
    outcomes: Outcomes
    label_sets: list[list[str]] | None  # a multi-label model's answers

    def resampled(self, counts: Integers) -> dict[str, float]:
        accuracy = 100 * float(counts @ self.right / counts.sum())
        tallies = self.outcomes.tallies(counts).values()
        return label_scores(accuracy, tallies, micro=self.label_sets is not None)

    @property
    def whole_answers(self) -> Sequence[str | list[str]]:
        return self.label_sets or self.answers

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return self.outcomes.tallies()

    @cached_property
    def right(self) -> Flags:
        return np.array(self.row_scores) > 0

    @property
    def trust(self) -> dict[str, float | None]:
        return {
            "ece": round(calibration_error(reliability(self.confidences, self.right)), 4),
            "coverage": round(100 * float(self.ok.mean()), 2),
            "ok_precision": round(100 * float(self.right[self.ok].mean()), 2)
            if self.ok.any()
            else None,
        }

    def remarks(self) -> list[str]:
        error, coverage, precision = self.trust.values()
        right = "" if precision is None else f", and {precision:.1f}% of those are right"
        return [
            f"Answered with status ok: {coverage:.1f}% of the rows{right}",
            f"Expected calibration error, from 0 to 1: {error:.3f}",
            *super().remarks(),
        ]

    def details(self) -> list[list[str]]:
        weakest_first = sorted(self.tallies.items(), key=lambda item: item[1].scores["f1"])
        rows = [[*table_row(label, one.scores), f"{one.rows:,}"] for label, one in weakest_first]
        return [["label", "precision", "recall", "f1", "rows"], *rows]

    def as_dict(self) -> dict[str, Any]:
        labels = {name: rounded(t.scores) | {"rows": t.rows} for name, t in self.tallies.items()}
        return super().as_dict() | self.trust | {"labels": labels}


def score_labels(model: Classifier, cases: Sequence[Case]) -> LabelScorecard:
    spellings = {label_key(label): label for label in model.labels}
    spelled = {label: spellings.get(label_key(label), label) for label in count_labels(cases)}
    cases = [Case(text, [spelled[label] for label in labels]) for text, labels in cases]
    references = [case.references for case in cases]
    results = model.classify([case.text for case in cases], top_k=1)
    tops = [result.label or "" for result in results]

    def rights(tops: list[str]) -> list[float]:
        return [100.0 * (top in row) for top, row in zip(tops, references, strict=True)]

    def scores(tops: list[str], outcomes: Outcomes) -> dict[str, float]:
        tallies = outcomes.tallies().values()
        return rounded(label_scores(fmean(rights(tops)), tallies, model.multi_label))

    answers = [list(r.scores) if r.labels is None else r.labels for r in results]
    outcomes = Outcomes(answers, references)
    [(commonest, _)] = count_labels(cases).most_common(1) or [("none", 0)]
    return LabelScorecard(
        model.name,
        cases,
        tops,
        rights(tops),
        scores(tops, outcomes),
        {"accuracy": interval(np.array(rights(tops)))},
        f"commonest label ({commonest})",
        scores([commonest] * len(cases), Outcomes([[commonest]] * len(cases), references)),
        np.array([result.confidence or 0.0 for result in results]),
        np.array([result.status == "ok" for result in results]),
        outcomes,
        list(map(sorted, answers)) if model.multi_label else None,
    )
