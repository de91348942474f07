"""Where to draw a classifier's lines, from its chances on held-out rows."""

import numpy as np
import torch
from torch.nn import functional

from gistline_models.passages import Flags, Floats
from gistline_training.minimize import minimize

# How many standard errors a measured precision must clear its target by.
CAUTION = 1.0
LABEL_THRESHOLDS = (0.1, 0.5)
# The student may keep texts as long as that is expected to cost this share of right answers.
TOLERATED_REGRET = 0.0005
LEAST_HANDED_OVER = 0.1


def precision_threshold(confidences: Floats, right: Flags, precision: float) -> float | None:
    """The lowest confidence above which answers are shown to be right that often, if any."""
    order = np.argsort(-confidences, kind="stable")
    ranked, counts = confidences[order], np.arange(1, len(order) + 1)
    errors = np.sqrt(precision * (1 - precision) / counts)
    shown = right[order].cumsum() / counts - CAUTION * errors >= precision
    shown[:-1] &= ranked[:-1] > ranked[1:]  # a line cannot part equal confidences
    if not shown.any():
        return None
    # Where every row passes, the least sure of them marks no edge.
    return min(float(ranked[-1]), precision) if shown[-1] else float(ranked[shown][-1])


def label_thresholds(chances: Floats, truth: Floats) -> list[float]:
    """Half of each label's best F1, which is the best line for true chances (Lipton et al. 2014).

    It varies far less than the line at which that F1 was seen.
    """
    hits = np.take_along_axis(truth, np.argsort(-chances, axis=0), axis=0).cumsum(axis=0)
    positives = truth.sum(axis=0)
    f1 = 2 * hits / (np.arange(1, len(truth) + 1)[:, None] + positives)
    halves = np.where(positives > 0, f1.max(axis=0, initial=0) / 2, LABEL_THRESHOLDS[1])
    return halves.clip(*LABEL_THRESHOLDS).round(4).tolist()


def hand_over_margin(margins: Floats, regrets: Floats) -> float:
    """The student's least margin, given what keeping each row would lose, from 0 to 1.

    Few rows lose anything, so a logistic curve through them stands in for the rows themselves.
    """
    unit = margins.mean() + 1e-9
    x, y = torch.tensor(margins / unit).float(), torch.tensor(regrets).float()
    curve = torch.zeros(2, requires_grad=True)
    minimize(
        lambda: (
            functional.binary_cross_entropy_with_logits(curve[0] + curve[1] * x, y, reduction="sum")
            + 0.002 * curve.square().sum()
        ),
        [curve],
    )
    ranked = x.sort(descending=True).values
    lost = (curve[0] + curve[1] * ranked).sigmoid().cumsum(0) / len(x)
    kept = min(int((lost <= TOLERATED_REGRET).sum()), int((1 - LEAST_HANDED_OVER) * len(x)))
    return float(ranked[kept] * unit)
