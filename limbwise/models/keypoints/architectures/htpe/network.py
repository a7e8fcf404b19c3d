"""The paper's five variants of HTPE."""

import copy
import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.annotation.skeleton import COCO_NAMES, END_NAMES, END_SEGMENT, INDEX, NAMES
from limbwise.arrays import Box, Floats
from limbwise.errors import LimbwiseError
from limbwise.models import int8
from limbwise.models.crop import Crop
from limbwise.models.htpe.cnn import HRNet, Stem, fold_norms
from limbwise.models.htpe.forms import Form
from limbwise.models.htpe.rle import Flow
from limbwise.models.htpe.transformer import Transformer, initialise
from limbwise.models.keypoints import dark
from limbwise.models.keypoints.network import PEAKS, PoseNetwork, Reach, Reading, Targets

CROP_SIZE = (192, 256)
_STRIDE = 4
_MAP = (64, 48)
_WIDTH, _HEADS = 192, 8
_DISTILLATION = 5e-6
_MOST_ERROR = 0.008


@dataclass(frozen=True)
class Variant:
    backbone: type[Stem] = Stem
    patch: tuple[int, int] = (4, 3)
    depth: int = 12
    cycles: int = 2
    regresses: bool = False


VARIANTS = {
    "T": Variant(depth=6, cycles=3),
    "S-V1": Variant(),
    "S-V2": Variant(patch=(2, 2)),
    "B": Variant(HRNet),
    "RLE": Variant(regresses=True),
}


@dataclass(frozen=True)
class PaperConfig:
    variant: str
    keypoints: tuple[str, ...] = COCO_NAMES
    form: Form = Form(released=True)  # noqa: RUF009
    untaught: tuple[str, ...] = ()
    """Ends that have a token, but have never been trained."""


