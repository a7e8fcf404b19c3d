"""The rectangle of a frame that SAM is shown. It is stretched to a square, as frames were in SAM's training."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from torch import Tensor, as_tensor

from limbwise.arrays import Bitmap, Box, Floats, Image
from limbwise.core.mask import Mask
from limbwise.core.mask_tools import remove_specks

_SPECK = 0.015
_SMALLEST = 32


@dataclass(frozen=True)
class Region:
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def whole(cls, picture: Image) -> Self:
        return cls(0, 0, picture.shape[1], picture.shape[0])

    @classmethod
    def around(cls, box: Box, margin: float, picture: Image) -> Self:
        """Return the box, no thinner than 3 to 5 and widened by the factor `margin`, moved into the picture."""
        extent = np.array(box[2:]) - box[:2]
        limit = np.array(picture.shape[1::-1])
        size = np.minimum(np.maximum(margin * np.maximum(extent, 0.6 * extent.max()), _SMALLEST).round(), limit)
        corner = np.clip((box[:2] + (extent - size) / 2).round(), 0, limit - size)
        return cls(*map(int, (*corner, *(corner + size))))

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def holds(self, box: Box) -> bool:
        return self.left <= box[0] and self.top <= box[1] and box[2] <= self.right and box[3] <= self.bottom

    def touched(self, mask: Mask) -> tuple[bool, ...]:
        """Say, for the left, top, right and bottom edge, whether the mask reaches it."""
        slack = 0.01 * max(self.size)
        return tuple(abs(edge - reach) <= slack for edge, reach in zip(self.box, mask.box, strict=True))

    def to_fractions(self, x: float, y: float) -> tuple[float, float]:
        """Return a pixel's centre as shares of the width and height."""
        return (x + 0.5 - self.left) / self.size[0], (y + 0.5 - self.top) / self.size[1]

    def cut(self, picture: Image, side: int) -> Image:
        return _resized(picture[self.top : self.bottom, self.left : self.right], side)

    def cut_mask(self, mask: Mask, side: int) -> Bitmap:
        return self.cut_cover(mask, side) > 127

    def cut_cover(self, mask: Mask, side: int) -> Image:
        """Return how much of each pixel the mask covers, up to 255."""
        return _resized(mask.crop_bitmap(self.box) * np.uint8(255), side)

    def logits_to_mask(self, logits: Tensor | Floats) -> Mask:
        """Turn SAM's logits into a mask in the frame, without the specks that would stretch its box."""
        found = Mask.from_bitmap(cv2.resize(as_tensor(logits).cpu().numpy(), self.size) > 0, self.left, self.top)
        return remove_specks(found, _SPECK)


def _resized(pixels: Image, side: int) -> Image:
    # One axis at a time, since OpenCV averages only when neither axis grows.
    for size, grows in (((side, pixels.shape[0]), pixels.shape[1] < side), ((side, side), pixels.shape[0] < side)):
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR if grows else cv2.INTER_AREA))
    return pixels
