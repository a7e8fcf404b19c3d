"""ViTPose (Xu et al., NeurIPS 2022), as the transformers library builds and saves it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from huggingface_hub.errors import StrictDataclassError
from torch import Tensor, nn

from limbwise.arrays import Box, Floats
from limbwise.core.labels import MAX_PEAKS
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, mirror_name, nearest_joints, normalise_name
from limbwise.errors import LimbwiseError
from limbwise.models.crop import Crop
from limbwise.models.keypoints.architectures import dark
from limbwise.models.keypoints.network import Heatmaps, NetworkOutput, PoseNetwork, Targets, TrainableScope
from limbwise.models.keypoints.spec import ExternalFormat, ModelSpec
from limbwise.models.pretrained import load_pretrained

_CONFIG_NAME = "config.json"
_BACKBONE_KEYS = (
    "image_size",
    "patch_size",
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "mlp_ratio",
    "num_experts",
    "part_features",
    "hidden_act",
    "layer_norm_eps",
    "qkv_bias",
    "out_indices",
)
"""Only these are taken from a config, so that it cannot name another backbone to be fetched or imported."""
_BACKBONE_LR_SCALE = 0.1
_CROP_MARGIN = 1.25


@dataclass(frozen=True)
class ViTPoseConfig:
    """The fields that are stored with the weights."""

    keypoints: tuple[str, ...]
    backbone: dict[str, Any]
    simple_decoder: bool
    scale_factor: int


class ViTPose(PoseNetwork):
    """A vision transformer with a convolutional head that gives one Gaussian heatmap for each keypoint."""

    config: ViTPoseConfig

    def __init__(self, config: ViTPoseConfig) -> None:
        import transformers  # It takes seconds, and the default models do without it.

        super().__init__()
        self.config = config
        self.model: Any = transformers.VitPoseForPoseEstimation(
            transformers.VitPoseConfig(
                backbone_config=transformers.VitPoseBackboneConfig(**_safe_backbone_fields(config.backbone)),
                use_simple_decoder=config.simple_decoder,
                scale_factor=config.scale_factor,
                num_labels=len(config.keypoints),
            )
        )
        self._height, self._width = self.model.config.backbone_config.image_size

    @property
    def architecture(self) -> str:
        return SPEC.name

    def crop(self, box: Box) -> Crop:
        crop = Crop.around(box, (self._width, self._height), _CROP_MARGIN)
        # ViTPose maps the crop's edges onto the centres of the outermost pixels.
        return replace(crop, zoom=crop.zoom * (1 - 1 / self._height), antialias=False)

    def forward(self, pixels: Tensor) -> Tensor:
        """Return the heatmaps, N x K x rows x columns."""
        coco_expert = torch.zeros(len(pixels), dtype=torch.long, device=pixels.device)  # Only ViTPose++ reads this.
        heatmaps: Tensor = self.model(pixels, dataset_index=coco_expert).heatmaps
        return heatmaps.float()

    def _stride(self, heatmaps: Tensor) -> tuple[float, float]:
        """Return the crop's pixels for each heatmap cell, across and down."""
        rows, columns = heatmaps.shape[2:]
        return (self._width - 1) / (columns - 1), (self._height - 1) / (rows - 1)

    def predict(self, pixels: Tensor, box_scales: Floats, *, flip_test: bool = False) -> NetworkOutput:
        heatmaps = self(pixels)
        if flip_test:
            heatmaps = (heatmaps + dark.flip_back(self(pixels.flip(-1)), self.skeleton.flip_indices)) / 2
        cells, scores = dark.decode(heatmaps, MAX_PEAKS)
        return NetworkOutput(cells * self._stride(heatmaps), scores, presence=np.ones(heatmaps.shape[:2]))

    def heatmaps(self, output: Tensor, pixels: Tensor) -> Heatmaps:
        return Heatmaps(output[0], self._stride(output))

    def with_keypoints(self, names: Collection[str]) -> Self:
        """Add keypoints. Each new filter starts as the mean of those of its nearest joints."""
        old = self.skeleton
        new = old.extended_with(names)
        sources = [old.indices([name] if name in old else nearest_joints(name)) for name in new]
        self.replace_filters(new.names, sources)
        return self

    def replace_filters(self, keypoints: tuple[str, ...], sources: Sequence[list[int]]) -> None:
        """Give the last layer one filter for each of `keypoints`: the mean of the present ones that `sources` lists."""
        conv = self.model.head.conv
        conv.weight = nn.Parameter(torch.stack([conv.weight[rows].mean(0) for rows in sources]))
        conv.bias = nn.Parameter(torch.stack([conv.bias[rows].mean(0) for rows in sources]))
        self.config = replace(self.config, keypoints=keypoints)

    def prepare_for_training(self, scope: TrainableScope, device: torch.device) -> dict[nn.Parameter, float]:
        if scope not in (TrainableScope.HEAD, TrainableScope.ALL):
            raise LimbwiseError(f"--reach {scope}: ViTPose cannot be trained so. Give --reach head or --reach all.")
        self.to(device)
        self.model.backbone.requires_grad_(scope is TrainableScope.ALL)
        lr_scales = dict.fromkeys(self.model.head.parameters(), 1.0)
        if scope is TrainableScope.ALL:
            lr_scales |= dict.fromkeys(self.model.backbone.parameters(), _BACKBONE_LR_SCALE)
        return lr_scales

    def loss(self, pixels: Tensor, encoded: Tensor, targets: Targets) -> Tensor:
        heatmaps = self(pixels)
        cells = targets.points / heatmaps.new_tensor(self._stride(heatmaps))
        return dark.mse_loss(heatmaps, cells, targets.weights, targets.unseen)


