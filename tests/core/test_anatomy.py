import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.mask import Mask
from limbwise.core.skeleton import COCO_NAMES, NAMES, Limb, mirror_name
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
    assert {NAMES.index(name) for name in anatomy.present} == set(range(17)) - lost | gained
    assert anatomy.level(limb) is level


def test_a_hand_without_an_elbow_is_allowed_but_an_ankle_beyond_an_end_is_not():
    assert Anatomy(frozenset(COCO_NAMES) - {"left_elbow"}, True).level(Limb.LEFT_ARM) is None
    with pytest.raises(LimbwiseError, match="Left ankle"):
        Anatomy(frozenset(COCO_NAMES) | {"below_left_knee_end"}, True)


def test_device_points_come_with_a_prosthesis_and_only_for_joints_that_are_lacking():
    anatomy, bare = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), dict.fromkeys(Limb)
    added = set(anatomy.placeable_points(bare | {Limb.LEFT_LEG: True})) - set(anatomy.placeable_points(bare))
    assert added == {"left_device_ankle", "left_leg_device_tip", "left_heel", "left_toe"}


def test_mirroring_swaps_neighbouring_indices():
    assert [NAMES.index(mirror_name(name)) for name in NAMES] == [0, *(i + (1 if i % 2 else -1) for i in range(1, 25))]


masks = st.builds(
    Mask.from_bitmap, arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)), *[st.integers(0, 9)] * 2
)


@given(masks, masks)
def test_masks_behave_as_whole_bitmaps_do(first, second):
    frame = (0, 0, 24, 24)
    a, b = first.crop_bitmap(frame), second.crop_bitmap(frame)
    assert Mask.from_bytes(first.to_bytes()) == first == Mask.from_bitmap(a)
    assert Mask.union([first, second]) == Mask.from_bitmap(a | b)
    assert first.without(second) == Mask.from_bitmap(a & ~b)
    assert first.overlap_area(second) == np.sum(a & b)
