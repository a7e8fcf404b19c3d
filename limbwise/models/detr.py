"""DETR on a ResNet-50 (Carion et al., ECCV 2020), for one picture at a time, and for people only."""

import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from limbwise.models.layers import Perceptron, ProjectedAttention, encode_grid, make_parameter
from limbwise.models.pretrained import load_network, rename_tensors

_WIDTH = 256
_HEADS = 8
_MLP_WIDTH = 2048
_LAYERS = 6
_QUERIES = 100
_CLASSES = 92
_BATCH_NORM_EPSILON = 1e-5
_OUR_NAMES = {
    "model.backbone.conv_encoder.model.": "resnet.",
    "model.": "",
    "coder.layers.": "coder.",
    "decoder.layernorm": "final_norm",
    "query_position_embeddings.weight": "query_positions",
    "out_proj": "o_proj",
    "fc1": "mlp.proj_in",
    "fc2": "mlp.proj_out",
    "bbox_predictor.layers.0": "to_box.proj_in",
    "bbox_predictor.layers.1": "to_box.layers.0",
    "bbox_predictor.layers.2": "to_box.proj_out",
    "downsample.0": "conv0",
    "downsample.1": "bn0",
}
"""For each part of a tensor's name in the published file."""


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv0 = nn.Conv2d(inputs, 4 * width, 1, stride) if inputs != 4 * width else nn.Identity()
        self.conv1 = nn.Conv2d(inputs, width, 1)
        self.conv2 = nn.Conv2d(width, width, 3, stride, padding=1)
        self.conv3 = nn.Conv2d(width, 4 * width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        result: Tensor = self.conv3(self.conv2(self.conv1(maps).relu_()).relu_()).add_(self.conv0(maps)).relu_()
        return result


class _ResNet50(nn.Sequential):
    """Each batch normalisation is folded into the convolution before it."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, kernel_size=7, stride=2, padding=3)
        self.pool = nn.MaxPool2d(kernel_size=3, stride=2, padding=1)
        self.relu = nn.ReLU(inplace=True)
        inputs = 64
        for stage, (width, blocks, stride) in enumerate([(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)], 1):
            later_blocks = (_Bottleneck(4 * width, width, 1) for _ in range(blocks - 1))
            self.add_module(f"layer{stage}", nn.Sequential(_Bottleneck(inputs, width, stride), *later_blocks))
            inputs = 4 * width


class _EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn = ProjectedAttention(_WIDTH, _HEADS)
        self.self_attn_layer_norm = nn.LayerNorm(_WIDTH)
        self.mlp = Perceptron((_WIDTH, _MLP_WIDTH, _WIDTH))
        self.final_layer_norm = nn.LayerNorm(_WIDTH)

    def forward(self, cells: Tensor, positions: Tensor) -> Tensor:
        cells = self.self_attn_layer_norm(cells + self.self_attn(cells + positions, cells + positions, cells))
        result: Tensor = self.final_layer_norm(cells + self.mlp(cells))
        return result


class _DecoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn = ProjectedAttention(_WIDTH, _HEADS)
        self.self_attn_layer_norm = nn.LayerNorm(_WIDTH)
        self.encoder_attn = ProjectedAttention(_WIDTH, _HEADS)
        self.encoder_attn_layer_norm = nn.LayerNorm(_WIDTH)
        self.mlp = Perceptron((_WIDTH, _MLP_WIDTH, _WIDTH))
        self.final_layer_norm = nn.LayerNorm(_WIDTH)

    def forward(self, tokens: Tensor, positions: Tensor, cell_keys: Tensor, cells: Tensor) -> Tensor:
        tokens = self.self_attn_layer_norm(tokens + self.self_attn(tokens + positions, tokens + positions, tokens))
        tokens = self.encoder_attn_layer_norm(tokens + self.encoder_attn(tokens + positions, cell_keys, cells))
        result: Tensor = self.final_layer_norm(tokens + self.mlp(tokens))
        return result


class Detr(nn.Module):
    """Each of its 100 queries finds one object, or none."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self._person_class = config["label2id"]["person"]
        self.resnet = _ResNet50()
        self.input_projection = nn.Conv2d(2048, _WIDTH, 1)
        self.encoder = nn.ModuleList(_EncoderLayer() for _ in range(_LAYERS))
        self.query_positions = make_parameter(_QUERIES, _WIDTH)
        self.decoder = nn.ModuleList(_DecoderLayer() for _ in range(_LAYERS))
        self.final_norm = nn.LayerNorm(_WIDTH)
        self.class_labels_classifier = nn.Linear(_WIDTH, _CLASSES)
        self.to_box = Perceptron((_WIDTH, _WIDTH, 4), depth=3)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Take 1 x 3 x height x width. Return each query's chance of being a person, and its box.

        A box is the left, top, right and bottom, as fractions of the picture's width and height.
        """
        maps = self.input_projection(self.resnet(pixels))
        cells = maps[0].flatten(1).T
        positions = encode_grid(maps.shape[2], maps.shape[3], _WIDTH, maps.device)
        for layer in self.encoder:
            cells = layer(cells, positions)
        tokens = torch.zeros_like(self.query_positions)
        for layer in self.decoder:
            tokens = layer(tokens, self.query_positions, cells + positions, cells)
        tokens = self.final_norm(tokens)
        centres, sizes = self.to_box(tokens).float().sigmoid().chunk(2, -1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1)
        return self.class_labels_classifier(tokens).float().softmax(-1)[:, self._person_class], boxes


def load_detr(folder: Path) -> Detr:
    """Read the folder of `facebook/detr-resnet-50`."""
    return load_network(folder, Detr, lambda tensors: _fold_batch_norms(rename_tensors(tensors, _OUR_NAMES)))


def _fold_batch_norms(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    folded = dict(tensors)
    for name, variance in tensors.items():
        if name.endswith(".running_var"):
            norm = name.removesuffix(".running_var")
            convolution = re.sub(r"bn(\d)$", r"conv\1", norm)
            gain = tensors[f"{norm}.weight"] * (variance + _BATCH_NORM_EPSILON).rsqrt()
            weight = tensors[f"{convolution}.weight"] * gain.view(-1, 1, 1, 1)
            folded[f"{convolution}.weight"] = weight.contiguous(memory_format=torch.channels_last)
            folded[f"{convolution}.bias"] = tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"]
    return folded
