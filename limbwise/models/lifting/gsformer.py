"""G-SFormer: a graph of body parts in each frame, and a transformer over time that attends to every third frame.

In shapes, N is the number of windows and T the number of frames in a window.
"""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.core.skeleton_3d import JOINTS, PART_SLOTS

WIDTH = 256
HEADS = 8
SKIP = 3
"""A frame attends to every third frame, and each of the decoder's layers merges three tokens into one."""

_POSE_WIDTH = 3 * len(JOINTS)
_PART_HIDDEN_WIDTH = 16
_LIMB_JOINTS = 3
_TRUNK_JOINTS = 5
_GRAPH_WIDTH = 2 * len(PART_SLOTS) * _POSE_WIDTH
"""A frame's graph gives each part's own features, and the message that it gets from the others."""
_MLP_WIDTH = 512
_MAX_DECODER_TABLES = 3


@dataclass(frozen=True)
class GSFormerConfig:
    """The fields that are stored with the weights."""

    frames: int = 243
    """The window's length, which is a power of 3."""
    layers: int = 3
    """In the encoder."""
    tables: int = 1
    """How many of the encoder's layers have a learned position table."""
    long_residuals: bool = False
    """Whether each of the encoder's layers has a further residual connection round it."""
    decoder: bool = True
    flags: bool = False
    """Whether each joint's input also says if it has coordinates, and if it is a residual limb's end."""
    skipped: bool = True
    """Whether attention skips frames, or is full."""
    dropout: float = 0.1


VARIANTS = {
    "S": GSFormerConfig(),
    "standard": GSFormerConfig(layers=4, tables=2),
    "L": GSFormerConfig(layers=8, tables=4, long_residuals=True),
}


@dataclass
class AttentionRecord:
    """A forward pass that is given one of these fills it in."""

    edges: Tensor | None = None
    """N x T x parts x parts: the weights of the part graph."""
    weights: list[Tensor] = field(default_factory=list)
    """For each layer, the encoder's first: N x heads x tokens x tokens."""


