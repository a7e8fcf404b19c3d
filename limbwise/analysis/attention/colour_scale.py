"""Attention as colour, the same in the window and in print.

A weight is shown as a multiple of even attention, so that models with different numbers of tokens share one scale.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.selection import HeadChoice
from limbwise.arrays import Floats, Image

_COLOUR, _GREY = 0.7, 0.55
_LIFTED = (255 * np.linspace(0, 1, 256) ** 0.6).astype(np.uint8)
FLOOR = 0.05
"""Where the matrices' logarithmic scale begins."""


def apply_colour_map(shares: Floats, colour_map: int = cv2.COLORMAP_INFERNO) -> Image:
    """`shares` run from 0 to 1."""
    levels = (255 * np.clip(np.atleast_2d(shares), 0, 1)).astype(np.uint8)
    return np.asarray(cv2.cvtColor(cv2.applyColorMap(levels, colour_map), cv2.COLOR_BGR2RGB))


def scale_sqrt(attention: Attention, keypoint: str, layer: int | None, head: HeadChoice, top: float) -> Floats:
    """Return a keypoint's patches on a square-root scale, which keeps faint attention in sight."""
    return np.asarray(np.sqrt(attention.patches(keypoint, layer, head) * attention.tokens / top))


def scale_log(weights: Floats, tokens: int, top: float) -> Floats:
    return np.asarray(np.log(np.maximum(weights.astype(np.float32) * (tokens / FLOOR), 1)) / np.log(top / FLOOR))


def peak_attention(attentions: Iterable[Attention], keypoints: Sequence[str], head: HeadChoice) -> float:
    """Return the highest value in any layer, so that one scale serves them all."""
    peaks = [
        float(one.patches(name, layer + 1, head).max()) * one.tokens
        for one in attentions
        for layer in range(one.layers)
        for name in keypoints
    ]
    return max([*peaks, 1])


def overlay_on_crop(crop: Image, shares: Floats, to_crop: Floats) -> Image:
    """Lay a map over the crop, which is made grey so that all colour is the map's."""
    size = crop.shape[1], crop.shape[0]
    spread = cv2.warpAffine(shares.astype(np.float32), to_crop, size, borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(cv2.LUT(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), _LIFTED), cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.addWeighted(apply_colour_map(np.asarray(spread)), _COLOUR, grey, _GREY, 0))
