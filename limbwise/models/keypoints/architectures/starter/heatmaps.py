"""The starter's heatmaps: their loss, and decoding them into points.

A heatmap holds the logits of a softmax over the crop's cells. Heatmaps are N x K x rows x columns, and points are
x and y in the crop's pixels.
"""

import torch
from torch import Tensor
from torch.nn import functional

STRIDE = 3.5
"""The crop's pixels for each heatmap cell."""
MIN_LOG = -30
"""Logs are clamped to this before `exp`, to avoid denormal numbers, which processors handle very slowly."""

_TARGET_SIGMA = 4.0
_SEARCH_BLUR = 0.3
"""Peaks are sought after a blur of this many OKS radii, which favours a broad hill over a thin spike."""
_MEAN_SHIFT_STEPS = 2
_MEAN_SHIFT_WIDTH = 1.5
"""The mean shift's window, as a multiple of the search's blur."""


def cross_entropy(heatmaps: Tensor, points: Tensor) -> Tensor:
    """Return N x K cross-entropies against a Gaussian round each of the N x K x 2 points."""
    height, width = heatmaps.shape[2:]
    across = (-((_cell_centres(width, points.device) - points[..., :1]) ** 2) / (2 * _TARGET_SIGMA**2)).softmax(-1)
    down = (-((_cell_centres(height, points.device) - points[..., 1:]) ** 2) / (2 * _TARGET_SIGMA**2)).softmax(-1)
    expected_logit = (down[..., None, :] @ heatmaps @ across[..., None])[..., 0, 0]
    return heatmaps.flatten(2).logsumexp(-1) - expected_logit


def sharpness(heatmaps: Tensor) -> Tensor:
    """Return N x K values: about 1 for a map that is as sharp as a target, and nearly 0 for a flat one."""
    return heatmaps.flatten(2).softmax(-1).square().sum(-1) * 4 * torch.pi * (_TARGET_SIGMA / STRIDE) ** 2


def decode(heatmaps: Tensor, radii: Tensor, peaks: int) -> tuple[Tensor, Tensor]:
    """Return each map's likeliest points, N x K x peaks x 2, and their scores, N x K x peaks.

    `radii` is N x K: each keypoint's OKS radius in the crop's pixels. A score is about the probability mass within
    that radius of the point.
    """
    height, width = heatmaps.shape[2:]
    mass = heatmaps.flatten(2).softmax(-1).view_as(heatmaps).clamp_(min=1e-12)
    xs = _cell_centres(width, mass.device)
    ys = _cell_centres(height, mass.device)

    blur = (_SEARCH_BLUR * radii).clamp(min=_TARGET_SIGMA)
    blurred = _gaussians(ys, ys, blur) @ mass @ _gaussians(xs, xs, blur)
    local_maxima = blurred * (blurred == dilate(blurred))
    heights, cells = local_maxima.flatten(2).topk(peaks)

    x, y = xs[cells % width], ys[cells // width]
    for _ in range(_MEAN_SHIFT_STEPS):
        across = _gaussians(xs, x, _MEAN_SHIFT_WIDTH * blur)
        down = _gaussians(ys, y, _MEAN_SHIFT_WIDTH * blur)
        column_mass = (down @ mass) * across
        row_mass = (across @ mass.mT) * down
        x = column_mass @ xs / column_mass.sum(-1)
        y = row_mass @ ys / row_mass.sum(-1)

    sigma = (radii.square() + 4 * _TARGET_SIGMA**2).sqrt()
    scores = ((_gaussians(ys, y, sigma) @ mass) * _gaussians(xs, x, sigma)).sum(-1)
    return torch.stack([x, y], -1), scores * (heights > 0)


def dilate(maps: Tensor) -> Tensor:
    """Return the maximum of each cell's 3 x 3 neighbourhood. On a CPU, this is many times as quick as `max_pool2d`."""
    padded = functional.pad(maps, (1, 1, 1, 1), value=-torch.inf)
    rows = torch.maximum(torch.maximum(padded[..., :-2, :], padded[..., 1:-1, :]), padded[..., 2:, :])
    return torch.maximum(torch.maximum(rows[..., :-2], rows[..., 1:-1]), rows[..., 2:])


def _cell_centres(count: int, device: torch.device) -> Tensor:
    return (torch.arange(count, device=device) + 0.5) * STRIDE - 0.5


def _gaussians(cells: Tensor, centres: Tensor, sigma: Tensor) -> Tensor:
    """Return N x K x centres x cells Gaussians of height 1 along one axis. `sigma` is N x K."""
    standardised = (cells - centres[..., None]) / sigma[..., None, None]
    return (standardised.square_() * -0.5).clamp_(min=MIN_LOG).exp_()
