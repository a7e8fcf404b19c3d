"""Recognise a person by a colour histogram. Without this check, SAM 2 readily jumps to the next person who passes."""

import cv2
import numpy as np

from limbwise.arrays import Floats, Image
from limbwise.core.mask import Mask

_LAB_BINS = (6, 12, 12)
_MIN_CHROMA = 80
_MAX_CHROMA = 175
"""OpenCV's 8-bit a and b are clipped to this range, outside which few everyday colours lie."""
_LAB_RANGES = (0, 256, _MIN_CHROMA, _MAX_CHROMA + 1, _MIN_CHROMA, _MAX_CHROMA + 1)
_SAMPLES_PER_SIDE = 96
_UPDATE_WEIGHT = 0.1


def colour_histogram(picture: Image, mask: Mask) -> Floats:
    """Return the square root of the Lab histogram under a mask. The dot product of two is their similarity."""
    left, top, right, bottom = mask.box
    stride = max(1, max(mask.bitmap.shape) // _SAMPLES_PER_SIDE)
    pixels = picture[top:bottom:stride, left:right:stride][mask.bitmap[::stride, ::stride]]
    if not len(pixels):
        return np.zeros(np.prod(_LAB_BINS))
    lab = cv2.cvtColor(pixels[None], cv2.COLOR_RGB2Lab)
    clipped = np.clip(lab, (0, _MIN_CHROMA, _MIN_CHROMA), (255, _MAX_CHROMA, _MAX_CHROMA)).astype(np.uint8)
    counts = cv2.calcHist([clipped], [0, 1, 2], None, _LAB_BINS, _LAB_RANGES).ravel()
    return np.asarray(np.sqrt(counts / counts.sum()), float)


class Appearance:
    """A mask's colours at its last anchor, and their moving average since, which follows a change of light."""

    def __init__(self, picture: Image, mask: Mask) -> None:
        self._at_anchor = colour_histogram(picture, mask)
        self._average = self._at_anchor

    def similarity(self, histogram: Floats) -> float:
        """Return the Bhattacharyya coefficient with the closer of the two: from 0, for no shared colour, to 1."""
        return float(max(histogram @ self._at_anchor, histogram @ self._average))

    def update(self, histogram: Floats) -> None:
        """Add a frame's histogram to the moving average."""
        self._average = np.sqrt((1 - _UPDATE_WEIGHT) * self._average**2 + _UPDATE_WEIGHT * histogram**2)
