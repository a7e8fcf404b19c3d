"""DINOv2-small, laid out so that its first blocks can run in integers while its last ones are trained."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.models import int8
from limbwise.models.pretrained import load_pretrained

PATCH = 14
WIDTH = 384
FIXED_BLOCKS = 8
"""Training never changes these."""
_HEADS = 6


class Block(nn.Module):
    """transformers' block, with one matrix for queries, keys and values."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        parts = source.attention.q_proj, source.attention.k_proj, source.attention.v_proj
        self.attention_norm, self.mlp_norm = source.norm1, source.norm2
        self.to_qkv = nn.Linear(WIDTH, 3 * WIDTH, device="meta")
        self.to_qkv.weight = nn.Parameter(torch.cat([part.weight for part in parts]))
        self.to_qkv.bias = nn.Parameter(torch.cat([part.bias for part in parts]))
        self.to_out, self.widen, self.narrow = source.attention.o_proj, source.mlp.fc1, source.mlp.fc2
        self.attention_gain, self.mlp_gain = source.layer_scale1.lambda1, source.layer_scale2.lambda1

    def attended(self, tokens: Tensor) -> Tensor:
        parts = self.to_qkv(self.attention_norm(tokens)).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)
        return torch.addcmul(tokens, self.to_out(mixed), self.attention_gain)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self.attended(tokens)
        hidden = self.widen(self.mlp_norm(tokens))
        hidden = functional.gelu(hidden) if hidden.requires_grad else torch.ops.aten.gelu_(hidden)
        return torch.addcmul(tokens, self.narrow(hidden), self.mlp_gain)


class Dino(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        source = load_pretrained("Dinov2Model", folder)
        blocks = [Block(layer) for layer in source.encoder.layer]
        self.embeddings = source.embeddings
        self.fixed, self.tuned = nn.Sequential(*blocks[:FIXED_BLOCKS]), nn.Sequential(*blocks[FIXED_BLOCKS:])
        self._places: dict[tuple[int, int, torch.device], Tensor] = {}
        self.requires_grad_(False)

    def embed(self, pixels: Tensor) -> Tensor:
        patches = self.embeddings.patch_embeddings(pixels)
        tokens = torch.cat([self.embeddings.cls_token.expand(len(pixels), -1, -1), patches], 1)
        height, width = pixels.shape[2:]
        if (key := (height, width, pixels.device)) not in self._places:
            self._places[key] = self.embeddings.interpolate_pos_encoding(tokens, height, width)
        return tokens + self._places[key]

    def early(self, pixels: Tensor) -> Tensor:
        """Return the tokens after block 8."""
        tokens: Tensor = self.fixed(self.embed(pixels))
        return tokens

    def features(self, early: Tensor) -> Tensor:
        """Return the patches after blocks 8, 10 and 12, each layer-normed, side by side."""
        middle = self.tuned[1](self.tuned[0](early))
        late = self.tuned[3](self.tuned[2](middle))
        return torch.cat([functional.layer_norm(tokens[:, 1:], (WIDTH,)) for tokens in (early, middle, late)], -1)

    @torch.no_grad()
    def quantise(self, tuned_too: bool) -> None:
        """Run blocks in integers from now on. A picture of blurred noise shows which channels are loud."""
        noise = torch.randn(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
        layers = (functional.interpolate(noise[..., :n, :n], 12 * PATCH, mode="bilinear") * 4 / n**0.5 for n in (4, 64))
        tokens = self.embed(sum(layers, torch.zeros(())))
        for block in (*self.fixed, *(self.tuned if tuned_too else ())):
            int8.even_out(block.attention_norm, block.to_qkv, tokens)
            int8.even_out(block.mlp_norm, block.widen, block.attended(tokens))
            tokens = block(tokens)
            int8.quantise(block, overwrite=True)
