"""SAM 2.1's modules, driven at any input size.

transformers' own video loop is tied to one size and keeps every frame that it has seen. This calls the same
modules with the same weights, and holds no state: whoever tracks decides what to remember.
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
from limbwise.models.devices import Batcher, precision
from limbwise.models.pretrained import load_pretrained
from limbwise.models.sam.attention import Memory, attend_to_memory, hiera_attention

P = ParamSpec("P")
T = TypeVar("T")
NATIVE_SIZE = 1024
Marker = tuple[float, float, int]
"""A place as shares of the input's width and height, and SAM's label for it."""
BACKGROUND, OBJECT, TOP_LEFT, BOTTOM_RIGHT = range(4)
_NO_MARKER: Marker = (0, 0, -1)


@dataclass(frozen=True)
class Embedding:
    fine: Tensor
    middle: Tensor
    coarse: Tensor


@dataclass(frozen=True)
class Answer:
    """One mask, as logits at a quarter of the input size."""

    logits: Tensor
    quality: float
    """The IoU that SAM expects of it."""
    presence: float
    """Below 0, SAM thinks that the object is not there."""
    token: Tensor


def _running(method: Callable[Concatenate["Sam", P], T]) -> Callable[Concatenate["Sam", P], T]:
    @wraps(method)
    def run(sam: "Sam", /, *arguments: P.args, **options: P.kwargs) -> T:
        with torch.inference_mode(), precision(sam.device):
            return method(sam, *arguments, **options)

    return run


class Sam:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder, self.device, self.batcher = folder, device, Batcher(device)
        self._model: Any = load_pretrained("Sam2VideoModel", folder).to(device)
        hiera = self._model.vision_encoder.backbone
        hiera._get_pos_embed = cache(hiera._get_pos_embed)
        for block in hiera.blocks:
            block.attn.forward = partial(hiera_attention, block.attn)

    @cached_property
    def quantised(self) -> "Sam":
        """The same network with its wide layers in integers, where the processor suits that."""
        if not int8.is_supported(self.device):
            return self
        twin = Sam(self._folder, self.device)
        for part in (twin._model.vision_encoder.backbone, twin._model.memory_attention, twin._model.memory_encoder):
            int8.quantise(part)
        return twin

    def embed(self, picture: Image) -> Embedding:
        """Embed a square picture whose side is a multiple of 32."""
        return self.embed_all([picture])[0]

    def embed_all(self, pictures: Sequence[Image]) -> list[Embedding]:
        return self.batcher.map(self._embed, pictures)

    def _embed(self, pictures: Sequence[Image]) -> list[Embedding]:
        encoder, decoder = self._model.vision_encoder, self._model.mask_decoder
        stages = encoder.backbone(normalise_pixels(np.stack(pictures), self.device)).intermediate_hidden_states
        fine, middle, coarse, top = (stage.permute(0, 3, 1, 2) for stage in stages)
        lateral = encoder.neck.convs
        levels = (
            _chained(fine, lateral[3], decoder.conv_s0),
            _chained(middle, lateral[2], decoder.conv_s1),
            lateral[1](coarse) + functional.interpolate(lateral[0](top), scale_factor=2),
        )
        return [Embedding(*(level[row, None] for level in levels)) for row in range(len(pictures))]

    @_running
    def segment(
        self, embedding: Embedding, markers: Sequence[Marker], earlier: Bitmap | None = None, several: bool = False
    ) -> list[Answer]:
        """Answer a prompt. `earlier` is a mask to correct, at the logits' size. `several` asks for three readings."""
        dense = None if earlier is None else (self._tensor(earlier) * 2 - 1) * 4
        features = embedding.coarse + self._model.no_memory_embedding.view(1, -1, 1, 1)
        return self._decode(embedding, features, markers, dense, several)

    @_running
    def track(
        self, embedding: Embedding, anchors: Sequence[Memory], recent: Sequence[Memory], depth: int, now: int
    ) -> list[Answer]:
        """Find a remembered object. `recent` runs from the newest; the first `depth` are read in full."""
        features = attend_to_memory(self._model, embedding.coarse, anchors, recent, depth, now)
        return self._decode(embedding, features, [_NO_MARKER], None, several=True)

    @_running
    def encode_memory(self, embedding: Embedding, answer: Answer, now: int) -> Memory:
        mask = functional.interpolate(answer.logits[None, None], scale_factor=4, mode="bilinear").sigmoid()
        return self._memory(embedding, mask, answer, now)

    @_running
    def encode_anchor(self, embedding: Embedding, bitmap: Bitmap, now: int) -> Memory:
        """Remember a mask that is known to be right, given at the input's size."""
        mask = self._tensor(bitmap)
        answers = self._decode(embedding, embedding.coarse, [_NO_MARKER], self._model.mask_downsample(mask), True)
        return self._memory(embedding, mask, answers[0], now)

    def _tensor(self, bitmap: Bitmap) -> Tensor:
        return torch.from_numpy(bitmap).to(self.device).float()[None, None]

    def _memory(self, embedding: Embedding, mask: Tensor, answer: Answer, now: int) -> Memory:
        config = self._model.config
        mask = mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        features, places = (part[0].flatten(1).T for part in self._model.memory_encoder(embedding.coarse, mask))
        pointer = (
            self._model.object_pointer_proj(answer.token) if answer.presence > 0 else self._model.no_object_pointer[0]
        )
        return Memory(features, places, pointer, now)

    def _decode(
        self, embedding: Embedding, features: Tensor, markers: Sequence[Marker], mask: Tensor | None, several: bool
    ) -> list[Answer]:
        """Return the answers, the best first."""
        model, side = self._model, features.shape[-1]
        table = torch.tensor(markers, dtype=torch.float32, device=self.device)[None, None]
        sparse, _ = model.prompt_encoder(table[..., :2] * NATIVE_SIZE - 0.5, table[..., 2].long(), None, None)
        blank = model.prompt_encoder.no_mask_embed.weight.view(1, -1, 1, 1)
        centres = (torch.arange(side, device=self.device) + 0.5) / side
        places = model.shared_image_embedding(torch.stack(torch.meshgrid(centres, centres, indexing="xy"), -1))
        logits, qualities, tokens, presence = model.mask_decoder(
            image_embeddings=features.contiguous(),
            image_positional_embeddings=places.permute(2, 0, 1)[None],
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=blank if mask is None else model.prompt_encoder.mask_embed(mask),
            multimask_output=several,
            high_resolution_features=[embedding.fine, embedding.middle],
        )
        readings = zip(logits[0, 0].float(), qualities[0, 0].tolist(), tokens[0, 0], strict=True)
        answers = [Answer(reading, quality, presence.item(), token) for reading, quality, token in readings]
        return sorted(answers, key=lambda answer: -answer.quality)


def _chained(features: Tensor, first: Any, second: Any) -> Tensor:
    """Apply two 1 x 1 convolutions as one, which spares the wide map between them."""
    outer = second.weight.flatten(1)
    weight = (outer @ first.weight.flatten(1))[..., None, None]
    return functional.conv2d(features, weight, outer @ first.bias + second.bias)
