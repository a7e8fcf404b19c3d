"""G-SFormer: a graph of body parts in each frame, and a transformer over time that attends to every third frame."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.core.skeleton_3d import JOINTS, PARTS

WIDTH, HEADS, SETS = 256, 8, 3
_POSE = 3 * len(JOINTS)


@dataclass(frozen=True)
class GSFormerConfig:
    frames: int = 243
    """A power of 3."""
    layers: int = 3
    tables: int = 1
    """How many of the encoder's layers have a position table."""
    long_residuals: bool = False
    decoder: bool = True
    flags: bool = False
    """Whether each joint also says if it has coordinates, and if it is a limb's end."""
    skipped: bool = True
    dropout: float = 0.1


VARIANTS = {
    "S": GSFormerConfig(),
    "standard": GSFormerConfig(layers=4, tables=2),
    "L": GSFormerConfig(layers=8, tables=4, long_residuals=True),
}


@dataclass
class Reading:
    """What a pass fills in, if it is given one."""

    edges: Tensor | None = None
    """Windows x frames x parts x parts."""
    weights: list[Tensor] = field(default_factory=list)
    """For each layer, the encoder's first: windows x heads x tokens x tokens."""


class PartGraph(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.limb, self.trunk = (
            nn.Sequential(nn.Linear(count * channels, 16, bias=False), nn.ReLU(), nn.Linear(16, _POSE), nn.Tanh())
            for count in (3, 5)
        )
        self.table, self.edge = nn.Parameter(torch.zeros(len(PARTS), _POSE)), nn.Linear(_POSE, 1)
        self.shortcut = nn.Linear(channels, 30, bias=False)
        self.norm, self.token = nn.LayerNorm(10 * _POSE), nn.Linear(10 * _POSE, WIDTH, bias=False)

    def forward(self, joints: Tensor, reading: Reading | None) -> Tensor:
        *limbs, trunk = PARTS.values()
        parts = (
            self.limb(joints[:, :, torch.tensor(limbs)].flatten(3)),
            self.trunk(joints[:, :, None, trunk].flatten(3)),
        )
        nodes = torch.cat(parts, 2) + self.table
        halves = (nodes * self.edge.weight).sum(-1, keepdim=True) + self.edge.bias / 2
        edges = (halves + halves.mT).sigmoid() * (1 - torch.eye(len(PARTS), device=nodes.device))
        if reading:
            reading.edges = edges
        messages = (edges[..., None] * nodes[:, :, None]).sum(3).relu()
        joined = torch.cat([messages, nodes], -1).flatten(2) + self.shortcut(joints).flatten(2)
        return self.token(self.norm(joined))  # type: ignore[no-any-return]


class SkippedAttention(nn.Module):
    """With one set, it is full attention."""

    def __init__(self, sets: int, dropout: float) -> None:
        super().__init__()
        self.sets, self.dropout = sets, nn.Dropout(dropout)
        self.query, self.key, self.value = (nn.Linear(WIDTH, WIDTH) for _ in range(3))

    def forward(self, tokens: Tensor, reading: Reading | None = None) -> Tensor:
        count, length, _ = tokens.shape
        query, key, value = (
            project(tokens).view(count, length // self.sets, self.sets * HEADS, -1).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        weights = (query @ key.mT / math.sqrt(WIDTH / HEADS)).softmax(-1)
        if reading:
            whole = weights.new_zeros(count, HEADS, length, length)
            for first, part in enumerate(weights.split(HEADS, 1)):
                whole[:, :, first :: self.sets, first :: self.sets] = part
            reading.weights.append(whole)
        return (self.dropout(weights) @ value).transpose(1, 2).reshape(tokens.shape)  # type: ignore[no-any-return]


class Layer(nn.Module):
    """The decoder's joins each three tokens into one."""

    def __init__(self, config: GSFormerConfig, joins: int) -> None:
        super().__init__()
        self.joins, self.drop = joins, config.dropout
        self.norm, self.attention = nn.LayerNorm(WIDTH), SkippedAttention(SETS if config.skipped else 1, self.drop)
        self.out = nn.Linear(joins * WIDTH, WIDTH)
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 512), nn.ReLU(), nn.Dropout(self.drop), nn.Linear(512, WIDTH)
        )

    def forward(self, tokens: Tensor, reading: Reading | None) -> Tensor:
        attended = self.attention(self.norm(tokens), reading).reshape(len(tokens), -1, self.joins * WIDTH)
        tokens = tokens[:, :: self.joins] + self._perhaps(self.out(attended))
        return tokens + self._perhaps(self.feed(tokens))

    def _perhaps(self, branch: Tensor) -> Tensor:
        if not (self.training and self.drop):
            return branch
        return branch * functional.dropout(branch.new_ones(len(branch), 1, 1), self.drop)


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.pose = nn.BatchNorm1d(WIDTH), nn.Linear(WIDTH, _POSE)
        nn.init.normal_(self.pose.weight, std=0.002)

    def forward(self, tokens: Tensor) -> Tensor:
        poses: Tensor = self.pose(self.norm(tokens.flatten(0, 1)))
        return poses.view(*tokens.shape[:2], len(JOINTS), 3)


class GSFormer(nn.Module):
    def __init__(self, config: GSFormerConfig) -> None:
        super().__init__()
        depth = round(math.log(config.frames, SETS))
        if SETS**depth != config.frames:
            raise ValueError("the window is no power of 3")
        self.config, self.graph = config, PartGraph(4 if config.flags else 2)
        self.encoder = nn.ModuleList(Layer(config, 1) for _ in range(config.layers))
        self.decoder = nn.ModuleList(Layer(config, SETS) for _ in range(depth * config.decoder))
        self.encoder_tables = _tables([config.frames] * config.tables)
        self.decoder_tables = _tables([config.frames // SETS**level for level in range(min(len(self.decoder), 3))])
        self.sequence_head, self.frame_head = Head(), Head() if config.decoder else None

    def forward(self, joints: Tensor, reading: Reading | None = None) -> tuple[Tensor, Tensor | None]:
        """Return a pose for every frame and, with a decoder, its pose for the middle one."""
        tokens = self.encode(joints, reading)
        poses = self.sequence_head(tokens)
        for index, layer in enumerate(self.decoder):
            tokens = layer(tokens + self.decoder_tables[index] if index < len(self.decoder_tables) else tokens, reading)
        return poses, self.frame_head(tokens)[:, 0] if self.frame_head else None

    def sequence(self, joints: Tensor) -> Tensor:
        """Return a pose for every frame, without the decoder's work."""
        return self.sequence_head(self.encode(joints))  # type: ignore[no-any-return]

    def encode(self, joints: Tensor, reading: Reading | None = None) -> Tensor:
        """`joints` is windows x frames x 17 x 2, or 4 with flags."""
        numbers = torch.arange(len(JOINTS), device=joints.device)
        places = joints[..., :2] + torch.stack([numbers.sin(), numbers.cos()], -1)
        joints = torch.cat([places * joints[..., 2:3], joints[..., 2:]], -1) if self.config.flags else places
        tokens: Tensor = self.graph(joints, reading)
        for index, layer in enumerate(self.encoder):
            tokens = tokens + self.encoder_tables[index] if index < len(self.encoder_tables) else tokens
            tokens = layer(tokens, reading) + tokens if self.config.long_residuals else layer(tokens, reading)
        return tokens


def _tables(lengths: list[int]) -> nn.ParameterList:
    return nn.ParameterList(0.3 * torch.randn(length, WIDTH) for length in lengths)
