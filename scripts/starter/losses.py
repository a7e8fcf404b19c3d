"""Recolour a batch on the device that trains, and score the network's output against it."""

import torch
from torch import Tensor
from torch.nn import functional

from limbwise.core.skeleton import Limb
from limbwise.models.keypoints.architectures.starter import heatmaps
from limbwise.models.keypoints.architectures.starter.head import HeadOutput
from limbwise.models.synthetic.portrait import BACKGROUND, DEVICE, LOWER
from scripts.starter import targets as columns
from scripts.starter.samples import Batch

_MEAN = (0.485, 0.456, 0.406)
_DEVIATION = (0.229, 0.224, 0.225)
_TYPICAL_LABEL_COUNT = 12
_PRESENCE_WEIGHT = 1.6
_VISIBILITY_WEIGHT = 0.3
_MASK_WEIGHT = 0.6
_PRESENCE_SMOOTHING = 0.01
"""Keeps presence from growing certain of the few real wearers, whom it sees hundreds of times."""


def recolour(pictures: Tensor) -> Tensor:
    """Turn N x height x width x 3 bytes into the network's input, with light and colour changed at random."""
    pixels = pictures.permute(0, 3, 1, 2).float() / 255

    def draw(low: float, high: float, channels: int = 1) -> Tensor:
        return pixels.new_empty(len(pixels), channels, 1, 1).uniform_(low, high)

    is_picture = pixels.amax(1, keepdim=True) > 0
    grey = pixels.mean(1, keepdim=True)
    pixels = torch.lerp(grey, pixels, draw(0.6, 1.35) * (draw(0, 1) > 0.06))
    pixels = torch.lerp(grey.mean((2, 3), keepdim=True), pixels, draw(0.7, 1.25))
    pixels = (pixels * (draw(0.7, 1.25) * draw(0.9, 1.1, 3))).clamp(0, 1) ** draw(-0.3, 0.3).exp()
    pixels = (pixels + torch.randn_like(grey) * draw(-0.06, 0.025).clamp(min=0)) * is_picture
    return (pixels - pixels.new_tensor(_MEAN).view(3, 1, 1)) / pixels.new_tensor(_DEVIATION).view(3, 1, 1)


def compute_losses(output: HeadOutput, batch: Batch) -> dict[str, Tensor]:
    """Return each term of the loss, as a mean over the batch."""
    assert output.visibility is not None
    assert output.masks is not None
    targets = batch["targets"]
    place = heatmaps.cross_entropy(output.heatmaps, targets[..., :2]) * targets[..., columns.PLACE_WEIGHT]
    nowhere = heatmaps.sharpness(output.heatmaps) * targets[..., columns.NOWHERE_WEIGHT]
    present = targets[..., columns.PRESENT].clamp(_PRESENCE_SMOOTHING, 1 - _PRESENCE_SMOOTHING)
    presence = functional.binary_cross_entropy_with_logits(
        output.presence, present, targets[..., columns.PRESENCE_WEIGHT], reduction="sum"
    )
    visibility = functional.binary_cross_entropy_with_logits(
        output.visibility, targets[..., columns.VISIBLE], targets[..., columns.VISIBILITY_WEIGHT], reduction="sum"
    )
    count = _TYPICAL_LABEL_COUNT * len(targets)
    return {
        "place": (place + nowhere).sum() / count,
        "presence": _PRESENCE_WEIGHT * presence / count,
        "visibility": _VISIBILITY_WEIGHT * visibility / count,
        "masks": _MASK_WEIGHT * _compute_mask_loss(output.masks, batch),
    }


def _compute_mask_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Return cross-entropy, plus Dice for the masks that are not empty, since a pylon covers very few cells."""
    parts, is_outlined = batch["parts"], batch["is_outlined"][:, None]
    is_intact, limb_weights = batch["limb_states"].unbind(-1)
    devices = torch.stack([parts == DEVICE[limb] for limb in Limb], 1)
    lower_limbs = torch.stack([parts == LOWER[limb] for limb in Limb], 1) & (is_intact > 0)[..., None, None]
    fine = torch.cat([(parts != BACKGROUND)[:, None], devices.any(1, keepdim=True), devices | lower_limbs], 1)
    truth = functional.avg_pool2d(fine.float(), 2)
    weights = torch.cat([is_outlined, torch.ones_like(is_outlined), limb_weights * (0.5 + 0.5 * is_outlined)], 1)

    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean((2, 3))
    predicted = logits.sigmoid()
    area = truth.sum((2, 3))
    dice = 1 - (2 * (predicted * truth).sum((2, 3)) + 1) / (predicted.sum((2, 3)) + area + 1)
    return (weights * (3 * entropy + 0.5 * dice * (area > 0))).sum(1).mean()
