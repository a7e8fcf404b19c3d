"""The HTPE transformer, which the starter and the paper's five variants share.

Gu et al., IEEE Transactions on Image Processing, 2026, doi:10.1109/TIP.2026.3700936. Keypoint tokens and patch tokens
attend to each other. Queries and keys are rotated by angles that come from a body coordinate (K-RoPE) or from a
position in the grid (P-RoPE). Each layer has two weights: λ for the sine table, which it adds again, and rho for the
rotated patches. Tokens are N x (keypoints + patches) x width, with the keypoints first.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.core.skeleton import Skeleton
from limbwise.models.keypoints.architectures.htpe.forms import EncodingForm
from limbwise.models.keypoints.architectures.htpe.positions import (
    Grid,
    KeypointRotation,
    PatchRotation,
    RelativeBias,
    patch_positions,
    register_tensor,
    sine_encoding,
)

_MLP_RATIO = 3
_INIT_STD = 0.02


@dataclass(frozen=True)
class LayerEncoding:
    """One layer's position encodings, for one grid."""

    additive: Tensor
    """Tokens x width, added to the layer's input."""
    rotation: Tensor
    """Tokens x channel pairs: the complex factor of each pair of adjacent channels in the queries and keys."""
    positions: Tensor
    """Tokens x 2: columns and rows, for the relative biases."""
    attention_mask: Tensor | None
    """Tokens x tokens: which tokens each may attend to. None means all."""


class TransformerLayer(nn.Module):
    """Attention with rotated queries and keys, and then an MLP."""

    def __init__(self, width: int, heads: int, form: EncodingForm) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.to_qkv = nn.Linear(width, 3 * width, bias=False)
        self.to_out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, _MLP_RATIO * width),
            nn.GELU(),
            nn.Linear(_MLP_RATIO * width, width),
        )
        has_bias = form.other in ("relative-bias", "irpe")
        self.relative = RelativeBias(heads, width // heads, contextual=form.other == "irpe") if has_bias else None

    def project(self, tokens: Tensor, encoding: LayerEncoding) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
        """Return the rotated queries and keys and the values, N x heads x tokens x channels, and the logits' bias."""
        qkv = self.to_qkv(self.attention_norm(tokens)).unflatten(-1, (3, -1))
        pairs = torch.view_as_complex(qkv[:, :, :2].float().unflatten(-1, (-1, 2))) * encoding.rotation[:, None]
        rotated = torch.view_as_real(pairs).flatten(-2).to(qkv.dtype)
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (*rotated.unbind(2), qkv[:, :, 2])
        )
        bias = self.relative(query, encoding.positions) if self.relative else None
        if encoding.attention_mask is not None:
            bias = torch.where(encoding.attention_mask, 0 if bias is None else bias, -torch.inf)
        return query, key, value, None if bias is None else bias.to(query.dtype)

    def forward(self, tokens: Tensor, encoding: LayerEncoding, output_count: int | None = None) -> Tensor:
        """Return the first `output_count` tokens, or all of them."""
        query, key, value, bias = self.project(tokens, encoding)
        if bias is not None:
            bias = bias[..., :output_count, :]
        mixed = functional.scaled_dot_product_attention(query[:, :, :output_count], key, value, bias)
        tokens = tokens[:, :output_count] + self.to_out(mixed.transpose(1, 2).flatten(2))
        result: Tensor = tokens + self.mlp(tokens)
        return result


