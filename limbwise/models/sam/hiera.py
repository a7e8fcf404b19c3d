"""SAM 2's image encoder, Hiera (Ryali et al., ICML 2023). Maps are N x rows x columns x channels."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.models.layers import Perceptron, make_parameter

_NORM_EPSILON = 1e-6
_MLP_RATIO = 4
_CPU_CHUNK_VALUES = 1 << 18
"""A CPU takes this many values through a block's MLP at a time, so that they stay in its cache."""


@dataclass(frozen=True)
class HieraShape:
    """What differs between the sizes of SAM 2, as their configs name it. The defaults are the tiny one's."""

    blocks_per_stage: Sequence[int] = (1, 2, 7, 2)
    embed_dim_per_stage: Sequence[int] = (96, 192, 384, 768)
    num_attention_heads_per_stage: Sequence[int] = (1, 2, 4, 8)
    window_size_per_stage: Sequence[int] = (8, 4, 14, 7)
    global_attention_blocks: Sequence[int] = (5, 7, 9)
    window_positional_embedding_background_size: Sequence[int] = (7, 7)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Read the config of a whole SAM 2."""
        backbone = config["vision_config"]["backbone_config"]
        return cls(**{field.name: backbone[field.name] for field in fields(cls) if field.name in backbone})


class HieraBlock(nn.Module):
    """A transformer block that attends within windows, or everywhere if `window` is 0.

    One that widens its map also halves its rows and columns.
    """

    def __init__(self, input_width: int, width: int, heads: int, window: int) -> None:
        super().__init__()
        self._heads = heads
        self._window = window
        self.layer_norm1 = nn.LayerNorm(input_width, _NORM_EPSILON)
        self.qkv = nn.Linear(input_width, 3 * width)
        self.to_out = nn.Linear(width, width)
        self.proj = nn.Linear(input_width, width) if input_width != width else None
        self.layer_norm2 = nn.LayerNorm(width, _NORM_EPSILON)
        self.mlp = Perceptron((width, _MLP_RATIO * width, width), activation=torch.ops.aten.gelu_)

    def forward(self, maps: Tensor) -> Tensor:
        """Return the next block's maps."""
        normed = self.layer_norm1(maps)
        if self.proj:
            maps = _pool(self.proj(normed))
        _, rows, columns, width = maps.shape
        result: Tensor = (maps + self.to_out(self._attend(normed)[:, :rows, :columns])).contiguous()
        tokens = result.view(-1, width)
        for chunk in tokens.chunk(-(-tokens.numel() // _CPU_CHUNK_VALUES) if tokens.is_cpu else 1):
            chunk.add_(self.mlp(self.layer_norm2(chunk)))
        return result

    def _attend(self, normed: Tensor) -> Tensor:
        """Return the mixed values, padded to a whole number of windows."""
        count, rows, columns, input_width = normed.shape
        qkv = self.qkv(normed)
        down, across = (-(-rows // self._window), -(-columns // self._window)) if self._window else (1, 1)
        if self._window and (rows % self._window or columns % self._window):
            # Hiera pads with zeros before the projection. They all project alike, so one of them is enough.
            padded = self.qkv(normed.new_zeros(1, input_width)).repeat(
                count, down * self._window, across * self._window, 1
            )
            padded[:, :rows, :columns] = qkv
            qkv = padded
        queries, keys, values = qkv.chunk(3, -1)
        if self.proj:
            queries = _pool(queries)

        def split(maps: Tensor) -> Tensor:
            """Return windows x heads x tokens x channels."""
            windows = torch.unflatten(torch.unflatten(maps, 2, (across, -1)), 1, (down, -1)).transpose(2, 3)
            return windows.reshape(count * down * across, -1, self._heads, maps.shape[3] // self._heads).transpose(1, 2)

        mixed = functional.scaled_dot_product_attention(split(queries), split(keys), split(values)).transpose(1, 2)
        windows = mixed.reshape(count, down, across, queries.shape[1] // down, queries.shape[2] // across, -1)
        return windows.transpose(2, 3).reshape(queries.shape)


class Hiera(nn.Module):
    """Four stages of blocks, at strides 4, 8, 16 and 32."""

    def __init__(self, shape: HieraShape) -> None:
        super().__init__()
        widths = shape.embed_dim_per_stage
        windows = shape.window_size_per_stage
        self.to_patches = nn.Conv2d(3, widths[0], kernel_size=7, stride=4, padding=3)
        self.pos_embed = make_parameter(1, widths[0], *shape.window_positional_embedding_background_size)
        self.pos_embed_window = make_parameter(1, widths[0], windows[0], windows[0])
        self.blocks = nn.ModuleList()
        self._stage_ends = []
        for stage, block_count in enumerate(shape.blocks_per_stage):
            for block in range(block_count):
                input_stage = max(stage - 1, 0) if block == 0 else stage
                window = 0 if len(self.blocks) in shape.global_attention_blocks else windows[input_stage]
                heads = shape.num_attention_heads_per_stage[stage]
                self.blocks.append(HieraBlock(widths[input_stage], widths[stage], heads, window))
            self._stage_ends.append(len(self.blocks))
        self._positions: dict[tuple[int, int], Tensor] = {}

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Return each stage's maps, of N x 3 x height x width pixels. Both sides must be multiples of 32."""
        maps = self.to_patches(pixels).permute(0, 2, 3, 1)
        maps = maps + self._encode_positions(*maps.shape[1:3])
        stages = []
        for number, block in enumerate(self.blocks, 1):
            maps = block(maps)
            if number in self._stage_ends:
                stages.append(maps)
        return stages

    def _encode_positions(self, rows: int, columns: int) -> Tensor:
        if (rows, columns) not in self._positions:
            window = self.pos_embed_window.shape[-1]
            background = functional.interpolate(self.pos_embed, (rows, columns), mode="bicubic")
            positions = background + self.pos_embed_window.tile(rows // window, columns // window)
            self._positions[rows, columns] = positions.permute(0, 2, 3, 1).contiguous()
        return self._positions[rows, columns]


def _pool(maps: Tensor) -> Tensor:
    """Take the maximum of each 2 x 2 cells."""
    rows = torch.maximum(maps[:, ::2], maps[:, 1::2])
    return torch.maximum(rows[:, :, ::2], rows[:, :, 1::2])
