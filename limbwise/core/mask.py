"""A set of pixels, kept as the smallest rectangle that holds them, so that its cost does not grow with the frame."""

import math
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from limbwise.arrays import Bitmap, Box, Floats
from limbwise.errors import LimbwiseError

_HEADER = struct.Struct("<4I")
"""A packed mask begins with its left, top, width and height. Its bits follow, compressed with zlib."""
_MAX_COORDINATE = 1 << 15
_TINY_AREA = 1e-9


@dataclass(frozen=True, eq=False)
class Mask:
    """The pixels of a body or a prosthesis: a height x width `bitmap`, whose first pixel lies at `left`, `top`.

    `Mask()` is empty, and false. Make any other with `Mask.from_bitmap`, which trims it.
    """

    left: int = 0
    top: int = 0
    bitmap: Bitmap = field(default_factory=lambda: np.zeros((0, 0), bool), repr=False)

    @staticmethod
    def from_bitmap(bitmap: Bitmap, left: int = 0, top: int = 0) -> "Mask":
        rows = np.flatnonzero(bitmap.any(axis=1))
        columns = np.flatnonzero(bitmap.any(axis=0))
        if not len(rows):
            return Mask()
        trimmed = bitmap[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return Mask(left + int(columns[0]), top + int(rows[0]), trimmed.copy())

    @staticmethod
    def union(masks: Iterable["Mask"]) -> "Mask":
        filled = [mask for mask in masks if mask]
        if not filled:
            return Mask()
        if len(filled) == 1:
            return filled[0]
        lefts, tops, rights, bottoms = zip(*(mask.box for mask in filled), strict=True)
        box = min(lefts), min(tops), max(rights), max(bottoms)
        return Mask(box[0], box[1], np.any([mask.crop_bitmap(box) for mask in filled], axis=0))

    @staticmethod
    def from_bytes(data: bytes) -> "Mask":
        """Unpack what `to_bytes` returns. It may be from anyone, so no more is inflated than the header promises."""
        try:
            left, top, width, height = _HEADER.unpack_from(data)
            if max(left + width, top + height) > _MAX_COORDINATE:
                raise ValueError("it lies beyond any frame")
            byte_count = math.ceil(width * height / 8)
            # To zlib, a limit of 0 means no limit.
            packed = zlib.decompressobj().decompress(data[_HEADER.size :], max_length=byte_count + 1)
            bits = np.frombuffer(packed, np.uint8, count=byte_count)
        except (struct.error, zlib.error, TypeError, ValueError) as error:
            raise LimbwiseError(f"A stored mask is damaged: {error}. Restore a backup.") from error
        return Mask(left, top, np.unpackbits(bits, count=width * height).reshape(height, width).astype(bool))

    def to_bytes(self) -> bytes:
        height, width = self.bitmap.shape
        return _HEADER.pack(self.left, self.top, width, height) + zlib.compress(np.packbits(self.bitmap).tobytes())

    def __bool__(self) -> bool:
        return self.bitmap.size > 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mask) and self.box == other.box and np.array_equal(self.bitmap, other.bitmap)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom. The right and bottom lie just beyond the last pixel."""
        height, width = self.bitmap.shape
        return self.left, self.top, self.left + width, self.top + height

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.bitmap))

    def crop_bitmap(self, box: tuple[int, int, int, int]) -> Bitmap:
        """Return the mask's pixels in any rectangle of the frame, as height x width."""
        left, top, right, bottom = box
        result = np.zeros((bottom - top, right - left), bool)
        x0, y0 = max(left, self.left), max(top, self.top)
        x1, y1 = min(right, self.box[2]), min(bottom, self.box[3])
        if x0 < x1 and y0 < y1:
            shared = self.bitmap[y0 - self.top : y1 - self.top, x0 - self.left : x1 - self.left]
            result[y0 - top : y1 - top, x0 - left : x1 - left] = shared
        return result

    def contains(self, x: float, y: float) -> bool:
        height, width = self.bitmap.shape
        column = round(x) - self.left
        row = round(y) - self.top
        return 0 <= row < height and 0 <= column < width and bool(self.bitmap[row, column])

    def nearest_point(self, place: tuple[float, float]) -> tuple[float, float]:
        """Return the place itself if it is on the mask, which must not be empty, and else the nearest pixel."""
        if self.contains(*place):
            return place
        xs, ys = self._edge
        nearest = (np.square(xs - place[0]) + np.square(ys - place[1])).argmin()
        return float(xs[nearest]), float(ys[nearest])

    @cached_property
    def _edge(self) -> tuple[Floats, Floats]:
        """The x and the y of each pixel that has a neighbour outside the mask."""
        padded = np.pad(self.bitmap, 1)
        inner = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
        rows, columns = np.divmod(np.flatnonzero(self.bitmap & ~inner), self.bitmap.shape[1])
        return columns + float(self.left), rows + float(self.top)

    def without(self, other: "Mask") -> "Mask":
        return Mask.from_bitmap(self.bitmap & ~other.crop_bitmap(self.box), self.left, self.top)

    def overlap_area(self, other: "Mask") -> int:
        return int(np.count_nonzero(self.bitmap & other.crop_bitmap(self.box)))

    def iou(self, other: "Mask") -> float:
        """Return the intersection over the union. Two empty masks agree."""
        shared = self.overlap_area(other)
        return shared / (self.area + other.area - shared) if self or other else 1.0

    def overlap_fraction(self, other: "Mask") -> float:
        """Return the fraction of the smaller mask that lies in the larger."""
        return self.overlap_area(other) / max(min(self.area, other.area), 1)


def box_iou(first: Box, second: Box) -> float:
    """Return the intersection over the union of two boxes."""
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    shared = max(width, 0) * max(height, 0)
    areas = sum((right - left) * (bottom - top) for left, top, right, bottom in (first, second))
    return shared / max(areas - shared, _TINY_AREA)
