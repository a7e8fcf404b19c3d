"""Where a person's head is, and how large, for the scores that are measured in heads."""

import math
from collections.abc import Mapping

import numpy as np

from limbwise.arrays import Box
from limbwise.core.labels import Point2D
from limbwise.core.skeleton import COCO_NAMES

FACE = COCO_NAMES[:5]
PER_TRUNK, PER_DIAGONAL = 0.5, 0.125
"""A head's size as PoseTrack has it, which is 0.6 of its box's diagonal."""


def mean_position(places: Mapping[str, Point2D], *names: str) -> Point2D | None:
    if not (found := [places[name] for name in names if name in places]):
        return None
    x, y = np.mean(found, 0).tolist()
    return x, y


def locate_trunk(places: Mapping[str, Point2D]) -> tuple[Point2D, Point2D] | None:
    """Return the middle of the shoulders and that of the hips."""
    shoulders, hips = (
        mean_position(places, "left_shoulder", "right_shoulder"),
        mean_position(places, "left_hip", "right_hip"),
    )
    return (shoulders, hips) if shoulders and hips and shoulders != hips else None


def estimate_head(places: Mapping[str, Point2D], box: Box) -> tuple[Point2D, float]:
    if trunk := locate_trunk(places):
        (x, y), (hip_x, hip_y) = trunk
        size, guess = PER_TRUNK * math.dist(*trunk), (x + 0.4 * (x - hip_x), y + 0.4 * (y - hip_y))
    else:
        size = PER_DIAGONAL * math.dist(box[:2], box[2:])
        guess = (box[0] + box[2]) / 2, box[1] + size / 2
    return mean_position(places, *FACE) or guess, size