class Paper(PoseNetwork):
    """With 25 keypoints, the ends have a head of their own, and no other token attends to them."""

    config: PaperConfig

    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        self.config, self.variant = config, VARIANTS[config.variant]
        patch, appended = self.variant.patch, len(config.keypoints) - len(COCO_NAMES)
        self.grid = _MAP[0] // patch[0], _MAP[1] // patch[1]
        self.backbone = self.variant.backbone()
        self.embed = nn.Linear(self.backbone.channels * patch[0] * patch[1], _WIDTH)
        self.transformer = Transformer(config.keypoints, _WIDTH, self.variant.depth, _HEADS, config.form, appended)
        outputs = 4 if self.variant.regresses else _MAP[0] * _MAP[1]
        self.head = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 384), nn.LayerNorm(384), nn.Linear(384, outputs)
        )
        initialise(self)
        for module in self.backbone.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.normal_(module.weight, std=0.001)
        self.ends_head = copy.deepcopy(self.head) if appended else None
        self.flow = Flow() if self.variant.regresses else None
        self._reach = Reach.ALL

    @property
    def learned(self) -> tuple[str, ...]:
        return tuple(name for name in self.keypoints if name not in self.config.untaught)

    def crop(self, box: Box) -> Crop:
        return replace(Crop.around(box, CROP_SIZE, 1.25), offset=0.5, smooth=False)

    def patches(self, pixels: Tensor) -> Tensor:
        maps = self.backbone(pixels).permute(0, 2, 3, 1)
        cut = maps.unflatten(2, (self.grid[1], -1)).unflatten(1, (self.grid[0], -1)).transpose(2, 3)
        patches: Tensor = self.embed(cut.flatten(3).flatten(1, 2))
        return patches

    def output(self, tokens: Tensor) -> Tensor:
        """Return the heatmaps or, in RLE, each keypoint's x, y and the logits of their spreads."""
        result: Tensor = self.head(tokens[:, : len(COCO_NAMES)])
        if self.ends_head:
            result = torch.cat([result, self.ends_head(tokens[:, len(COCO_NAMES) : len(NAMES)])], 1)
        return (result if self.flow else result.view(len(result), -1, *_MAP)).float()

    def forward(self, pixels: Tensor) -> Tensor:
        return self.output(self.transformer(self.patches(pixels), self.grid, len(self.keypoints)))

    def averaged(self, pixels: Tensor, flip_test: bool) -> Tensor:
        """Return the output, with RLE's spreads as shares of the crop."""

        def run(crops: Tensor) -> Tensor:
            result: Tensor = self(crops)
            return torch.cat([result[..., :2], result[..., 2:].sigmoid()], -1) if self.flow else result

        if not flip_test:
            return run(pixels)
        plain, mirrored = run(pixels), run(pixels.flip(-1))
        if not self.flow:
            return (plain + dark.mirrored_back(mirrored, self.other_side, shifted=True)) / 2
        mirrored = mirrored[:, self.other_side]
        mirrored[..., 0] = 1 - mirrored[..., 0] - 1 / CROP_SIZE[0]
        return (plain + mirrored) / 2

    def read(self, pixels: Tensor, spans: Floats, flip_test: bool) -> Reading:
        output = self.averaged(pixels, flip_test)
        if self.flow:
            values = output.cpu().numpy()[:, :, None]
            return Reading(values[..., :2] * CROP_SIZE, 1 - values[..., 2:].mean(-1), np.ones(output.shape[:2]))
        places, scores = dark.decode(output, PEAKS)
        return Reading(places * _STRIDE, scores, np.ones(output.shape[:2]))

    def accelerate(self, device: torch.device) -> None:
        self.eval().requires_grad_(False)
        fold_norms(self.backbone)
        self.to(device).backbone.to(memory_format=torch.channels_last)
        self.transformer.keep_codes()
        if int8.suits(device):
            self._quantise()

    @torch.no_grad()
    def _quantise(self) -> None:
        """Put layers into integers, those that gain most for their error first, while a test picture allows it."""
        noise = torch.randn(1, 3, 16, 12, generator=torch.Generator().manual_seed(0))
        pixels = functional.interpolate(noise, CROP_SIZE[::-1], mode="bilinear")
        exact = self(pixels)
        for kind in ("embed", ".*to_qkv", r".*\.([6-9]|\d\d)\.mlp\.1", r".*\.(9|\d\d)\.mlp\.3"):
            floats = {
                name: m for name, m in self.named_modules() if re.fullmatch(kind, name) and isinstance(m, nn.Linear)
            }
            for name, linear in floats.items():
                self.set_submodule(name, int8.Int8Linear(linear, overwrite=True))
            if (self(pixels) - exact).abs().max() > _MOST_ERROR * exact.abs().max():
                for name, linear in floats.items():
                    self.set_submodule(name, linear)

    def extended(self) -> Self:
        """Return it with all 25 keypoints. An end's token and body coordinate are midway between its joints'."""
        if self.ends_head:
            return self
        longer = type(self)(replace(self.config, keypoints=NAMES, untaught=END_NAMES))
        state = self.state_dict()
        state |= self.head.state_dict(prefix="ends_head.")
        joints = [[INDEX[joint] for joint in END_SEGMENT[end]] for end in END_NAMES]
        for name in {"transformer.keypoint_tokens", "transformer.keypoint_rotation.coordinates"} & state.keys():
            state[name] = torch.cat([state[name], state[name][torch.tensor(joints)].mean(1)])
        longer.load_state_dict(state)
        return longer.train(self.training)

    def taught(self, names: Collection[str]) -> Self:
        network = self.extended() if set(END_NAMES).intersection(names) else self
        network.config = replace(network.config, untaught=tuple(n for n in network.config.untaught if n not in names))
        return network

    def prepare(self, reach: Reach, device: torch.device) -> dict[nn.Parameter, float]:
        if reach is Reach.ADAPTER:
            raise LimbwiseError("--reach adapter: only the starter has one. Give --reach ends, head or all.")
        self._reach = reach
        self.to(device).requires_grad_(reach is not Reach.ENDS).backbone.requires_grad_(reach is Reach.ALL)
        if reach is Reach.ENDS:
            if not (self.ends_head and len(self.learned) > len(COCO_NAMES)):
                raise LimbwiseError("The data has no limb ends, so there is nothing to train with --reach ends.")
            self.ends_head.requires_grad_()
            is_end = torch.arange(len(NAMES), device=device)[:, None] >= len(COCO_NAMES)
            self.transformer.keypoint_tokens.requires_grad_().register_hook(lambda slope: slope * is_end)  # type: ignore[no-untyped-call]
        return {parameter: 1.0 for parameter in self.parameters() if parameter.requires_grad}

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.train(mode and self._reach is Reach.ALL)
        return self

    def loss(self, pixels: Tensor, encoded: Tensor, targets: Targets) -> Tensor:
        """Self-distillation: the layers run again on their own output, and the cycles are asked to agree."""
        cycles = [self.transformer(self.patches(pixels), self.grid)]
        for _ in range(self.variant.cycles - 1):
            cycles.append(self.transformer.cycle(cycles[-1], self.grid))
        losses = [self.output_loss(self.output(tokens), targets) for tokens in cycles]
        for first, second in itertools.pairwise(tokens.tensor_split([len(self.keypoints)], 1) for tokens in cycles):
            losses += [_DISTILLATION * functional.mse_loss(a, b) for a, b in zip(first, second, strict=True)]
        return torch.stack(losses).sum()

    def output_loss(self, output: Tensor, targets: Targets) -> Tensor:
        if not self.flow:
            return dark.loss(output, targets.points / _STRIDE, targets.weights, targets.unseen)
        wanted, counts = regression_targets(targets)
        with torch.autocast(output.device.type, enabled=False):
            return self.flow.loss(output, wanted, counts * targets.weights, targets.unseen)


def regression_targets(targets: Targets) -> tuple[Tensor, Tensor]:
    """Return RLE's targets, as shares of the crop, and which of them count."""
    size = targets.points.new_tensor(CROP_SIZE)
    inside = ((targets.points >= 0) & (targets.points <= size - 1)).all(-1)
    return targets.points / size, targets.placed & ~targets.absent & inside
