"""SAM 2.1's modules, run at any input size.

transformers' own video loop is tied to one size, and keeps every frame that it has seen. This calls the same modules
with the same weights, and holds no state: the tracker decides what to remember.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from limbwise.arrays import Bitmap, Image
from limbwise.models import int8
from limbwise.models.crop import normalise_pixels
from limbwise.models.devices import Batcher, inference_precision
from limbwise.models.pretrained import load_pretrained
from limbwise.models.sam.attention import Memory, attend_to_memory, hiera_attention

NATIVE_SIZE = 1024
"""The side of the input that SAM was trained on."""

PromptPoint = tuple[float, float, int]
"""x and y as fractions of the input's width and height, and one of the four labels below."""
BACKGROUND = 0
OBJECT = 1
TOP_LEFT = 2
BOTTOM_RIGHT = 3

_NO_PROMPT: list[PromptPoint] = [(0, 0, -1)]
_LOGIT_STRIDE = 4
_MASK_PROMPT_LOGIT = 4
"""A mask that is given to be corrected has this logit inside, and its negative outside."""

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Embedding:
    """The image encoder's features of one picture: 1 x channels x side x side, at strides 4, 8 and 16."""

    fine: Tensor
    middle: Tensor
    coarse: Tensor


@dataclass(frozen=True)
class DecoderOutput:
    """One mask from SAM's decoder."""

    logits: Tensor
    """A square, whose side is a quarter of the input's."""
    predicted_iou: float
    object_logit: float
    """Below 0, SAM thinks that the object is not there."""
    token: Tensor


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
        self._model: Any = load_pretrained("Sam2VideoModel", folder).to(device)
        hiera = self._model.vision_encoder.backbone
        hiera._get_pos_embed = cache(hiera._get_pos_embed)
        for block in hiera.blocks:
            block.attn.forward = partial(hiera_attention, block.attn)

    @cached_property
    def quantised(self) -> "Sam":
        """A copy with its wide layers in int8, or this one if the device does not gain by that."""
        if not int8.is_supported(self.device):
            return self
        copy = Sam(self._folder, self.device)
        for module in (copy._model.vision_encoder.backbone, copy._model.memory_attention, copy._model.memory_encoder):
            int8.quantise(module)
        return copy

    def embed(self, picture: Image) -> Embedding:
        """Embed a square picture whose side is a multiple of 32."""
        return self.embed_all([picture])[0]

    def embed_all(self, pictures: Sequence[Image]) -> list[Embedding]:
        """Embed pictures of one size, in batches."""
        return self.batcher.map(self._embed_batch, pictures)

    def _embed_batch(self, pictures: Sequence[Image]) -> list[Embedding]:
        encoder = self._model.vision_encoder
        decoder = self._model.mask_decoder
        stages = encoder.backbone(normalise_pixels(np.stack(pictures), self.device)).intermediate_hidden_states
        fine, middle, coarse, coarsest = (stage.permute(0, 3, 1, 2) for stage in stages)
        lateral = encoder.neck.convs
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
        """Return three masks of a remembered object. The arguments are those of `attend_to_memory`."""
        features = attend_to_memory(self._model, embedding.coarse, anchors, recent, depth=depth, now=now)
        return self._decode(embedding, features, _NO_PROMPT, None, multimask=True)

    @_inference
    def encode_memory(self, embedding: Embedding, output: DecoderOutput, now: int) -> Memory:
        """Return the memory of a mask that SAM found itself."""
        logits = functional.interpolate(output.logits[None, None], scale_factor=_LOGIT_STRIDE, mode="bilinear")
        return self._build_memory(embedding, logits.sigmoid(), output, now)

    @_inference
    def encode_anchor(self, embedding: Embedding, bitmap: Bitmap, now: int) -> Memory:
        """Return the memory of a mask that is known to be right, given at the input's size."""
        mask = self._to_tensor(bitmap)
        mask_prompt = self._model.mask_downsample(mask)
        outputs = self._decode(embedding, embedding.coarse, _NO_PROMPT, mask_prompt, multimask=True)
        return self._build_memory(embedding, mask, outputs[0], now)

    def _to_tensor(self, bitmap: Bitmap) -> Tensor:
        return torch.from_numpy(bitmap).to(self.device).float()[None, None]

    def _build_memory(self, embedding: Embedding, mask: Tensor, output: DecoderOutput, now: int) -> Memory:
        model = self._model
        mask = mask * model.config.sigmoid_scale_for_mem_enc + model.config.sigmoid_bias_for_mem_enc
        features, position_encodings = (maps[0].flatten(1).T for maps in model.memory_encoder(embedding.coarse, mask))
        pointer = model.object_pointer_proj(output.token) if output.object_logit > 0 else model.no_object_pointer[0]
        return Memory(features, position_encodings, pointer, now)

    def _decode(
        self,
        embedding: Embedding,
        features: Tensor,
        points: Sequence[PromptPoint],
        mask_prompt: Tensor | None,
        *,
        multimask: bool,
    ) -> list[DecoderOutput]:
        model = self._model
        prompt = torch.tensor(points, dtype=torch.float32, device=self.device)[None, None]
        sparse, _ = model.prompt_encoder(prompt[..., :2] * NATIVE_SIZE - 0.5, prompt[..., 2].long(), None, None)
        if mask_prompt is None:
            dense = model.prompt_encoder.no_mask_embed.weight.view(1, -1, 1, 1)
        else:
            dense = model.prompt_encoder.mask_embed(mask_prompt)
        side = features.shape[-1]
        centres = (torch.arange(side, device=self.device) + 0.5) / side
        grid = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), -1)
        logits, ious, tokens, object_logit = model.mask_decoder(
            image_embeddings=features.contiguous(),
            image_positional_embeddings=model.shared_image_embedding(grid).permute(2, 0, 1)[None],
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=multimask,
            high_resolution_features=[embedding.fine, embedding.middle],
        )
        outputs = [
            DecoderOutput(mask_logits, iou, object_logit.item(), token)
            for mask_logits, iou, token in zip(logits[0, 0].float(), ious[0, 0].tolist(), tokens[0, 0], strict=True)
        ]
        return sorted(outputs, key=lambda output: output.predicted_iou, reverse=True)


def _apply_two_convolutions(features: Tensor, first: Any, second: Any) -> Tensor:
    """Apply two 1 x 1 convolutions as one, which saves making the wide map between them."""
    outer = second.weight.flatten(1)
    weight = (outer @ first.weight.flatten(1))[..., None, None]
    return functional.conv2d(features, weight, outer @ first.bias + second.bias)
