"""The outline of the body diagram, seen from the front, in the window and in reports."""

from limbwise.core.anatomy import Level
from limbwise.core.labels import Point2D
from limbwise.core.skeleton import Limb

SIZE = (108, 184)
"""The diagram's width and height, in its own units, with y down."""
LEVEL_LENGTHS = {Level.NONE: 0, Level.ABOVE: 0.62, Level.BELOW: 1.55, Level.INTACT: 3}
"""Where each level ends, in segments from the limb's root."""

_MIDLINE = SIZE[0] / 2
# These corners give x as the distance from the midline.
_TRUNK_SIDE = ((15, 39), (11, 72), (11, 96))
_ARM = ((19, 41), (29, 70), (38, 97), (41, 106))
"""The shoulder, elbow, wrist and fingertip."""
_LEG = ((9, 97), (13, 135), (15, 170), (22, 176))
"""The hip, knee, ankle and toe."""
_MIDDLE_JOINT = 1
_FAR_JOINT = 2

TRUNK = [(_MIDLINE + x, y) for x, y in _TRUNK_SIDE] + [(_MIDLINE - x, y) for x, y in reversed(_TRUNK_SIDE)]
"""The corners of the trunk's outline."""


def point_along_limb(limb: Limb, segments: float) -> Point2D:
    """Return the point that lies this many segments, from 0 to 3, from the limb's shoulder or hip."""
    corners = _ARM if limb.is_arm else _LEG
    segment = min(int(segments), _FAR_JOINT)
    fraction = segments - segment
    start_x, start_y = corners[segment]
    stop_x, stop_y = corners[segment + 1]
    offset = start_x + (stop_x - start_x) * fraction
    x = _MIDLINE + offset if limb.side == "left" else _MIDLINE - offset
    return x, start_y + (stop_y - start_y) * fraction


def limb_polyline(limb: Limb, start: float, stop: float) -> list[Point2D]:
    """Return the corners of the part of a limb between two distances, in segments."""
    joints = [joint for joint in (_MIDDLE_JOINT, _FAR_JOINT) if start < joint < stop]
    return [point_along_limb(limb, segments) for segments in (start, *joints, stop)]
