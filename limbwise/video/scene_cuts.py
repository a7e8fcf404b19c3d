"""Detect scene cuts, from how much the thumbnails of neighbouring frames differ."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Image

NEIGHBOURS = 3
"""A change between two frames is compared with this many changes on either side."""

_THUMBNAIL_SIDE = 24
_SAMPLES_PER_THUMBNAIL_PIXEL = 6
"""In each direction. Skipping the rest of a large frame's pixels makes shrinking it quick."""
_LIGHTING_SIGMA = 3
"""In a thumbnail's pixels. What is left after a blur this wide counts as lighting."""
_FLAT_VARIANCE = 10
"""Keeps the noise in two nearly blank frames from counting as a change."""
_MIN_CUT_CHANGE = 0.3
_MIN_CUT_RATIO = 3
"""A cut changes the picture this many times as much as the median of its neighbours. A pan changes it steadily."""


def make_thumbnail(picture: Image) -> Image:
    """Return the picture shrunk to 24 x 24 x RGB."""
    stride = max(1, min(picture.shape[:2]) // (_SAMPLES_PER_THUMBNAIL_PIXEL * _THUMBNAIL_SIDE))
    size = _THUMBNAIL_SIDE, _THUMBNAIL_SIDE
    return np.asarray(cv2.resize(picture[::stride, ::stride], size, interpolation=cv2.INTER_AREA))


def measure_change(first: Image, second: Image) -> float:
    """Return 0 for thumbnails with the same shapes in them, and about 1 for unrelated ones. Light matters little."""
    before = _remove_lighting(first)
    after = _remove_lighting(second)
    energy = np.square(before).sum() + np.square(after).sum() + _FLAT_VARIANCE * before.size
    return float(np.square(before - after).sum() / energy)


def detect_cuts(changes: Sequence[float]) -> list[int]:
    """Return the first frame of each new scene. `changes[n]` is the change from frame n to frame n + 1."""
    cuts = []
    for frame in np.flatnonzero(np.array(changes) > _MIN_CUT_CHANGE).tolist():
        earlier = changes[max(frame - NEIGHBOURS, 0) : frame]
        later = changes[frame + 1 : frame + 1 + NEIGHBOURS]
        if changes[frame] > _MIN_CUT_RATIO * np.median([*earlier, *later] or [0]):
            cuts.append(frame + 1)
    return cuts


def _remove_lighting(thumbnail: Image) -> NDArray[np.float32]:
    values = thumbnail.astype(np.float32)
    return np.asarray(values - cv2.GaussianBlur(values, (0, 0), _LIGHTING_SIGMA))
