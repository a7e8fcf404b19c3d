"""Where a picture has changed. The pans and the patches are synthetic, on a real frame."""

import numpy as np
import pytest

from limbwise.video.camera_motion import Background
from limbwise.video.changes import find_changed_box
from tests.support.helpers import read_frames, rectangle_mask


@pytest.fixture(scope="module")
def picture(sample):
    return read_frames(sample, [107])[0]


def compare(before, after, were=(), are=()):
    return find_changed_box(Background.from_picture(before), Background.from_picture(after), were, are)


def test_only_what_is_new_and_is_nobody_known_has_changed(picture):
    entered = picture.copy()
    entered[600:900, 200:300] = (200, 0, 0)
    assert compare(picture, picture) is None
    assert compare(picture, entered) == pytest.approx((200, 600, 300, 900), abs=12)
    assert compare(picture, entered, are=[rectangle_mask(200, 600, 300, 900)]) is None


def test_what_a_known_person_hid_is_new(picture):
    assert compare(picture, picture, were=[rectangle_mask(200, 600, 300, 900)]) == pytest.approx(
        (200, 600, 300, 900), abs=12
    )


def test_after_a_pan_only_what_came_into_view_is_new(picture):
    before, after = (np.ascontiguousarray(picture[:, left : left + 1500]) for left in (0, 80))
    assert compare(before, after) == pytest.approx((1420, 0, 1500, len(picture)), abs=12)
