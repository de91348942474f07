"""Scores a model on examples, beside a baseline that needs no model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from gistline_models.classifier import Classifier
from gistline_models.summarizer import Summarizer
from gistline_models.words import clean, count_words, first_words
from gistline_training.examples import Example, label_key
from gistline_training.metrics import label_scores, rouge


@dataclass(frozen=True)
class Evaluation:
    model: str
    rows: int
    scores: dict[str, float]
    baseline: str
    baseline_scores: dict[str, float]

    @property
    def beats_baseline(self) -> bool:
        """By the first score: ROUGE-1 or accuracy."""
        main = next(iter(self.scores))
        return self.scores[main] > self.baseline_scores[main]

    def table(self, model: str) -> str:
        rows = [["", *self.scores]] + [
            [name, *(f"{value:.2f}" for value in scores.values())]
            for name, scores in ((model, self.scores), (self.baseline, self.baseline_scores))
        ]
        width = max(len(row[0]) for row in rows)
        return "\n".join(
            name.ljust(width) + "".join(cell.rjust(10) for cell in cells) for name, *cells in rows
        )

    def as_dict(self) -> dict[str, object]:
        baseline = {"name": self.baseline, **self.baseline_scores}
        return {"model": self.model, "rows": self.rows, **self.scores, "baseline": baseline}


def score(model: Summarizer | Classifier, examples: Sequence[Example]) -> dict[str, float]:
    texts, targets = zip(*examples, strict=True)
    if isinstance(model, Summarizer):
        return rouge([result.summary for result in model.summarize(texts)], targets)
    answers = [label_key(result.label or "") for result in model.classify(texts, top_k=1)]
    return label_scores(answers, list(map(label_key, targets)))


def evaluate(model: Summarizer | Classifier, examples: Sequence[Example]) -> Evaluation:
    texts, targets = zip(*examples, strict=True)
    if isinstance(model, Summarizer):
        length = round(fmean(map(count_words, targets)))
        baseline = f"first {length} words"
        baseline_scores = rouge([first_words(clean(text), length) for text in texts], targets)
    else:
        commonest = Counter(targets).most_common(1)[0][0]
        baseline = f"commonest label ({commonest})"
        baseline_scores = label_scores([commonest] * len(targets), targets)
    scores = _rounded(score(model, examples))
    return Evaluation(model.name, len(examples), scores, baseline, _rounded(baseline_scores))


def _rounded(scores: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in scores.items()}
