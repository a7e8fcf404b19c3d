"""HTPE's position codes: the sine table, K-RoPE for keypoints, and P-RoPE for patches."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from limbwise.annotation.skeleton import END_SEGMENT
from limbwise.models.htpe.forms import Form

Grid = tuple[int, int]
"""Rows and columns of patches."""

# From the top of the head, x towards the person's right and y down. The paper gives no numbers.
_BODY = {
    "nose": (0, 2),
    "eye": (1, 1),
    "ear": (2, 1.5),
    "shoulder": (4, 3),
    "elbow": (5, 4.5),
    "wrist": (6, 6),
    "hip": (3, 6),
    "knee": (3, 8),
    "ankle": (3, 10),
}
_RELEASED = dict(zip(_BODY, enumerate((2.5, 1, 2, 6, 8, 7, 4, 5, 3)), strict=True))


def body_coordinate(name: str, released: bool = False) -> tuple[float, float]:
    """Return a keypoint's place on the body. An end lies mid-segment."""
    if name in END_SEGMENT:
        (x0, y0), (x1, y1) = (body_coordinate(joint, released) for joint in END_SEGMENT[name])
        return (x0 + x1) / 2, (y0 + y1) / 2
    side, _, joint = name.rpartition("_")
    x, y = (_RELEASED if released else _BODY)[joint]
    return -x if side == "left" else x, -y if released and side == "right" else y


def patch_places(grid: Grid, wrap: int | None = None) -> Tensor:
    """Return each patch's column and row, counting row by row and starting a new one after `wrap` patches."""
    patch, wrap = torch.arange(grid[0] * grid[1]), wrap or grid[1]
    return torch.stack([patch % wrap, patch // wrap], 1).float()


def sine_code(places: Tensor, grid: Grid, width: int) -> Tensor:
    """Return the fixed code of these columns and rows, the row's half first."""
    periods = 10000 ** (torch.arange(width // 4) / (width // 4))
    angles = (2 * math.pi * (places.flip(1) + 1) / (torch.tensor(grid) + 1e-6))[..., None] / periods
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


def keep(module: nn.Module, name: str, values: Tensor, learned: bool) -> None:
    """Give a module a tensor that is stored with it, and that training changes only if it is `learned`."""
    if learned:
        module.register_parameter(name, nn.Parameter(values))
    else:
        module.register_buffer(name, values)


class KeypointRotation(nn.Module):
    """K-RoPE: each angle is the sum, over both body axes, of (scale * coordinate + shift) * frequency.

    The released form learns the two products, which is the same with every frequency 1.
    """

    coordinates: Tensor
    scale: Tensor
    shift: Tensor
    frequency: Tensor

    def __init__(self, names: Sequence[str], depth: int, pairs: int, form: Form) -> None:
        super().__init__()
        places = torch.tensor([body_coordinate(name, form.released) for name in names])
        self.register_buffer("coordinates", places if form.coordinates else torch.ones_like(places), form.released)
        shape, folded = (depth, 2, pairs), form.released and form.scale
        keep(self, "scale", torch.rand(shape) if folded else torch.ones(shape), form.scale)
        keep(self, "shift", torch.rand(shape) if folded and form.shift else torch.zeros(shape), form.shift)
        keep(self, "frequency", torch.ones(shape) if folded else torch.rand(shape), not folded)

    def terms(self, layer: int) -> Tensor:
        """Return keypoints x axes x pairs."""
        return self.coordinates[:, :, None] * self.scale[layer] + self.shift[layer]

    def forward(self, layer: int) -> Tensor:
        return (self.terms(layer) * self.frequency[layer]).sum(1)


class PatchRotation(nn.Module):
    """P-RoPE: each angle is a mix of the patch's column and row."""

    frequency: Tensor

    def __init__(self, depth: int, heads: int, pairs: int, form: Form) -> None:
        super().__init__()
        half = pairs // heads // 2
        sizes = (100 ** (-torch.arange(half) / half)).repeat(2)
        quarter_turn = torch.tensor([0, math.pi / 2]).repeat_interleave(half)
        directions = (0 if form.other else 2 * math.pi) * torch.rand(depth, heads, 1) + quarter_turn
        frequency = torch.stack([sizes * directions.cos(), sizes * directions.sin()], 1).flatten(2)
        keep(self, "frequency", frequency, form.learned_frequencies and form.patch_rotation)

    def forward(self, layer: int, places: Tensor) -> Tensor:
        return (places[:, :, None] * self.frequency[layer]).sum(1)


class RelativeBias(nn.Module):
    """Two of the codes that the paper compares itself with: a term in the logits that depends on the offset.

    It is a learned number for each head or, as in iRPE, the query's product with a learned vector, where far
    offsets share a vector.
    """

    def __init__(self, heads: int, head_width: int, contextual: bool) -> None:
        super().__init__()
        self._contextual, self._reach = contextual, 4 if contextual else 15
        self.table = nn.Parameter(torch.zeros(head_width if contextual else heads, (2 * self._reach + 1) ** 2))

    def forward(self, query: Tensor, places: Tensor) -> Tensor:
        offsets = places[:, None] - places
        if self._contextual:
            offsets = offsets.sign() * (1 + offsets.abs().clamp(min=1).log2()).round()
        x, y = (offsets.clamp(-self._reach, self._reach).long() + self._reach).unbind(-1)
        buckets = y * (2 * self._reach + 1) + x
        if not self._contextual:
            return self.table[:, buckets]
        products: Tensor = query @ self.table * query.shape[-1] ** -0.5
        return products.gather(-1, buckets.expand(*query.shape[:2], -1, -1))
