"""Measure where a keypoint's attention falls: on its person, on a prosthesis, near a point, or on the background."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.analysis.attention.maps import Attention, apply_affine, grid_to_pixels
from limbwise.analysis.attention.selection import (
    MEAN,
    ROLLOUT,
    HeadChoice,
    head_index,
    keypoint_index,
    layer_index,
)
from limbwise.arrays import Bitmap, Floats
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import DEVICE_POINTS, END_SEGMENT, display_name

_NEAR_RADIUS = 0.08
"""How far from a point counts as near it, as a fraction of the longer side of the person's box."""
_SAMPLES_PER_SIDE = 6
"""How much of a patch lies in a region is judged from a grid of this many points each way."""


def attention_by_region(attention: Attention, pose: Pose) -> dict[str, Floats]:
    """Return, under each region's title, the fraction of the attention on patches that falls in it.

    Each array is layers x (the heads, then their mean, then rollout) x keypoints.
    """
    rows, columns = attention.grid
    count = len(attention.keypoints)
    on_patches = [weights[:, :, :count, count:] for weights in (attention.weights, attention.mixes)]
    weights = np.concatenate(on_patches, 1, dtype=np.float32)
    weights /= weights.sum(-1, keepdims=True) + 1e-12
    fractions = {}
    for title, region in _find_regions(pose, _sample_patches(attention)).items():
        coverage = cv2.resize(region.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
        fractions[title] = weights @ coverage.ravel()
    return fractions


@dataclass(frozen=True)
class AttentionByRegion:
    """`attention_by_region` for several frames of a clip."""

    model: str
    keypoints: tuple[str, ...]
    frames: Sequence[int]
    by_frame: Sequence[dict[str, Floats]]

    def curves(self, keypoint: str, layer: int | None = None, head: HeadChoice = MEAN) -> dict[str, Floats]:
        """Return each region's fraction in each frame. It is NaN in a frame that lacks the region."""
        layers, heads_and_mixes, _ = next(iter(self.by_frame[0].values())).shape
        heads = heads_and_mixes - len((MEAN, ROLLOUT))
        index = (
            layer_index(layer, layers, self.model),
            head_index(head, heads, self.model),
            keypoint_index(keypoint, self.keypoints),
        )
        titles = dict.fromkeys(title for regions in self.by_frame for title in regions)
        return {
            title: np.array([regions[title][index] if title in regions else np.nan for regions in self.by_frame])
            for title in titles
        }


def _sample_patches(attention: Attention) -> Floats:
    """Return rows x columns x 2: a fine grid of points over the patches, in the picture's pixels."""
    rows, columns = (_SAMPLES_PER_SIDE * count for count in attention.grid)
    fine_grid = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1).astype(float)
    in_patches = apply_affine(fine_grid, grid_to_pixels((rows, columns), attention.grid))
    return apply_affine(in_patches, attention.patch_to_picture)


def _find_regions(pose: Pose, samples: Floats) -> dict[str, Bitmap]:
    """Return, under each region's title, which of the samples lie in it."""
    on_person = _sample_mask(pose.mask, samples)
    regions = {"On the person": on_person, "On the background": ~on_person}
    if prostheses := Mask.union(part.mask for name, part in pose.parts.items() if name != BODY):
        regions["On the prosthesis"] = _sample_mask(prostheses, samples)
    left, top, right, bottom = pose.box or (0, 0, 0, 0)
    radius = _NEAR_RADIUS * max(right - left, bottom - top)
    for name, point in pose.placed.items():
        if name in DEVICE_POINTS or name in END_SEGMENT:
            regions[f"Near {display_name(name).lower()}"] = np.linalg.norm(samples - point, axis=-1) <= radius
    return regions


def _sample_mask(mask: Mask, points: Floats) -> Bitmap:
    """Say which points (... x 2) lie on the mask. Those beyond its box are clipped onto an empty border."""
    padded = np.pad(mask.bitmap, 1)
    x, y = np.moveaxis(points.round().astype(int) - (mask.left, mask.top) + 1, -1, 0)
    return np.asarray(padded[y.clip(0, padded.shape[0] - 1), x.clip(0, padded.shape[1] - 1)])
