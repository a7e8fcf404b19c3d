"""Joint angles and the filtering before them, on poses worked by hand and on a synthetic walker."""

import numpy as np
import pytest

from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.analysis.gait.segment_lengths import enforce_segment_lengths
from limbwise.core.trajectories import Trajectories
from tests.support.synthetic_walker import film_side_on, make_walker, replace_points, transform_paths, turn_paths

WALK = make_walker()
in_2d_and_3d = pytest.mark.parametrize("view", [film_side_on, lambda paths: paths], ids=["2D", "3D"])


def point_down_at(degrees):
    return np.array([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees)), 0])


@pytest.mark.parametrize("is_2d", [True, False])
def test_angles_worked_by_hand(is_2d):
    points = {}
    for side, z in (("left", -0.1), ("right", 0.1)):
        joints = {"hip": np.array([0, 1, 0 if is_2d else z])}
        joints["knee"] = joints["hip"] + 0.4 * point_down_at(30)
        joints["ankle"] = joints["heel"] = joints["knee"] + 0.4 * point_down_at(-20)
        joints["toe"] = joints["ankle"] + 0.2 * point_down_at(85)
        joints["shoulder"] = joints["hip"] - 0.5 * point_down_at(-10)
        joints["elbow"] = joints["shoulder"] + 0.3 * point_down_at(-40)
        joints["wrist"] = joints["elbow"] + 0.3 * point_down_at(20)
        points |= {f"{side}_{joint}": place[None] for joint, place in joints.items()}
    angles = compute_joint_angles(Trajectories(points, 30, is_2d=is_2d))
    expected = {"hip": 40, "thigh": 30, "knee": 50, "ankle": 15, "trunk": 10, "shoulder": -30, "elbow": 60}
    if not is_2d:
        expected |= {"hip_abduction": 0, "trunk_sway": 0}
    assert {joint: float(angle[0]) for (joint, _), angle in angles.items()} == pytest.approx(expected, abs=1e-6)


@in_2d_and_3d
@pytest.mark.parametrize(
    "walk", [turn_paths(WALK, 180), transform_paths(WALK, lambda path: path * [-1, 1, 1])], ids=["back", "mirrored"]
)
def test_angles_are_the_same_walking_back_or_in_a_mirror(view, walk):
    expected = compute_joint_angles(view(WALK))
    for key, angle in compute_joint_angles(view(walk)).items():
        assert angle == pytest.approx(expected[key], abs=1e-6), key


@in_2d_and_3d
def test_a_residual_limb_below_the_knee_has_the_knees_angle_and_changes_no_other(view):
    intact = compute_joint_angles(view(WALK))
    end = (WALK.points["left_knee"] + WALK.points["left_ankle"]) / 2
    angles = compute_joint_angles(view(replace_points(WALK, "left_ankle", below_left_knee_end=end)))
    assert angles["residual_leg", "left"] == pytest.approx(intact["knee", "left"])
    for key, angle in intact.items():
        assert angles[key] == pytest.approx(angle, abs=1e-6), key


@in_2d_and_3d
def test_a_residual_limb_above_the_knee_has_the_hips_angle_and_no_knee(view):
    end = (WALK.points["left_knee"] + WALK.points["left_hip"]) / 2
    angles = compute_joint_angles(view(replace_points(WALK, "left_ankle", "left_knee", above_left_knee_end=end)))
    assert ("knee", "left") not in angles
    assert angles["residual_leg", "left"] == pytest.approx(compute_joint_angles(view(WALK))["hip", "left"])


def test_filtering_has_no_lag_fills_short_gaps_and_leaves_long_ones():
    wave = np.sin(2 * np.pi * WALK.times)[:, None] * np.ones(3)
    with_gaps = wave.copy()
    with_gaps[30:33] = with_gaps[90:100] = np.nan
    filtered = lowpass_filter(Trajectories({"nose": with_gaps}, 30)).points["nose"]
    assert np.flatnonzero(np.isnan(filtered[:, 0])).tolist() == list(range(90, 100))
    assert np.nanmax(abs(filtered - wave)) < 0.03


@pytest.fixture
def with_long_pylon():
    """The left shank is a prosthesis that is longer than the right, and is hidden for 20 frames."""
    pylon = WALK.points["left_knee"] + 1.2 * (WALK.points["left_ankle"] - WALK.points["left_knee"])
    pylon[60:80] = np.nan
    return film_side_on(replace_points(WALK, "left_ankle", left_device_ankle=pylon, below_left_knee_end=pylon / 2))


def test_rigid_segments_keep_each_legs_own_lengths_and_gaps(with_long_pylon):
    for name, path in enforce_segment_lengths(with_long_pylon).points.items():
        assert path == pytest.approx(with_long_pylon.points[name], abs=0.01, nan_ok=True), name


def test_rigid_segments_reduce_noise(with_long_pylon):
    random = np.random.default_rng(0)
    noisy = transform_paths(with_long_pylon, lambda path: path + random.normal(0, 5, path.shape) * [1, 1, 0])
    rigid = enforce_segment_lengths(noisy)
    for name in ("left_knee", "left_device_ankle", "right_ankle"):
        true = with_long_pylon.points[name]
        assert np.nanstd(rigid.points[name] - true) < 0.92 * np.nanstd(noisy.points[name] - true), name
