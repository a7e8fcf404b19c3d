"""The starter: an HTPE transformer on DINOv2's features."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.annotation.model_file import STARTER_FOLDER
from limbwise.annotation.skeleton import COCO_NAMES, END_SEGMENT, NAMES, tolerance
from limbwise.arrays import Box, Floats
from limbwise.errors import LimbwiseError
from limbwise.models import int8
from limbwise.models.crop import Crop
from limbwise.models.htpe import heatmaps
from limbwise.models.htpe.adapter import Adapter
from limbwise.models.htpe.dino import PATCH, WIDTH, Dino
from limbwise.models.htpe.forms import Form
from limbwise.models.htpe.positions import Grid
from limbwise.models.htpe.transformer import Transformer
from limbwise.models.keypoints.network import PEAKS, PoseNetwork, Reach, Reading, Targets

FEATURES = 3 * WIDTH
STATISTICS = STARTER_FOLDER / "features.safetensors"
_CELLS = round(PATCH / heatmaps.STRIDE)
"""A patch unfolds into this many heatmap cells each way."""
_BYTE_SCALE = 20
"""Layer-normed features times this fit a byte, with little clipping."""
_BACKBONE_RATE = 0.2
_PRESENCE_WEIGHT = 2.0
_USUAL_POINTS = 12


@dataclass(frozen=True)
class StarterConfig:
    keypoints: tuple[str, ...] = COCO_NAMES
    grids: tuple[Grid, ...] = ((25, 10), (21, 12), (18, 14), (16, 16), (12, 21))
    """A person gets the one in which they are largest. All cost about the same."""
    margin: float = 1.2
    width: int = 192
    depth: int = 3
    heads: int = 6
    cell_width: int = 32
    form: Form = field(default_factory=Form)
    presence_from_maps: bool = True
    tuned_backbone: bool = False
    """Whether DINOv2's last four blocks were trained, and so are stored."""


class Evidence(nn.Module):
    """What a keypoint's heatmap says of its presence: how sharp its peak is, and what lies under it.

    A token alone learns that some limb is short long before it learns which. This way, an absent point also
    teaches its heatmap not to fire on the other side. Each keypoint then hears the others' evidence.
    """

    def __init__(self, width: int, keypoints: int) -> None:
        super().__init__()
        self.look = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, 1))
        nn.init.zeros_(self.look.get_parameter("2.weight"))
        self.mixing = nn.Parameter(torch.zeros(keypoints, keypoints))

    def forward(self, logits: Tensor, maps: Tensor, keypoints: Tensor, patches: Tensor) -> Tensor:
        cells = maps.flatten(2)
        total = cells.logsumexp(-1)
        weights = functional.avg_pool2d(
            (maps - total[..., None, None]).clamp(min=-30).exp(), _CELLS, divisor_override=1
        )
        under = self.look(torch.cat([keypoints, weights.detach().flatten(2) @ patches], -1))[..., 0]
        logits = logits + 4 * under + 0.5 * (total - cells.mean(-1) - math.log(cells.shape[-1]))
        result: Tensor = logits + 8 * (logits / 4).tanh() @ self.mixing
        return result.float()


