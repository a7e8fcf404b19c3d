"""A residual limb has one length, so its end keeps one place along its segment. This is that place, as a fraction."""

import math
from collections.abc import Mapping
from dataclasses import replace

from limbwise.core.labels import LIKELY, Point2D, PointProposal
from limbwise.core.pose import Pose
from limbwise.core.skeleton import END_SEGMENT, LIMB_OF

_MAX_DEGREES_OFF_SEGMENT = 40
_MIN_FRACTION = 0.05
_MAX_FRACTION = 1.05

Segment = tuple[Point2D, Point2D]


def find_segment(end: str, pose: Pose, proposals: Mapping[str, PointProposal]) -> Segment | None:
    """Return the joint that an end hangs from, and the next one along the limb's prosthesis. A bare limb has none.

    Where nobody has said whether a prosthesis is worn, a joint that the model is sure of stands for the prosthesis's.
    """
    limb = LIMB_OF[end]
    near, far = END_SEGMENT[end]
    placed = {name: point.place for name, point in pose.points.items() if point.place}
    stop = placed.get(far) or placed.get(limb.device_joints[far])
    if not stop and far == limb.joints[2]:
        stop = placed.get(limb.device_tip)
    if not stop and pose.worn[limb] is None and far in proposals and proposals[far].presence > LIKELY:
        stop = proposals[far].place
    return (placed[near], stop) if stop and near in placed and placed[near] != stop else None


def move_ends(pose: Pose, proposals: Mapping[str, PointProposal], fractions: Mapping[str, float]) -> Pose:
    """Return a pose with each of these ends at its place along its segment, unless it is a label."""
    points = dict(pose.points)
    for end, fraction in fractions.items():
        point = pose.points[end]
        if isinstance(point.source, PointProposal) and (segment := find_segment(end, pose, proposals)):
            place = move_to_fraction(point.source.place, segment, fraction)
            points[end] = replace(point, place=place, source=replace(point.source, place=place))
    return replace(pose, points=points)


def measure_fraction(place: Point2D, segment: Segment) -> float | None:
    """Return how far along the segment an end lies, or None if it does not lie along it."""
    fraction = math.dist(place, segment[0]) / math.dist(*segment)
    return fraction if _MIN_FRACTION <= fraction <= _MAX_FRACTION and _is_along(place, segment) else None


def move_to_fraction(place: Point2D, segment: Segment, fraction: float) -> Point2D:
    """Return the end at its own place along the segment. It keeps its direction if it can, since a blade is curved."""
    start, stop = segment
    towards = place if place != start and _is_along(place, segment) else stop
    scale = fraction * math.dist(start, stop) / math.dist(start, towards)
    return round(start[0] + scale * (towards[0] - start[0]), 2), round(start[1] + scale * (towards[1] - start[1]), 2)


def _is_along(place: Point2D, segment: Segment) -> bool:
    (x, y), stop = segment
    turn = math.atan2(place[1] - y, place[0] - x) - math.atan2(stop[1] - y, stop[0] - x)
    return abs(math.degrees(math.remainder(turn, math.tau))) <= _MAX_DEGREES_OFF_SEGMENT
