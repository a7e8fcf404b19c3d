"""The outline of the body diagram, seen from the front, in the window and in reports."""

from limbwise.core.anatomy import Level
from limbwise.core.labels import Point2D
from limbwise.core.skeleton import Limb

SIZE = (108, 184)
ENDS = {Level.NONE: 0, Level.ABOVE: 0.62, Level.BELOW: 1.55, Level.INTACT: 3}
"""Where each level ends, in segments from the limb's root."""
_SIDE = ((15, 39), (11, 72), (11, 96))
TRUNK = [(SIZE[0] / 2 + x, y) for x, y in (*_SIDE, *((-x, y) for x, y in reversed(_SIDE)))]
_ARM = ((19, 41), (29, 70), (38, 97), (41, 106))
_LEG = ((9, 97), (13, 135), (15, 170), (22, 176))
"""Shoulder or hip, the middle joint, the far joint and the tip: out from the midline, and down."""


def point_along_limb(limb: Limb, segments: float) -> Point2D:
    corners, index = _ARM if limb.is_arm else _LEG, min(int(segments), 2)
    (x0, y0), (x1, y1), share = corners[index], corners[index + 1], segments - index
    return SIZE[0] / 2 + (x0 + (x1 - x0) * share) * (1 if limb.side == "left" else -1), y0 + (y1 - y0) * share


def limb_polyline(limb: Limb, start: float, stop: float) -> list[Point2D]:
    return [point_along_limb(limb, at) for at in (start, *(joint for joint in (1, 2) if start < joint < stop), stop)]
