"""Carry masks from one frame to the next by optical flow, which costs far less than SAM."""

from collections.abc import Mapping

import cv2
import numpy as np

from limbwise.arrays import Image
from limbwise.core.mask import Mask
from limbwise.models.sam.region import Region

_SIDE = 176
_MISMATCH = 40
"""In grey levels: a pixel that differs this much from where it came from did not come from there."""
_MOST_MISMATCHED = 0.2
_MOST_GROWTH = 1.25


def propagate_masks(
    before: Image, was: Region, masks: Mapping[str, Mask], after: Image, region: Region
) -> dict[str, Mask] | None:
    """Return the masks in the later picture, or None if flow does not explain how their person changed.

    Each region lies round the person in its own picture, so that flow has only what is left of their motion to find.
    """
    old, new = was.cut(before, _SIDE), region.cut(after, _SIDE)
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(0)
    finder.setGradientDescentIterations(12)
    finder.setVariationalRefinementIterations(0)
    finder.setPatchStride(2)
    flow = finder.calc(*(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in (new, old)), None)  # type: ignore[call-overload]
    sources = flow + np.indices((_SIDE, _SIDE), np.float32)[::-1].transpose(1, 2, 0)

    def moved(pixels: Image) -> Image:
        return np.asarray(cv2.remap(pixels, sources, None, cv2.INTER_LINEAR))

    covered = {name: moved(was.cut_cover(mask, _SIDE)) for name, mask in masks.items()}
    person = np.max(list(covered.values()), 0) > 127
    mismatched = cv2.absdiff(moved(old), new)[person].max(1, initial=0) > _MISMATCH
    result = {name: region.logits_to_mask(cover - np.float32(127.5)) for name, cover in covered.items()}
    growth = Mask.union(result.values()).area / Mask.union(masks.values()).area
    believable = 1 / _MOST_GROWTH < growth < _MOST_GROWTH and mismatched.sum() < _MOST_MISMATCHED * person.sum()
    return result if believable else None
