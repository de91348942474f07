"""Takes passages through a classifier's tiers, each as far as its own answer needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gistline_models.manifest import Calibration, TierCalibration
from gistline_models.passages import Flags, Floats, Integers, Passages
from gistline_models.tiers import Opinion, Tier


class Verdict(NamedTuple):
    logits: Floats  # [text, label], calibrated
    strange: Flags  # unlike the training texts
    depths: Integers  # how many tiers were consulted


def mixed(logits: Sequence[Floats], setting: TierCalibration) -> Floats:
    total = sum(weight * one for weight, one in zip(setting.weights, logits, strict=True))
    total = total + np.array(setting.biases or 0, dtype=np.float32)
    return np.where(total > 0, total * setting.upper_slope, total) if setting.upper_slope else total


def chances_from(logits: Floats, multi_label: bool) -> Floats:
    if multi_label:
        return np.exp(-np.logaddexp(0, -logits))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def margins(logits: Floats, label_thresholds: Sequence[float] | None) -> Floats:
    """How far a logit would have to move to change the answer."""
    if label_thresholds is None:
        second, first = np.sort(logits, axis=1)[:, -2:].T
        return first - second
    thresholds = np.array(label_thresholds)
    return np.abs(logits - np.log(thresholds / (1 - thresholds))).min(axis=1)


def _beyond(opinion: Opinion, limits: list[float]) -> Flags:
    return np.logical_or.reduce(opinion.distances > limits, axis=1)


@dataclass(frozen=True)
class Cascade:
    tiers: Sequence[Tier]
    calibration: Calibration

    def judge(self, passages: Passages, threads: int) -> Verdict:
        settings, hand_over = self.calibration.tiers, self.calibration.hand_over
        first = self.tiers[0].consult(passages, threads)
        logits = mixed([first.logits], settings[0])
        strange = _beyond(first, settings[0].strange_above)
        depths = np.ones(len(passages), dtype=np.int64)
        if hand_over:
            doubtful = margins(logits, self.calibration.label_thresholds) < hand_over.margin_below
            depths += doubtful | _beyond(first, hand_over.distances_above)
        if len(rows := np.flatnonzero(depths > 1)):
            second = self.tiers[1].consult(passages.take(rows), threads)
            logits[rows] = mixed([first.logits[rows], second.logits], settings[1])
            strange[rows] |= _beyond(second, settings[1].strange_above)
        return Verdict(logits, strange, depths)
