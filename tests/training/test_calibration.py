"""Thresholds and measures of confidence, on rows whose true chances are known."""

import numpy as np
import pytest

from gistline_models.cascade import chances_from, mixed
from gistline_training.calibration import _fit_mix
from gistline_training.label_metrics import (
    calibration_error,
    mean_average_precision,
    reliability,
)
from gistline_training.thresholds import hand_over_margin, label_thresholds, precision_threshold


def honest(rng, rows):
    confidences = rng.beta(5, 1, rows)
    return confidences, rng.random(rows) < confidences


def test_a_threshold_keeps_its_precision_on_new_rows():
    rng = np.random.default_rng(0)
    new, right = honest(rng, 100_000)
    thresholds = [precision_threshold(*honest(rng, 500), 0.9) for _ in range(100)]
    precisions = np.array([right[new >= threshold].mean() for threshold in thresholds])
    assert np.mean(precisions > 0.885) >= 0.95
    assert np.median(precisions) < 0.92


@pytest.mark.parametrize(
    ("confidences", "right"),
    [([], []), ([0.99] * 10, [True] * 10), ([1.0] * 200, [True] * 150 + [False] * 50)],
    ids=["no rows", "too few", "wrong as often when sure"],
)
def test_rows_that_cannot_show_a_precision_give_no_threshold(confidences, right):
    assert precision_threshold(np.array(confidences), np.array(right, dtype=bool), 0.95) is None


def test_a_model_that_was_always_sure_and_right_is_not_held_to_more_than_was_asked():
    assert precision_threshold(np.full(50, 0.9999), np.full(50, True), 0.95) == 0.95


def test_scaling_undoes_overconfidence_and_ignores_a_useless_tier():
    rng = np.random.default_rng(0)
    logits, noise = rng.normal(0, 2, (2, 4000, 5)).astype(np.float32)
    truth = np.eye(5, dtype=np.float32)[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    mix = _fit_mix([noise, 3 * logits], truth, [0.5, 0.5], [], multi_label=False)
    assert mix.weights == pytest.approx([0, 1 / 3], abs=0.05)
    unmoved = _fit_mix([logits[:0]], truth[:0], [2], [], multi_label=False)
    assert (unmoved.weights, unmoved.biases, unmoved.upper_slope) == ([2], [0] * 5, None)


def test_a_multi_label_model_that_overstates_only_its_likely_labels_is_put_right():
    rng = np.random.default_rng(0)
    odds = rng.normal(-3, 2.5, (4000, 20)).astype(np.float32)
    truth = (rng.random(odds.shape) < chances_from(odds, True)).astype(np.float32)
    stated = np.where(odds > 0, 2 * odds, odds)
    mix = _fit_mix([stated], truth, [1], [], multi_label=True)
    assert mix.upper_slope == pytest.approx(0.5, abs=0.05)
    assert np.abs(chances_from(mixed([stated], mix), True) - chances_from(odds, True)).max() < 0.04


def test_only_a_label_that_is_given_too_seldom_gets_a_bias():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, (1000, 20)).astype(np.float32)
    noisy = logits + rng.gumbel(size=logits.shape) + 3 * (np.arange(20) == 0)
    truth = np.eye(20, dtype=np.float32)[noisy.argmax(axis=1)]
    biases = _fit_mix([logits], truth, [1], [], multi_label=False).biases
    assert biases == pytest.approx([3] + [0] * 19, abs=0.5)


def test_the_student_keeps_more_where_it_errs_less():
    rng = np.random.default_rng(0)
    margins = rng.uniform(0, 10, 2000)

    def line(doubt_ends):
        return hand_over_margin(margins, 0.4 * (rng.random(2000) < 1 - margins / doubt_ends))

    assert 5 < line(doubt_ends=6) < 9
    assert 1.5 < line(doubt_ends=2) < 3
    assert hand_over_margin(margins, np.zeros(2000)) == pytest.approx(1, abs=0.1)


def test_a_label_that_is_hard_to_find_gets_a_lower_threshold():
    rng = np.random.default_rng(0)
    chances = np.column_stack([rng.beta(0.1, 0.1, 5000), rng.beta(1, 8, 5000), np.zeros(5000)])
    easy, hard, absent = label_thresholds(chances, 1.0 * (rng.random(chances.shape) < chances))
    assert (easy, hard, absent) == pytest.approx((0.47, 0.15, 0.5), abs=0.03)


def test_calibration_error_weighs_each_bin_by_its_rows():
    bins = reliability(np.array([1.0, 1.0, 1.0, 0.5]), np.array([True, True, False, True]))
    assert calibration_error(bins) == pytest.approx((3 * 1 / 3 + 0.5) / 4)


def test_mean_average_precision_leaves_out_a_label_with_no_row():
    scores, truth = np.array([[3, 0], [2, 0], [1, 0]]), np.array([[1, 0], [0, 0], [1, 0]])
    assert mean_average_precision(scores, truth) == pytest.approx(100 * (1 + 2 / 3) / 2)
