"""Which keypoints a body has at each level of a limb."""

import pytest

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, Limb, mirror_name
from limbwise.errors import LimbwiseError


@pytest.mark.parametrize(
    ("limb", "level", "lost", "gained"),
    [
        (Limb.LEFT_ARM, Level.BELOW, {9}, {19}),
        (Limb.RIGHT_ARM, Level.ABOVE, {8, 10}, {18}),
        (Limb.LEFT_LEG, Level.ABOVE, {13, 15}, {21}),
        (Limb.RIGHT_LEG, Level.BELOW, {16}, {24}),
        (Limb.LEFT_LEG, Level.NONE, {13, 15}, set()),
        (Limb.LEFT_LEG, Level.INTACT, set(), set()),
    ],
)
def test_a_level_keeps_the_papers_keypoints(limb, level, lost, gained):
    anatomy = Anatomy.from_levels([(limb, level)])
    assert {BENCHMARK_SKELETON.index(name) for name in anatomy.present} == set(range(17)) - lost | gained
    assert anatomy.level(limb) is level


def test_a_hand_without_an_elbow_is_allowed():
    assert Anatomy(frozenset(COCO_SKELETON) - {"left_elbow"}, declared=True).level(Limb.LEFT_ARM) is None


def test_an_ankle_beyond_an_end_is_refused():
    with pytest.raises(LimbwiseError, match="Left ankle"):
        Anatomy(frozenset(COCO_SKELETON) | {"below_left_knee_end"}, declared=True)


def test_device_points_come_with_a_prosthesis_and_only_for_joints_that_are_lacking():
    anatomy = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])
    bare = dict.fromkeys(Limb)
    added = set(anatomy.placeable_points(bare | {Limb.LEFT_LEG: True})) - set(anatomy.placeable_points(bare))
    assert added == {"left_device_ankle", "left_leg_device_tip", "left_heel", "left_toe"}


def test_mirroring_swaps_neighbouring_indices():
    assert [BENCHMARK_SKELETON.index(mirror_name(name)) for name in BENCHMARK_SKELETON] == [
        0,
        *(i + (1 if i % 2 else -1) for i in range(1, 25)),
    ]
