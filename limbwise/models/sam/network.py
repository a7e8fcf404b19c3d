"""SAM 2.1 (Ravi et al., ICLR 2025), run at any input size.

It reads the weights that are published for transformers. It holds no state: the tracker decides what to remember.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.arrays import Bitmap, Image
from limbwise.models import int8
from limbwise.models.crop import normalise_pixels
from limbwise.models.devices import Batcher, inference_precision
from limbwise.models.layers import make_parameter
from limbwise.models.pretrained import load_network, rename_tensors
from limbwise.models.sam.decoder import (
    NO_POINT,
    WIDTH,
    DecoderOutput,
    Embedding,
    MaskDecoder,
    PromptEncoder,
    PromptPoint,
)
from limbwise.models.sam.hiera import Hiera, HieraShape
from limbwise.models.sam.memory import Memory, MemoryAttention, MemoryEncoder

NATIVE_SIZE = 1024
"""The side of the input that SAM was trained on."""

_NO_PROMPT: list[PromptPoint] = [(0, 0, NO_POINT)]
_LOGIT_STRIDE = 4
_MASK_PROMPT_LOGIT = 4
"""A mask that is given to be corrected has this logit inside, and its negative outside."""
_OUR_NAMES = {
    "vision_encoder.neck.convs": "laterals",
    "vision_encoder.backbone": "hiera",
    "patch_embed.projection": "to_patches",
    "attn.qkv": "qkv",
    "attn.proj": "to_out",
    "shared_embedding.positional_embedding": "frequencies",
    "_embed.weight": "_embed",
    "_token.weight": "_token",
    "_tokens.weight": "_tokens",
    ".mask_embed.": ".",
    "mask_decoder.transformer": "mask_decoder",
    "mask_downsampler.layers": "mask_halvers",
    "mask_downsampler.final_conv": "mask_projection",
    "memory_fuser.layers": "fuser",
    "object_pointer_proj": "memory_encoder.object_pointer_proj",
    "no_object_pointer": "memory_encoder.no_object_pointer",
    "memory_temporal_positional_encoding": "memory_attention.age_encodings",
    "temporal_positional_encoding_projection_layer": "memory_attention.pointer_age_projection",
}
"""For each part of a tensor's name in the published file."""

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class _SamModules(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        shape = HieraShape.from_config(config)
        self.hiera = Hiera(shape)
        self.laterals = nn.ModuleList(nn.Conv2d(width, WIDTH, 1) for width in reversed(shape.embed_dim_per_stage))
        self.prompt_encoder = PromptEncoder()
        self.mask_decoder = MaskDecoder()
        self.memory_encoder = MemoryEncoder()
        self.memory_attention = MemoryAttention()
        self.mask_downsample = nn.Conv2d(1, 1, kernel_size=_LOGIT_STRIDE, stride=_LOGIT_STRIDE)
        self.no_memory_embedding = make_parameter(1, 1, WIDTH)


def _inference(
    method: Callable[Concatenate["Sam", _Parameters], _Result],
) -> Callable[Concatenate["Sam", _Parameters], _Result]:
    """Run a method without gradients, in its device's precision."""

    @wraps(method)
    def run(sam: "Sam", /, *arguments: _Parameters.args, **options: _Parameters.kwargs) -> _Result:
        with torch.inference_mode(), inference_precision(sam.device):
            return method(sam, *arguments, **options)

    return run


class Sam:
    """SAM 2.1 on a device. Methods that return several masks put the one with the highest predicted IoU first."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        self.batcher = Batcher(device)
        self._folder = folder
        self._model = load_network(folder, _SamModules, partial(rename_tensors, replacements=_OUR_NAMES)).to(device)

    @cached_property
    def quantised(self) -> "Sam":
        """A copy with its wide layers in int8, or this one if the device does not gain by that."""
        if not int8.is_supported(self.device):
            return self
        copy = Sam(self._folder, self.device)
        for module in (copy._model.hiera, copy._model.memory_attention, copy._model.memory_encoder.fuser):
            int8.quantise(module)
        return copy

    def embed(self, picture: Image) -> Embedding:
        """Embed a square picture whose side is a multiple of 32."""
        return self.embed_all([picture])[0]

    def embed_all(self, pictures: Sequence[Image]) -> list[Embedding]:
        """Embed pictures of one size, in batches."""
        return self.batcher.map(self._embed_batch, pictures)

    def _embed_batch(self, pictures: Sequence[Image]) -> list[Embedding]:
        decoder = self._model.mask_decoder
        stages = self._model.hiera(normalise_pixels(np.stack(pictures), self.device))
        fine, middle, coarse, coarsest = (stage.permute(0, 3, 1, 2) for stage in stages)
        lateral = self._model.laterals
        fine = _apply_two_convolutions(fine, lateral[3], decoder.conv_s0)
        middle = _apply_two_convolutions(middle, lateral[2], decoder.conv_s1)
        coarse = lateral[1](coarse) + functional.interpolate(lateral[0](coarsest), scale_factor=2)
        return [Embedding(fine[row, None], middle[row, None], coarse[row, None]) for row in range(len(pictures))]

    @_inference
    def segment(
        self,
        embedding: Embedding,
        points: Sequence[PromptPoint],
        previous: Bitmap | None = None,
        *,
        multimask: bool = False,
    ) -> list[DecoderOutput]:
        """Return a prompt's mask or, with `multimask`, three. `previous` is a mask to correct, at the logits' size."""
        mask_prompt = None if previous is None else (self._to_tensor(previous) * 2 - 1) * _MASK_PROMPT_LOGIT
        features = embedding.coarse + self._model.no_memory_embedding.view(1, -1, 1, 1)
        return self._decode(embedding, features, points, mask_prompt, multimask=multimask)

    @_inference
    def track(
        self, embedding: Embedding, anchors: Sequence[Memory], recent: Sequence[Memory], depth: int, now: int
    ) -> list[DecoderOutput]:
        """Return three masks of a remembered object. The arguments are those of `MemoryAttention`."""
        features = self._model.memory_attention(embedding.coarse, anchors, recent, depth, now)
        return self._decode(embedding, features, _NO_PROMPT, None, multimask=True)

    @_inference
    def encode_memory(self, embedding: Embedding, output: DecoderOutput, now: int) -> Memory:
        """Return the memory of a mask that SAM found itself."""
        logits = functional.interpolate(output.logits[None, None], scale_factor=_LOGIT_STRIDE, mode="bilinear")
        return self._model.memory_encoder.forward(embedding.coarse, logits.sigmoid(), output, now)

    @_inference
    def encode_anchor(self, embedding: Embedding, bitmap: Bitmap, now: int) -> Memory:
        """Return the memory of a mask that is known to be right, given at the input's size."""
        mask = self._to_tensor(bitmap)
        mask_prompt = self._model.mask_downsample(mask)
        outputs = self._decode(embedding, embedding.coarse, _NO_PROMPT, mask_prompt, multimask=True)
        return self._model.memory_encoder.forward(embedding.coarse, mask, outputs[0], now)

    def _to_tensor(self, bitmap: Bitmap) -> Tensor:
        return torch.from_numpy(bitmap).to(self.device).float()[None, None]

    def _decode(
        self,
        embedding: Embedding,
        features: Tensor,
        points: Sequence[PromptPoint],
        mask_prompt: Tensor | None,
        *,
        multimask: bool,
    ) -> list[DecoderOutput]:
        prompts = self._model.prompt_encoder
        return self._model.mask_decoder.forward(
            embedding,
            features + prompts.encode_mask(mask_prompt),
            prompts.encode_points(points),
            prompts.encode_cells(*features.shape[2:]),
            multimask=multimask,
        )


def _apply_two_convolutions(features: Tensor, first: Any, second: Any) -> Tensor:
    """Apply two 1 x 1 convolutions as one, which saves making the wide map between them."""
    outer = second.weight.flatten(1)
    weight = (outer @ first.weight.flatten(1))[..., None, None]
    return functional.conv2d(features, weight, outer @ first.bias + second.bias)
