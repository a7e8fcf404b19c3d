"""Measurements on the picture, and the lines and captions that show them in the window and in exports alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from limbwise.arrays import Box
from limbwise.core import colours
from limbwise.core.colours import Colour
from limbwise.core.joint_angles import direction_of, measure_joint_angles, turn_between
from limbwise.core.labels import Point2D
from limbwise.core.pose import Pose
from limbwise.core.skeleton import STANDS_IN_FOR, mirror_name

_ARC_STEPS = 16
_JOINT_RADII_PER_PERSON = 14
_ARC_FRACTION_OF_ARM = 0.35
_SIZE_WITHOUT_BOX = 300
_CAPTION_GAP_IN_HEIGHTS = 0.2


class MeasurementKind(StrEnum):
    """Projects store these values."""

    JOINT_ANGLES = "joint angles"
    TRAIL = "trail"
    PLUMB_LINE = "plumb line"
    ANGLE = "angle"
    DISTANCE = "distance"


@dataclass(frozen=True)
class Pin:
    """What a measurement is fixed to: a track's keypoint, which it follows, or else a place in the picture."""

    track: int | None = None
    point: str | None = None
    place: Point2D | None = None


@dataclass(frozen=True)
class Measurement:
    """An angle's corner is the second of its three pins. The one pin of joint angles has only a track."""

    kind: MeasurementKind
    pins: tuple[Pin, ...]
    frame: int
    """Where it was made."""


@dataclass(frozen=True)
class Stroke:
    """A line through places in the frame, perhaps with a caption."""

    places: Sequence[Point2D]
    colour: Colour = colours.MIDDLE
    caption: str = ""
    caption_place: Point2D = (0, 0)
    caption_side: int = 0
    """The caption lies to the left of its place for -1, to the right for 1, and above it for 0."""
    is_faint: bool = False


def trace_joint_angles(pose: Pose) -> list[Stroke]:
    """Return a wedge at each joint. The captions of a left and a right joint point away from each other."""
    size = max(pose.box[2] - pose.box[0], pose.box[3] - pose.box[1]) if pose.box else _SIZE_WITHOUT_BOX
    radius = size / _JOINT_RADII_PER_PERSON
    placed = pose.placed
    angles = measure_joint_angles(pose)
    corners = {STANDS_IN_FOR.get(angle.joint, angle.joint): placed[angle.joint] for angle in angles}
    centre = ((pose.box[0] + pose.box[2]) / 2, 0.0) if pose.box else (0.0, 0.0)
    strokes = []
    for angle in angles:
        x, y = corner = placed[angle.joint]
        is_left = angle.joint.startswith("left")
        opposite = corners.get(mirror_name(STANDS_IN_FOR.get(angle.joint, angle.joint)), centre)
        side = -1 if (x, not is_left) < (opposite[0], is_left) else 1
        caption = f"{'L' if is_left else 'R'} {round(angle.degrees)}°{'?' if angle.is_doubtful else ''}"
        wedge = [corner, *_trace_arc(corner, radius, angle.neutral, angle.turn), corner]
        strokes.append(Stroke(wedge, colours.LEFT if is_left else colours.RIGHT, caption, (x + side * radius, y), side))
    return strokes


def trace_angle(first: Point2D, corner: Point2D, last: Point2D) -> list[Stroke]:
    """Return both arms, and an arc with the angle between them."""
    start = direction_of(corner, first)
    turn = turn_between(start, direction_of(corner, last))
    radius = _ARC_FRACTION_OF_ARM * min(math.dist(corner, first), math.dist(corner, last))
    arc = _trace_arc(corner, radius, start, turn)
    middle = arc[len(arc) // 2]
    caption = f"{abs(math.degrees(turn)):.0f}°"
    side = 1 if middle[0] >= corner[0] else -1
    return [Stroke([first, corner, last]), Stroke(arc, caption=caption, caption_place=middle, caption_side=side)]


def trace_distance(start: Point2D, stop: Point2D, metres_per_pixel: float | None) -> list[Stroke]:
    """Return the line, with its length in centimetres if the video has a scale, and else in pixels."""
    pixels = math.dist(start, stop)
    caption = f"{100 * pixels * metres_per_pixel:.1f} cm" if metres_per_pixel else f"{pixels:.0f} px"
    middle = (start[0] + stop[0]) / 2, (start[1] + stop[1]) / 2
    is_upright = abs(stop[1] - start[1]) > abs(stop[0] - start[0])
    return [Stroke([start, stop], caption=caption, caption_place=middle, caption_side=int(is_upright))]


def trace_plumb_line(place: Point2D, frame_height: int) -> list[Stroke]:
    return [Stroke([(place[0], 0), (place[0], frame_height - 1)])]


def place_caption(place: Point2D, side: int, size: tuple[float, float], taken: Sequence[Box]) -> Box:
    """Return the box of a caption of this width and height. It moves down rather than cover a box that is `taken`."""
    width, height = size
    gap = _CAPTION_GAP_IN_HEIGHTS * height
    left = place[0] - width / 2 + side * (width / 2 + gap)
    top = place[1] - height / 2 if side else place[1] - height - gap
    for other_left, other_top, other_right, other_bottom in sorted(taken, key=lambda box: box[1]):
        if left < other_right and other_left < left + width and top < other_bottom and other_top < top + height:
            top = other_bottom + 1
    return left, top, left + width, top + height


def list_captioned(strokes: Sequence[Stroke]) -> list[Stroke]:
    """Return the strokes that have a caption, in the order in which to place those: from the top down."""
    return sorted((stroke for stroke in strokes if stroke.caption), key=lambda stroke: stroke.caption_place[1])


def _trace_arc(centre: Point2D, radius: float, start: float, turn: float) -> list[Point2D]:
    directions = (start + turn * step / _ARC_STEPS for step in range(_ARC_STEPS + 1))
    return [(centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)) for angle in directions]
