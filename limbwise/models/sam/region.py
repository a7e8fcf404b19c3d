"""`Region`: the rectangle of a frame that SAM is shown. It is stretched to a square, as in SAM's training."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from torch import Tensor, as_tensor

from limbwise.arrays import Bitmap, Box, Floats, Image
from limbwise.core.mask import Mask
from limbwise.core.mask_tools import remove_specks

_HALF_COVERED = 127.5
_MAX_SPECK_FRACTION = 0.015
_MIN_SIDE = 32
_MIN_ASPECT_RATIO = 0.6
_EDGE_SLACK = 0.01


@dataclass(frozen=True)
class Region:
    """A rectangle in a frame's pixels. Right and bottom are one past its last pixel."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def whole(cls, picture: Image) -> Self:
        """Return the region of a whole picture."""
        return cls(0, 0, picture.shape[1], picture.shape[0])

    @classmethod
    def around(cls, box: Box, margin: float, picture: Image) -> Self:
        """Return the box, made no thinner than 3 to 5, enlarged by the factor `margin`, and moved into the picture."""
        extent = np.array(box[2:]) - box[:2]
        picture_size = np.array(picture.shape[1::-1])
        size = margin * np.maximum(extent, _MIN_ASPECT_RATIO * extent.max())
        size = np.minimum(np.maximum(size, _MIN_SIDE).round(), picture_size)
        corner = np.clip((box[:2] + (extent - size) / 2).round(), 0, picture_size - size)
        return cls(*map(int, (*corner, *(corner + size))))

    def centre_on(self, box: Box, picture: Image) -> "Region":
        """Return a region of this size round a box's middle, moved into the picture."""
        size = np.array(self.size)
        corner = np.clip(((np.add(box[:2], box[2:]) - size) / 2).round(), 0, picture.shape[1::-1] - size)
        return Region(*map(int, (*corner, *(corner + size))))

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom."""
        return self.left, self.top, self.right, self.bottom

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.right - self.left, self.bottom - self.top

    def contains(self, box: Box) -> bool:
        """Return whether a box lies wholly within it."""
        left, top, right, bottom = box
        return self.left <= left and self.top <= top and right <= self.right and bottom <= self.bottom

    def touched_edges(self, mask: Mask) -> tuple[bool, ...]:
        """Return, for the left, top, right and bottom edge, whether a mask reaches it."""
        slack = _EDGE_SLACK * max(self.size)
        return tuple(abs(own - masks) <= slack for own, masks in zip(self.box, mask.box, strict=True))

    def to_fractions(self, x: float, y: float) -> tuple[float, float]:
        """Return the centre of one of the frame's pixels as fractions of the region's width and height."""
        return (x + 0.5 - self.left) / self.size[0], (y + 0.5 - self.top) / self.size[1]

    def cut(self, picture: Image, side: int) -> Image:
        """Return its part of a picture, stretched to side x side pixels."""
        return _resize_to_square(picture[self.top : self.bottom, self.left : self.right], side)

    def cut_mask(self, mask: Mask, side: int) -> Bitmap:
        """Return its part of a mask, stretched to side x side pixels."""
        return _resize_to_square(mask.crop_bitmap(self.box) * np.uint8(255), side) > _HALF_COVERED

    def logits_to_mask(self, logits: Tensor | Floats) -> Mask:
        """Turn logits that span it into a mask in the frame, without the specks that would stretch its box."""
        bitmap = cv2.resize(as_tensor(logits).cpu().numpy(), self.size) > 0
        return remove_specks(Mask.from_bitmap(bitmap, self.left, self.top), _MAX_SPECK_FRACTION)


def _resize_to_square(pixels: Image, side: int) -> Image:
    """Resize one axis at a time, since OpenCV averages only when neither axis grows."""
    height, width = pixels.shape[:2]
    for size, old_length in (((side, height), width), ((side, side), height)):
        interpolation = cv2.INTER_LINEAR if old_length < side else cv2.INTER_AREA
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=interpolation))
    return pixels
