"""What someone looks like, as far as colours tell. SAM 2 alone readily takes up the next person who passes."""

import cv2
import numpy as np

from limbwise.arrays import Floats, Image
from limbwise.core.mask import Mask

_BINS = (6, 12, 12)
_RANGES = (0, 256, 80, 176, 80, 176)
_SAMPLES = 96


def colours(picture: Image, mask: Mask) -> Floats:
    """Return the square root of the histogram under the mask, so that a dot product measures likeness."""
    left, top, right, bottom = mask.box
    stride = max(1, max(mask.bitmap.shape) // _SAMPLES)
    pixels = picture[top:bottom:stride, left:right:stride][mask.bitmap[::stride, ::stride]]
    if not len(pixels):
        return np.zeros(np.prod(_BINS))
    lab = np.clip(cv2.cvtColor(pixels[None], cv2.COLOR_RGB2Lab), (0, 80, 80), (255, 175, 175)).astype(np.uint8)
    counts = cv2.calcHist([lab], [0, 1, 2], None, _BINS, _RANGES).ravel()
    return np.asarray(np.sqrt(counts / counts.sum()), float)


class Appearance:
    """The colours at the last anchor, and a slow average since, which follows a change of light."""

    def __init__(self, picture: Image, mask: Mask) -> None:
        self._anchor = self._lately = colours(picture, mask)

    def likeness(self, seen: Floats) -> float:
        """From 0, no colour shared, to 1."""
        return float(max(seen @ self._anchor, seen @ self._lately))

    def update(self, seen: Floats) -> None:
        self._lately = np.sqrt(0.9 * self._lately**2 + 0.1 * seen**2)
