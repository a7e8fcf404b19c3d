"""Gaussian heatmaps, as the paper's HTPE and ViTPose have them: targets, and decoding by DARK.

Zhang et al., CVPR 2020. Places are in heatmap cells.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from limbwise.arrays import Floats

_SIGMA = 2
_REACH = 3 * _SIGMA + 1


def targets(places: Tensor, placed: Tensor, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """Return the maps, and which of them count: those of placed points whose Gaussian reaches the map."""
    height, width = shape
    counts = placed & ((places >= -_REACH) & (places < places.new_tensor([width, height]) + _REACH - 1)).all(-1)
    across, down = (
        (-((torch.arange(size, device=places.device) - places[..., axis, None]) ** 2) / (2 * _SIGMA**2)).exp()
        for axis, size in enumerate((width, height))
    )
    return (down * counts[..., None])[..., None] * across[..., None, :], counts


def loss(heatmaps: Tensor, places: Tensor, weights: Tensor, unseen: Tensor) -> Tensor:
    """These models have no presence output, so a point that is absent or outside teaches an empty map."""
    wanted, counts = targets(places, (weights > 0) & ~unseen, heatmaps.shape[2:])
    return ((heatmaps - wanted).square() * (weights * counts + unseen)[..., None, None]).mean()


def decode(heatmaps: Tensor, peaks: int = 1) -> tuple[Floats, Floats]:
    """Return the places and the heights of each map's highest peaks."""
    height, width = heatmaps.shape[2:]
    left, found = heatmaps.clone(), []
    for _ in range(peaks):
        scores, cells = left.flatten(2).max(-1)
        x, y = cells % width, cells // width
        found.append((x, y, scores))
        near_x, near_y = (
            (torch.arange(size, device=x.device) - at[..., None]).abs() <= 2 * _SIGMA
            for size, at in ((width, x), (height, y))
        )
        left.masked_fill_(near_y[..., None] & near_x[..., None, :], 0)
    x, y, scores = (torch.stack(part, -1) for part in zip(*found, strict=True))

    with torch.autocast(heatmaps.device.type, enabled=False):
        blurred = (_blur(height, heatmaps) @ heatmaps @ _blur(width, heatmaps)).flatten(2)
    scale = scores[..., :1] / blurred.amax(-1, keepdim=True)

    def log(dx: int, dy: int) -> Floats:
        cells = (y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1)
        return (blurred.gather(-1, cells) * scale).cpu().double().clamp(min=1e-10).log().numpy()

    gx, gy = (log(1, 0) - log(-1, 0)) / 2, (log(0, 1) - log(0, -1)) / 2
    xx, yy = (log(2, 0) - 2 * log(0, 0) + log(-2, 0)) / 4, (log(0, 2) - 2 * log(0, 0) + log(0, -2)) / 4
    xy = (log(1, 1) - log(1, -1) - log(-1, 1) + log(-1, -1)) / 4
    places, heights = torch.stack([x, y], -1).cpu().numpy().astype(float), scores.cpu().numpy().astype(float)
    places[heights <= 0] = -1
    determinant = xx * yy - xy**2
    usable = ((places >= 2) & (places < (width - 2, height - 2))).all(-1) & (np.abs(determinant) > 0)
    step = np.stack([yy * gx - xy * gy, xx * gy - xy * gx], -1)
    places[usable] -= step[usable] / determinant[usable, None]
    return places, heights


def _blur(size: int, like: Tensor) -> Tensor:
    """Return the matrix of a zero-padded Gaussian blur, 11 cells wide."""
    cells = torch.arange(size, device=like.device)
    distances = (cells[:, None] - cells).abs()
    return (-(distances**2) / (2 * _SIGMA**2)).exp() * (distances <= 5)


def mirrored_back(heatmaps: Tensor, other_side: list[int], shifted: bool) -> Tensor:
    """Turn a mirrored crop's maps into the crop's own. `shifted` moves them one cell right, as HTPE's code does."""
    maps = heatmaps[:, other_side].flip(-1)
    return functional.pad(maps[..., :-1], (1, 0, 0, 0), "replicate") if shifted else maps
