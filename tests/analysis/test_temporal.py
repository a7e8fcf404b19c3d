"""Side repair and smoothing, on a synthetic walk seen from the side, whose legs cross twice a second."""

from dataclasses import replace

import numpy as np
import pytest

from limbwise.analysis.temporal.postprocess import remove_jitter, repair_side_swaps
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import Limb

FPS = 30
SIZE = 400
FRAMES = 90
LEGS = [*Limb.LEFT_LEG.joints, *Limb.RIGHT_LEG.joints]
NO_LABELS = [{}] * FRAMES


def make_walk():
    """Return frames x the six joints of `LEGS` x 2, in pixels."""
    time = np.arange(FRAMES)[:, None] / FPS
    x = 280 * time + np.sin(2 * np.pi * time) * [5, 40, 80, -5, -40, -80]
    return np.stack([x, np.tile([200.0, 295, 390], (FRAMES, 2))], -1)


def to_poses(places, names=LEGS):
    return [
        {name: PointProposal(tuple(place), 0.8, 1, "made-up") for name, place in zip(names, pose, strict=True)}
        for pose in places
    ]


def to_array(poses, names=LEGS):
    return np.array([[pose[name].place for name in names] for pose in poses])


@pytest.mark.parametrize("joints", [[0, 1, 2], [1, 2], [2]])
def test_swapped_stretches_are_put_right(joints):
    true = make_walk() + np.random.default_rng(0).normal(0, 2, (FRAMES, 6, 2))
    proposed = true.copy()
    others = [joint + 3 for joint in joints]
    for frames in (slice(20, 25), slice(52, 53), slice(64, 71)):
        proposed[frames, joints + others] = true[frames][:, others + joints]
    assert to_array(repair_side_swaps(to_poses(proposed), NO_LABELS, LEGS, SIZE)) == pytest.approx(true, abs=20)


def test_legs_that_really_cross_are_left_alone():
    true = make_walk() + np.random.default_rng(0).normal(0, 2, (FRAMES, 6, 2))
    assert repair_side_swaps(to_poses(true), NO_LABELS, LEGS, SIZE) == to_poses(true)


def test_legs_cross_though_an_unsure_model_always_calls_the_hind_one_left():
    true = make_walk()
    proposed = np.where((true[:, 2, 0] > true[:, 5, 0])[:, None, None], np.roll(true, 3, 1), true)
    proposed[:, [2, 5]] = np.where(
        abs(proposed[:, 2:3, :1] - proposed[:, 5:, :1]) < 40, proposed[:, 2:3], proposed[:, [2, 5]]
    )
    poses = [{name: replace(point, score=0.4) for name, point in pose.items()} for pose in to_poses(proposed)]
    poses[:6] = to_poses(true[:6])
    assert to_array(repair_side_swaps(poses, NO_LABELS, LEGS, SIZE, settled=6)) == pytest.approx(true, abs=40)


def test_heels_change_sides_with_their_ankles():
    true = make_walk()
    seen = true.copy()
    seen[20:25] = np.roll(true[20:25], 3, 1)
    heels = ["left_heel", "right_heel"]
    poses = to_poses(np.concatenate([seen, seen[:, [2, 5]] + 5], 1), LEGS + heels)
    assert to_array(repair_side_swaps(poses, NO_LABELS, LEGS, SIZE), heels) == pytest.approx(true[:, [2, 5]] + 5)


def test_a_prosthesis_says_which_knee_is_whose():
    true = make_walk()
    names = [name.replace("left_ankle", "left_device_ankle") for name in LEGS]
    proposed = true[:, [3, 4, 2, 0, 1, 5]]
    repaired = repair_side_swaps(to_poses(proposed, names), NO_LABELS, set(LEGS) - {"left_ankle"}, SIZE)
    assert to_array(repaired, names) == pytest.approx(true, abs=20)


def test_a_label_is_believed_over_the_model():
    true = make_walk()[3:12]
    labels = [{}] * 4 + [dict(zip(LEGS, map(tuple, true[4]), strict=True))] + [{}] * 4
    repaired = repair_side_swaps(to_poses(np.roll(true, 3, 1)), labels, LEGS, SIZE)
    assert to_array(repaired)[[0, 3, 5, 8]] == pytest.approx(true[[0, 3, 5, 8]])


def test_a_joint_never_changes_places_with_one_that_the_person_lacks():
    proposed = make_walk()
    proposed[20:25, [2, 5]] = proposed[20:25, [5, 2]]
    assert repair_side_swaps(to_poses(proposed), NO_LABELS, set(LEGS) - {"left_ankle"}, SIZE) == to_poses(proposed)


def test_smoothing_does_not_lag():
    true = make_walk()
    assert to_array(remove_jitter(to_poses(true), NO_LABELS, SIZE, FPS)) == pytest.approx(true, abs=1.5)


def test_smoothing_takes_out_jitter_and_spikes():
    true = make_walk()
    proposed = true + np.random.default_rng(0).normal(0, 4, true.shape)
    proposed[40, 2] += 100
    errors = to_array(remove_jitter(to_poses(proposed), NO_LABELS, SIZE, FPS)) - true
    assert errors.std() < 2.8
    assert np.abs(errors[40, 2]).max() < 8


def test_an_end_that_jumps_to_where_the_ankle_would_be_does_not_draw_its_neighbours_there():
    true = make_walk()
    end = (true[:, 1:2] + true[:, 2:3]) / 2
    proposed = np.concatenate([end, true[:, 2:3]], 1)
    names = ["below_left_knee_end", "left_ankle"]
    proposed[::12, 0] = true[::12, 2]
    smoothed = to_array(remove_jitter(to_poses(proposed, names), NO_LABELS, SIZE, FPS), names)
    assert np.abs(smoothed[3:, 0] - end[3:, 0]).max() < 6