class Transformer(nn.Module):
    """A learned token for each keypoint of a skeleton, and the layers that mix them with the patches.

    The last `appended` keypoints attend to everything, but no other token attends to them. So they can be added to a
    trained model without changing its other outputs.
    """

    absolute_weight: Tensor
    rotary_weight: Tensor

    def __init__(
        self, skeleton: Skeleton, width: int, depth: int, heads: int, form: EncodingForm, *, appended: int = 0
    ) -> None:
        super().__init__()
        self.form = form
        self.heads = heads
        self._appended = appended
        self._cached_encodings: dict[Grid, list[LayerEncoding]] | None = None
        self.keypoint_tokens = nn.Parameter(_INIT_STD * torch.randn(len(skeleton), width))
        self.keypoint_rotation = KeypointRotation(skeleton, depth, width // 2, form)
        self.patch_rotation = PatchRotation(depth, heads, width // 2, form)
        register_tensor(self, "absolute_weight", torch.ones(depth), learned=form.layer_weights)
        register_tensor(self, "rotary_weight", torch.ones(depth), learned=form.layer_weights and not form.released)
        self.layers = nn.ModuleList(TransformerLayer(width, heads, form) for _ in range(depth))
        initialise_linear_layers(self)

    def cache_encodings(self) -> None:
        """Compute each grid's encodings only once from now on. The weights must no longer change."""
        self._cached_encodings = {}

    def encodings(self, grid: Grid) -> list[LayerEncoding]:
        """Return each layer's position encodings for a grid of patches."""
        if self._cached_encodings is None:
            return self._compute_encodings(grid)
        if grid not in self._cached_encodings:
            self._cached_encodings[grid] = self._compute_encodings(grid)
        return self._cached_encodings[grid]

    def absolute_weights(self) -> Tensor:
        """Return the weight with which each layer adds the sine table."""
        weights = self.absolute_weight
        return torch.cat([weights[:1], weights[1:].cumprod(0)]) if self.form.released else weights

    def _compute_encodings(self, grid: Grid) -> list[LayerEncoding]:
        keypoint_count, width = self.keypoint_tokens.shape
        device = self.keypoint_tokens.device
        # The baselines' encodings know no keypoints, and see them as a row of patches above the picture.
        keypoint_positions = patch_positions((1, keypoint_count)) - torch.tensor([0, 1])
        positions = torch.cat([keypoint_positions, patch_positions(grid)])
        sine_table = sine_encoding(positions, grid, width).to(device)
        if self.form.other is None:
            sine_table[:keypoint_count] = 0
        elif self.form.other != "sine":
            sine_table[:] = 0
        positions = positions.to(device)
        # The authors' code takes the number of rows for a row's length, which shows only in S-V2.
        rope_positions = patch_positions(grid, row_length=grid[0] if self.form.released else None).to(device)
        attention_mask = self._attention_mask(len(positions))

        encodings = []
        for layer, weight in enumerate(self.absolute_weights()):
            additive = weight * sine_table
            if self.form.keypoints == "additive":
                terms = self.keypoint_rotation.terms(layer).transpose(1, 2).flatten(1)
                additive = torch.cat([additive[:keypoint_count] + terms, additive[keypoint_count:]])
            rotation = self._rotation(layer, positions, rope_positions)
            encodings.append(LayerEncoding(additive, rotation, positions, attention_mask))
        return encodings

    def _rotation(self, layer: int, token_positions: Tensor, rope_positions: Tensor) -> Tensor:
        """Return a layer's complex factors. A keypoint's has magnitude 1, and a patch's has magnitude rho."""
        if self.form.other == "rope":
            angles = self.patch_rotation(layer, token_positions)
        else:
            # An unused rotation is multiplied by 0 rather than left out, so that every parameter has a gradient.
            keypoint_angles = self.keypoint_rotation(layer) * float(self.form.keypoints == "rotary")
            patch_angles = self.patch_rotation(layer, rope_positions) * float(self.form.patch_rotation)
            angles = torch.cat([keypoint_angles, patch_angles])
        patch_magnitudes = self.rotary_weight[layer].expand(len(rope_positions))
        magnitudes = torch.cat([angles.new_ones(len(self.keypoint_tokens)), patch_magnitudes])[:, None]
        return torch.complex(magnitudes * angles.cos(), magnitudes * angles.sin())

    def _attention_mask(self, token_count: int) -> Tensor | None:
        if not self._appended:
            return None
        keypoint_count = len(self.keypoint_tokens)
        tokens = torch.arange(token_count, device=self.keypoint_tokens.device)
        is_appended = (tokens >= keypoint_count - self._appended) & (tokens < keypoint_count)
        return is_appended[:, None] | ~is_appended

    def input_tokens(self, patches: Tensor, grid: Grid) -> Tensor:
        """Return the first layer's input, for N x patches x width embedded patches."""
        tokens = torch.cat([self.keypoint_tokens.expand(len(patches), -1, -1), patches], 1)
        return tokens + self.encodings(grid)[0].additive

    def run_layers(self, tokens: Tensor, grid: Grid, output_count: int | None = None) -> Tensor:
        """Run all the layers once, which the paper calls a cycle. Return the first `output_count` tokens, or all."""
        for index, (layer, encoding) in enumerate(zip(self.layers, self.encodings(grid), strict=True)):
            if index > 0:
                tokens = tokens + encoding.additive
            is_last = index == len(self.layers) - 1
            tokens = layer(tokens, encoding, output_count if is_last else None)
        return tokens

    def forward(self, patches: Tensor, grid: Grid, output_count: int | None = None) -> Tensor:
        """Return the first `output_count` output tokens, or all, for N x patches x width embedded patches."""
        return self.run_layers(self.input_tokens(patches, grid), grid, output_count)


def initialise_linear_layers(module: nn.Module) -> None:
    """Give every linear layer within a module small normal weights and a zero bias."""
    for child in module.modules():
        if isinstance(child, nn.Linear):
            nn.init.normal_(child.weight, std=_INIT_STD)
            if child.bias is not None:
                nn.init.zeros_(child.bias)
