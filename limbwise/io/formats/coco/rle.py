"""Masks as COCO has them: run lengths down the columns, or polygons."""

from typing import Any

import numpy as np
from pycocotools import mask as coco

from limbwise.core.mask import Mask
from limbwise.io.safe_read import parse_number

MAX_POLYGONS, MAX_OUTLINE = 10_000, 2_000_000


def encode_mask(mask: Mask, size: tuple[int, int]) -> dict[str, Any]:
    """Only the mask's own box is looked at, so the cost does not grow with the frame."""
    width, height = size
    bitmap = mask.bitmap[: max(height - mask.top, 0), : max(width - mask.left, 0)]
    changes = np.diff(bitmap, axis=0, prepend=False, append=False)
    rows, columns = np.unravel_index(np.flatnonzero(changes), changes.shape)
    edges, times = np.unique((columns + mask.left) * height + rows + mask.top, return_counts=True)
    # A run that ends at a column's foot and starts again at the next one's head is one run.
    runs = np.diff(edges[times == 1], prepend=0, append=width * height).tolist()
    packed = coco.frPyObjects({"size": [height, width], "counts": runs if runs[-1] else runs[:-1]}, height, width)
    return {"size": packed["size"], "counts": packed["counts"].decode()}


def decode_mask(segmentation: Any, size: tuple[int, int]) -> Mask:
    """Raise ValueError for a bad one. pycocotools trusts its input, so it sees only polygons that were checked."""
    width, height = size
    if isinstance(segmentation, dict):
        if list(map(int, segmentation["size"])) != [height, width]:
            raise ValueError(f"its mask is not of its picture's size, {width} x {height}")
        counts = segmentation["counts"]
    elif polygons := _checked(segmentation, 2 * max(size)):
        counts = coco.merge(coco.frPyObjects(polygons, height, width))["counts"].decode()
    else:
        return Mask()
    runs = _unpacked(counts) if isinstance(counts, str) else list(map(int, counts))
    if min(runs, default=0) < 0 or sum(runs) != width * height:
        raise ValueError("its mask's run lengths do not add up to its size")
    if len(runs) < 2:
        return Mask()
    left, runs = runs[0] // height, [runs[0] % height, *runs[1 : len(runs) - len(runs) % 2]]
    column = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return Mask.from_bitmap(np.pad(column, (0, -len(column) % height)).reshape(-1, height).T, left)


def _checked(segmentation: Any, reach: int) -> list[list[float]]:
    """pycocotools takes memory for each fifth of a pixel along an outline, and crashes if it gets none."""
    polygons = [
        [min(max(parse_number(value), -reach), reach) for value in one] for one in segmentation if len(one) >= 6
    ]
    polygons = [one[: len(one) // 2 * 2] for one in polygons]
    if len(polygons) > MAX_POLYGONS or sum(abs(np.roll(one, 2) - one).sum() for one in polygons) > MAX_OUTLINE:
        raise ValueError(
            f"its mask is past the limit of {MAX_POLYGONS:,} polygons or {MAX_OUTLINE:,} pixels of outline"
        )
    return polygons


def _unpacked(counts: str) -> list[int]:
    """Five bits a character, the lowest first. From the fourth on, a run is stored as its change from two before."""
    codes = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - 48
    lasts = np.flatnonzero(codes & 32 == 0)
    lengths = np.diff(lasts, prepend=-1)
    if not len(codes) or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32 or lengths.max() > 7:
        raise ValueError("its mask's run lengths are damaged")
    firsts = lasts + 1 - lengths
    shifts = 5 * (np.arange(len(codes)) - firsts.repeat(lengths))
    runs = np.add.reduceat((codes & 31) << shifts, firsts) - ((codes[lasts] & 16) << (shifts[lasts] + 1))
    for start in (1, 2):
        runs[start::2] = runs[start::2].cumsum()
    return list(runs.tolist())
