"""Find where a picture has changed since an earlier one, allowing for the camera's motion."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Box
from limbwise.core.mask import Mask
from limbwise.video.camera_motion import Background, estimate_motion

_MIN_CHANGE_LEVELS = 14
# In the small picture's pixels.
_SPECK = np.ones((3, 3), np.uint8)
_OUTLINE_SLACK = np.ones((7, 7), np.uint8)
_MIN_EXTENT = 8


def find_changed_box(before: Background, after: Background, were: Sequence[Mask], are: Sequence[Mask]) -> Box | None:
    """Return the box, in the frame's pixels, round all that is new in `after`, or None if nothing is.

    `were` and `are` are the masks of the known people in each picture. These people are not new, but what they hid is.
    """
    height, width = after.grey.shape
    if before.grey.shape != after.grey.shape:
        return 0, 0, width / after.zoom, height / after.zoom
    motion = estimate_motion(before, after, [mask.box for mask in were])
    motion = np.eye(2, 3) if motion is None else motion
    expected = cv2.warpAffine(before.grey, motion, (width, height))
    was_seen = cv2.warpAffine(1 - _paint(were, before), motion, (width, height), flags=cv2.INTER_NEAREST)
    difference = cv2.absdiff(cv2.blur(expected, (3, 3)), cv2.blur(after.grey, (3, 3)))
    is_new = ((difference > _MIN_CHANGE_LEVELS) | (was_seen == 0)) & (
        cv2.dilate(_paint(are, after), _OUTLINE_SLACK) == 0
    )
    pieces = cv2.connectedComponentsWithStats(cv2.morphologyEx(is_new.view(np.uint8), cv2.MORPH_OPEN, _SPECK))[2][1:]
    corners, sizes = np.split(pieces[pieces[:, 2:4].max(1) >= _MIN_EXTENT, :4], 2, axis=1)
    if not len(corners):
        return None
    left, top, right, bottom = np.r_[corners.min(0), (corners + sizes).max(0)] / after.zoom
    return left, top, right, bottom


def _paint(masks: Sequence[Mask], background: Background) -> NDArray[np.uint8]:
    """Return a map of the small picture, which is 1 on the masks."""
    painted = np.zeros_like(background.grey)
    for mask in masks:
        to_small = np.array([[1, 0, mask.left], [0, 1, mask.top]], float) * background.zoom
        small = cv2.warpAffine(mask.bitmap.view(np.uint8), to_small, painted.shape[::-1], flags=cv2.INTER_NEAREST)
        painted[small > 0] = 1
    return painted
