"""Extract a network's attention, heatmaps and position encodings, for figures.

Attention is captured with hooks, so ordinary prediction pays nothing for it. In shapes, K is the number of keypoints,
and the tokens are the keypoints followed by the patches.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from limbwise.arrays import Floats
from limbwise.models.devices import inference_precision
from limbwise.models.keypoints.architectures.htpe.positions import Grid
from limbwise.models.keypoints.architectures.htpe.transformer import Transformer, TransformerLayer
from limbwise.models.keypoints.network import PoseNetwork


@dataclass(frozen=True)
class ExtractedAttention:
    """What a network computed for one crop."""

    weights: Floats
    """Layers x heads x tokens x tokens. It is empty for a network without an HTPE transformer."""
    grid: Grid
    heatmaps: Floats
    """K x rows x columns, each scaled so that its peak is 1."""
    heatmap_to_crop: Floats
    """The 2 x 3 affine map from a heatmap's column and row to the crop's pixels."""
    points: Floats
    """K x 2: each keypoint's likeliest position, in the crop's pixels."""


@dataclass(frozen=True)
class PositionEncodings:
    """An HTPE transformer's learned position encodings."""

    body_coordinates: Floats
    """K x 2."""
    keypoint_angles: Floats
    """Layers x heads x K x channel pairs: K-RoPE's rotations, in radians from 0 to 2π."""
    absolute_weights: Floats
    """λ, for each layer."""
    rotary_weights: Floats
    """Rho, for each layer."""
    patch_frequencies: Floats
    """Layers x heads x channel pairs x 2: P-RoPE's radians for each column and for each row."""


def extract_attention(network: PoseNetwork, pixels: Tensor, box_scale: float) -> ExtractedAttention:
    """Predict for one crop, 1 x 3 x height x width. `box_scale` is as in `PoseNetwork.predict`."""
    weights: list[Tensor] = []
    outputs: list[Any] = []

    def record_attention(layer: TransformerLayer, arguments: tuple[Any, ...]) -> None:
        tokens, encoding = arguments[:2]
        query, key, _, bias = layer.project(tokens, encoding)
        with torch.autocast(pixels.device.type, enabled=False):
            logits = query[0].float() @ key[0].float().mT * query.shape[-1] ** -0.5
            if bias is not None:
                logits = logits + bias.float().squeeze(0)
            weights.append(logits.softmax(-1).cpu())

    with ExitStack() as hooks, torch.inference_mode(), inference_precision(pixels.device):
        if transformer := network.htpe_transformer:
            for layer in transformer.layers:
                hooks.enter_context(layer.register_forward_pre_hook(record_attention))
        hooks.enter_context(network.register_forward_hook(lambda _module, _inputs, output: outputs.append(output)))
        points = network.predict(pixels, np.array([box_scale])).points[0, :, 0]
        heatmaps = network.heatmaps(outputs[0], pixels)

    peaks = heatmaps.maps.amax((1, 2), keepdim=True).clamp(min=1e-9)
    return ExtractedAttention(
        weights=torch.stack(weights).numpy() if weights else np.zeros((0, 0, 0, 0), np.float32),
        grid=network.patch_grid(pixels),
        heatmaps=(heatmaps.maps / peaks).cpu().numpy(),
        heatmap_to_crop=np.column_stack([np.diag(heatmaps.stride), np.full(2, float(heatmaps.offset))]),
        points=points,
    )


@torch.no_grad()
def extract_position_encodings(transformer: Transformer) -> PositionEncodings:
    """Return a transformer's position encodings. Those that its form does not use are zero."""
    form = transformer.form
    keypoint_count = len(transformer.keypoint_tokens)
    rotations = torch.stack([encoding.rotation[:keypoint_count] for encoding in transformer.encodings((1, 1))])
    angles = torch.unflatten(rotations.angle() % (2 * torch.pi), -1, (transformer.heads, -1)).transpose(1, 2)

    frequencies = torch.unflatten(transformer.patch_rotation.frequency.mT, 1, (transformer.heads, -1))
    if not (form.patch_rotation or form.other == "rope"):
        frequencies = torch.zeros_like(frequencies)
    absolute_weights = transformer.absolute_weights()
    if form.other not in (None, "sine"):
        absolute_weights = torch.zeros_like(absolute_weights)

    return PositionEncodings(
        body_coordinates=_to_numpy(transformer.keypoint_rotation.coordinates),
        keypoint_angles=_to_numpy(angles),
        absolute_weights=_to_numpy(absolute_weights),
        rotary_weights=_to_numpy(transformer.rotary_weight),
        patch_frequencies=_to_numpy(frequencies),
    )


def _to_numpy(tensor: Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()
