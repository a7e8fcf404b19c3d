"""The Skeleton object, and examples whose rows follow one."""

import numpy as np
import pytest

from limbwise.core.examples import Example, impossible_keypoints
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, FULL_SKELETON, Limb, Skeleton


def test_each_standard_skeleton_extends_the_one_before():
    assert [len(skeleton) for skeleton in (COCO_SKELETON, BENCHMARK_SKELETON, FULL_SKELETON)] == [17, 25, 41]
    assert COCO_SKELETON.extended_with(FULL_SKELETON.ends) == BENCHMARK_SKELETON
    assert BENCHMARK_SKELETON.extended_with(FULL_SKELETON.extras) == FULL_SKELETON


def test_cocos_flip_indices_and_sigmas_are_the_published_ones():
    assert COCO_SKELETON.flip_indices == [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]
    tenths = [0.26, 0.25, 0.25, 0.35, 0.35, 0.79, 0.79, 0.72, 0.72, 0.62, 0.62, 1.07, 1.07, 0.87, 0.87, 0.89, 0.89]
    assert COCO_SKELETON.sigmas == pytest.approx(np.array(tenths) / 10)


def test_an_end_takes_the_sigma_of_the_joint_beyond_it():
    assert BENCHMARK_SKELETON.sigmas[17:] == (0.072, 0.072, 0.062, 0.062, 0.087, 0.087, 0.089, 0.089)


def test_a_flip_exchanges_extra_points_that_are_not_neighbours():
    flipped = FULL_SKELETON.flip_indices[FULL_SKELETON.index("left_leg_device_tip")]
    assert FULL_SKELETON.names[flipped] == "right_leg_device_tip"


def test_a_skeleton_has_only_the_edges_and_limb_points_of_its_own_keypoints():
    skeleton = Skeleton(("left_toe", "left_knee", "left_hip", "nose"))
    assert skeleton.edges == (("left_hip", "left_knee"),)
    assert skeleton.on_limb(Limb.LEFT_LEG) == ("left_toe", "left_knee", "left_hip")
    assert skeleton.select(skeleton.mask({"nose", "left_toe", "right_eye"})) == ("left_toe", "nose")


@pytest.mark.parametrize("names", [("nose", "tail"), ("nose", "nose")])
def test_an_unknown_or_repeated_keypoint_is_refused(names):
    with pytest.raises(ValueError, match="keypoint"):
        Skeleton(names)


def test_an_example_keeps_its_labels_by_name_in_another_skeleton():
    points = np.arange(50.0).reshape(25, 2)
    placed, absent = BENCHMARK_SKELETON.mask({"nose", "left_knee"}), BENCHMARK_SKELETON.mask({"left_ankle"})
    example = Example(None, (0, 0, 9, 9), points, placed, absent)
    moved = example.with_skeleton(Skeleton(("left_heel", "left_ankle", "left_knee")))
    assert (moved.placed.tolist(), moved.absent.tolist()) == ([False, False, True], [False, True, False])
    assert moved.labelled_points["left_knee"].tolist() == [26, 27]


def test_a_limbs_own_joints_rule_out_the_device_points_that_would_replace_them():
    placed = FULL_SKELETON.mask({"left_knee", "below_left_knee_end", "right_knee", "right_ankle"})
    absent = set(FULL_SKELETON.select(impossible_keypoints(placed, FULL_SKELETON))).intersection(FULL_SKELETON.extras)
    assert absent == {"left_device_knee", *Limb.RIGHT_LEG.device_points}
