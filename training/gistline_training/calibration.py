"""Sets, on held-out rows, how a classifier's logits become confidences and statuses."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import usable_cores
from gistline_models.cascade import Cascade, chances_from, margins, mixed
from gistline_models.classifier import passing
from gistline_models.manifest import Calibration, HandOver, TierCalibration
from gistline_models.passages import Floats
from gistline_models.tiers import STUDENT, Opinion, Tier
from gistline_training.labelled import Labelled
from gistline_training.learner import Report
from gistline_training.minimize import minimize
from gistline_training.strangeness import TrainingDistances
from gistline_training.student_learner import temperature
from gistline_training.thresholds import hand_over_margin, label_thresholds, precision_threshold

DEFAULT_PRECISION = 0.95
# The shares of held-out texts that count as strange: to the last tier, to a student that has an
# encoder behind it, and so far that it asks the encoder.
STRANGE, PLAINLY_STRANGE, WORTH_ASKING = 0.02, 0.005, 0.04
# With fewer held-out rows, the last checkpoint is kept and the encoder reads every text.
ENOUGH_ROWS = 100
ALWAYS = 1e9
STRETCH_PENALTY, ROWS_TO_MOVE_A_BIAS = 4, 6


def calibrate(
    tiers: Sequence[Tier],
    dev: Labelled,
    training_distances: Sequence[TrainingDistances],
    precision: float | None,
    report: Report,
) -> Calibration:
    truth = dev.truth()
    nothing = Opinion(truth, np.zeros((0, 0)))
    opinions = [t.consult(dev.passages, usable_cores()) if len(truth) else nothing for t in tiers]
    enough = len(truth) >= ENOUGH_ROWS

    def limits(place: int, share: float) -> list[float]:
        return training_distances[place].limits(opinions[place].distances, enough, share)

    scales = [temperature(dev.multi_label) if tier.kind == STUDENT else 1 for tier in tiers]
    settings, logits = [], []
    for depth in range(1, len(tiers) + 1):
        raw = [opinion.logits for opinion in opinions[:depth]]
        usual = [scale / depth for scale in scales[:depth]]
        share = STRANGE if depth == len(tiers) and not dev.multi_label else PLAINLY_STRANGE
        settings.append(_fit_mix(raw, truth, usual, limits(depth - 1, share), dev.multi_label))
        logits.append(mixed(raw, settings[-1]))

    lines = label_thresholds(chances_from(logits[-1], True), truth) if dev.multi_label else None
    hand_over = None
    if len(tiers) > 1:
        margin = ALWAYS
        if enough:
            margin = hand_over_margin(
                margins(logits[0], lines), _regrets(logits[0], logits[1], lines)
            )
        hand_over = HandOver(margin_below=margin, distances_above=limits(0, WORTH_ASKING))
    calibration = Calibration(tiers=tuple(settings), hand_over=hand_over, label_thresholds=lines)
    if not dev.multi_label:
        precision = precision or DEFAULT_PRECISION
    return _hold_to(precision, Cascade(tiers, calibration), dev, report)


def _fit_mix(
    logits: Sequence[Floats],
    truth: Floats,
    usual: list[float],
    strange_above: list[float],
    multi_label: bool,
) -> TierCalibration:
    """Temperature scaling (Guo et al. 2017) for each tier, and a bias for each label.

    Few rows move the weights little from `usual`. A bias moves only where its label is given
    several rows too often or too seldom, as a catch-all label is. Most of a multi-label model's
    logits are far below zero and would set the scale alone, so those above it get their own.
    """
    stacked, targets = torch.tensor(np.stack(logits, axis=2)), torch.tensor(truth)
    stretches = torch.zeros(len(usual), requires_grad=True)
    bend = torch.zeros(1, requires_grad=True)
    biases = torch.zeros(truth.shape[1], requires_grad=True)
    error = functional.binary_cross_entropy_with_logits if multi_label else functional.cross_entropy

    def weights() -> Tensor:
        return torch.tensor(usual) * stretches.exp()

    def loss() -> Tensor:
        sums = stacked @ weights() + biases
        if multi_label:
            sums = sums + sums.relu() * bend.expm1()
        total = error(sums, targets, reduction="sum")
        total += STRETCH_PENALTY * (stretches.square().sum() + bend.square().sum())
        total += ROWS_TO_MOVE_A_BIAS * (biases.square() + 1e-3).sqrt().sum()
        return total / (len(truth) + 1)

    minimize(loss, [stretches, bend, biases])
    return TierCalibration(
        weights=weights().tolist(),
        biases=[round(bias, 3) for bias in biases.tolist()],
        upper_slope=bend.exp().item() if multi_label else None,
        strange_above=strange_above,
    )


def _regrets(student: Floats, both: Floats, lines: list[float] | None) -> Floats:
    """What each row is expected to lose if the student answers it alone."""
    chances = chances_from(both, lines is not None)
    if lines is None:
        return chances.max(axis=1) - chances[np.arange(len(both)), student.argmax(axis=1)]
    flipped = (chances_from(student, True) >= lines) != (chances >= lines)
    return (flipped * np.abs(chances - lines)).max(axis=1)


def _hold_to(
    precision: float | None, cascade: Cascade, dev: Labelled, report: Report
) -> Calibration:
    calibration, truth = cascade.calibration, dev.truth()
    lines, changes = calibration.label_thresholds, {}
    chances, given = truth, truth > 0
    if len(truth):
        verdict = cascade.judge(dev.passages, usable_cores())
        chances = chances_from(verdict.logits, dev.multi_label)
        given = passing(chances, lines) if lines else chances == chances.max(1, keepdims=True)
        given &= ~verdict.strange[:, None]
        if calibration.hand_over:
            share = round(float((verdict.depths > 1).mean()), 3)
            report(f"The student hands {share:.0%} of the held-out rows over to the encoder")
            changes["hand_over"] = calibration.hand_over.model_copy(update={"dev_share": share})
    if precision is None:
        return calibration.model_copy(update=changes)

    found = precision_threshold(chances[given], truth[given] > 0, precision)
    threshold = precision if found is None else float(np.floor(found * 1e6) / 1e6)
    if not lines:
        # Sure answers can make up for any others, but one that is likelier wrong is not ok.
        threshold = max(threshold, min(precision, 0.5))
    if found is None:
        report(
            f"The {len(truth):,} held-out rows cannot support a precision of {precision:g}. "
            f"An answer is ok from a confidence of {precision:g}, but may be wrong more often "
            "than that. Give more or cleaner examples, or a lower --precision."
        )
    else:
        answered = (given & (chances >= threshold)).any(axis=1).sum()
        report(
            f"For a precision of {precision:g}, an answer is ok from a confidence of "
            f"{threshold:.3f}: {answered:,} of {len(truth):,} held-out rows are answered"
        )
    limits = (
        {"label_thresholds": [max(line, min(threshold, 1 - 1e-6)) for line in lines]}
        if lines
        else {"threshold": threshold}
    )
    promise = {"precision": precision, "supported": found is not None}
    return calibration.model_copy(update=changes | limits | promise)
