"""A scorecard as one HTML page that loads nothing from outside."""

from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from gistline_models.classifier import Classifier
from gistline_models.results import Limits
from gistline_models.summarizer import Summarizer
from gistline_training.label_metrics import reliability
from gistline_training.label_scores import LabelScorecard
from gistline_training.scorecard import Scorecard

SHOWN_ROWS, SHOWN_MISTAKES, SHOWN_LABELS, CURVE_POINTS = 10, 50, 80, 200
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("pages")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def render(card: Scorecard, model: Summarizer | Classifier, limits: Limits) -> str:
    if isinstance(card, LabelScorecard):
        return TEMPLATES.get_template("classifier.html").render(card=card, **_label_parts(card))
    assert isinstance(model, Summarizer)
    ranked = sorted(range(len(card.cases)), key=card.row_scores.__getitem__)
    count = min(SHOWN_ROWS, (len(ranked) + 1) // 2)
    sections = {"Worst rows": ranked[:count], "Best rows": ranked[count:][::-1][:count]}
    shown = [row for rows in sections.values() for row in rows]
    results = model.summarize([card.cases[row].text for row in shown], explain=True, **dict(limits))
    explanations = {row: r.explanation for row, r in zip(shown, results, strict=True)}
    page = TEMPLATES.get_template("summarizer.html")
    return page.render(card=card, sections=sections, explanations=explanations)


def _label_parts(card: LabelScorecard) -> dict[str, Any]:
    surest = np.argsort(-card.confidences, kind="stable")
    right, answered = card.right[surest], np.arange(1, len(surest) + 1)
    curve = np.column_stack([answered / len(surest), right.cumsum() / answered])
    # With several references, a right answer is no confusion of the others.
    confusions = Counter(
        (reference, answer)
        for answer, (_, references) in zip(card.answers, card.cases, strict=True)
        for reference in ([answer] if answer in references else references)
    )
    mistakes: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for (reference, answer), rows in confusions.items():
        totals[reference] += rows
        mistakes.update(dict.fromkeys((reference, answer), rows * (reference != answer)))
    return {
        "bins": reliability(card.confidences, card.right),
        "curve": curve[:: -(len(curve) // CURVE_POINTS + 1)].tolist(),
        "labels": sorted(label for label, _ in mistakes.most_common(SHOWN_LABELS)),
        "label_count": len(mistakes),
        "confusions": confusions,
        "totals": totals,
        "mistakes": surest[~right][:SHOWN_MISTAKES].tolist(),
    }
