"""Drawing on a mask, and tidying it."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbwise.core.labels import Point2D
from limbwise.core.mask import Mask

_SPECK = 0.03


def draw_stroke(path: Sequence[Point2D], radius: float, size: tuple[int, int]) -> Mask:
    """Return what a round brush covers along a path, within a frame of this size."""
    places, reach = np.array(path).round().astype(np.int32), round(radius)
    left, top = np.clip(places.min(0) - reach - 1, 0, size).tolist()
    right, bottom = np.clip(places.max(0) + reach + 2, 0, size).tolist()
    if left == right or top == bottom:
        return Mask()
    bitmap = np.zeros((bottom - top, right - left), np.uint8)
    cv2.polylines(bitmap, [np.vstack([places, places[-1:]]) - (left, top)], False, (1,), max(1, 2 * reach))
    return Mask.from_bitmap(bitmap > 0, left, top)


def fill_holes(mask: Mask) -> Mask:
    _, pieces = cv2.connectedComponents((~np.pad(mask.bitmap, 1)).view(np.uint8), connectivity=4)
    return Mask.from_bitmap(np.asarray(pieces != pieces[0, 0]), mask.left - 1, mask.top - 1)


def remove_specks(mask: Mask, share: float = _SPECK) -> Mask:
    """Drop the separate pieces that are each under this share of the mask."""
    if not mask:
        return mask
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.bitmap.view(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= share * mask.area
    return Mask.from_bitmap(mask.bitmap & kept[np.asarray(pieces, np.int32)], mask.left, mask.top)
