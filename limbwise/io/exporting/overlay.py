"""Draw poses on a picture, with the window's signs: hollow is proposed, solid is labelled, square is on a device."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbwise.arrays import Bitmap, Image
from limbwise.core.colours import DEVICE, Colour, person_colour, point_colour
from limbwise.core.labels import BODY, Point2D
from limbwise.core.pose import Pose
from limbwise.core.skeleton import DEVICE_POINTS, END_NAMES, bones_to_draw

_FINE = 4
"""OpenCV takes places as whole numbers, with this many bits of fraction."""
_TINT = 0.3
_DARK = (20, 24, 27)


def draw_poses(picture: Image, poses: Sequence[Pose]) -> Image:
    result = picture.copy()
    for pose in poses:
        for part, one in pose.parts.items():
            _tint(result, one.mask.box, one.mask.bitmap, person_colour(pose.track.id) if part == BODY else DEVICE)
    for pose in poses:
        left, top, right, bottom = pose.box or (0, 0, *picture.shape[1::-1])
        places, radius = pose.placed, min(max(max(right - left, bottom - top) / 90, 2.5), 9)
        width = max(1, round(radius / 2.5))
        for first, second in bones_to_draw(places):
            cv2.line(
                result, _fine(places[first]), _fine(places[second]), point_colour(second), width, cv2.LINE_AA, _FINE
            )
        for name, place in places.items():
            size = radius * (1.5 if name in END_NAMES else 0.6 if name.endswith(("eye", "ear", "nose")) else 1)
            _marker(result, place, size + 1, _DARK, name in DEVICE_POINTS)
            _marker(result, place, size, point_colour(name), name in DEVICE_POINTS)
            if not pose.points[name].is_label:
                _marker(result, place, size * 0.55, _DARK, name in DEVICE_POINTS)
    return result


def _tint(picture: Image, box: tuple[int, int, int, int], bitmap: Bitmap, colour: Colour) -> None:
    area = picture[box[1] : box[3], box[0] : box[2]]
    if area.size:
        tinted = cv2.addWeighted(area, 1 - _TINT, np.full_like(area, colour), _TINT, 0)
        np.copyto(area, tinted, where=bitmap[: area.shape[0], : area.shape[1], None])


def _marker(picture: Image, place: Point2D, radius: float, colour: Colour, is_square: bool) -> None:
    if is_square:
        corners = (_fine((place[0] + way * radius, place[1] + way * radius)) for way in (-1, 1))
        cv2.rectangle(picture, next(corners), next(corners), colour, cv2.FILLED, cv2.LINE_AA, _FINE)
    else:
        cv2.circle(picture, _fine(place), round(radius * 2**_FINE), colour, cv2.FILLED, cv2.LINE_AA, _FINE)


def _fine(place: Point2D) -> tuple[int, int]:
    return round(place[0] * 2**_FINE), round(place[1] * 2**_FINE)