class Head(nn.Module):
    """Turns features and pixels into a heatmap and a presence logit for each keypoint.

    A heatmap is the dot product of a keypoint's token with each cell, so a new keypoint costs one token.
    The cells are the unfolded patch tokens, sharpened by a small stem that sees the pixels themselves.
    """

    def __init__(self, config: StarterConfig) -> None:
        super().__init__()
        width, cell = config.width, config.cell_width
        self.embed = nn.Linear(FEATURES, width)
        self.transformer = Transformer(config.keypoints, width, config.depth, config.heads, config.form)
        self.norm = nn.LayerNorm(width)
        self.to_cells = nn.Linear(width, _CELLS * _CELLS * cell)
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 6, 4, 1), nn.GELU(), nn.Conv2d(16, cell, 3, 1, 1))
        self.blend = nn.Conv2d(cell, cell, 3, 1, 1)
        self.to_query = nn.Linear(width, cell)
        self.to_presence = nn.Linear(width, 1)
        self.evidence = Evidence(width, len(config.keypoints)) if config.presence_from_maps else None

    def forward(self, features: Tensor, pixels: Tensor) -> tuple[Tensor, Tensor]:
        rows, columns = pixels.shape[2] // PATCH, pixels.shape[3] // PATCH
        if self.training:
            features = features * _dropped(features, (len(features), 1, FEATURES), 0.1)
        patches = self.embed(features)
        if self.training:
            patches = patches * _dropped(patches, (*patches.shape[:2], 1), 0.05)
        tokens = self.norm(self.transformer(patches, (rows, columns)))
        keypoints, patches = tokens[:, : -rows * columns], tokens[:, -rows * columns :]

        cells = self.to_cells(patches).view(len(patches), rows, columns, _CELLS, _CELLS, -1).transpose(2, 3)
        cells = cells.reshape(len(patches), rows * _CELLS, columns * _CELLS, -1).permute(0, 3, 1, 2)
        fine = functional.interpolate(pixels, (rows * _CELLS * 4, columns * _CELLS * 4), mode="bilinear")
        cells = cells + self.blend(functional.gelu(cells + self.stem(fine)))
        maps = self.to_query(keypoints) @ cells.flatten(2) * cells.shape[1] ** -0.5
        maps, presence = maps.unflatten(2, cells.shape[2:]).float(), self.to_presence(keypoints)[..., 0].float()
        return maps, self.evidence(presence, maps, keypoints, patches) if self.evidence else presence


def _dropped(like: Tensor, shape: tuple[int, ...], share: float) -> Tensor:
    return functional.dropout(like.new_ones(shape), share)


