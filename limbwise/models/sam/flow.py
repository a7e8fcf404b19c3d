"""Propagate masks from one frame to the next by optical flow, which costs far less than running SAM."""

from collections.abc import Mapping

import cv2
import numpy as np

from limbwise.arrays import Floats, Image
from limbwise.core.mask import Mask
from limbwise.models.sam.region import HALF_COVERED, Region

_CROP_SIDE = 176
_MISMATCH_LEVELS = 40
"""A pixel that differs from its source by more than this in any channel did not really come from there."""
_MAX_MISMATCHED_FRACTION = 0.2
_MAX_AREA_RATIO = 1.25


def propagate_masks(
    old_picture: Image, old_region: Region, masks: Mapping[str, Mask], new_picture: Image, new_region: Region
) -> dict[str, Mask] | None:
    """Return one person's masks in the new picture, or None if flow does not explain how the person changed.

    Each region lies round the person in its own picture, so that flow has only the rest of their motion to find.
    """
    old_crop = old_region.cut(old_picture, _CROP_SIDE)
    new_crop = new_region.cut(new_picture, _CROP_SIDE)
    sources = _source_pixels(old_crop, new_crop)

    def warp(pixels: Image) -> Image:
        return np.asarray(cv2.remap(pixels, sources, None, cv2.INTER_LINEAR))

    coverages = {name: warp(old_region.cut_coverage(mask, _CROP_SIDE)) for name, mask in masks.items()}
    new_masks = {
        name: new_region.logits_to_mask(coverage - np.float32(HALF_COVERED)) for name, coverage in coverages.items()
    }
    area_ratio = Mask.union(new_masks.values()).area / Mask.union(masks.values()).area
    if not 1 / _MAX_AREA_RATIO < area_ratio < _MAX_AREA_RATIO:
        return None
    on_person = np.max(list(coverages.values()), 0) > HALF_COVERED
    mismatched = cv2.absdiff(warp(old_crop), new_crop)[on_person].max(1, initial=0) > _MISMATCH_LEVELS
    return new_masks if mismatched.sum() < _MAX_MISMATCHED_FRACTION * on_person.sum() else None


def _source_pixels(old_crop: Image, new_crop: Image) -> Floats:
    """Return side x side x 2: for each pixel of the new crop, the x and y in the old crop that it came from."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(0)
    estimator.setGradientDescentIterations(12)
    estimator.setVariationalRefinementIterations(0)
    estimator.setPatchStride(2)
    new_grey = cv2.cvtColor(new_crop, cv2.COLOR_RGB2GRAY)
    old_grey = cv2.cvtColor(old_crop, cv2.COLOR_RGB2GRAY)
    flow: Floats = estimator.calc(new_grey, old_grey, None)  # type: ignore[call-overload]
    return flow + np.indices((_CROP_SIDE, _CROP_SIDE), np.float32)[::-1].transpose(1, 2, 0)
