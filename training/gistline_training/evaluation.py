"""Scores a model on examples, beside a baseline that needs no model."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from gistline_models.classifier import Classifier
from gistline_models.facts import unsupported
from gistline_models.results import Limits
from gistline_models.summarizer import Summarizer
from gistline_models.words import clean, count_words, first_words
from gistline_training.examples import Case, Example, label_key
from gistline_training.metrics import ROUGES, duc_recall, interval, label_scores, means, rouge_rows

SHARES = {
    "unsupported_share": "Summaries with a name or number that their text lacks",
    "extract_rate": "Summaries with status extract",
    "distinct_share": "Distinct summaries, as a share of distinct texts",
}


@dataclass(frozen=True)
class Evaluation:
    model: str
    cases: Sequence[Case]
    answers: list[str]
    row_scores: list[float]  # by the first of `scores`: ROUGE-1 or accuracy
    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    baseline: str
    baseline_scores: dict[str, float]
    shares: dict[str, float] = field(default_factory=dict)
    recall: dict[str, float] = field(default_factory=dict)
    baseline_recall: dict[str, float] = field(default_factory=dict)

    @property
    def beats_baseline(self) -> bool:
        main = next(iter(self.scores))
        return self.scores[main] > self.baseline_scores[main]

    def table(self, model: str) -> list[list[str]]:
        figures = [(model, self.scores), (self.baseline, self.baseline_scores)]
        if self.recall:
            figures += [(f"{model}, recall at 75 bytes", self.recall)]
            figures += [(f"{self.baseline}, recall at 75 bytes", self.baseline_recall)]
        rows = [[name, *(f"{value:.2f}" for value in row.values())] for name, row in figures]
        spans = {name: f"{low:.1f}-{high:.1f}" for name, (low, high) in self.intervals.items()}
        rows.insert(1, ["  95% interval", *(spans.get(name, "") for name in self.scores)])
        return [["", *self.scores], *rows]

    def remarks(self) -> list[str]:
        lines = [f"{SHARES[name]}: {share:.1f}%" for name, share in self.shares.items()]
        if not self.beats_baseline:
            lines.append(
                f"The baseline wins: the model does not beat the {self.baseline}. "
                "It needs more or better examples, or more minutes."
            )
        return lines

    def as_text(self, model: str) -> str:
        rows = self.table(model)
        width = max(len(row[0]) for row in rows)
        lines = [name.ljust(width) + "".join(c.rjust(13) for c in cells) for name, *cells in rows]
        return "\n".join([*map(str.rstrip, lines), *self.remarks()])

    def as_dict(self) -> dict[str, object]:
        def with_recall(scores: dict[str, float], recall: dict[str, float]) -> dict[str, object]:
            return {**scores, "recall_75_bytes": recall} if recall else {**scores}

        baseline = with_recall(self.baseline_scores, self.baseline_recall)
        return {
            "model": self.model,
            "rows": len(self.cases),
            **with_recall(self.scores, self.recall),
            "intervals": {name: list(span) for name, span in self.intervals.items()},
            **self.shares,
            "baseline": {"name": self.baseline, **baseline},
            "beats_baseline": self.beats_baseline,
        }


def as_cases(examples: Sequence[Example]) -> list[Case]:
    return [Case(text, [target]) for text, target in examples]


def evaluate(
    model: Summarizer | Classifier, cases: Sequence[Case], limits: Limits | None = None
) -> Evaluation:
    if isinstance(model, Summarizer):
        return _evaluate_summaries(model, cases, limits or Limits())
    texts, labels = [case.text for case in cases], [case.references[0] for case in cases]
    answers = [result.label or "" for result in model.classify(texts, top_k=1)]
    given, wanted = list(map(label_key, answers)), list(map(label_key, labels))
    right = 100.0 * (np.array(given) == np.array(wanted))
    commonest = Counter(labels).most_common(1)[0][0]
    return Evaluation(
        model.name,
        cases,
        answers,
        right.tolist(),
        _rounded(label_scores(given, wanted)),
        {"accuracy": interval(right)},
        f"commonest label ({commonest})",
        _rounded(label_scores([commonest] * len(labels), labels)),
    )


def _evaluate_summaries(model: Summarizer, cases: Sequence[Case], limits: Limits) -> Evaluation:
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
    return Evaluation(
        model.name,
        cases,
        summaries,
        rows[:, 0].tolist(),
        _rounded(means(rows)),
        dict(zip(ROUGES, map(interval, rows.T), strict=True)),
        f"first {length} words",
        _rounded(means(rouge_rows(openings, references))),
        _rounded(shares),
        _rounded(duc_recall(summaries, references)),
        _rounded(duc_recall(openings, references)),
    )


def _rounded(scores: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in scores.items()}
