"""The starter's backbone, DINOv2-small, split so that its first blocks can run in int8 while its last are trained."""

import re
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.errors import LimbwiseError
from limbwise.models import int8

PATCH_SIZE = 14
WIDTH = 384
FEATURE_WIDTH = 3 * WIDTH
"""A patch's feature is its token at three depths."""
FIXED_BLOCKS = 8
"""Fine-tuning never changes the first blocks."""
TUNED_BLOCKS = 4

_HEADS = 6
_NORM_EPSILON = 1e-6
_POSITION_GRID = 37
"""DINOv2's position embeddings are for this many patches each way, and are resized for other grids."""
_NOISE_PATCHES = 12
_NOISE_CELLS = (4, 64)
"""The picture that quantising probes with is a sum of coarse and fine noise, of this many cells each way."""
_HUB_NAMES = {
    "embeddings.cls_token": "class_token",
    "embeddings.position_embeddings": "positions",
    "embeddings.patch_embeddings.projection": "to_patches",
    "norm1": "attention_norm",
    "norm2": "mlp_norm",
    "attention.output.dense": "to_out",
    "mlp.fc1": "widen",
    "mlp.fc2": "narrow",
    "layer_scale1.lambda1": "attention_gain",
    "layer_scale2.lambda1": "mlp_gain",
}
"""Our name for each part of a tensor's name in the hub's file."""


class DinoBlock(nn.Module):
    """A transformer block with LayerScale, and with one matrix for its queries, keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH, _NORM_EPSILON)
        self.mlp_norm = nn.LayerNorm(WIDTH, _NORM_EPSILON)
        self.to_qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.to_out = nn.Linear(WIDTH, WIDTH)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.attention_gain = nn.Parameter(torch.ones(WIDTH))
        self.mlp_gain = nn.Parameter(torch.ones(WIDTH))
        self.drop_path = 0.0
        """The chance that training skips each half of the block for a sample (stochastic depth)."""

    def attend(self, tokens: Tensor) -> Tensor:
        """Return the tokens after the block's attention, and before its MLP."""
        qkv = self.to_qkv(self.attention_norm(tokens)).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*qkv).transpose(1, 2).flatten(2)
        return self._add_branch(tokens, self.to_out(mixed), self.attention_gain)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map N x tokens x `WIDTH` to the same shape."""
        tokens = self.attend(tokens)
        hidden = self.widen(self.mlp_norm(tokens))
        hidden = functional.gelu(hidden) if hidden.requires_grad else torch.ops.aten.gelu_(hidden)
        return self._add_branch(tokens, self.narrow(hidden), self.mlp_gain)

    def _add_branch(self, tokens: Tensor, branch: Tensor, gain: Tensor) -> Tensor:
        if self.training and self.drop_path:
            gain = gain * functional.dropout(gain.new_ones(len(tokens), 1, 1), self.drop_path)
        return torch.addcmul(tokens, branch, gain)


class Dino(nn.Module):
    """DINOv2-small. Its first 8 blocks are `fixed`, and its last 4 may be `tuned`. All start frozen.

    It has no weights until `load_pretrained` or `load_weights` gives it some.
    """

    def __init__(self) -> None:
        super().__init__()
        with torch.device("meta"):
            self.class_token = nn.Parameter(torch.empty(1, 1, WIDTH))
            self.positions = nn.Parameter(torch.empty(1, 1 + _POSITION_GRID**2, WIDTH))
            self.to_patches = nn.Conv2d(3, WIDTH, PATCH_SIZE, PATCH_SIZE)
            self.fixed = nn.Sequential(*(DinoBlock() for _ in range(FIXED_BLOCKS)))
            self.tuned = nn.Sequential(*(DinoBlock() for _ in range(TUNED_BLOCKS)))
        self._resized_positions: dict[tuple[int, int, torch.device], Tensor] = {}
        self.requires_grad_(requires_grad=False)

    def load_weights(self, tensors: dict[str, Tensor]) -> None:
        """Take a whole state dict, of any floating-point type."""
        self.load_state_dict({name: tensor.float() for name, tensor in tensors.items()}, assign=True)

    def load_pretrained(self, folder: Path) -> None:
        """Take the weights of `facebook/dinov2-small`, from its folder."""
        try:
            self.load_weights(_rename_hub_tensors(safetensors.torch.load_file(folder / "model.safetensors")))
        except (OSError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
            raise LimbwiseError(
                f"{folder}: is damaged, or holds another model. Delete that model's whole folder."
            ) from error

    def embed(self, pixels: Tensor) -> Tensor:
        """Return the first block's input: the class token, and then the patches."""
        patches = self.to_patches(pixels)
        rows, columns = patches.shape[2:]
        key = rows, columns, pixels.device
        if key not in self._resized_positions:
            grid = torch.unflatten(self.positions[:, 1:].mT, 2, (_POSITION_GRID, _POSITION_GRID))
            resized = functional.interpolate(grid, (rows, columns), mode="bicubic").flatten(2).mT
            self._resized_positions[key] = torch.cat([self.positions[:, :1], resized], 1)
        tokens = torch.cat([self.class_token.expand(len(pixels), -1, -1), patches.flatten(2).mT], 1)
        return tokens + self._resized_positions[key]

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


def _rename_hub_tensors(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    tensors = {}
    for name, tensor in stored.items():
        if ".query." in name:
            fused = torch.cat([stored[name.replace("query", part)] for part in ("query", "key", "value")])
            tensors[name.replace("attention.attention.query", "to_qkv")] = fused
        for theirs, ours in _HUB_NAMES.items():
            if theirs in name:
                tensors[name.replace(theirs, ours)] = tensor

    def rename_block(match: re.Match[str]) -> str:
        index = int(match[1])
        return f"fixed.{index}" if index < FIXED_BLOCKS else f"tuned.{index - FIXED_BLOCKS}"

    return {re.sub(r"encoder\.layer\.(\d+)", rename_block, name): tensor for name, tensor in tensors.items()}


def _noise_picture() -> Tensor:
    finest = max(_NOISE_CELLS)
    noise = torch.randn(1, 3, finest, finest, generator=torch.Generator().manual_seed(0))
    picture = torch.zeros(())
    for cells in _NOISE_CELLS:
        octave = functional.interpolate(noise[..., :cells, :cells], _NOISE_PATCHES * PATCH_SIZE, mode="bilinear")
        picture = picture + octave * 4 / cells**0.5
    return picture
