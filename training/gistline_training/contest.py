"""Scores and times several models on the same rows, side by side."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median
from typing import Any, TypeVar

from gistline_models.classifier import Classifier
from gistline_models.summarizer import Summarizer
from gistline_training.evaluation import evaluate
from gistline_training.examples import Case, thinned
from gistline_training.summary_scores import SummaryScorecard

TURNS, WARMING_TEXTS = 3, 16
TIMED_CHARACTERS = 200_000

Key = TypeVar("Key")
Models = Mapping[str, Summarizer | Classifier]


def standings(models: Models, cases: Sequence[Case]) -> dict[str, Any]:
    timed = [case.text for case in thinned(cases, TIMED_CHARACTERS)]
    rates = in_turns({name: partial(_rate, model, timed) for name, model in models.items()})
    results = {}
    for name, model in models.items():
        card = evaluate(model, cases)
        results[name] = {"model": model.name, **card.scores, "texts_per_second": round(rates[name])}
        if isinstance(card, SummaryScorecard) and isinstance(model, Summarizer):
            results[name]["extract_rate"] = card.shares["extract_rate"]
            results[name]["unguarded_rouge1"] = evaluate(model.unguarded(), cases).scores["rouge1"]
    baseline = {"name": card.baseline, **card.baseline_scores}
    return {"rows": len(cases), "baseline": baseline, "presets": results}


def in_turns(timers: Mapping[Key, Callable[[], float]], turns: int = TURNS) -> dict[Key, float]:
    """Each one's median. They take turns, so that a slow spell of the machine hits them all."""
    rounds = [{key: timer() for key, timer in timers.items()} for _ in range(turns)]
    return {key: median(one[key] for one in rounds) for key in timers}


def _rate(model: Summarizer | Classifier, texts: Sequence[str]) -> float:
    model.answer(texts[:WARMING_TEXTS])
    model.reader.forget()
    started = time.perf_counter()
    model.answer(texts)
    return len(texts) / (time.perf_counter() - started)
