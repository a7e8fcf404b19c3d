"""Scene cuts: where one frame does not go on from the last."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbwise.arrays import Image

_SIDE = 24
_LEAST_CHANGE = 0.3
_FLAT = 10
_SUDDEN = 3
NEIGHBOURS = 3
"""A change between two frames is compared with this many on either side."""


def make_thumbnail(picture: Image) -> Image:
    stride = max(1, min(picture.shape[:2]) // (6 * _SIDE))
    return np.asarray(cv2.resize(picture[::stride, ::stride], (_SIDE, _SIDE), interpolation=cv2.INTER_AREA))


def measure_change(first: Image, second: Image) -> float:
    """Return 0 for thumbnails with the same shapes in them, and about 1 for unrelated ones. Light matters little."""
    a, b = (one - cv2.GaussianBlur(one, (0, 0), 3) for one in (first.astype(np.float32), second.astype(np.float32)))
    return float(np.square(a - b).sum() / (np.square(a).sum() + np.square(b).sum() + _FLAT * a.size))


def detect_cuts(changes: Sequence[float]) -> list[int]:
    """`changes[n]` is from frame n to n + 1. Return the first frame of each new scene. A pan changes steadily."""
    cuts = []
    for index in np.flatnonzero(np.array(changes) > _LEAST_CHANGE).tolist():
        near = [*changes[max(index - NEIGHBOURS, 0) : index], *changes[index + 1 : index + 1 + NEIGHBOURS]]
        if changes[index] > _SUDDEN * np.median(near or [0]):
            cuts.append(index + 1)
    return cuts
