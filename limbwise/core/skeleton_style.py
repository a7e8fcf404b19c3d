"""How a skeleton is drawn. The canvas, the figures and exported overlays all follow these rules.

A limb end is a diamond, a point on a prosthesis is a square, and every other keypoint is a circle. A label is filled
and a proposal is hollow. Each painter chooses a base size that suits its medium, and multiplies it by `scale`.
"""

from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from limbwise.core.colours import LEFT, MIDDLE, RIGHT, Colour, point_colour
from limbwise.core.labels import Point2D
from limbwise.core.skeleton import DEVICE_POINTS, END_SEGMENT, JOINT_GROUPS, bones_to_draw

_FACE_SCALE = 0.55
"""The face's points lie close together, so they and their bones are drawn smaller."""
_DIAMOND_REACH = 1.45
"""In radii. This makes a diamond as large as the square of the same radius."""


class MarkerShape(Enum):
    """The outline of a keypoint's marker."""

    CIRCLE = auto()
    DIAMOND = auto()
    SQUARE = auto()


@dataclass(frozen=True)
class PointStyle:
    """How one keypoint is drawn."""

    shape: MarkerShape
    colour: Colour
    scale: float

    def corners(self, centre: Point2D, radius: float) -> list[Point2D]:
        """Return the marker's corners in order, for a radius that is already scaled. A circle has none."""
        if self.shape is MarkerShape.CIRCLE:
            return []
        x, y = centre
        if self.shape is MarkerShape.DIAMOND:
            reach = _DIAMOND_REACH * radius
            return [(x, y - reach), (x + reach, y), (x, y + reach), (x - reach, y)]
        return [(x - radius, y - radius), (x + radius, y - radius), (x + radius, y + radius), (x - radius, y + radius)]


@dataclass(frozen=True)
class BoneStyle:
    """How the line between two keypoints is drawn."""

    first: str
    second: str
    colour: Colour
    scale: float


@cache
def style_point(name: str) -> PointStyle:
    """Return how to draw a keypoint."""
    shape = MarkerShape.CIRCLE
    if name in END_SEGMENT:
        shape = MarkerShape.DIAMOND
    elif name in DEVICE_POINTS:
        shape = MarkerShape.SQUARE
    return PointStyle(shape, point_colour(name), _FACE_SCALE if name in JOINT_GROUPS["Head"] else 1)


def style_bones(placed: Container[str]) -> list[BoneStyle]:
    """Return the bones between these keypoints. Each looks like its outer point, unless it joins left to right."""
    bones = []
    for first, second in bones_to_draw(placed):
        outer = style_point(second)
        joins_sides = {style_point(first).colour, outer.colour} == {LEFT, RIGHT}
        bones.append(BoneStyle(first, second, MIDDLE if joins_sides else outer.colour, outer.scale))
    return bones
