"""The starter's backbone, DINOv2-small, split so that its first blocks can run in int8 while its last are trained."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.models import int8
from limbwise.models.pretrained import load_pretrained

PATCH_SIZE = 14
WIDTH = 384
FEATURE_WIDTH = 3 * WIDTH
"""A patch's feature is its token at three depths."""
FIXED_BLOCKS = 8
"""Training never changes the first blocks."""

_HEADS = 6
_NOISE_PATCHES = 12
_NOISE_CELLS = (4, 64)
"""The picture that quantising probes with is a sum of coarse and fine noise, of this many cells each way."""


class DinoBlock(nn.Module):
    """One of transformers' blocks, with its query, key and value projections fused into one matrix."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        projections = source.attention.q_proj, source.attention.k_proj, source.attention.v_proj
        self.attention_norm = source.norm1
        self.mlp_norm = source.norm2
        self.to_qkv = nn.Linear(WIDTH, 3 * WIDTH, device="meta")
        self.to_qkv.weight = nn.Parameter(torch.cat([projection.weight for projection in projections]))
        self.to_qkv.bias = nn.Parameter(torch.cat([projection.bias for projection in projections]))
        self.to_out = source.attention.o_proj
        self.widen = source.mlp.fc1
        self.narrow = source.mlp.fc2
        self.attention_gain = source.layer_scale1.lambda1
        self.mlp_gain = source.layer_scale2.lambda1

    def attend(self, tokens: Tensor) -> Tensor:
        """Return the tokens after the block's attention, and before its MLP."""
        qkv = self.to_qkv(self.attention_norm(tokens)).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*qkv).transpose(1, 2).flatten(2)
        return torch.addcmul(tokens, self.to_out(mixed), self.attention_gain)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map N x tokens x `WIDTH` to the same shape."""
        tokens = self.attend(tokens)
        hidden = self.widen(self.mlp_norm(tokens))
        hidden = functional.gelu(hidden) if hidden.requires_grad else torch.ops.aten.gelu_(hidden)
        return torch.addcmul(tokens, self.narrow(hidden), self.mlp_gain)


class Dino(nn.Module):
    """DINOv2-small. Its first 8 blocks are `fixed`, and its last 4 may be `tuned`. All start frozen."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        source = load_pretrained("Dinov2Model", folder)
        blocks = [DinoBlock(layer) for layer in source.encoder.layer]
        self.embeddings = source.embeddings
        self.fixed = nn.Sequential(*blocks[:FIXED_BLOCKS])
        self.tuned = nn.Sequential(*blocks[FIXED_BLOCKS:])
        self._position_embeddings: dict[tuple[int, int, torch.device], Tensor] = {}
        self.requires_grad_(requires_grad=False)

    def embed(self, pixels: Tensor) -> Tensor:
        """Return the first block's input: the class token, and then the patches."""
        patches = self.embeddings.patch_embeddings(pixels)
        tokens = torch.cat([self.embeddings.cls_token.expand(len(pixels), -1, -1), patches], 1)
        height, width = pixels.shape[2:]
        key = height, width, pixels.device
        if key not in self._position_embeddings:
            self._position_embeddings[key] = self.embeddings.interpolate_pos_encoding(tokens, height, width)
        return tokens + self._position_embeddings[key]

    def early_tokens(self, pixels: Tensor) -> Tensor:
        """Return the tokens after the fixed blocks: N x (1 + patches) x `WIDTH`."""
        tokens: Tensor = self.fixed(self.embed(pixels))
        return tokens

    def features(self, early_tokens: Tensor) -> Tensor:
        """Return N x patches x `FEATURE_WIDTH`: the patch tokens after blocks 8, 10 and 12, each layer-normed."""
        middle_tokens = self.tuned[1](self.tuned[0](early_tokens))
        late_tokens = self.tuned[3](self.tuned[2](middle_tokens))
        depths = early_tokens, middle_tokens, late_tokens
        return torch.cat([functional.layer_norm(tokens[:, 1:], (WIDTH,)) for tokens in depths], -1)

    @torch.no_grad()
    def quantise(self, *, include_tuned: bool) -> None:
        """Run blocks in int8 from now on. A picture of noise shows which channels are outliers."""
        tokens = self.embed(_noise_picture())
        blocks: list[Any] = [*self.fixed, *self.tuned] if include_tuned else [*self.fixed]
        for block in blocks:
            int8.smooth_quant(block.attention_norm, block.to_qkv, tokens)
            int8.smooth_quant(block.mlp_norm, block.widen, block.attend(tokens))
            tokens = block(tokens)
            int8.quantise(block, overwrite_input=True)


def _noise_picture() -> Tensor:
    finest = max(_NOISE_CELLS)
    noise = torch.randn(1, 3, finest, finest, generator=torch.Generator().manual_seed(0))
    picture = torch.zeros(())
    for cells in _NOISE_CELLS:
        octave = functional.interpolate(noise[..., :cells, :cells], _NOISE_PATCHES * PATCH_SIZE, mode="bilinear")
        picture = picture + octave * 4 / cells**0.5
    return picture
