"""The five variants of HTPE that its paper describes, behind the `PoseNetwork` interface."""

import copy
import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.arrays import Box, Floats
from limbwise.core.labels import MAX_PEAKS
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, Skeleton, nearest_joints
from limbwise.errors import LimbwiseError
from limbwise.models import int8
from limbwise.models.crop import Crop
from limbwise.models.keypoints.architectures import dark
from limbwise.models.keypoints.architectures.htpe.backbones import HRNet, Stem, fold_batch_norms
from limbwise.models.keypoints.architectures.htpe.forms import EncodingForm
from limbwise.models.keypoints.architectures.htpe.rle import RealNVP
from limbwise.models.keypoints.architectures.htpe.transformer import Transformer, initialise_linear_layers
from limbwise.models.keypoints.network import (
    Heatmaps,
    NetworkOutput,
    PoseNetwork,
    Targets,
    TrainableScope,
    TrainingDefaults,
)

CROP_SIZE = (192, 256)
"""Width and height, in pixels."""
RLE_OUTPUTS = 4
"""For each keypoint, RLE gives x and y as fractions of the crop, and the logits of their standard deviations."""

_CROP_MARGIN = 1.25
_STRIDE = 4
_MAP_ROWS = CROP_SIZE[1] // _STRIDE
_MAP_COLUMNS = CROP_SIZE[0] // _STRIDE
_WIDTH = 192
_HEADS = 8
_HEAD_WIDTH = 384
_CONV_INIT_STD = 0.001
_DISTILLATION_WEIGHT = 5e-6

_INT8_LAYER_GROUPS = ("embed", ".*to_qkv", r".*\.([6-9]|\d\d)\.mlp\.1", r".*\.(9|\d\d)\.mlp\.3")
"""Patterns of the linear layers to quantise, those that gain most for their error first."""
_MAX_INT8_ERROR = 0.008
"""As a fraction of the largest output."""


@dataclass(frozen=True)
class Variant:
    """What differs between the paper's variants."""

    backbone: type[Stem] = Stem
    patch_size: tuple[int, int] = (4, 3)
    """Rows and columns of the backbone's output."""
    depth: int = 12
    cycles: int = 2
    """How many times training runs the layers, for self-distillation."""
    regresses_coordinates: bool = False


VARIANTS = {
    "T": Variant(depth=6, cycles=3),
    "S-V1": Variant(),
    "S-V2": Variant(patch_size=(2, 2)),
    "B": Variant(backbone=HRNet),
    "RLE": Variant(regresses_coordinates=True),
}


@dataclass(frozen=True)
class HTPEConfig:
    """The fields that are stored with the weights."""

    variant: str
    keypoints: tuple[str, ...] = COCO_SKELETON.names
    form: EncodingForm = field(default_factory=lambda: EncodingForm(released=True))
    untaught: tuple[str, ...] = ()
    """Keypoints that have a token, but have never been trained."""


