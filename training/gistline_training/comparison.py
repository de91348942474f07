"""Two models on the same rows: how far they differ, whether that is chance, and where."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gistline_training.metrics import RESAMPLES
from gistline_training.scorecard import Scorecard, aligned, table_row

MOST_ROWS_SHOWN, MOST_CHARACTERS_SHOWN = 20, 100


class ChangedRow(NamedTuple):
    line: int
    text: str
    expected: list[str]
    a: str | list[str]
    b: str | list[str]
    gain: float  # of B over A, in the row's ROUGE-1 or accuracy


@dataclass(frozen=True)
class Comparison:
    a: Scorecard
    b: Scorecard
    lines: list[int]

    @property
    def differences(self) -> dict[str, float]:
        """B less A, in each score that both have."""
        a, b = self.a.scores, self.b.scores
        return {name: round(b[name] - a[name], 2) for name in a if name in b}

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Of 95%, by a seeded bootstrap that scores both models on the same draws of rows."""
        rng, rows, names = np.random.default_rng(0), len(self.lines), list(self.differences)
        gaps = []
        for _ in range(RESAMPLES):
            counts = np.bincount(rng.integers(rows, size=rows), minlength=rows)
            a, b = self.a.resampled(counts), self.b.resampled(counts)
            gaps.append([b[name] - a[name] for name in names])
        bounds = np.percentile(gaps, [2.5, 97.5], axis=0).round(2).T.tolist()
        return {name: (low, high) for name, (low, high) in zip(names, bounds, strict=True)}

    @property
    def worse(self) -> list[str]:
        return [name for name, (_, high) in self.intervals.items() if high < 0]

    @property
    def better(self) -> list[str]:
        return [name for name, (low, _) in self.intervals.items() if low > 0]

    @cached_property
    def changed(self) -> list[ChangedRow]:
        """B's worst losses first."""
        a, b = self.a, self.b
        gains = np.subtract(b.row_scores, a.row_scores).round(2).tolist()
        rows = zip(self.lines, a.cases, a.whole_answers, b.whole_answers, gains, strict=True)
        changed = [
            ChangedRow(line, case.text, list(case.references), first, second, gain)
            for line, case, first, second, gain in rows
            if first != second
        ]
        return sorted(changed, key=lambda row: row.gain)

    def as_dict(self) -> dict[str, Any]:
        return {
            "rows": len(self.lines),
            "a": {"model": self.a.model, **self.a.scores},
            "b": {"model": self.b.model, **self.b.scores},
            "difference": self.differences,
            "intervals": {name: list(span) for name, span in self.intervals.items()},
            "better": self.better,
            "worse": self.worse,
            "changed": [row._asdict() for row in self.changed],
        }

    def summary(self) -> str:
        names, spans = self.differences, self.intervals.values()
        table = [
            ["", *names],
            table_row(f"A  {self.a.model}", {name: self.a.scores[name] for name in names}),
            table_row(f"B  {self.b.model}", {name: self.b.scores[name] for name in names}),
            ["B - A", *(f"{gap:+.2f}" for gap in names.values())],
            ["  95% interval, from", *(f"{low:+.2f}" for low, _ in spans)],
            ["  to", *(f"{high:+.2f}" for _, high in spans)],
        ]
        verdicts = [
            f"B is significantly {word} in {', '.join(scores)}."
            for word, scores in (("worse", self.worse), ("better", self.better))
            if scores
        ] or ["No difference is significant."]
        return "\n".join([f"{len(self.lines):,} rows", aligned(table), *verdicts])

    def as_text(self) -> str:
        gains = np.array([row.gain for row in self.changed])
        lines = [
            self.summary(),
            f"\nAnswers that changed: {len(gains):,}, of which {(gains > 0).sum():,} for the "
            f"better and {(gains < 0).sum():,} for the worse",
        ]
        for row in self.changed[:MOST_ROWS_SHOWN]:
            lines.append(f"line {row.line}: {_short(row.text)}")
            for name, answer in (("expected", row.expected), ("A", row.a), ("B", row.b)):
                lines.append(f"  {name:8}  {_short(answer)}")
        if len(gains) > MOST_ROWS_SHOWN:
            lines.append(f"These are the worst {MOST_ROWS_SHOWN}. --json gives all.")
        return "\n".join(lines)


def _short(answer: str | list[str]) -> str:
    text = answer if isinstance(answer, str) else " | ".join(answer)
    return text[:MOST_CHARACTERS_SHOWN] + "..." * (len(text) > MOST_CHARACTERS_SHOWN)
