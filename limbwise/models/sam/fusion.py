"""Make one mask of two that flow has carried to a frame, one from before it and one from after.

Flow loses a limb that moves fast. So each pixel is also judged by its colour, and by whether it differs from the
background that was there. The evidence is summed as in a logistic regression, whose weights were fitted to SAM's masks.
All maps are rows x columns of one small view.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Bitmap, Floats, Image

_WEIGHTS = np.array([6.3, 0.47, 0.5, 0.78], np.float32)
"""Of the carried masks, of nearness to them, of colour, and of change from the background."""
_HALF_TRUSTED_MISMATCH = 8
"""In levels of 255."""
_NEARBY_BLUR = 21, 21
_MIN_COVERAGE = 0.01
_COLOUR_BITS = 4
_RARE_COLOUR = 2e-4
_CHANGE_BINS = np.minimum(np.sqrt(np.arange(256)), 11).astype(np.uint8)
_UNKNOWN_CHANGE = 12
_RARE_CHANGE = 0.01
"""Each is added to a histogram's shares, so that a bin with few pixels says little."""


@dataclass(frozen=True)
class CarriedMask:
    """A mask that was carried from a key frame."""

    coverage: Floats
    """From 0 to 1."""
    distance: int
    """In frames."""
    mismatch: Image
    """How far each pixel's colour is from that of the pixel that flow brought there."""
    change: Image
    """How far it is from that of the same place in the key frame, allowing for the camera's motion."""
    shows_background: Bitmap
    """Where that place was in view, and not covered by the mask."""


class ColourModel:
    """The colours within a mask and round it, from each key frame's pixels and coverage."""

    def __init__(self, key_frames: Sequence[tuple[Image, Floats]]) -> None:
        bins = np.stack([_bin_colours(pixels) for pixels, _ in key_frames])
        inside = np.stack([coverage for _, coverage in key_frames])
        self._evidence = _compare_histograms(bins, inside, 1 - inside, 1 << 3 * _COLOUR_BITS, _RARE_COLOUR)

    def weigh(self, pixels: Image) -> Floats:
        """Return the log of how much likelier each pixel's colour is within the mask than outside."""
        return self._evidence.take(_bin_colours(pixels))


def fuse_masks(earlier: CarriedMask, later: CarriedMask, colour: Floats) -> tuple[Floats, float]:
    """Return the mask's logits, and its expected error as a fraction of its area. `colour` is a `ColourModel`'s."""
    logits = np.tensordot(_WEIGHTS, _gather_evidence(earlier, later, colour), 1)
    wrong_pixels = (1 / (1 + np.exp(np.abs(logits)))).sum()
    return logits, float(wrong_pixels / max(np.count_nonzero(logits > 0), 1))


def _gather_evidence(earlier: CarriedMask, later: CarriedMask, colour: Floats) -> Floats:
    """Return a map for each of `_WEIGHTS`, which is positive where it speaks for the mask."""
    share = later.distance / (earlier.distance + later.distance)
    earlier_trust, later_trust = (
        _HALF_TRUSTED_MISMATCH / (_HALF_TRUSTED_MISMATCH + cv2.blur(carried.mismatch.astype(np.float32), (5, 5)))
        for carried in (earlier, later)
    )
    earlier_weight = share * earlier_trust**2
    later_weight = (1 - share) * later_trust**2
    votes = earlier_weight * (2 * earlier.coverage - 1) + later_weight * (2 * later.coverage - 1)
    flow = votes / np.sqrt(earlier_weight + later_weight)

    nearby = np.asarray(cv2.blur(share * earlier.coverage + (1 - share) * later.coverage, _NEARBY_BLUR))
    nearness = np.log((nearby + _MIN_COVERAGE) / (1 + _MIN_COVERAGE - nearby))

    earlier_change, later_change = (
        np.where(carried.shows_background, _CHANGE_BINS.take(carried.change), _UNKNOWN_CHANGE)
        for carried in (earlier, later)
    )
    bins = np.minimum(earlier_change, later_change)
    inside = earlier.coverage * later.coverage
    around = (1 - earlier.coverage) * (1 - later.coverage) * (nearby > _MIN_COVERAGE)
    change = _compare_histograms(bins, inside, around, _UNKNOWN_CHANGE + 1, _RARE_CHANGE)
    change[_UNKNOWN_CHANGE] = 0
    return np.stack([flow, nearness, *(cv2.GaussianBlur(cue, (3, 3), 0) for cue in (colour, change.take(bins)))])


def _bin_colours(pixels: Image) -> NDArray[np.int32]:
    red, green, blue = (channel.astype(np.int32) for channel in cv2.split(pixels >> 8 - _COLOUR_BITS))
    return (red << _COLOUR_BITS | green) << _COLOUR_BITS | blue


def _compare_histograms(bins: NDArray[np.integer], inside: Floats, outside: Floats, count: int, rare: float) -> Floats:
    """Return, for each of `count` bins, the log of its share of the weight `inside` over its share `outside`."""
    inner, outer = (np.bincount(bins.ravel(), weights.ravel(), count) for weights in (inside, outside))
    ratios = (inner / max(inner.sum(), 1) + rare) / (outer / max(outer.sum(), 1) + rare)
    return np.asarray(np.log(ratios), np.float32)
