"""Draw masks and skeletons on an exported picture, by the same rules as the window: see `core.skeleton_style`."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbwise.arrays import Image
from limbwise.core.colours import DEVICE, Colour, person_colour
from limbwise.core.labels import BODY, Point2D
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton_style import PointStyle, style_bones, style_point

_FRACTION_BITS = 4
"""OpenCV takes coordinates as whole numbers, with this many bits of fraction."""
_MASK_OPACITY = 0.3
_DARK = (20, 24, 27)
_RADII_PER_PERSON = 90
"""How many times a marker's radius fits in the longer side of the person's box."""
_MIN_RADIUS = 2.5
_MAX_RADIUS = 9
_BONE_WIDTH_PER_RADIUS = 0.4
_HOLLOW_FRACTION = 0.55


def draw_poses(picture: Image, poses: Sequence[Pose]) -> Image:
    """Return a copy of the picture, with everyone's masks and over those their skeletons."""
    result = picture.copy()
    for pose in poses:
        for name, part in pose.parts.items():
            _tint_mask(result, part.mask, person_colour(pose.track.id) if name == BODY else DEVICE)
    for pose in poses:
        _draw_skeleton(result, pose)
    return result


def _tint_mask(picture: Image, mask: Mask, colour: Colour) -> None:
    left, top, right, bottom = mask.box
    area = picture[top:bottom, left:right]
    if area.size:
        tinted = cv2.addWeighted(area, 1 - _MASK_OPACITY, np.full_like(area, colour), _MASK_OPACITY, 0)
        np.copyto(area, tinted, where=mask.bitmap[: area.shape[0], : area.shape[1], None])


def _draw_skeleton(picture: Image, pose: Pose) -> None:
    left, top, right, bottom = pose.box or (0, 0, picture.shape[1], picture.shape[0])
    base_radius = min(max(max(right - left, bottom - top) / _RADII_PER_PERSON, _MIN_RADIUS), _MAX_RADIUS)
    points = pose.placed
    for bone in style_bones(points):
        width = max(1, round(_BONE_WIDTH_PER_RADIUS * base_radius * bone.scale))
        start, end = _to_fixed_point(points[bone.first]), _to_fixed_point(points[bone.second])
        cv2.line(picture, start, end, bone.colour, width, cv2.LINE_AA, _FRACTION_BITS)
    for name, point in points.items():
        style = style_point(name)
        radius = base_radius * style.scale
        _fill_marker(picture, style, point, radius + 1, _DARK)
        _fill_marker(picture, style, point, radius, style.colour)
        if not pose.points[name].is_label:
            _fill_marker(picture, style, point, radius * _HOLLOW_FRACTION, _DARK)


def _fill_marker(picture: Image, style: PointStyle, centre: Point2D, radius: float, colour: Colour) -> None:
    if corners := style.corners(centre, radius):
        polygon = np.array([_to_fixed_point(corner) for corner in corners], np.int32)
        cv2.fillConvexPoly(picture, polygon, colour, cv2.LINE_AA, _FRACTION_BITS)
    else:
        fixed_radius = round(radius * 2**_FRACTION_BITS)
        cv2.circle(picture, _to_fixed_point(centre), fixed_radius, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)


def _to_fixed_point(point: Point2D) -> tuple[int, int]:
    x, y = point
    return round(x * 2**_FRACTION_BITS), round(y * 2**_FRACTION_BITS)
