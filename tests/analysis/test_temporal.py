"""Side repair and smoothing, on a synthetic walk seen from the side, whose legs cross twice a second."""

from dataclasses import replace

import numpy as np
import pytest

from limbwise.analysis.scoring.licc import compute_licc
from limbwise.analysis.temporal.postprocess import remove_jitter, repair_side_swaps
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import COCO_NAMES, INDEX, Limb

RATE, SIZE, FRAMES = 30, 400, 90
LEGS = [*Limb.LEFT_LEG.joints, *Limb.RIGHT_LEG.joints]
NO_LABELS = [{}] * FRAMES


def walk():
    time = np.arange(FRAMES)[:, None] / RATE
    x = 280 * time + np.sin(2 * np.pi * time) * [5, 40, 80, -5, -40, -80]
    return np.stack([x, np.tile([200.0, 295, 390], (FRAMES, 2))], -1)


def poses_of(places, names=LEGS):
    return [
        {n: PointProposal(tuple(at), 0.8, 1, "made-up") for n, at in zip(names, pose, strict=True)} for pose in places
    ]


def places_of(poses, names=LEGS):
    return np.array([[pose[name].place for name in names] for pose in poses])


@pytest.mark.parametrize("joints", [[0, 1, 2], [1, 2], [2]])
def test_swapped_stretches_are_put_right_and_true_crossings_are_left(joints):
    true = walk() + np.random.default_rng(0).normal(0, 2, (FRAMES, 6, 2))
    seen, others = true.copy(), [joint + 3 for joint in joints]
    for frames in (slice(20, 25), slice(52, 53), slice(64, 71)):
        seen[frames, joints + others] = true[frames][:, others + joints]
    assert places_of(repair_side_swaps(poses_of(seen), NO_LABELS, LEGS, SIZE)) == pytest.approx(true, abs=20)
    assert repair_side_swaps(poses_of(true), NO_LABELS, LEGS, SIZE) == poses_of(true)


def test_legs_cross_though_an_unsure_model_always_calls_the_hind_one_left():
    true = walk()
    seen = np.where((true[:, 2, 0] > true[:, 5, 0])[:, None, None], np.roll(true, 3, 1), true)
    seen[:, [2, 5]] = np.where(abs(seen[:, 2:3, :1] - seen[:, 5:, :1]) < 40, seen[:, 2:3], seen[:, [2, 5]])
    poses = [{name: replace(point, score=0.4) for name, point in pose.items()} for pose in poses_of(seen)]
    poses[:6] = poses_of(true[:6])
    assert places_of(repair_side_swaps(poses, NO_LABELS, LEGS, SIZE, settled=6)) == pytest.approx(true, abs=40)


def test_heels_change_sides_with_their_ankles():
    true = walk()
    seen = true.copy()
    seen[20:25] = np.roll(true[20:25], 3, 1)
    heels = ["left_heel", "right_heel"]
    poses = poses_of(np.concatenate([seen, seen[:, [2, 5]] + 5], 1), LEGS + heels)
    assert places_of(repair_side_swaps(poses, NO_LABELS, LEGS, SIZE), heels) == pytest.approx(true[:, [2, 5]] + 5)


def test_a_prosthesis_says_which_knee_is_whose():
    true, names = walk(), [name.replace("left_ankle", "left_device_ankle") for name in LEGS]
    seen = true[:, [3, 4, 2, 0, 1, 5]]
    repaired = repair_side_swaps(poses_of(seen, names), NO_LABELS, set(LEGS) - {"left_ankle"}, SIZE)
    assert places_of(repaired, names) == pytest.approx(true, abs=20)


def test_a_label_is_believed_over_the_model():
    true = walk()[3:12]
    labels = [{}] * 4 + [dict(zip(LEGS, map(tuple, true[4]), strict=True))] + [{}] * 4
    repaired = repair_side_swaps(poses_of(np.roll(true, 3, 1)), labels, LEGS, SIZE)
    assert places_of(repaired)[[0, 3, 5, 8]] == pytest.approx(true[[0, 3, 5, 8]])


def test_a_joint_never_changes_places_with_one_that_the_person_lacks():
    seen = walk()
    seen[20:25, [2, 5]] = seen[20:25, [5, 2]]
    assert repair_side_swaps(poses_of(seen), NO_LABELS, set(LEGS) - {"left_ankle"}, SIZE) == poses_of(seen)


def test_smoothing_takes_out_jitter_and_spikes_and_does_not_lag():
    true = walk()
    assert places_of(remove_jitter(poses_of(true), NO_LABELS, SIZE, RATE)) == pytest.approx(true, abs=1.5)
    seen = true + np.random.default_rng(0).normal(0, 4, true.shape)
    seen[40, 2] += 100
    errors = places_of(remove_jitter(poses_of(seen), NO_LABELS, SIZE, RATE)) - true
    assert errors.std() < 2.8
    assert np.abs(errors[40, 2]).max() < 8


def test_an_end_that_jumps_to_where_the_ankle_would_be_does_not_draw_its_neighbours_there():
    true = walk()
    end = (true[:, 1:2] + true[:, 2:3]) / 2
    seen, names = np.concatenate([end, true[:, 2:3]], 1), ["below_left_knee_end", "left_ankle"]
    seen[::12, 0] = true[::12, 2]
    steadied = places_of(remove_jitter(poses_of(seen, names), NO_LABELS, SIZE, RATE), names)
    assert np.abs(steadied[3:, 0] - end[3:, 0]).max() < 6


def test_licc_worked_by_hand():
    labelled, sure = np.zeros((1, 25), bool), np.zeros((1, 25))
    assert compute_licc(labelled, sure) == 0
    for name, value in {"left_knee": 0.9, "below_left_knee_end": 0.4, "right_wrist": 0.5, "nose": 0.1}.items():
        labelled[0, INDEX[name]], sure[0, INDEX[name]] = True, value
    sure[0, COCO_NAMES.index("left_ankle")] = 0.4  # A tie is no success.
    assert (compute_licc(labelled, sure), compute_licc(labelled, sure, ends_only=True)) == pytest.approx((200 / 3, 0))
