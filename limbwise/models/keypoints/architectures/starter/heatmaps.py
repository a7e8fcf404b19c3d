"""From points to the starter's heatmaps, and back. A heatmap is the logits of where in the crop the point is."""

import torch
from torch import Tensor
from torch.nn import functional

STRIDE = 3.5
_SIGMA = 4.0
_SEARCH = 0.5
"""Peaks are sought after a blur of this many tolerances, which favours a broad hill over a thin spike."""


def _centres(count: int, device: torch.device) -> Tensor:
    return (torch.arange(count, device=device) + 0.5) * STRIDE - 0.5


def place_loss(heatmaps: Tensor, points: Tensor) -> Tensor:
    """Return each keypoint's cross-entropy against a Gaussian round its place in the crop."""
    height, width = heatmaps.shape[2:]
    across = (-((_centres(width, points.device) - points[..., :1]) ** 2) / (2 * _SIGMA**2)).softmax(-1)
    down = (-((_centres(height, points.device) - points[..., 1:]) ** 2) / (2 * _SIGMA**2)).softmax(-1)
    expected = (down[..., None, :] @ heatmaps @ across[..., None])[..., 0, 0]
    return heatmaps.flatten(2).logsumexp(-1) - expected


def sharpness(heatmaps: Tensor) -> Tensor:
    """Return about 1 for a map that is as sure as its target, and nearly 0 for a flat one."""
    return heatmaps.flatten(2).softmax(-1).square().sum(-1) * 4 * torch.pi * (_SIGMA / STRIDE) ** 2


def decode(heatmaps: Tensor, radii: Tensor, peaks: int) -> tuple[Tensor, Tensor]:
    """Return each map's likeliest places in crop pixels, and for each about the mass within that keypoint's radius."""
    height, width = heatmaps.shape[2:]
    mass = heatmaps.flatten(2).softmax(-1).view_as(heatmaps)
    xs, ys = _centres(width, mass.device), _centres(height, mass.device)

    def bells(cells: Tensor, centres: Tensor, spread: Tensor) -> Tensor:
        # Without the floor, the far tails are denormal numbers, which processors handle very slowly.
        return (((cells - centres[..., None]) / spread[..., None, None]).square_() * -0.5).clamp_(min=-30).exp_()

    search = (_SEARCH * radii).clamp(min=_SIGMA)
    blurred = bells(ys, ys, search) @ mass.clamp_(min=1e-12) @ bells(xs, xs, search)
    tops = blurred * (blurred == functional.max_pool2d(blurred, 3, 1, 1))
    heights, cells = tops.flatten(2).topk(peaks)
    x, y = xs[cells % width], ys[cells // width]
    for _ in range(2):
        across, down = bells(xs, x, 1.5 * search), bells(ys, y, 1.5 * search)
        columns, rows = (down @ mass) * across, (across @ mass.mT) * down
        x, y = columns @ xs / columns.sum(-1), rows @ ys / rows.sum(-1)
    spread = (radii.square() + 4 * _SIGMA**2).sqrt()
    scores = ((bells(ys, y, spread) @ mass) * bells(xs, x, spread)).sum(-1)
    return torch.stack([x, y], -1), scores * (heights > 0)
