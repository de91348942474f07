"""The commands that answer texts."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from gistline.commands.standard_input import waiting_lines
from gistline_models.config import Task
from gistline_models.loading import load_folder
from gistline_models.results import DEFAULT_TOP_K, Classification, Summary
from gistline_models.words import clean
from gistline_service import registry

log = logging.getLogger("gistline")


def summarize(texts: list[str], model: str, as_json: bool, **options: Any) -> None:
    summarizer = _load(model, "summarizer")
    _answer(
        texts,
        lambda batch: summarizer.summarize(batch, **options),
        Summary.model_dump_json if as_json else _plain_summary,
    )


def _plain_summary(result: Summary) -> str:
    """The summary, and under it an indented line for each alternative or explained word."""
    lines = [result.summary]
    lines += [f"  {other.score:7.2f}  {other.summary}" for other in result.alternatives or ()]
    if explanation := result.explanation:
        for word in explanation.words:
            origin = "{}-{}".format(*word.span) if word.span else "added"
            weights = zip(word.attention, explanation.source_spans, strict=False)
            strongest = sorted(weights, reverse=True)[:3]
            cells = [f"{start}-{end}:{w:.2f}" for w, (start, end) in strongest if w >= 0.01]
            lines.append(f"  {word.word}\t{origin}\t{' '.join(cells)}")
    return "\n".join(lines)


def classify(texts: list[str], model: str, as_json: bool, top_k: int | None, explain: bool) -> None:
    classifier = _load(model, "classifier")
    only_passing = classifier.multi_label and top_k is None
    if top_k is None:
        top_k = DEFAULT_TOP_K if as_json else len(classifier.labels) if only_passing else 1
    _answer(
        texts,
        lambda batch: classifier.classify(batch, top_k=top_k, explain=explain),
        Classification.model_dump_json if as_json else partial(_plain_labels, only_passing),
    )


def _plain_labels(only_passing: bool, result: Classification) -> str:
    """Labels with their scores, and under them an indented line for each explaining span."""
    shown = result.labels or list(result.scores)[:1] if only_passing else result.scores
    cells = [f"{label}\t{result.scores[label]:.2f}" for label in shown]
    lines = ["\t".join(cells + ["unsure"] * (result.status == "unsure"))]
    for ending, spans in (("", result.explanation), ("\tsentence", result.sentences)):
        for evidence in spans or ():
            start, end = evidence.span
            lines.append(f"  {clean(evidence.text)}\t{start}-{end}\t{evidence.weight:.2f}{ending}")
    return "\n".join(lines)


def _load(model: str, task: Task) -> Any:
    return load_folder(registry.find(model, task).folder)


def _answer(
    texts: list[str], answer: Callable[[list[str]], list[Any]], show: Callable[[Any], str]
) -> None:
    truncated = 0
    for batch in [texts] if texts else waiting_lines():
        results = answer(batch)
        truncated += sum(result.truncated for result in results)
        print("\n".join(map(show, results)), flush=True)
    if truncated:
        log.warning(f"Texts too long for the model, read only in part: {truncated:,}.")
