"""SAM 2's memory: encoding an object's mask in one frame, and attending to such memories in another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.models.layers import SINE_BASE, ChannelNorm, Perceptron, ProjectedAttention, encode_grid, make_parameter
from limbwise.models.sam.decoder import WIDTH, DecoderOutput

MAX_RECENT_POINTERS = 15
"""SAM 2 reads the object pointers of this many recent frames."""

_MEMORY_WIDTH = 64
_AGES = 7
"""There is an encoding for each of six recent frames, and the last is for anchors."""
_ATTENTION_LAYERS = 4
_MLP_WIDTH = 2048
_MASK_LOGIT = 10
"""The encoder is given this inside a mask, and its negative outside."""
_QUERY_BLOCK_SIZE = 256
_INPUT_POSITION_WEIGHT = 0.1


@dataclass(frozen=True)
class Memory:
    """SAM 2's memory of an object in one frame."""

    features: Tensor
    """Cells x the memory's width."""
    object_pointer: Tensor
    time: int
    """The step of tracking at which it was made."""


class _MaskHalver(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel_size=3, stride=2, padding=1)
        self.layer_norm = ChannelNorm(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.gelu(self.layer_norm(self.conv(maps)))


class _ConvNeXtBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.depthwise_conv = nn.Conv2d(WIDTH, WIDTH, kernel_size=7, padding=3, groups=WIDTH)
        self.layer_norm = nn.LayerNorm(WIDTH, 1e-6)
        self.pointwise_conv1 = nn.Linear(WIDTH, 4 * WIDTH)
        self.pointwise_conv2 = nn.Linear(4 * WIDTH, WIDTH)
        self.scale = make_parameter(WIDTH)

    def forward(self, maps: Tensor) -> Tensor:
        cells = self.layer_norm(self.depthwise_conv(maps).permute(0, 2, 3, 1))
        cells = self.scale * self.pointwise_conv2(functional.gelu(self.pointwise_conv1(cells)))
        result: Tensor = maps + cells.permute(0, 3, 1, 2)
        return result


class MemoryEncoder(nn.Module):
    """Fuses a frame's coarse features with an object's mask."""

    def __init__(self) -> None:
        super().__init__()
        self.mask_halvers = nn.Sequential(*(_MaskHalver(*widths) for widths in pairwise((1, 4, 16, 64, WIDTH))))
        self.mask_projection = nn.Conv2d(WIDTH, WIDTH, kernel_size=1)
        self.feature_projection = nn.Conv2d(WIDTH, WIDTH, kernel_size=1)
        self.fuser = nn.Sequential(_ConvNeXtBlock(), _ConvNeXtBlock())
        self.projection = nn.Conv2d(WIDTH, _MEMORY_WIDTH, kernel_size=1)
        self.object_pointer_proj = Perceptron((WIDTH, WIDTH, WIDTH), depth=3)
        self.no_object_pointer = make_parameter(1, WIDTH)

    def forward(self, features: Tensor, mask: Tensor, output: DecoderOutput, now: int) -> Memory:
        """`mask` is 1 x 1 x rows x columns at the input's size, from 0 to 1. `output` gives the object pointer."""
        mask_maps = self.mask_projection(self.mask_halvers((2 * mask - 1) * _MASK_LOGIT))
        fused = self.projection(self.fuser(self.feature_projection(features) + mask_maps))
        pointer = self.object_pointer_proj(output.token) if output.object_logit > 0 else self.no_object_pointer[0]
        return Memory(fused[0].flatten(1).T, pointer, now)


class _MemoryLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn = ProjectedAttention(WIDTH, heads=1)
        self.cross_attn_image = ProjectedAttention(WIDTH, heads=1, key_width=_MEMORY_WIDTH)
        self.linear1 = nn.Linear(WIDTH, _MLP_WIDTH)
        self.linear2 = nn.Linear(_MLP_WIDTH, WIDTH)
        self.layer_norm1 = nn.LayerNorm(WIDTH)
        self.layer_norm2 = nn.LayerNorm(WIDTH)
        self.layer_norm3 = nn.LayerNorm(WIDTH)

    def forward(self, tokens: Tensor, key_inputs: Tensor, values: Tensor, rotation: Tensor, pointers: int) -> Tensor:
        """The last `pointers` of the keys and values are object pointers, which have no position to rotate by."""
        own = self.self_attn
        normed = self.layer_norm1(tokens)
        queries = _rotate(own.q_proj(normed), rotation)
        keys = _rotate(own.k_proj(normed), rotation)
        tokens = tokens + own.o_proj(_attend(queries, keys, own.v_proj(normed)))

        cross = self.cross_attn_image
        queries = _rotate(cross.q_proj(self.layer_norm2(tokens)), rotation)
        keys = cross.k_proj(key_inputs).float()
        _rotate(keys[:-pointers].view(-1, *tokens.shape), rotation)  # In place.
        # The weights sum to 1, so the narrow memories can be mixed first and widened afterwards.
        tokens = tokens + cross.o_proj(cross.v_proj(_attend(queries, keys, values)))
        result: Tensor = tokens + self.linear2(self.linear1(self.layer_norm3(tokens)).relu_())
        return result


class MemoryAttention(nn.Module):
    """Conditions a frame's coarse features on an object's memories."""

    def __init__(self) -> None:
        super().__init__()
        self.age_encodings = make_parameter(_AGES, 1, 1, _MEMORY_WIDTH)
        self.pointer_age_projection = nn.Linear(WIDTH, _MEMORY_WIDTH)
        self.layers = nn.ModuleList(_MemoryLayer() for _ in range(_ATTENTION_LAYERS))
        self.layer_norm = nn.LayerNorm(WIDTH)

    def forward(
        self, features: Tensor, anchors: Sequence[Memory], recent: Sequence[Memory], depth: int, now: int
    ) -> Tensor:
        """Take and return 1 x channels x rows x columns.

        `recent` runs from the newest. The first `depth` of them are read in full, and the rest by their pointers alone.
        """
        rows, columns = features.shape[2:]
        device = features.device
        age_encodings = self.age_encodings.flatten(1)
        dated = [(memory, age_encodings[-1]) for memory in anchors]
        dated += zip(recent[:depth], age_encodings, strict=False)
        pointers, pointer_encodings = self._cut_pointers([*anchors, *recent[:MAX_RECENT_POINTERS]], now)
        values = torch.cat([*(memory.features for memory, _ in dated), pointers])
        positions = encode_grid(rows, columns, _MEMORY_WIDTH, device)
        key_inputs = values + torch.cat([*(positions + age for _, age in dated), pointer_encodings])

        grid = torch.cartesian_prod(torch.arange(rows, device=device), torch.arange(columns, device=device)).flip(1)
        wavelengths = SINE_BASE ** (torch.arange(0, WIDTH // 2, 2, device=device) / (WIDTH // 2))
        angles = (grid[..., None] / wavelengths).flatten(1)
        rotation = torch.complex(angles.cos(), angles.sin())

        tokens = features[0].flatten(1).T + _INPUT_POSITION_WEIGHT * encode_grid(rows, columns, WIDTH, device)
        for layer in self.layers:
            tokens = layer(tokens, key_inputs, values, rotation, len(pointers))
        result: Tensor = self.layer_norm(tokens).T.reshape(features.shape)
        return result

    def _cut_pointers(self, memories: Sequence[Memory], now: int) -> tuple[Tensor, Tensor]:
        """Return the memories' object pointers, cut into tokens of a memory's width, and each token's age encoding."""
        pointers = torch.stack([memory.object_pointer for memory in memories])
        half = WIDTH // 2
        ages = pointers.new_tensor([now - memory.time for memory in memories]) / MAX_RECENT_POINTERS
        angles = ages[:, None] / SINE_BASE ** (2 * (torch.arange(half, device=ages.device) // 2) / half)
        encodings = self.pointer_age_projection(torch.cat([angles.sin(), angles.cos()], 1))
        return pointers.view(-1, _MEMORY_WIDTH), encodings.repeat_interleave(WIDTH // _MEMORY_WIDTH, 0)


def _rotate(vectors: Tensor, rotation: Tensor) -> Tensor:
    """Apply the rotary encoding. Vectors that are in float32 already are changed in place."""
    vectors = vectors.float()
    torch.view_as_complex(vectors.view(*vectors.shape[:-1], -1, 2)).mul_(rotation)
    return vectors


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Run one head's attention on a block of queries at a time, which keeps the matrix of weights small."""
    blocks = torch.split(queries * queries.shape[-1] ** -0.5, _QUERY_BLOCK_SIZE)
    return torch.cat([(block @ keys.T).softmax(-1) @ values for block in blocks])