class Starter(PoseNetwork):
    config: StarterConfig

    def __init__(self, config: StarterConfig, dino: Path) -> None:
        super().__init__()
        self.config, self.head, self.dino = config, Head(config), Dino(dino)
        self._stored_blocks: dict[str, Tensor] = {}
        self._reach = Reach.HEAD

    def crop(self, box: Box) -> Crop:
        sizes = [(columns * PATCH, rows * PATCH) for rows, columns in self.config.grids]
        return max((Crop.around(box, size, self.config.margin) for size in sizes), key=lambda crop: crop.zoom)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        maps, presence = self.head(self.dino.features(self.dino.early(pixels)), pixels)
        return maps, presence

    def read(self, pixels: Tensor, spans: Floats, flip_test: bool) -> Reading:
        maps, presence = self(pixels)
        if flip_test:
            other_maps, other_presence = (part[:, self.other_side] for part in self(pixels.flip(-1)))
            maps, presence = (maps + other_maps.flip(-1)) / 2, (presence + other_presence) / 2
        radii = maps.new_tensor(spans[:, None] * [tolerance(name) for name in self.keypoints])
        with torch.autocast(maps.device.type, enabled=False):
            places, scores = heatmaps.decode(maps, radii, PEAKS)
        return Reading(places.cpu().numpy(), scores.cpu().numpy(), presence.sigmoid().cpu().numpy())

    def accelerate(self, device: torch.device) -> None:
        self.to(device).eval().requires_grad_(False)
        self.head.transformer.keep_codes()
        if int8.suits(device):
            self.dino.quantise(tuned_too=True)
            self.head.embed = int8.Int8Linear(self.head.embed, overwrite=True)  # type: ignore[assignment]

    def taught(self, names: Collection[str]) -> Self:
        """A new end starts with a token midway between those of its segment's joints."""
        state = self.head.state_dict()
        tokens = dict(zip(self.keypoints, state["transformer.keypoint_tokens"], strict=True))
        for name in set(names) - tokens.keys():
            near, far = END_SEGMENT[name]
            tokens[name] = (tokens[near] + tokens[far]) / 2
        old, self.config = (
            self.keypoints,
            replace(self.config, keypoints=tuple(name for name in NAMES if name in tokens)),
        )
        if self.head.evidence:
            to_new = torch.eye(len(self.keypoints))[:, [self.keypoints.index(name) for name in old]]
            state["evidence.mixing"] = to_new @ state["evidence.mixing"] @ to_new.T
        self.head = Head(self.config)
        stacked = torch.stack([tokens[name] for name in self.keypoints])
        self.head.load_state_dict({**state, "transformer.keypoint_tokens": stacked})
        return self

    def prepare(self, reach: Reach, device: torch.device) -> dict[nn.Parameter, float]:
        if reach is Reach.ENDS:
            raise LimbwiseError("The starter's keypoints share all their weights, so its ends cannot be trained alone.")
        self._reach, rates = reach, dict.fromkeys(self.to(device).head.parameters(), 1.0)
        if reach is Reach.ADAPTER:
            self.head.embed = adapter = Adapter(self.head.requires_grad_(False).embed, STATISTICS)  # type: ignore[assignment]
            rates = {adapter.change: 1.0}
        if reach is Reach.ALL:
            self.config = replace(self.config, tuned_backbone=True)
            rates |= dict.fromkeys(self.dino.tuned.requires_grad_().parameters(), _BACKBONE_RATE)
        else:
            self._stored_blocks = self._blocks()
        if int8.suits(device):
            self.dino.quantise(tuned_too=reach is not Reach.ALL)
        return rates

    def encode(self, pixels: Tensor) -> Tensor:
        early = self.dino.early(pixels)
        if self._reach is Reach.ALL:
            return early.half()
        return (self.dino.features(early) * _BYTE_SCALE).round().clamp(-127, 127).to(torch.int8)

    def loss(self, pixels: Tensor, encoded: Tensor, targets: Targets) -> Tensor:
        """A placed point teaches its place, and an outside one to favour none. All but unlabelled teach presence."""
        features = self.dino.features(encoded.float()) if self._reach is Reach.ALL else encoded / _BYTE_SCALE
        maps, presence = self.head(features, pixels)
        inside = ((targets.points >= 0) & (targets.points < maps.new_tensor(pixels.shape[:1:-1]))).all(-1)
        with torch.autocast(maps.device.type, enabled=False):
            place = heatmaps.place_loss(maps, targets.points) * targets.weights * inside
            if targets.outside.any():
                place = place + heatmaps.sharpness(maps) * targets.outside
        known, there = (targets.placed & inside | targets.unseen).float(), (~targets.absent).float()
        doubt = functional.binary_cross_entropy_with_logits(presence, there, known, reduction="none")
        return torch.sum(place + _PRESENCE_WEIGHT * doubt) / (_USUAL_POINTS * len(pixels))

    def strain(self) -> Tensor:
        return (
            adapter.strain() if isinstance(adapter := self.head.get_submodule("embed"), Adapter) else super().strain()
        )

    def tensors(self) -> dict[str, Tensor]:
        state = dict(self.head.state_dict())
        if isinstance(adapter := self.head.get_submodule("embed"), Adapter):
            state = {name: tensor for name, tensor in state.items() if not name.startswith("embed.")}
            state |= {"embed.weight": adapter.weight.detach(), "embed.bias": adapter.linear.bias.detach()}
        return state | (self._stored_blocks or self._blocks())

    def _blocks(self) -> dict[str, Tensor]:
        state = self.dino.tuned.state_dict(prefix="dino.") if self.config.tuned_backbone else {}
        return {name: tensor.half() for name, tensor in state.items()}

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        blocks = {name.removeprefix("dino."): tensor for name, tensor in tensors.items() if name.startswith("dino.")}
        self.head.load_state_dict({name: tensor for name, tensor in tensors.items() if not name.startswith("dino.")})
        if self.config.tuned_backbone:
            self.dino.tuned.load_state_dict(blocks)
