"""HTPE's position encodings: the sine table, K-RoPE for the keypoint tokens, and P-RoPE for the patch tokens."""

import math

import torch
from torch import Tensor, nn

from limbwise.core.skeleton import COCO_SKELETON, END_SEGMENT, STANDS_IN_FOR, Skeleton, limb_of, nearest_joints
from limbwise.models.keypoints.architectures.htpe.forms import EncodingForm

Grid = tuple[int, int]
"""Rows and columns of patches."""

_BODY_COORDINATES: dict[str, tuple[float, float]] = {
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
"""The right side's joints: outwards from the midline, and down from the top of the head. The paper gives no numbers."""

_RELEASED_COORDINATES: dict[str, tuple[float, float]] = {
    "nose": (0, 2.5),
    "eye": (1, 1),
    "ear": (2, 2),
    "shoulder": (3, 6),
    "elbow": (4, 8),
    "wrist": (5, 7),
    "hip": (6, 4),
    "knee": (7, 5),
    "ankle": (8, 3),
}
"""The numbers in the authors' code, which negates x for the left side and y for the right."""

_EXTRA_OFFSETS = {"device_joint": (0, 0.5), "tip": (0.5, 0.5), "heel": (0.25, 0), "toe": (0.5, 1)}
"""An extra point's offset from its nearest joint: onwards, in lengths of the forearm or shank, and then outwards."""

_SINE_BASE = 10000
_ROPE_BASE = 100
_RELATIVE_BIAS_RANGE = 15
_IRPE_RANGE = 4


def body_coordinate(name: str, *, released: bool = False) -> tuple[float, float]:
    """Return a keypoint's position on a schematic body, for K-RoPE. No two keypoints share one.

    An end lies midway along its segment, and an extra point beside its nearest joint.
    """
    x, y = _unsigned_coordinate(name, _RELEASED_COORDINATES if released else _BODY_COORDINATES)
    if "left" in name:
        x = -x
    if released and "right" in name:
        y = -y
    return x, y


def _unsigned_coordinate(name: str, table: dict[str, tuple[float, float]]) -> tuple[float, float]:
    if name in COCO_SKELETON:
        return table[name.rpartition("_")[2]]
    if name in END_SEGMENT:
        (x0, y0), (x1, y1) = (_unsigned_coordinate(joint, table) for joint in END_SEGMENT[name])
        return (x0 + x1) / 2, (y0 + y1) / 2
    limb = limb_of(name)
    assert limb is not None
    (middle_x, middle_y), (far_x, far_y) = (_unsigned_coordinate(joint, table) for joint in limb.joints[1:])
    onwards, outwards = _EXTRA_OFFSETS["device_joint" if name in STANDS_IN_FOR else name.rpartition("_")[2]]
    x, y = _unsigned_coordinate(nearest_joints(name)[0], table)
    return x + onwards * (far_x - middle_x) + outwards, y + onwards * (far_y - middle_y)


def patch_positions(grid: Grid, row_length: int | None = None) -> Tensor:
    """Return patches x 2: each patch's column and row. A row has the grid's length, unless `row_length` is given."""
    rows, columns = grid
    row_length = row_length or columns
    patches = torch.arange(rows * columns)
    return torch.stack([patches % row_length, patches // row_length], 1).float()


def sine_encoding(positions: Tensor, grid: Grid, width: int) -> Tensor:
    """Return tokens x `width`: the fixed encoding of these columns and rows, with the row's half first."""
    periods = _SINE_BASE ** (torch.arange(width // 4) / (width // 4))
    angles = (2 * math.pi * (positions.flip(1) + 1) / (torch.tensor(grid) + 1e-6))[..., None] / periods
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


def register_tensor(module: nn.Module, name: str, values: Tensor, *, learned: bool) -> None:
    """Give a module a stored tensor: a parameter if it is `learned`, and a buffer if not."""
    if learned:
        module.register_parameter(name, nn.Parameter(values))
    else:
        module.register_buffer(name, values)


class KeypointRotation(nn.Module):
    """K-RoPE: each angle is the sum, over both body axes, of (scale * coordinate + shift) * frequency.

    The released form learns the two products instead, which is the same with every frequency fixed at 1.
    """

    coordinates: Tensor
    scale: Tensor
    shift: Tensor
    frequency: Tensor

    def __init__(self, skeleton: Skeleton, depth: int, pairs: int, form: EncodingForm) -> None:
        super().__init__()
        coordinates = torch.tensor([body_coordinate(name, released=form.released) for name in skeleton])
        if not form.coordinates:
            coordinates = torch.ones_like(coordinates)
        self.register_buffer("coordinates", coordinates, persistent=form.released)

        shape = depth, 2, pairs
        learns_products = form.released and form.scale
        scale = torch.rand(shape) if learns_products else torch.ones(shape)
        shift = torch.rand(shape) if learns_products and form.shift else torch.zeros(shape)
        frequency = torch.ones(shape) if learns_products else torch.rand(shape)
        register_tensor(self, "scale", scale, learned=form.scale)
        register_tensor(self, "shift", shift, learned=form.shift)
        register_tensor(self, "frequency", frequency, learned=not learns_products)

    def terms(self, layer: int) -> Tensor:
        """Return scale * coordinate + shift: keypoints x 2 axes x channel pairs."""
        return self.coordinates[:, :, None] * self.scale[layer] + self.shift[layer]

    def forward(self, layer: int) -> Tensor:
        """Return one layer's angles in radians: keypoints x channel pairs."""
        return (self.terms(layer) * self.frequency[layer]).sum(1)


class PatchRotation(nn.Module):
    """P-RoPE: each angle is a linear mix of the patch's column and row."""

    frequency: Tensor

    def __init__(self, depth: int, heads: int, pairs: int, form: EncodingForm) -> None:
        super().__init__()
        per_axis = pairs // heads // 2
        magnitudes = (_ROPE_BASE ** (-torch.arange(per_axis) / per_axis)).repeat(2)
        # Each head starts with two perpendicular axes, at a random angle. Plain RoPE keeps the grid's own axes.
        angle_range = 0 if form.other else 2 * math.pi
        quarter_turn = torch.tensor([0, math.pi / 2]).repeat_interleave(per_axis)
        directions = angle_range * torch.rand(depth, heads, 1) + quarter_turn
        frequency = torch.stack([magnitudes * directions.cos(), magnitudes * directions.sin()], 1).flatten(2)
        register_tensor(self, "frequency", frequency, learned=form.learned_frequencies and form.patch_rotation)

    def forward(self, layer: int, positions: Tensor) -> Tensor:
        """Return one layer's angles in radians, tokens x channel pairs, for tokens x 2 columns and rows."""
        return (positions[:, :, None] * self.frequency[layer]).sum(1)


class RelativeBias(nn.Module):
    """Two of the paper's baselines, which add a term to the attention logits that depends on the tokens' offset.

    The plain term is a learned number for each head. The `contextual` one, as in iRPE, is the query's product with a
    learned vector, and far offsets share a vector.
    """

    def __init__(self, heads: int, head_width: int, *, contextual: bool) -> None:
        super().__init__()
        self._contextual = contextual
        self._range = _IRPE_RANGE if contextual else _RELATIVE_BIAS_RANGE
        self.table = nn.Parameter(torch.zeros(head_width if contextual else heads, (2 * self._range + 1) ** 2))

    def forward(self, query: Tensor, positions: Tensor) -> Tensor:
        """Return heads x tokens x tokens, with a leading batch axis if it is contextual."""
        offsets = positions[:, None] - positions
        if self._contextual:
            offsets = offsets.sign() * (1 + offsets.abs().clamp(min=1).log2()).round()
        x, y = (offsets.clamp(-self._range, self._range).long() + self._range).unbind(-1)
        buckets = y * (2 * self._range + 1) + x
        if not self._contextual:
            return self.table[:, buckets]
        products: Tensor = query @ self.table * query.shape[-1] ** -0.5
        return products.gather(-1, buckets.expand(*query.shape[:2], -1, -1))
