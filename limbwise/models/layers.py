"""Layers that SAM 2 and DETR have in common. Attributes are named as the tensors in SAM's published file are."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

SINE_BASE = 10000


class ProjectedAttention(nn.Module):
    """Multi-head attention, which may be narrower inside than its tokens are."""

    def __init__(self, width: int, heads: int, inner_width: int | None = None, key_width: int | None = None) -> None:
        super().__init__()
        inner_width = inner_width or width
        self._heads = heads
        self.q_proj = nn.Linear(width, inner_width)
        self.k_proj = nn.Linear(key_width or width, inner_width)
        self.v_proj = nn.Linear(key_width or width, inner_width)
        self.o_proj = nn.Linear(inner_width, width)

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Take tokens x width each, with no batch, and return the queries' shape."""
        projected = self.q_proj(queries), self.k_proj(keys), self.v_proj(values)
        split = [tokens.view(1, len(tokens), self._heads, -1).transpose(1, 2) for tokens in projected]
        mixed = functional.scaled_dot_product_attention(split[0], split[1], split[2])
        result: Tensor = self.o_proj(mixed[0].transpose(0, 1).flatten(1))
        return result


class Perceptron(nn.Module):
    """Linear layers, two or more, with an activation between them. It may work in place."""

    def __init__(
        self, widths: tuple[int, int, int], depth: int = 2, activation: Callable[[Tensor], Tensor] = torch.relu_
    ) -> None:
        super().__init__()
        inputs, hidden, outputs = widths
        self._activation = activation
        self.proj_in = nn.Linear(inputs, hidden)
        self.layers = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(depth - 2))
        self.proj_out = nn.Linear(hidden, outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map ... x inputs to ... x outputs."""
        for layer in (self.proj_in, *self.layers):
            tokens = self._activation(layer(tokens))
        result: Tensor = self.proj_out(tokens)
        return result


class ChannelNorm(nn.LayerNorm):
    """Layer normalisation over the channels of N x channels x rows x columns."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, eps=1e-6)

    def forward(self, maps: Tensor) -> Tensor:
        """Return the same shape."""
        return super().forward(maps.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def make_parameter(*shape: int) -> nn.Parameter:
    """Return a parameter that is yet to be loaded."""
    return nn.Parameter(torch.empty(shape))


def encode_grid(rows: int, columns: int, width: int, device: torch.device) -> Tensor:
    """Return cells x `width`: DETR's sine encoding of each cell's row, and then of its column."""
    wavelengths = SINE_BASE ** (torch.arange(0, width // 2, 2, device=device) / (width // 2))

    def encode_axis(count: int) -> Tensor:
        angles = (torch.arange(1, count + 1, device=device) * (2 * torch.pi / count))[:, None] / wavelengths
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)

    return torch.cat([encode_axis(rows).repeat_interleave(columns, 0), encode_axis(columns).repeat(rows, 1)], 1)
