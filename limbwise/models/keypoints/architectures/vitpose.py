"""ViTPose (Xu et al., NeurIPS 2022), as transformers builds it."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import transformers
from huggingface_hub.errors import StrictDataclassError
from torch import Tensor, nn

from limbwise.annotation.skeleton import COCO_NAMES, END_NAMES, END_SEGMENT, NAMES, mirrored, squashed
from limbwise.arrays import Box, Floats
from limbwise.errors import LimbwiseError
from limbwise.models.crop import Crop
from limbwise.models.keypoints import dark
from limbwise.models.keypoints.network import PEAKS, PoseNetwork, Reach, Reading, Targets
from limbwise.models.pretrained import load_pretrained

_BACKBONE_KEYS = (
    *("image_size", "patch_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "mlp_ratio"),
    *("num_experts", "part_features", "hidden_act", "layer_norm_eps", "qkv_bias", "out_indices"),
)
"""Only these are taken from a config, so that it cannot name another backbone to be fetched or imported."""
_BACKBONE_RATE = 0.1


@dataclass(frozen=True)
class VitPoseConfig:
    keypoints: tuple[str, ...]
    backbone: dict[str, Any]
    simple_decoder: bool
    scale_factor: int


class VitPose(PoseNetwork):
    config: VitPoseConfig

    def __init__(self, config: VitPoseConfig) -> None:
        super().__init__()
        self.config = config
        backbone = {key: value for key, value in config.backbone.items() if key in _BACKBONE_KEYS}
        self.model: Any = transformers.VitPoseForPoseEstimation(
            transformers.VitPoseConfig(
                backbone_config=transformers.VitPoseBackboneConfig(**backbone),
                use_simple_decoder=config.simple_decoder,
                scale_factor=config.scale_factor,
                num_labels=len(config.keypoints),
            )
        )
        height, width = self.model.config.backbone_config.image_size
        self._size = width, height

    def crop(self, box: Box) -> Crop:
        crop = Crop.around(box, self._size, 1.25)
        # ViTPose maps the window's edges onto the centres of the outermost pixels.
        return replace(crop, zoom=crop.zoom * (1 - 1 / self._size[1]), smooth=False)

    def forward(self, pixels: Tensor) -> Tensor:
        coco = torch.zeros(len(pixels), dtype=torch.long, device=pixels.device)  # The expert that ViTPose++ uses.
        heatmaps: Tensor = self.model(pixels, dataset_index=coco).heatmaps
        return heatmaps.float()

    def _stride(self, heatmaps: Tensor) -> Floats:
        return np.array(
            [(size - 1) / (cells - 1) for size, cells in zip(self._size, heatmaps.shape[:1:-1], strict=True)]
        )

    def read(self, pixels: Tensor, spans: Floats, flip_test: bool) -> Reading:
        heatmaps = self(pixels)
        if flip_test:
            heatmaps = (heatmaps + dark.mirrored_back(self(pixels.flip(-1)), self.other_side, shifted=False)) / 2
        places, scores = dark.decode(heatmaps, PEAKS)
        return Reading(places * self._stride(heatmaps), scores, np.ones(heatmaps.shape[:2]))

    def accelerate(self, device: torch.device) -> None:
        self.to(device).eval().requires_grad_(False)

    def taught(self, names: Collection[str]) -> Self:
        """A new end's filter starts midway between those of its segment's joints."""
        keypoints = (*self.keypoints, *(end for end in END_NAMES if end in names and end not in self.keypoints))
        sources = [(name, name) if name in self.keypoints else END_SEGMENT[name] for name in keypoints]
        return self._with_filters(keypoints, [[self.keypoints.index(name) for name in pair] for pair in sources])

    def _with_filters(self, keypoints: tuple[str, ...], sources: list[list[int]]) -> Self:
        """Give each keypoint the mean of some of the last layer's filters."""
        conv = self.model.head.conv
        conv.weight, conv.bias = (nn.Parameter(old[torch.tensor(sources)].mean(1)) for old in (conv.weight, conv.bias))
        self.config = replace(self.config, keypoints=keypoints)
        return self

    def prepare(self, reach: Reach, device: torch.device) -> dict[nn.Parameter, float]:
        if reach in (Reach.ENDS, Reach.ADAPTER):
            raise LimbwiseError(f"--reach {reach}: ViTPose cannot be trained so. Give --reach head or --reach all.")
        self.to(device).model.backbone.requires_grad_(reach is Reach.ALL)
        backbone = self.model.backbone.parameters() if reach is Reach.ALL else ()
        return dict.fromkeys(self.model.head.parameters(), 1.0) | dict.fromkeys(backbone, _BACKBONE_RATE)

    def loss(self, pixels: Tensor, encoded: Tensor, targets: Targets) -> Tensor:
        heatmaps = self(pixels)
        places = targets.points / heatmaps.new_tensor(self._stride(heatmaps))
        return dark.loss(heatmaps, places, targets.weights, targets.unseen)


def read_config(path: Path) -> VitPoseConfig:
    """Read transformers' `config.json`. Outputs that are none of our keypoints get an empty name."""
    try:
        config = json.loads(path.read_bytes())
        if config["model_type"] != "vitpose":
            raise LimbwiseError(f"{path}: describes a model of type {config['model_type']!r}, not a ViTPose.")
        labels = [label for _, label in sorted(config["id2label"].items(), key=lambda item: int(item[0]))]
        known = {squashed(name): name for name in NAMES}
        sides = {"l": "left_", "r": "right_"}
        names = [known.get(squashed(re.sub(r"^([lr])[\W_]", lambda m: sides[m[1]], x.lower())), "") for x in labels]
        if len(labels) in (len(COCO_NAMES), len(NAMES)) and all(x.startswith("LABEL_") for x in labels):
            names = list(NAMES[: len(labels)])
        if missing := [name for name in COCO_NAMES if name not in names]:
            raise LimbwiseError(f"{path}: this ViTPose has no keypoint for {missing[0]}. It needs all of COCO's 17.")
        backbone = {key: value for key, value in config["backbone_config"].items() if key in _BACKBONE_KEYS}
        simple, scale = config.get("use_simple_decoder", True), config.get("scale_factor", 4)
        return VitPoseConfig(tuple(names), backbone, simple, scale)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise LimbwiseError(f"{path}: is not the config of a ViTPose, as transformers saves it.") from error


def read_vitpose(folder: Path) -> VitPose:
    config = read_config(folder / "config.json")
    try:
        network = VitPose(config)
        # transformers renames the tensors of older files as it loads them.
        network.model = load_pretrained("VitPoseForPoseEstimation", folder, network.model.config)
    except (TypeError, ValueError, KeyError, RuntimeError, StrictDataclassError) as error:
        raise LimbwiseError(f"{folder}: its config.json does not describe a ViTPose that can be built.") from error
    order = tuple(name for name in NAMES if {name, mirrored(name)} <= set(config.keypoints))
    return network._with_filters(order, [[config.keypoints.index(name)] for name in order]).requires_grad_().eval()
