"""Gaussian heatmaps as HTPE and ViTPose use them: targets, loss, and decoding by DARK (Zhang et al., CVPR 2020).

Heatmaps are N x K x rows x columns. Positions are x and y in heatmap cells.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from limbwise.arrays import Floats

_SIGMA = 2
_GAUSSIAN_RADIUS = 3 * _SIGMA + 1
_SUPPRESSION_RADIUS = 2 * _SIGMA
_BLUR_RADIUS = 5
_BORDER = 2
"""A peak this near the edge has too few neighbours for the second derivatives."""


def gaussian_targets(points: Tensor, placed: Tensor, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """Return the target maps of N x K x 2 points, and N x K flags: which placed points' Gaussians reach the map."""
    height, width = shape
    upper_limit = points.new_tensor([width, height]) + _GAUSSIAN_RADIUS - 1
    valid = placed & ((points >= -_GAUSSIAN_RADIUS) & (points < upper_limit)).all(-1)
    across = _gaussian(torch.arange(width, device=points.device) - points[..., 0, None])
    down = _gaussian(torch.arange(height, device=points.device) - points[..., 1, None])
    return (down * valid[..., None])[..., None] * across[..., None, :], valid


def mse_loss(heatmaps: Tensor, points: Tensor, weights: Tensor, unseen: Tensor) -> Tensor:
    """Return the weighted mean squared error. With no presence output, an unseen keypoint's target is an empty map."""
    targets, valid = gaussian_targets(points, (weights > 0) & ~unseen, heatmaps.shape[2:])
    return ((heatmaps - targets).square() * (weights * valid + unseen)[..., None, None]).mean()


def decode(heatmaps: Tensor, peaks: int = 1) -> tuple[Floats, Floats]:
    """Return each map's highest peaks: N x K x peaks x 2 positions, and N x K x peaks heights.

    Each is refined by one Newton step on the log of the blurred map. A peak of no height is put at (-1, -1).
    """
    height, width = heatmaps.shape[2:]
    x, y, scores = _highest_cells(heatmaps, peaks)
    with torch.autocast(heatmaps.device.type, enabled=False):
        blurred = (_blur_matrix(height, heatmaps.device) @ heatmaps @ _blur_matrix(width, heatmaps.device)).flatten(2)
    rescale = scores[..., :1] / blurred.amax(-1, keepdim=True)

    def log_at(dx: int, dy: int) -> Floats:
        cells = (y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1)
        return (blurred.gather(-1, cells) * rescale).cpu().double().clamp(min=1e-10).log().numpy()

    dx = (log_at(1, 0) - log_at(-1, 0)) / 2
    dy = (log_at(0, 1) - log_at(0, -1)) / 2
    dxx = (log_at(2, 0) - 2 * log_at(0, 0) + log_at(-2, 0)) / 4
    dyy = (log_at(0, 2) - 2 * log_at(0, 0) + log_at(0, -2)) / 4
    dxy = (log_at(1, 1) - log_at(1, -1) - log_at(-1, 1) + log_at(-1, -1)) / 4
    determinant = dxx * dyy - dxy**2

    points = torch.stack([x, y], -1).cpu().numpy().astype(float)
    heights = scores.cpu().numpy().astype(float)
    points[heights <= 0] = -1
    is_inside = ((points >= _BORDER) & (points < (width - _BORDER, height - _BORDER))).all(-1)
    refinable = is_inside & (np.abs(determinant) > 0)
    step = np.stack([dyy * dx - dxy * dy, dxx * dy - dxy * dx], -1)
    points[refinable] -= step[refinable] / determinant[refinable, None]
    return points, heights


def flip_back(heatmaps: Tensor, flip_indices: list[int], *, shift: bool = False) -> Tensor:
    """Turn a mirrored crop's maps into the crop's own. `shift` moves them one cell right, as HTPE's code does."""
    maps = heatmaps[:, flip_indices].flip(-1)
    return functional.pad(maps[..., :-1], (1, 0, 0, 0), "replicate") if shift else maps


def _highest_cells(heatmaps: Tensor, peaks: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return the column, row and value of each map's peaks, suppressing each one's neighbours before the next."""
    height, width = heatmaps.shape[2:]
    remaining = heatmaps.clone()
    found = []
    for _ in range(peaks):
        scores, cells = remaining.flatten(2).max(-1)
        x, y = cells % width, cells // width
        found.append((x, y, scores))
        near_x = (torch.arange(width, device=x.device) - x[..., None]).abs() <= _SUPPRESSION_RADIUS
        near_y = (torch.arange(height, device=y.device) - y[..., None]).abs() <= _SUPPRESSION_RADIUS
        remaining.masked_fill_(near_y[..., None] & near_x[..., None, :], 0)
    columns, rows, values = (torch.stack(part, -1) for part in zip(*found, strict=True))
    return columns, rows, values


def _gaussian(distances: Tensor) -> Tensor:
    return (-(distances**2) / (2 * _SIGMA**2)).exp()


def _blur_matrix(size: int, device: torch.device) -> Tensor:
    """Return the size x size matrix of a zero-padded Gaussian blur along one axis."""
    cells = torch.arange(size, device=device)
    distances = (cells[:, None] - cells).abs()
    return _gaussian(distances) * (distances <= _BLUR_RADIUS)
