"""Measure how far a camera's pan or shake moves the picture, from the background."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Box, Floats, Image

_LONG_SIDE = 480
_MAX_CORNERS = 150
_CORNER_QUALITY = 0.01
_CORNER_SPACING = 10
_BOX_MARGIN = 0.2
"""Round each person, as a fraction of their box's longer side."""
_MIN_AGREEING = 8
_MIN_AGREEING_FRACTION = 0.5
# In the small picture's pixels.
_MAX_RESIDUAL = 0.7
_STILL_BELOW = 0.05
"""Smaller shifts are noise, which would add up to a drift on a tripod."""


@dataclass(frozen=True)
class Background:
    """A small grey copy of a frame. `zoom` is its size over the frame's."""

    grey: NDArray[np.uint8]
    zoom: float

    @classmethod
    def from_picture(cls, picture: Image) -> Self:
        zoom = min(_LONG_SIDE / max(picture.shape[:2]), 1)
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        return cls(np.asarray(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), np.uint8), zoom)


def measure_shift(before: Background, after: Background, people: Sequence[Box]) -> Floats:
    """Return x and y in the frame's pixels: how far the background moves, behind the first of the people.

    The people's boxes are those in `before`, and are not followed. The result is NaN if the background is too plain.
    """
    motion = estimate_motion(before, after, people)
    if motion is None:
        return np.full(2, np.nan)
    centre = np.reshape(people[0], (2, 2)).mean(0) * before.zoom
    shift = motion @ np.r_[centre, 1] - centre
    return np.zeros(2) if np.linalg.norm(shift) < _STILL_BELOW else np.asarray(shift / before.zoom)


def estimate_motion(before: Background, after: Background, people: Sequence[Box]) -> Floats | None:
    """Return the 2 x 3 map of the background from one small picture to the other, or None if it is too plain."""
    if before.grey.shape != after.grey.shape:
        return None
    mask = np.ones_like(before.grey)
    for box in np.array(people) * before.zoom:
        margin = _BOX_MARGIN * (box[2:] - box[:2]).max()
        left, top, right, bottom = (box + margin * np.array([-1, -1, 1, 1])).clip(0).astype(int)
        mask[top:bottom, left:right] = 0
    corners = cv2.goodFeaturesToTrack(before.grey, _MAX_CORNERS, _CORNER_QUALITY, _CORNER_SPACING, mask=mask)
    if corners is None or len(corners) < _MIN_AGREEING:
        return None
    moved, status, _ = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, corners, corners.copy())
    is_followed = status.ravel() == 1
    if is_followed.sum() < _MIN_AGREEING:
        return None
    motion, agrees = cv2.estimateAffinePartial2D(
        corners[is_followed], moved[is_followed], ransacReprojThreshold=_MAX_RESIDUAL
    )
    if motion is None or agrees.sum() < max(_MIN_AGREEING, _MIN_AGREEING_FRACTION * is_followed.sum()):
        return None
    return np.asarray(motion, float)
