"""Scores and times several models on the same rows, side by side."""

import time
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from gistline_models.classifier import Classifier
from gistline_models.summarizer import Summarizer
from gistline_training.evaluation import evaluate
from gistline_training.examples import Case
from gistline_training.summary_scores import SummaryScorecard

TURNS, WARMING_TEXTS = 3, 16
TIMED_CHARACTERS = 200_000

Models = Mapping[str, Summarizer | Classifier]


def standings(models: Models, cases: Sequence[Case]) -> dict[str, Any]:
    rates = _rates(models, [case.text for case in cases])
    results = {}
    for name, model in models.items():
        card = evaluate(model, cases)
        results[name] = {"model": model.name, **card.scores, "texts_per_second": round(rates[name])}
        if isinstance(card, SummaryScorecard) and isinstance(model, Summarizer):
            results[name]["extract_rate"] = card.shares["extract_rate"]
            results[name]["unguarded_rouge1"] = evaluate(model.unguarded(), cases).scores["rouge1"]
    baseline = {"name": card.baseline, **card.baseline_scores}
    return {"rows": len(cases), "baseline": baseline, "presets": results}


def _rates(models: Models, texts: Sequence[str]) -> dict[str, float]:
    """Models take turns, so that a slow spell of the machine hits them all."""
    texts = texts[:: 1 + sum(map(len, texts)) // TIMED_CHARACTERS]

    def rate(model: Summarizer | Classifier) -> float:
        model.answer(texts[:WARMING_TEXTS])
        model.reader.forget()
        started = time.perf_counter()
        model.answer(texts)
        return len(texts) / (time.perf_counter() - started)

    turns = [{name: rate(model) for name, model in models.items()} for _ in range(TURNS)]
    return {name: median(turn[name] for turn in turns) for name in models}
