"""Scores a summarizer, beside the first words of each text."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from gistline_models.facts import unsupported
from gistline_models.passages import Floats, Integers
from gistline_models.results import Limits
from gistline_models.summarizer import Summarizer
from gistline_models.words import clean, count_words, first_words
from gistline_training.examples import Case
from gistline_training.metrics import ROUGES, duc_recall, interval, means, rouge_rows
from gistline_training.scorecard import Scorecard, rounded, table_row

SHARES = {
    "unsupported_share": "Summaries with a name or number that their text lacks",
    "extract_rate": "Summaries with status extract",
    "distinct_share": "Distinct summaries, as a share of distinct texts",
}


@dataclass(frozen=True)
class SummaryScorecard(Scorecard):
    shares: dict[str, float]
    recall: dict[str, float]
    baseline_recall: dict[str, float]
    rouges: Floats  # [row, ROUGES]

    def resampled(self, counts: Integers) -> dict[str, float]:
        return dict(zip(ROUGES, (counts @ self.rouges / counts.sum()).tolist(), strict=True))

    def table(self, model: str) -> list[list[str]]:
        return [
            *super().table(model),
            table_row(f"{model}, recall at 75 bytes", self.recall),
            table_row(f"{self.baseline}, recall at 75 bytes", self.baseline_recall),
        ]

    def remarks(self) -> list[str]:
        lines = [f"{SHARES[name]}: {share:.1f}%" for name, share in self.shares.items()]
        return lines + super().remarks()

    def as_dict(self) -> dict[str, Any]:
        fields = super().as_dict()
        fields["baseline"]["recall_75_bytes"] = self.baseline_recall
        return fields | {"recall_75_bytes": self.recall} | self.shares


def score_summaries(model: Summarizer, cases: Sequence[Case], limits: Limits) -> SummaryScorecard:
    texts, references = zip(*cases, strict=True)
    results = model.summarize(texts, **dict(limits))
    summaries = [result.summary for result in results]
    rows = rouge_rows(summaries, references)
    length = round(fmean(count_words(one) for several in references for one in several))
    length = min(max(length, limits.min_words or 0), limits.max_words or sys.maxsize)
    openings = [first_words(clean(text), length)[: limits.max_chars] for text in texts]
    invented = [
        unsupported(*pair, model.style.english) for pair in zip(summaries, texts, strict=True)
    ]
    shares = {
        "unsupported_share": 100 * fmean(map(bool, invented)),
        "extract_rate": 100 * fmean(result.status == "extract" for result in results),
        "distinct_share": 100 * len(set(summaries)) / len(set(texts)),
    }
    return SummaryScorecard(
        model.name,
        cases,
        summaries,
        rows[:, 0].tolist(),
        rounded(means(rows)),
        dict(zip(ROUGES, map(interval, rows.T), strict=True)),
        f"first {length} words",
        rounded(means(rouge_rows(openings, references))),
        rounded(shares),
        rounded(duc_recall(summaries, references)),
        rounded(duc_recall(openings, references)),
        rows,
    )
