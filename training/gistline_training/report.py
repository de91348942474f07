"""An evaluation as one HTML page that loads nothing from outside."""

from pathlib import Path

import jinja2

from gistline_models.classifier import Classifier
from gistline_models.results import Limits
from gistline_models.summarizer import Summarizer
from gistline_training.evaluation import Evaluation

SHOWN_ROWS, SHOWN_MISTAKES = 10, 50


def render(evaluation: Evaluation, model: Summarizer | Classifier, limits: Limits) -> str:
    ranked = sorted(range(len(evaluation.cases)), key=evaluation.row_scores.__getitem__)
    explanations = {}
    if isinstance(model, Summarizer):
        count = min(SHOWN_ROWS, (len(ranked) + 1) // 2)
        sections = {"Worst rows": ranked[:count], "Best rows": ranked[count:][::-1][:count]}
        shown = [row for rows in sections.values() for row in rows]
        texts = [evaluation.cases[row].text for row in shown]
        results = model.summarize(texts, explain=True, **dict(limits))
        explanations = {row: r.explanation for row, r in zip(shown, results, strict=True)}
    else:
        wrong = [row for row in ranked if not evaluation.row_scores[row]]
        sections = {"First mistakes": wrong[:SHOWN_MISTAKES]}
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return template.render(evaluation=evaluation, sections=sections, explanations=explanations)
