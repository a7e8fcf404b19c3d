"""Calibrating scores."""

import numpy as np
import pytest

from limbwise.models.keypoints.postprocess.calibration import Calibration


def test_calibration_makes_overconfident_scores_true():
    random = np.random.default_rng(0)
    chance = random.uniform(0.1, 0.95, 20_000)
    names = ["left_wrist", "right_hip"] * 10_000
    raw = 1 - (0.1 * (1 - chance) / chance) ** np.tile([0.5, 1], 10_000)
    calibration = Calibration.fit(names, raw, random.random(len(raw)) < chance)
    assert np.abs(calibration(names, raw[:, None])[:, 0] - chance).max() < 0.03


def test_extra_points_get_calibration_curves_of_their_own():
    random = np.random.default_rng(0)
    names = ["left_ankle", "left_heel"] * 1000
    raw = random.uniform(0.1, 0.9, 2000)
    correct = random.random(2000) < np.tile([0.9, 0.3], 1000)
    assert Calibration.fit(names, raw, correct)(names[:2], np.full((2, 1), 0.5))[:, 0] == pytest.approx(
        [0.9, 0.3], abs=0.05
    )


def test_a_calibration_of_the_benchmarks_keypoints_gives_extra_points_its_mean_curve():
    calibration = Calibration([[-1, 1]] * 5 + [[1, -1]] * 5)
    assert calibration(["left_toe"], np.array([[0.8]])) == pytest.approx(0.5)
