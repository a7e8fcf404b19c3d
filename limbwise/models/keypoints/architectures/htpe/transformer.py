"""The HTPE transformer, which the starter and the paper's five variants share.

Gu et al., IEEE Transactions on Image Processing, 2026, doi:10.1109/TIP.2026.3700936. Keypoint tokens and
patch tokens attend to each other. Queries and keys are turned by angles that come from a body coordinate
(K-RoPE) or a place in the grid (P-RoPE). Each layer has two weights: λ for the sine table that it adds
again, and rho for the turned patches.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.models.htpe.forms import Form
from limbwise.models.htpe.positions import (
    Grid,
    KeypointRotation,
    PatchRotation,
    RelativeBias,
    keep,
    patch_places,
    sine_code,
)


@dataclass(frozen=True)
class Code:
    """All that one layer is told of where its tokens are: keypoints first, then patches."""

    added: Tensor
    turn: Tensor
    """For each token, the complex factor of each pair of adjacent channels."""
    places: Tensor
    allowed: Tensor | None
    """Which tokens each may attend to, if not all."""


class Layer(nn.Module):
    """Attention with turned queries and keys, then an MLP."""

    def __init__(self, width: int, heads: int, form: Form) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.to_qkv = nn.Linear(width, 3 * width, bias=False)
        self.to_out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )
        biased = form.other in ("relative-bias", "irpe")
        self.relative = RelativeBias(heads, width // heads, form.other == "irpe") if biased else None

    def projected(self, tokens: Tensor, code: Code) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
        """Return each head's turned queries and keys, its values, and what is added to its logits."""
        parts = self.to_qkv(self.attention_norm(tokens)).unflatten(-1, (3, -1))
        pairs = torch.view_as_complex(parts[:, :, :2].float().unflatten(-1, (-1, 2))) * code.turn[:, None]
        turned = torch.view_as_real(pairs).flatten(-2).to(parts.dtype)
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (*turned.unbind(2), parts[:, :, 2])
        )
        bias = self.relative(query, code.places) if self.relative else None
        if code.allowed is not None:
            bias = torch.where(code.allowed, 0 if bias is None else bias, -torch.inf)
        return query, key, value, None if bias is None else bias.to(query.dtype)

    def forward(self, tokens: Tensor, code: Code, wanted: int | None = None) -> Tensor:
        """Return the first `wanted` tokens, or all."""
        query, key, value, bias = self.projected(tokens, code)
        bias = None if bias is None else bias[..., :wanted, :]
        mixed = functional.scaled_dot_product_attention(query[:, :, :wanted], key, value, bias)
        tokens = tokens[:, :wanted] + self.to_out(mixed.transpose(1, 2).flatten(2))
        result: Tensor = tokens + self.mlp(tokens)
        return result


class Transformer(nn.Module):
    """`appended` keypoints, the last in `names`, attend to everything, and no other token attends to them."""

    absolute_weight: Tensor
    rotary_weight: Tensor

    def __init__(self, names: Sequence[str], width: int, depth: int, heads: int, form: Form, appended: int = 0) -> None:
        super().__init__()
        self.form, self.heads, self._appended = form, heads, appended
        self.keypoint_tokens = nn.Parameter(0.02 * torch.randn(len(names), width))
        self.keypoint_rotation = KeypointRotation(names, depth, width // 2, form)
        self.patch_rotation = PatchRotation(depth, heads, width // 2, form)
        keep(self, "absolute_weight", torch.ones(depth), form.layer_weights)
        keep(self, "rotary_weight", torch.ones(depth), form.layer_weights and not form.released)
        self.layers = nn.ModuleList(Layer(width, heads, form) for _ in range(depth))
        self._kept: dict[Grid, list[Code]] | None = None
        initialise(self)

    def keep_codes(self) -> None:
        """Promise that the weights will no longer change, so that each grid's codes are worked out once."""
        self._kept = {}

    def codes(self, grid: Grid) -> list[Code]:
        if self._kept is None:
            return self._codes(grid)
        if grid not in self._kept:
            self._kept[grid] = self._codes(grid)
        return self._kept[grid]

    def absolute_weights(self) -> Tensor:
        """Return the weight with which each layer adds the sine table."""
        weights = self.absolute_weight
        return torch.cat([weights[:1], weights[1:].cumprod(0)]) if self.form.released else weights

    def _codes(self, grid: Grid) -> list[Code]:
        form, (count, width), device = self.form, self.keypoint_tokens.shape, self.keypoint_tokens.device
        # The codes that know no keypoints see them as a row of patches above the picture.
        places = torch.cat([patch_places((1, count)) - torch.tensor([0, 1]), patch_places(grid)])
        table = sine_code(places, grid, width).to(device)
        if form.other != "sine":
            table[: len(table) if form.other else count] = 0
        places = places.to(device)
        # The authors' code takes the number of rows for a row's length, which shows only in S-V2.
        wrapped = patch_places(grid, grid[0]).to(device) if form.released else places[count:]
        allowed = None
        if self._appended:
            token = torch.arange(len(places), device=device)
            appended = (token >= count - self._appended) & (token < count)
            allowed = appended[:, None] | ~appended

        codes = []
        for layer, weight in enumerate(self.absolute_weights()):
            added = weight * table
            if form.keypoints == "additive":
                terms = self.keypoint_rotation.terms(layer).transpose(1, 2).flatten(1)
                added = torch.cat([added[:count] + terms, added[count:]])
            if form.other == "rope":
                angles = self.patch_rotation(layer, places)
            else:
                keypoints = self.keypoint_rotation(layer) * (form.keypoints == "rotary")
                angles = torch.cat([keypoints, self.patch_rotation(layer, wrapped) * form.patch_rotation])
            size = torch.cat([angles.new_ones(count), self.rotary_weight[layer].expand(len(wrapped))])[:, None]
            codes.append(Code(added, torch.complex(size * angles.cos(), size * angles.sin()), places, allowed))
        return codes

    def start(self, patches: Tensor, grid: Grid) -> Tensor:
        """Return the tokens that the first cycle starts from."""
        return torch.cat([self.keypoint_tokens.expand(len(patches), -1, -1), patches], 1) + self.codes(grid)[0].added

    def cycle(self, tokens: Tensor, grid: Grid, wanted: int | None = None) -> Tensor:
        """Run all the layers once, and return the first `wanted` tokens, or all."""
        for index, (layer, code) in enumerate(zip(self.layers, self.codes(grid), strict=True)):
            last = index == len(self.layers) - 1
            tokens = layer(tokens + code.added if index else tokens, code, wanted if last else None)
        return tokens

    def forward(self, patches: Tensor, grid: Grid, wanted: int | None = None) -> Tensor:
        return self.cycle(self.start(patches, grid), grid, wanted)


def initialise(module: nn.Module) -> None:
    for linear in module.modules():
        if isinstance(linear, nn.Linear):
            nn.init.normal_(linear.weight, std=0.02)
            if linear.bias is not None:
                nn.init.zeros_(linear.bias)
