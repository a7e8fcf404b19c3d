"""Masks, and the tools that draw on them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from limbwise.core import mask_tools
from limbwise.core.mask import Mask
from tests.support.helpers import rectangle_mask

BITMAPS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12))


MASKS = st.builds(Mask.from_bitmap, BITMAPS, left=st.integers(0, 9), top=st.integers(0, 9))


@given(MASKS, MASKS)
def test_masks_behave_as_whole_bitmaps_do(first, second):
    frame = (0, 0, 24, 24)
    a, b = first.crop_bitmap(frame), second.crop_bitmap(frame)
    assert Mask.from_bytes(first.to_bytes()) == first == Mask.from_bitmap(a)
    assert Mask.union([first, second]) == Mask.from_bitmap(a | b)
    assert first.without(second) == Mask.from_bitmap(a & ~b)
    assert first.overlap_area(second) == np.sum(a & b)


@pytest.fixture
def ring():
    return rectangle_mask(10, 10, 50, 50).without(rectangle_mask(20, 20, 30, 30))


def test_holes_are_filled(ring):
    assert mask_tools.fill_holes(ring) == rectangle_mask(10, 10, 50, 50)


def test_specks_are_removed(ring):
    assert mask_tools.remove_specks(Mask.union([ring, rectangle_mask(70, 70, 72, 72)])) == ring


def test_a_brush_stroke_is_cut_to_the_frame():
    assert mask_tools.draw_stroke([(2, 20), (30, 20)], 5, (100, 100)).box == (0, 15, 36, 26)
    assert not mask_tools.draw_stroke([(-20, 20)], 5, (100, 100))


def test_a_brush_click_draws_a_disc():
    assert mask_tools.draw_stroke([(20, 20)], 5, (100, 100)).area == pytest.approx(np.pi * 25, rel=0.15)