class HTPE(PoseNetwork):
    """A convolutional backbone, the HTPE transformer, and an MLP from each keypoint's token to its output.

    Keypoints beyond COCO's 17 are appended: they have a head of their own, `ends_head`, and no other token attends to
    them. So adding them to the authors' weights changes none of the authors' outputs.
    """

    config: HTPEConfig

    def __init__(self, config: HTPEConfig) -> None:
        super().__init__()
        self.config = config
        self.variant = VARIANTS[config.variant]
        self._scope = TrainableScope.ALL
        patch_rows, patch_columns = self.variant.patch_size
        self.grid = _MAP_ROWS // patch_rows, _MAP_COLUMNS // patch_columns
        appended = len(self.skeleton) - len(COCO_SKELETON)

        self.backbone = self.variant.backbone()
        self.embed = nn.Linear(self.backbone.channels * patch_rows * patch_columns, _WIDTH)
        self.transformer = Transformer(
            self.skeleton, _WIDTH, self.variant.depth, _HEADS, config.form, appended=appended
        )
        outputs = RLE_OUTPUTS if self.variant.regresses_coordinates else _MAP_ROWS * _MAP_COLUMNS
        self.head = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, _HEAD_WIDTH),
            nn.LayerNorm(_HEAD_WIDTH),
            nn.Linear(_HEAD_WIDTH, outputs),
        )
        initialise_linear_layers(self)
        for module in self.backbone.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.normal_(module.weight, std=_CONV_INIT_STD)
        self.ends_head = copy.deepcopy(self.head) if appended else None
        self.flow = RealNVP() if self.variant.regresses_coordinates else None

    @property
    def architecture(self) -> str:
        return self.config.variant

    @property
    def trained_skeleton(self) -> Skeleton:
        return self.skeleton.subset(set(self.skeleton).difference(self.config.untaught))

    def crop(self, box: Box) -> Crop:
        return replace(Crop.around(box, CROP_SIZE, _CROP_MARGIN), offset=0.5, antialias=False)

    def embed_patches(self, pixels: Tensor) -> Tensor:
        """Return the transformer's input: N x patches x width."""
        rows, columns = self.grid
        maps = self.backbone(pixels).permute(0, 2, 3, 1)
        patches = maps.unflatten(2, (columns, -1)).unflatten(1, (rows, -1)).transpose(2, 3)
        embedded: Tensor = self.embed(patches.flatten(3).flatten(1, 2))
        return embedded

    def _apply_heads(self, tokens: Tensor) -> Tensor:
        coco_count = len(COCO_SKELETON)
        output: Tensor = self.head(tokens[:, :coco_count])
        if self.ends_head:
            output = torch.cat([output, self.ends_head(tokens[:, coco_count : len(self.skeleton)])], 1)
        if not self.flow:
            output = output.view(len(output), -1, _MAP_ROWS, _MAP_COLUMNS)
        return output.float()

    def forward(self, pixels: Tensor) -> Tensor:
        """Return the heatmaps, N x K x rows x columns, or for RLE, N x K x `RLE_OUTPUTS`."""
        return self._apply_heads(self.transformer(self.embed_patches(pixels), self.grid, len(self.skeleton)))

    def averaged_output(self, pixels: Tensor, *, flip_test: bool) -> Tensor:
        """Return the output after any flip test, with RLE's standard deviations as fractions of the crop."""

        def run(crops: Tensor) -> Tensor:
            output: Tensor = self(crops)
            return torch.cat([output[..., :2], output[..., 2:].sigmoid()], -1) if self.flow else output

        plain = run(pixels)
        if not flip_test:
            return plain
        flipped = run(pixels.flip(-1))
        if self.flow:
            flipped = flipped[:, self.skeleton.flip_indices]
            flipped[..., 0] = 1 - flipped[..., 0] - 1 / CROP_SIZE[0]
        else:
            flipped = dark.flip_back(flipped, self.skeleton.flip_indices, shift=True)
        return (plain + flipped) / 2

    def predict(self, pixels: Tensor, box_scales: Floats, *, flip_test: bool = False) -> NetworkOutput:
        output = self.averaged_output(pixels, flip_test=flip_test)
        presence = np.ones(output.shape[:2])
        if self.flow:
            values = output.cpu().numpy()[:, :, None]
            return NetworkOutput(values[..., :2] * CROP_SIZE, 1 - values[..., 2:].mean(-1), presence)
        cells, scores = dark.decode(output, MAX_PEAKS)
        return NetworkOutput(cells * _STRIDE, scores, presence)

    def heatmaps(self, output: Tensor, pixels: Tensor) -> Heatmaps:
        """Return the heatmaps. RLE has none, so its maps are Gaussians of its positions and standard deviations."""
        if not self.flow:
            return Heatmaps(output[0], (_STRIDE, _STRIDE))

        def standardised(axis: int) -> Tensor:
            cell = _STRIDE / CROP_SIZE[axis]
            sigma = output[0, :, [axis + 2]].sigmoid().clamp(min=cell / 2)
            return (torch.arange(0, 1, cell, device=output.device) - output[0, :, [axis]]) / sigma

        x, y = standardised(0), standardised(1)
        return Heatmaps((-(y[:, :, None] ** 2 + x[:, None] ** 2) / 2).exp(), (_STRIDE, _STRIDE))

    def optimise_for_inference(self, device: torch.device) -> None:
        self.eval().requires_grad_(requires_grad=False)
        fold_batch_norms(self.backbone)
        self.to(device).backbone.to(memory_format=torch.channels_last)
        self.transformer.cache_encodings()
        if int8.is_supported(device):
            self._quantise()

    @torch.no_grad()
    def _quantise(self) -> None:
        """Put each group of layers into int8, unless that changes the output for a picture of noise too much."""
        noise = torch.randn(1, 3, 16, 12, generator=torch.Generator().manual_seed(0))
        pixels = functional.interpolate(noise, CROP_SIZE[::-1], mode="bilinear")
        exact = self(pixels)
        for pattern in _INT8_LAYER_GROUPS:
            float_layers = {
                name: module
                for name, module in self.named_modules()
                if re.fullmatch(pattern, name) and isinstance(module, nn.Linear)
            }
            for name, linear in float_layers.items():
                self.set_submodule(name, int8.Int8Linear(linear, overwrite_input=True))
            if (self(pixels) - exact).abs().max() > _MAX_INT8_ERROR * exact.abs().max():
                for name, linear in float_layers.items():
                    self.set_submodule(name, linear)

    @property
    def htpe_transformer(self) -> Transformer:
        return self.transformer

    def patch_grid(self, pixels: Tensor) -> tuple[int, int]:
        return self.grid

    @property
    def training_defaults(self) -> TrainingDefaults:
        regresses = self.variant.regresses_coordinates
        return TrainingDefaults(scope=TrainableScope.ALL, scratch_lr=1e-3, regresses_coordinates=regresses)

    def extended(self, extras: Collection[str] = ()) -> Self:
        """Return it with all the benchmark's keypoints and these extra ones. Those that are new are untrained.

        Each new token starts as the mean of those of its nearest joints.
        """
        old = self.skeleton
        new = old.extended_with([*BENCHMARK_SKELETON, *extras])
        added = tuple(name for name in new if name not in old)
        if not added:
            return self
        network = type(self)(replace(self.config, keypoints=new.names, untaught=self.config.untaught + added))
        state = self.head.state_dict(prefix="ends_head.") | self.state_dict()

        def append_means(rows: Tensor) -> Tensor:
            return torch.cat([rows, torch.stack([rows[old.indices(nearest_joints(name))].mean(0) for name in added])])

        state["transformer.keypoint_tokens"] = append_means(state["transformer.keypoint_tokens"])
        coordinates = "transformer.keypoint_rotation.coordinates"
        if coordinates in state:  # The released form stores them, and an end lies between the stored joints.
            state[coordinates] = append_means(state[coordinates])
            extra_rows = new.indices(new.extras)
            state[coordinates][extra_rows] = network.state_dict()[coordinates][extra_rows]
        network.load_state_dict(state)
        return network.train(self.training)

    def with_keypoints(self, names: Collection[str]) -> Self:
        network = self if all(name in COCO_SKELETON for name in names) else self.extended(names)
        untaught = tuple(name for name in network.config.untaught if name not in names)
        network.config = replace(network.config, untaught=untaught)
        return network

    def prepare_for_training(self, scope: TrainableScope, device: torch.device) -> dict[nn.Parameter, float]:
        if scope is TrainableScope.ADAPTER:
            raise LimbwiseError("--reach adapter: only the starter has one. Give --reach ends, head or all.")
        self._scope = scope
        self.to(device).requires_grad_(scope is not TrainableScope.ENDS)
        self.backbone.requires_grad_(scope is TrainableScope.ALL)
        if scope is TrainableScope.ENDS:
            if not self.ends_head or self.trained_skeleton == COCO_SKELETON:
                raise LimbwiseError("The data has no limb ends, so there is nothing to train with --reach ends.")
            self.ends_head.requires_grad_()
            is_appended = torch.from_numpy(~self.skeleton.mask(COCO_SKELETON)).to(device)[:, None]
            tokens = self.transformer.keypoint_tokens.requires_grad_()
            tokens.register_hook(lambda gradient: gradient * is_appended)  # type: ignore[no-untyped-call]
        return {parameter: 1.0 for parameter in self.parameters() if parameter.requires_grad}

    def train(self, mode: bool = True) -> Self:  # noqa: FBT002, RUF100
        """Set the training mode. A frozen backbone stays in evaluation mode, so that its batch norms do not move."""
        super().train(mode)
        self.backbone.train(mode and self._scope is TrainableScope.ALL)
        return self

    def loss(self, pixels: Tensor, encoded: Tensor, targets: Targets) -> Tensor:
        """Return the loss with self-distillation: the layers rerun on their own output, and the cycles must agree."""
        cycles = [self.transformer(self.embed_patches(pixels), self.grid)]
        for _ in range(self.variant.cycles - 1):
            cycles.append(self.transformer.run_layers(cycles[-1], self.grid))
        losses = [self._output_loss(self._apply_heads(tokens), targets) for tokens in cycles]
        keypoint_count = len(self.skeleton)
        for earlier, later in itertools.pairwise(cycles):
            keypoint_loss = functional.mse_loss(earlier[:, :keypoint_count], later[:, :keypoint_count])
            patch_loss = functional.mse_loss(earlier[:, keypoint_count:], later[:, keypoint_count:])
            losses += [_DISTILLATION_WEIGHT * keypoint_loss, _DISTILLATION_WEIGHT * patch_loss]
        return torch.stack(losses).sum()

    def _output_loss(self, output: Tensor, targets: Targets) -> Tensor:
        if not self.flow:
            return dark.mse_loss(output, targets.points / _STRIDE, targets.weights, targets.unseen)
        points, valid = regression_targets(targets)
        with torch.autocast(output.device.type, enabled=False):
            return self.flow.loss(output, points, valid * targets.weights, targets.unseen)


def regression_targets(targets: Targets) -> tuple[Tensor, Tensor]:
    """Return RLE's targets, N x K x 2 fractions of the crop, and N x K flags that say which of them count."""
    size = targets.points.new_tensor(CROP_SIZE)
    in_crop = ((targets.points >= 0) & (targets.points <= size - 1)).all(-1)
    return targets.points / size, targets.placed & ~targets.absent & in_crop
