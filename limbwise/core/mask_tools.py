"""Drawing on a mask, and tidying it."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbwise.core.labels import Point2D
from limbwise.core.mask import Mask

_MAX_SPECK_FRACTION = 0.03


def draw_stroke(path: Sequence[Point2D], radius: float, size: tuple[int, int]) -> Mask:
    """Return what a round brush covers along a path, within a frame of this width and height."""
    places = np.array(path).round().astype(np.int32)
    reach = round(radius)
    left, top = np.clip(places.min(axis=0) - reach - 1, 0, size).tolist()
    right, bottom = np.clip(places.max(axis=0) + reach + 2, 0, size).tolist()
    if left == right or top == bottom:
        return Mask()
    bitmap = np.zeros((bottom - top, right - left), np.uint8)
    corners = np.vstack([places, places[-1:]]) - (left, top)  # With its last point twice, a click draws a dot.
    cv2.polylines(bitmap, [corners], isClosed=False, color=(1,), thickness=max(1, 2 * reach))
    return Mask.from_bitmap(bitmap > 0, left, top)


def fill_holes(mask: Mask) -> Mask:
    """Add to the mask every region of background that it encloses."""
    background = ~np.pad(mask.bitmap, 1)
    _, regions = cv2.connectedComponents(background.view(np.uint8), connectivity=4)
    outer_region = regions[0, 0]
    return Mask.from_bitmap(np.asarray(regions != outer_region), mask.left - 1, mask.top - 1)


def remove_specks(mask: Mask, fraction: float = _MAX_SPECK_FRACTION) -> Mask:
    """Drop the separate pieces that are each under this fraction of the mask."""
    if not mask:
        return mask
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.bitmap.view(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= fraction * mask.area
    return Mask.from_bitmap(mask.bitmap & kept[np.asarray(pieces, np.int32)], mask.left, mask.top)
