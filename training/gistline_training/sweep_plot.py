"""Draws a sweep's quality against its speed, as SVG."""

import math
from typing import Any

import numpy as np

from gistline_training.report import TEMPLATES

WIDTH, HEIGHT, LINE = 480, 340, 14


def plot(sweep: dict[str, Any]) -> str:
    metric = "rouge1" if "rouge1" in sweep["baseline"] else "accuracy"
    results = sweep["presets"] | {sweep["baseline"]["name"]: sweep["baseline"]}
    scores = [result[metric] for result in results.values()]
    rates = [max(result["texts_per_second"], 1) for result in sweep["presets"].values()]
    low, high = 10 * math.floor(min(scores) / 10), 10 * math.floor(max(scores) / 10) + 10
    slow, fast = min(rates) / 1.6, max(rates) * 1.6

    def across(rate: float) -> int:
        return round(WIDTH * math.log(max(rate, 1) / slow) / math.log(fast / slow))

    def down(score: float) -> int:
        return round(HEIGHT * (high - score) / (high - low))

    points, label_y = [], -LINE
    for name, result in sorted(results.items(), key=lambda item: -item[1][metric]):
        rate, y = result.get("texts_per_second"), down(result[metric])
        label_y = max(y, label_y + LINE)  # so that no two names overlap
        points.append((name, None if rate is None else across(rate), y, label_y))
    round_rates = np.outer(10 ** np.arange(7), [1, 2, 5]).ravel().tolist()
    return TEMPLATES.get_template("sweep.svg").render(
        metric=metric,
        width=WIDTH,
        height=HEIGHT,
        bottom=max(HEIGHT + 50, label_y + LINE),
        points=points,
        speed_ticks=[(f"{rate:,}", across(rate)) for rate in round_rates if slow <= rate <= fast],
        score_ticks=[(score, down(score)) for score in range(low, high + 1, 10)],
    )
