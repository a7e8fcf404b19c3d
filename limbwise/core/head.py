"""Where a person's head is, and how large, for the scores that are measured in heads."""

import math
from collections.abc import Mapping

import numpy as np

from limbwise.arrays import Box
from limbwise.core.labels import Point2D
from limbwise.core.skeleton import JOINT_GROUPS

FACE_KEYPOINTS = JOINT_GROUPS["Head"]
HEAD_SIZE_PER_TRUNK = 0.5
"""A head's size as a fraction of the trunk's length. As in PoseTrack, its size is 0.6 of its own box's diagonal."""
HEAD_SIZE_PER_DIAGONAL = 0.125
"""A head's size as a fraction of the diagonal of the person's box, for when the trunk is not placed."""
_HEAD_OFFSET_PER_TRUNK = 0.4
"""How far the head's centre lies beyond the shoulders, as a fraction of the trunk's length."""


def mean_position(places: Mapping[str, Point2D], *names: str) -> Point2D | None:
    """Return the mean of those of these points that are placed, or None if none is."""
    found = [places[name] for name in names if name in places]
    if not found:
        return None
    x, y = np.mean(found, axis=0).tolist()
    return x, y


def locate_trunk(places: Mapping[str, Point2D]) -> tuple[Point2D, Point2D] | None:
    """Return the middle of the shoulders and that of the hips, or None if they give the trunk no length."""
    shoulders = mean_position(places, *JOINT_GROUPS["Shoulder"])
    hips = mean_position(places, *JOINT_GROUPS["Hip"])
    return (shoulders, hips) if shoulders and hips and shoulders != hips else None


def estimate_head(places: Mapping[str, Point2D], box: Box) -> tuple[Point2D, float]:
    """Return the centre and the size of a person's head, in pixels, from their placed points and their box."""
    if trunk := locate_trunk(places):
        (x, y), (hip_x, hip_y) = trunk
        size = HEAD_SIZE_PER_TRUNK * math.dist(*trunk)
        guess = x + _HEAD_OFFSET_PER_TRUNK * (x - hip_x), y + _HEAD_OFFSET_PER_TRUNK * (y - hip_y)
    else:
        left, top, right, bottom = box
        size = HEAD_SIZE_PER_DIAGONAL * math.dist((left, top), (right, bottom))
        guess = (left + right) / 2, top + size / 2
    return mean_position(places, *FACE_KEYPOINTS) or guess, size
