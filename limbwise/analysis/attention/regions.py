"""Where a keypoint's attention falls: on its person, on a prosthesis, near a point, or on the background."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.analysis.attention.maps import Attention, apply_affine, grid_to_pixels
from limbwise.analysis.attention.selection import MEAN, HeadChoice, head_index, keypoint_index, layer_index
from limbwise.arrays import Bitmap, Floats
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import DEVICE_POINTS, END_NAMES, display_name

NEAR = 0.08
"""Of the box's longer side."""
_SAMPLES = 6
"""Each patch is tried at this many places each way."""


def attention_by_region(attention: Attention, pose: Pose) -> dict[str, Floats]:
    """Return, for each region, layers x (heads, mean, rollout) x keypoints: its share of the attention on patches."""
    rows, columns = attention.grid
    fine = np.stack(np.meshgrid(np.arange(columns * _SAMPLES), np.arange(rows * _SAMPLES)), -1).astype(float)
    places = apply_affine(
        apply_affine(fine, grid_to_pixels((rows * _SAMPLES, columns * _SAMPLES), attention.grid)),
        attention.patch_to_picture,
    )
    left, top, right, bottom = pose.box or (0, 0, 0, 0)
    regions = {"On the person": (whole := _covered(pose.mask, places)), "On the background": ~whole}
    if devices := Mask.union(one.mask for part, one in pose.parts.items() if part != BODY):
        regions["On the prosthesis"] = _covered(devices, places)
    for name, place in pose.placed.items():
        if name in DEVICE_POINTS or name in END_NAMES:
            near = np.linalg.norm(places - place, axis=-1) <= NEAR * max(right - left, bottom - top)
            regions[f"Near {display_name(name).lower()}"] = near
    count = len(attention.keypoints)
    weights = np.concatenate(
        [one[:, :, :count, count:] for one in (attention.weights, attention.mixes)], 1, dtype=np.float32
    )
    weights /= weights.sum(-1, keepdims=True) + 1e-12
    return {
        title: weights @ cv2.resize(region.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA).ravel()
        for title, region in regions.items()
    }


@dataclass(frozen=True)
class AttentionByRegion:
    model: str
    keypoints: tuple[str, ...]
    frames: Sequence[int]
    by_frame: Sequence[dict[str, Floats]]

    def curves(self, keypoint: str, layer: int | None = None, head: HeadChoice = MEAN) -> dict[str, Floats]:
        """A region that a frame lacks is NaN there."""
        layers, mixes, _ = next(iter(self.by_frame[0].values())).shape
        at = (
            layer_index(layer, layers, self.model),
            head_index(head, mixes - 2, self.model),
            keypoint_index(keypoint, self.keypoints),
        )
        titles = dict.fromkeys(title for shares in self.by_frame for title in shares)
        return {
            title: np.array([one[title][at] if title in one else np.nan for one in self.by_frame]) for title in titles
        }


def _covered(mask: Mask, places: Floats) -> Bitmap:
    x, y = np.moveaxis(places.round().astype(int) - (mask.left, mask.top) + 1, -1, 0)
    padded = np.pad(mask.bitmap, 1)
    return np.asarray(padded[y.clip(0, len(padded) - 1), x.clip(0, padded.shape[1] - 1)])
