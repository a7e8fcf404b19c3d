"""Turn attention weights into colours, in the same way in the window and in print.

A weight is shown as a multiple of even attention, which is 1 over the number of tokens. So models with different
numbers of tokens can share one scale. `top` is the multiple at the top of the scale.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.selection import HeadChoice
from limbwise.arrays import Floats, Image

LOG_SCALE_FLOOR = 0.05
"""The multiple of even attention at which the logarithmic scale begins."""
_MAP_WEIGHT = 0.7
_CROP_WEIGHT = 0.55
_CROP_GAMMA = 0.6
"""Below 1, it brightens the crop's shadows, so that the person still shows under the map."""
_GAMMA_TABLE = (255 * np.linspace(0, 1, 256) ** _CROP_GAMMA).astype(np.uint8)


def apply_colour_map(values: Floats, colour_map: int = cv2.COLORMAP_INFERNO) -> Image:
    """Return rows x columns x RGB for values from 0 to 1."""
    levels = (255 * np.clip(np.atleast_2d(values), 0, 1)).astype(np.uint8)
    return np.asarray(cv2.cvtColor(cv2.applyColorMap(levels, colour_map), cv2.COLOR_BGR2RGB))


def scale_sqrt(attention: Attention, keypoint: str, layer: int | None, head: HeadChoice, top: float) -> Floats:
    """Return a keypoint's patches from 0 to 1, on a square-root scale, which keeps faint attention visible."""
    return np.asarray(np.sqrt(attention.patches(keypoint, layer, head) * attention.tokens / top))


def scale_log(weights: Floats, tokens: int, top: float) -> Floats:
    """Return attention weights from 0 to 1, on a logarithmic scale from `LOG_SCALE_FLOOR` to `top`."""
    above_floor = np.maximum(weights.astype(np.float32) * (tokens / LOG_SCALE_FLOOR), 1)
    return np.asarray(np.log(above_floor) / np.log(top / LOG_SCALE_FLOOR))


def peak_attention(attentions: Iterable[Attention], keypoints: Sequence[str], head: HeadChoice) -> float:
    """Return the highest multiple of even attention on a patch in any layer, so that one scale serves them all."""
    peaks = [
        float(attention.patches(keypoint, layer + 1, head).max()) * attention.tokens
        for attention in attentions
        for layer in range(attention.layers)
        for keypoint in keypoints
    ]
    return max([*peaks, 1])


def overlay_on_crop(crop: Image, values: Floats, to_crop: Floats) -> Image:
    """Lay a map of values from 0 to 1 over the crop. The crop is made grey, so that all colour is the map's."""
    height, width = crop.shape[:2]
    resampled = cv2.warpAffine(values.astype(np.float32), to_crop, (width, height), borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.LUT(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), _GAMMA_TABLE)
    backdrop = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.addWeighted(apply_colour_map(np.asarray(resampled)), _MAP_WEIGHT, backdrop, _CROP_WEIGHT, 0))