class PartGraph(nn.Module):
    """Embeds each frame's joints as one token, by passing messages between the four limbs and the trunk."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.limb = _part_encoder(_LIMB_JOINTS * channels)
        self.trunk = _part_encoder(_TRUNK_JOINTS * channels)
        self.table = nn.Parameter(torch.zeros(len(PART_SLOTS), _POSE_WIDTH))
        self.edge = nn.Linear(_POSE_WIDTH, 1)
        self.shortcut = nn.Linear(channels, _GRAPH_WIDTH // len(JOINTS), bias=False)
        self.norm = nn.LayerNorm(_GRAPH_WIDTH)
        self.token = nn.Linear(_GRAPH_WIDTH, WIDTH, bias=False)

    def forward(self, joints: Tensor, record: AttentionRecord | None) -> Tensor:
        """Map N x T x 17 x channels to N x T x `WIDTH`."""
        *limbs, trunk = PART_SLOTS.values()
        limb_nodes = self.limb(joints[:, :, torch.tensor(limbs)].flatten(3))
        trunk_node = self.trunk(joints[:, :, None, trunk].flatten(3))
        nodes = torch.cat([limb_nodes, trunk_node], 2) + self.table
        # An edge's logit is a linear function of the sum of its two nodes, so each node's half is computed once.
        half_logits = (nodes * self.edge.weight).sum(-1, keepdim=True) + self.edge.bias / 2
        edges = (half_logits + half_logits.mT).sigmoid() * (1 - torch.eye(len(PART_SLOTS), device=nodes.device))
        if record:
            record.edges = edges
        messages = (edges[..., None] * nodes[:, :, None]).sum(3).relu()
        features = torch.cat([messages, nodes], -1).flatten(2) + self.shortcut(joints).flatten(2)
        tokens: Tensor = self.token(self.norm(features))
        return tokens


class SkippedAttention(nn.Module):
    """Attention within each of `skip` interleaved sets of frames. With a skip of 1, it is full attention."""

    def __init__(self, skip: int, dropout: float) -> None:
        super().__init__()
        self.skip = skip
        self.dropout = nn.Dropout(dropout)
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)

    def forward(self, tokens: Tensor, record: AttentionRecord | None = None) -> Tensor:
        """Map N x tokens x `WIDTH` to the same shape."""
        count, length, _ = tokens.shape
        query, key, value = (
            project(tokens).view(count, length // self.skip, self.skip * HEADS, -1).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        weights = (query @ key.mT / math.sqrt(WIDTH / HEADS)).softmax(-1)
        if record:
            full_weights = weights.new_zeros(count, HEADS, length, length)
            for first, set_weights in enumerate(weights.split(HEADS, 1)):
                full_weights[:, :, first :: self.skip, first :: self.skip] = set_weights
            record.weights.append(full_weights)
        mixed: Tensor = self.dropout(weights) @ value
        return mixed.transpose(1, 2).reshape(tokens.shape)


class TemporalLayer(nn.Module):
    """Attention over time, and then an MLP. It merges each `stride` consecutive tokens into one."""

    def __init__(self, config: GSFormerConfig, stride: int) -> None:
        super().__init__()
        self._stride = stride
        self._drop_probability = config.dropout
        self.norm = nn.LayerNorm(WIDTH)
        self.attention = SkippedAttention(SKIP if config.skipped else 1, config.dropout)
        self.out = nn.Linear(stride * WIDTH, WIDTH)
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, _MLP_WIDTH),
            nn.ReLU(),
            nn.Dropout(config.dropout),
            nn.Linear(_MLP_WIDTH, WIDTH),
        )

    def forward(self, tokens: Tensor, record: AttentionRecord | None) -> Tensor:
        """Map N x tokens x `WIDTH` to N x (tokens / stride) x `WIDTH`."""
        attended = self.attention(self.norm(tokens), record).reshape(len(tokens), -1, self._stride * WIDTH)
        tokens = tokens[:, :: self._stride] + self._drop_path(self.out(attended))
        return tokens + self._drop_path(self.feed(tokens))

    def _drop_path(self, branch: Tensor) -> Tensor:
        if not (self.training and self._drop_probability):
            return branch
        return branch * functional.dropout(branch.new_ones(len(branch), 1, 1), self._drop_probability)


class RegressionHead(nn.Module):
    """Reads a 3D pose from each token."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(WIDTH)
        self.pose = nn.Linear(WIDTH, _POSE_WIDTH)
        nn.init.normal_(self.pose.weight, std=0.002)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map N x tokens x `WIDTH` to N x tokens x 17 x 3, in metres from the pelvis."""
        poses: Tensor = self.pose(self.norm(tokens.flatten(0, 1)))
        return poses.view(*tokens.shape[:2], len(JOINTS), 3)


class GSFormer(nn.Module):
    """The network. Its input `joints` is N x T x 17 x 2, or x 4 with flags."""

    def __init__(self, config: GSFormerConfig) -> None:
        super().__init__()
        levels = round(math.log(config.frames, SKIP))
        if SKIP**levels != config.frames:
            raise ValueError("the window's length is not a power of 3")
        decoder_depth = levels if config.decoder else 0
        self.config = config
        self.graph = PartGraph(channels=4 if config.flags else 2)
        self.encoder = nn.ModuleList(TemporalLayer(config, stride=1) for _ in range(config.layers))
        self.decoder = nn.ModuleList(TemporalLayer(config, stride=SKIP) for _ in range(decoder_depth))
        self.encoder_tables = _position_tables([config.frames] * config.tables)
        self.decoder_tables = _position_tables(
            [config.frames // SKIP**level for level in range(min(decoder_depth, _MAX_DECODER_TABLES))]
        )
        self.sequence_head = RegressionHead()
        self.frame_head = RegressionHead() if config.decoder else None

    def forward(self, joints: Tensor, record: AttentionRecord | None = None) -> tuple[Tensor, Tensor | None]:
        """Return every frame's pose, N x T x 17 x 3, and the decoder's pose for the middle frame, if there is one."""
        tokens = self.encode(joints, record)
        poses = self.sequence_head(tokens)
        if not self.frame_head:
            return poses, None
        for index, layer in enumerate(self.decoder):
            if index < len(self.decoder_tables):
                tokens = tokens + self.decoder_tables[index]
            tokens = layer(tokens, record)
        return poses, self.frame_head(tokens)[:, 0]

    def predict_sequence(self, joints: Tensor) -> Tensor:
        """Return every frame's pose, without running the decoder."""
        poses: Tensor = self.sequence_head(self.encode(joints))
        return poses

    def encode(self, joints: Tensor, record: AttentionRecord | None = None) -> Tensor:
        """Return the encoder's output: N x T x `WIDTH`."""
        numbers = torch.arange(len(JOINTS), device=joints.device)
        inputs = joints[..., :2] + torch.stack([numbers.sin(), numbers.cos()], -1)
        if self.config.flags:
            has_coordinates = joints[..., 2:3]
            inputs = torch.cat([inputs * has_coordinates, joints[..., 2:]], -1)
        tokens: Tensor = self.graph(inputs, record)
        for index, layer in enumerate(self.encoder):
            if index < len(self.encoder_tables):
                tokens = tokens + self.encoder_tables[index]
            output = layer(tokens, record)
            tokens = output + tokens if self.config.long_residuals else output
        return tokens


def _part_encoder(inputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, _PART_HIDDEN_WIDTH, bias=False),
        nn.ReLU(),
        nn.Linear(_PART_HIDDEN_WIDTH, _POSE_WIDTH),
        nn.Tanh(),
    )


def _position_tables(lengths: list[int]) -> nn.ParameterList:
    return nn.ParameterList(0.3 * torch.randn(length, WIDTH) for length in lengths)
