"""Minimum error rate training (Och 2003): the weights under which the best candidates win."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MOVES = np.linspace(-3, 3, 61)
# The metric is a staircase of each weight. Smoothing it passes over lucky spikes (Cer et al. 2008).
SMOOTHING = np.hanning(13)
SWEEPS = 4


class Scored(NamedTuple):
    log_probability: float
    features: Sequence[float]
    metric: float


def optimize(
    pools: Sequence[Sequence[Scored]],
    start: Floats,
    free: Sequence[int],
    shrinkage: Sequence[float],
) -> Floats:
    """Searches along each `free` weight in turn. A pool holds the candidates for one text.

    `shrinkage` is the cost of each weight's square, in the metric's units.
    """
    shape = len(pools), max(map(len, pools))
    base, metrics = np.full(shape, -np.inf), np.zeros(shape)
    features = np.zeros((*shape, len(start)))
    for row, pool in enumerate(pools):
        for table, column in zip((base, features, metrics), zip(*pool, strict=True), strict=True):
            table[row, : len(pool)] = column

    weights, rows = start.copy(), np.arange(len(pools))
    for feature in [*free] * SWEEPS:
        scores = base + features @ weights
        winners = [(scores + move * features[:, :, feature]).argmax(axis=1) for move in MOVES]
        means = np.pad(metrics[rows, winners].mean(axis=1), len(SMOOTHING) // 2, mode="edge")
        smoothed = np.convolve(means, SMOOTHING, mode="valid")
        cost = shrinkage[feature] * (weights[feature] + MOVES) ** 2 + 1e-6 * np.abs(MOVES)
        weights[feature] += MOVES[(smoothed - cost).argmax()]
    return weights
