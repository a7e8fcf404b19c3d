"""SAM 2's two costliest kinds of attention, rewritten to give transformers' results with less arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

MAX_RECENT_POINTERS = 15
"""SAM 2 reads the object pointers of this many recent frames."""

_QUERY_BLOCK_SIZE = 256
_INPUT_POSITION_WEIGHT = 0.1
_SINE_BASE = 10000


@dataclass(frozen=True)
class Memory:
    """SAM 2's memory of an object in one frame."""

    features: Tensor
    """Cells x the memory's width."""
    position_encodings: Tensor
    """Of the same shape."""
    object_pointer: Tensor
    time: int
    """The step of tracking at which it was made."""


def hiera_attention(module: Any, hidden_states: Tensor, **_: Any) -> Tensor:
    """Run the image encoder's attention. transformers' own also builds the whole matrix of weights, and drops it."""
    query, key, value = module.qkv(hidden_states).chunk(3, -1)
    if module.query_stride:
        query = functional.max_pool2d(query.permute(0, 3, 1, 2), module.query_stride).permute(0, 2, 3, 1)

    def split_heads(maps: Tensor) -> Tensor:
        return torch.unflatten(maps.flatten(1, 2), -1, (module.num_attention_heads, -1)).transpose(1, 2)

    mixed = functional.scaled_dot_product_attention(split_heads(query), split_heads(key), split_heads(value))
    result: Tensor = module.proj(mixed.transpose(1, 2).reshape(query.shape))
    return result


def attend_to_memory(
    model: Any, features: Tensor, anchors: Sequence[Memory], recent: Sequence[Memory], *, depth: int, now: int
) -> Tensor:
    """Condition a frame's coarse features, 1 x channels x side x side, on an object's memories.

    `recent` runs from the newest. The first `depth` of them are read in full, and the rest by their pointers alone.
    """
    age_encodings = model.memory_temporal_positional_encoding.flatten(1)
    dated = [(memory, age_encodings[-1]) for memory in anchors]
    dated += zip(recent[:depth], age_encodings, strict=False)
    pointers, pointer_encodings = _pointer_tokens(model, [*anchors, *recent[:MAX_RECENT_POINTERS]], now)
    values = torch.cat([*(memory.features for memory, _ in dated), pointers])
    key_inputs = values + torch.cat([*(memory.position_encodings + age for memory, age in dated), pointer_encodings])

    attention = model.memory_attention
    steps = torch.arange(features.shape[-1], device=features.device)
    grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)
    angles = (grid[..., None] * attention.rotary_emb.inv_freq).flatten(1)
    rotation = torch.complex(angles.cos(), angles.sin())

    position_encodings = model.vision_encoder.neck.position_encoding(features.shape, features.device, torch.float32)
    tokens = (features + _INPUT_POSITION_WEIGHT * position_encodings)[0].flatten(1).T
    for layer in attention.layers:
        self_attention = layer.self_attn
        normed = layer.layer_norm1(tokens)
        queries = _rotate(self_attention.q_proj(normed), rotation)
        keys = _rotate(self_attention.k_proj(normed), rotation)
        tokens = tokens + self_attention.o_proj(_attend(queries, keys, self_attention.v_proj(normed)))

        cross_attention = layer.cross_attn_image
        queries = _rotate(cross_attention.q_proj(layer.layer_norm2(tokens)), rotation)
        keys = cross_attention.k_proj(key_inputs).float()
        _rotate(keys[: -len(pointers)].view(-1, *tokens.shape), rotation)  # In place. Pointers have no position.
        # The weights sum to 1, so the narrow memories can be mixed first and widened afterwards.
        tokens = tokens + cross_attention.o_proj(cross_attention.v_proj(_attend(queries, keys, values)))

        tokens = tokens + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(tokens))))
    result: Tensor = attention.layer_norm(tokens).T.reshape(features.shape)
    return result


def _pointer_tokens(model: Any, memories: Sequence[Memory], now: int) -> tuple[Tensor, Tensor]:
    """Return the memories' object pointers, cut into tokens of a memory's width, and each token's age encoding."""
    pointers = torch.stack([memory.object_pointer for memory in memories])
    half = pointers.shape[1] // 2
    ages = pointers.new_tensor([now - memory.time for memory in memories]) / MAX_RECENT_POINTERS
    angles = ages[:, None] / _SINE_BASE ** (2 * (torch.arange(half, device=ages.device) // 2) / half)
    encodings = model.temporal_positional_encoding_projection_layer(torch.cat([angles.sin(), angles.cos()], 1))
    return pointers.view(-1, model.mem_dim), encodings.repeat_interleave(2 * half // model.mem_dim, 0)


def _rotate(vectors: Tensor, rotation: Tensor) -> Tensor:
    """Apply the rotary encoding. Vectors that are in float32 already are changed in place."""
    vectors = vectors.float()
    torch.view_as_complex(vectors.view(*vectors.shape[:-1], -1, 2)).mul_(rotation)
    return vectors


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Run one head's attention on a block of queries at a time, which keeps the matrix of weights small."""
    blocks = torch.split(queries * queries.shape[-1] ** -0.5, _QUERY_BLOCK_SIZE)
    return torch.cat([(block @ keys.T).softmax(-1) @ values for block in blocks])
