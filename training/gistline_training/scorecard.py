"""A model's scores on some rows, beside those of a baseline that needs no model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gistline_models.passages import Integers
from gistline_training.examples import Case


@dataclass(frozen=True)
class Scorecard(ABC):
    model: str
    cases: Sequence[Case]
    answers: list[str]
    row_scores: list[float]  # by the first of `scores`: ROUGE-1 or accuracy
    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    baseline: str
    baseline_scores: dict[str, float]

    @abstractmethod
    def resampled(self, counts: Integers) -> dict[str, float]:
        """`scores`, had each row occurred so many times."""

    @property
    def whole_answers(self) -> Sequence[str | list[str]]:
        return self.answers

    @property
    def beats_baseline(self) -> bool:
        main = next(iter(self.scores))
        return self.scores[main] > self.baseline_scores[main]

    def table(self, model: str) -> list[list[str]]:
        spans = {name: f"{low:.1f}-{high:.1f}" for name, (low, high) in self.intervals.items()}
        return [
            ["", *self.scores],
            table_row(model, self.scores),
            ["  95% interval", *(spans.get(name, "") for name in self.scores)],
            table_row(self.baseline, self.baseline_scores),
        ]

    def remarks(self) -> list[str]:
        if self.beats_baseline:
            return []
        return [
            f"The baseline wins: the model does not beat the {self.baseline}. "
            "It needs more or better examples, or more minutes."
        ]

    def details(self) -> list[list[str]]:
        """A further table, too long for the end of `train`."""
        return []

    def as_text(self, model: str) -> str:
        return "\n".join([aligned(self.table(model)), *self.remarks()])

    def as_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "rows": len(self.cases),
            **self.scores,
            "intervals": {name: list(span) for name, span in self.intervals.items()},
            "baseline": {"name": self.baseline, **self.baseline_scores},
            "beats_baseline": self.beats_baseline,
        }


def table_row(name: str, scores: dict[str, float]) -> list[str]:
    return [name, *(f"{value:.2f}" for value in scores.values())]


def aligned(rows: list[list[str]]) -> str:
    width = max(len(row[0]) for row in rows)
    lines = [name.ljust(width) + "".join(c.rjust(13) for c in cells) for name, *cells in rows]
    return "\n".join(map(str.rstrip, lines))


def rounded(scores: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in scores.items()}