def read_config(folder: Path) -> ViTPoseConfig:
    """Read the config.json that transformers saved. An output that is none of our keypoints gets an empty name."""
    path = folder / _CONFIG_NAME
    try:
        config = json.loads(path.read_bytes())
        if config["model_type"] != "vitpose":
            raise LimbwiseError(f"{path}: describes a model of type {config['model_type']!r}, not a ViTPose.")
        labels = [label for _, label in sorted(config["id2label"].items(), key=lambda item: int(item[0]))]
        names = _keypoint_names(labels)
        if missing := [name for name in COCO_SKELETON if name not in names]:
            raise LimbwiseError(f"{path}: this ViTPose has no keypoint for {missing[0]}. It needs all of COCO's 17.")
        return ViTPoseConfig(
            keypoints=names,
            backbone=_safe_backbone_fields(config["backbone_config"]),
            simple_decoder=config.get("use_simple_decoder", True),
            scale_factor=config.get("scale_factor", 4),
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise LimbwiseError(f"{path}: is not the config of a ViTPose, as transformers saves it.") from error


def read_vitpose(folder: Path) -> ViTPose:
    """Read a folder that transformers saved, and keep the outputs that are among the benchmark's keypoints."""
    config = read_config(folder)
    try:
        network = ViTPose(config)
        # transformers renames the tensors of older files as it loads them.
        network.model = load_pretrained("VitPoseForPoseEstimation", folder, network.model.config)
    except (TypeError, ValueError, KeyError, RuntimeError, StrictDataclassError) as error:
        raise LimbwiseError(f"{folder}: its config.json does not describe a ViTPose that can be built.") from error
    on_both_sides = {name for name in config.keypoints if mirror_name(name) in config.keypoints}
    skeleton = BENCHMARK_SKELETON.subset(on_both_sides)
    network.replace_filters(skeleton.names, [[config.keypoints.index(name)] for name in skeleton])
    return network.requires_grad_().eval()


def _safe_backbone_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key in _BACKBONE_KEYS}


def _keypoint_names(labels: Sequence[str]) -> tuple[str, ...]:
    """Translate labels such as "L_Eye". A model that was saved without labels is known by their number."""
    for skeleton in (COCO_SKELETON, BENCHMARK_SKELETON):
        if len(labels) == len(skeleton) and all(label.startswith("LABEL_") for label in labels):
            return skeleton.names
    known = {normalise_name(name): name for name in BENCHMARK_SKELETON}
    sides = {"l": "left_", "r": "right_"}
    spelt_out = (re.sub(r"^([lr])[\W_]", lambda match: sides[match[1]], label.lower()) for label in labels)
    return tuple(known.get(normalise_name(label), "") for label in spelt_out)


SPEC = ModelSpec(
    name="vitpose",
    title="ViTPose",
    build=lambda fields: ViTPose(ViTPoseConfig(**fields)),
    external_format=ExternalFormat(
        # It takes any transformers folder that no earlier architecture has, so as to say what is in it instead.
        recognises=lambda path: (path / _CONFIG_NAME).is_file(),
        read=read_vitpose,
        check_config=read_config,
    ),
)
