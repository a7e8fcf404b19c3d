"""Masks as COCO has them: run lengths down the columns of the image, or polygons."""

from typing import Any

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from limbwise.core.mask import Mask
from limbwise.io.safe_read import InvalidDataError, Number, convert

MAX_POLYGONS = 10_000
MAX_OUTLINE_PIXELS = 2_000_000
_MIN_POLYGON_VALUES = 6

# Compressed run lengths are text. Each character holds five bits of a number, the lowest first.
_FIRST_CHARACTER = ord("0")
_BITS_PER_CHARACTER = 5
_VALUE_BITS = 0b011111
_SIGN_BIT = 0b010000
_CONTINUES_BIT = 0b100000
_MAX_CHARACTERS_PER_RUN = 7


class _RunLengths(msgspec.Struct):
    size: tuple[int, int]
    """Height and width."""
    counts: str | list[int]


def encode_mask(mask: Mask, size: tuple[int, int]) -> dict[str, Any]:
    """Return compressed run lengths for an image of this width and height.

    Only the mask's own box is looked at, so the cost does not grow with the image.
    """
    width, height = size
    bitmap = mask.bitmap[: max(height - mask.top, 0), : max(width - mask.left, 0)]
    changes = np.diff(bitmap, axis=0, prepend=False, append=False)
    rows, columns = np.unravel_index(np.flatnonzero(changes), changes.shape)
    edges, repeats = np.unique((columns + mask.left) * height + rows + mask.top, return_counts=True)
    # A run that ends at a column's foot and starts again at the next one's head is one run.
    runs = np.diff(edges[repeats == 1], prepend=0, append=width * height).tolist()
    if not runs[-1]:
        runs.pop()
    packed = coco_mask.frPyObjects({"size": [height, width], "counts": runs}, height, width)
    return {"size": packed["size"], "counts": packed["counts"].decode()}


def decode_mask(segmentation: object, size: tuple[int, int]) -> Mask:
    """Return the mask of a `segmentation` in an image of this width and height, or raise `InvalidDataError`.

    pycocotools trusts its input, so it is given only polygons that were checked, and never run lengths.
    """
    width, height = size
    if isinstance(segmentation, dict):
        encoded = convert(segmentation, _RunLengths)
        if encoded.size != (height, width):
            raise InvalidDataError(f"its mask is not of its picture's size, {width} x {height}")
        counts = encoded.counts
    elif polygons := _check_polygons(convert(segmentation, list[list[Number]]), 2 * max(size)):
        counts = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))["counts"].decode()
    else:
        return Mask()
    runs = _decompress_runs(counts) if isinstance(counts, str) else counts
    if min(runs, default=0) < 0 or sum(runs) != width * height:
        raise InvalidDataError("its mask's run lengths do not add up to its size")
    return _fill_runs(runs, height)


def _fill_runs(runs: list[int], height: int) -> Mask:
    """Runs are background and foreground by turns. The empty columns before and after the mask are never made."""
    if len(runs) <= 1:
        return Mask()
    left, first_run = divmod(runs[0], height)
    through_last_foreground = [first_run, *runs[1 : len(runs) - len(runs) % 2]]
    pixels = np.repeat(np.arange(len(through_last_foreground)) % 2 == 1, through_last_foreground)
    columns = np.pad(pixels, (0, -len(pixels) % height)).reshape(-1, height)
    return Mask.from_bitmap(columns.T, left)


def _check_polygons(polygons: list[list[float]], reach: int) -> list[list[float]]:
    """Keep each corner within `reach` pixels of the origin, and refuse too long an outline.

    pycocotools takes memory for each fifth of a pixel along an outline, and crashes if it gets none.
    """
    checked = [
        np.clip(polygon[: len(polygon) // 2 * 2], -reach, reach)
        for polygon in polygons
        if len(polygon) >= _MIN_POLYGON_VALUES
    ]
    if len(checked) > MAX_POLYGONS or sum(abs(np.roll(xy, 2) - xy).sum() for xy in checked) > MAX_OUTLINE_PIXELS:
        raise InvalidDataError(
            f"its mask is past the limit of {MAX_POLYGONS:,} polygons or {MAX_OUTLINE_PIXELS:,} pixels of outline"
        )
    return [polygon.tolist() for polygon in checked]


def _decompress_runs(counts: str) -> list[int]:
    """From the fourth run on, each is stored as its difference from the run two before."""
    codes = np.frombuffer(counts.encode(errors="replace"), np.uint8).astype(np.int64) - _FIRST_CHARACTER
    lasts = np.flatnonzero(codes & _CONTINUES_BIT == 0)
    lengths = np.diff(lasts, prepend=-1)
    are_valid = len(codes) and codes.min() >= 0 and codes.max() <= _CONTINUES_BIT | _VALUE_BITS
    if not are_valid or codes[-1] & _CONTINUES_BIT or lengths.max() > _MAX_CHARACTERS_PER_RUN:
        raise InvalidDataError("its mask's run lengths are damaged")
    firsts = lasts + 1 - lengths
    shifts = _BITS_PER_CHARACTER * (np.arange(len(codes)) - firsts.repeat(lengths))
    runs = np.add.reduceat((codes & _VALUE_BITS) << shifts, firsts)
    runs -= (codes[lasts] & _SIGN_BIT) << (shifts[lasts] + 1)
    for start in (1, 2):
        runs[start::2] = runs[start::2].cumsum()
    return list(runs.tolist())
