"""SAM 2's prompt encoder and mask decoder, for one object in one picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.models.layers import ChannelNorm, Perceptron, ProjectedAttention, make_parameter

WIDTH = 256
"""Of the coarse features, and of every token."""
FINE_WIDTH = 32
MIDDLE_WIDTH = 64

PromptPoint = tuple[float, float, int]
"""x and y as fractions of the input's width and height, and one of the labels below."""
NO_POINT = -1
BACKGROUND = 0
OBJECT = 1
TOP_LEFT = 2
BOTTOM_RIGHT = 3

_HEADS = 8
_MLP_WIDTH = 2048
_MASK_TOKENS = 4
_STABILITY_LOGIT = 0.05
_MIN_STABILITY = 0.98
"""A mask is stable if moving its threshold by that logit, either way, keeps this share of its area."""


@dataclass(frozen=True)
class Embedding:
    """The image encoder's features of one picture: 1 x channels x rows x columns, at strides 4, 8 and 16."""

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


class PromptEncoder(nn.Module):
    """Turns points into tokens, and a mask into a map that is added to the coarse features."""

    def __init__(self) -> None:
        super().__init__()
        self.frequencies = make_parameter(2, WIDTH // 2)
        self.point_embed = make_parameter(4, WIDTH)
        self.not_a_point_embed = make_parameter(1, WIDTH)
        self.no_mask_embed = make_parameter(1, WIDTH)
        self.conv1 = nn.Conv2d(1, 4, kernel_size=2, stride=2)
        self.layer_norm1 = ChannelNorm(4)
        self.conv2 = nn.Conv2d(4, 16, kernel_size=2, stride=2)
        self.layer_norm2 = ChannelNorm(16)
        self.conv3 = nn.Conv2d(16, WIDTH, kernel_size=1)

    def encode_points(self, points: Sequence[PromptPoint]) -> Tensor:
        """Return a token for each point, and the one for no point, with which SAM ends every prompt."""
        prompt = self.frequencies.new_tensor([*points, (0, 0, NO_POINT)])
        labels = prompt[:, 2].long()
        tokens = self._encode_places(prompt[:, :2]) + self.point_embed[labels]
        return torch.where(labels[:, None] == NO_POINT, self.not_a_point_embed, tokens)

    def encode_mask(self, logits: Tensor | None) -> Tensor:
        """Take 1 x 1 x rows x columns at stride 4, or None for no mask."""
        if logits is None:
            return self.no_mask_embed.view(1, -1, 1, 1)
        maps = functional.gelu(self.layer_norm1(self.conv1(logits)))
        result: Tensor = self.conv3(functional.gelu(self.layer_norm2(self.conv2(maps))))
        return result

    def encode_cells(self, rows: int, columns: int) -> Tensor:
        """Return cells x `WIDTH`: the position of each cell of a map."""
        ys, xs = ((torch.arange(count, device=self.frequencies.device) + 0.5) / count for count in (rows, columns))
        return self._encode_places(torch.cartesian_prod(ys, xs).flip(1))

    def _encode_places(self, fractions: Tensor) -> Tensor:
        # A sum, since a GPU would do a matrix product in half precision.
        angles = 2 * torch.pi * ((2 * fractions[..., None] - 1) * self.frequencies).sum(1)
        return torch.cat([angles.sin(), angles.cos()], -1)


class TwoWayLayer(nn.Module):
    """The prompt's tokens attend to each other and to the picture's cells, and then the cells attend to them."""

    def __init__(self, *, is_first: bool) -> None:
        super().__init__()
        self._is_first = is_first
        self.self_attn = ProjectedAttention(WIDTH, _HEADS)
        self.cross_attn_token_to_image = ProjectedAttention(WIDTH, _HEADS, WIDTH // 2)
        self.mlp = Perceptron((WIDTH, _MLP_WIDTH, WIDTH))
        self.cross_attn_image_to_token = ProjectedAttention(WIDTH, _HEADS, WIDTH // 2)
        self.layer_norm1 = nn.LayerNorm(WIDTH)
        self.layer_norm2 = nn.LayerNorm(WIDTH)
        self.layer_norm3 = nn.LayerNorm(WIDTH)
        self.layer_norm4 = nn.LayerNorm(WIDTH)

    def forward(self, tokens: Tensor, cells: Tensor, prompt: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Return the tokens and the cells. `prompt` and `positions` serve as their position encodings."""
        if self._is_first:
            tokens = self.layer_norm1(self.self_attn(tokens, tokens, tokens))
        else:
            tokens = self.layer_norm1(tokens + self.self_attn(tokens + prompt, tokens + prompt, tokens))
        placed_cells = cells + positions
        tokens = self.layer_norm2(tokens + self.cross_attn_token_to_image(tokens + prompt, placed_cells, cells))
        tokens = self.layer_norm3(tokens + self.mlp(tokens))
        return tokens, self.layer_norm4(cells + self.cross_attn_image_to_token(placed_cells, tokens + prompt, tokens))


class MaskDecoder(nn.Module):
    """Gives four masks: one for a prompt that is clear, and three readings of one that is not."""

    def __init__(self) -> None:
        super().__init__()
        self.obj_score_token = make_parameter(1, WIDTH)
        self.iou_token = make_parameter(1, WIDTH)
        self.mask_tokens = make_parameter(_MASK_TOKENS, WIDTH)
        self.layers = nn.ModuleList([TwoWayLayer(is_first=True), TwoWayLayer(is_first=False)])
        self.final_attn_token_to_image = ProjectedAttention(WIDTH, _HEADS, WIDTH // 2)
        self.layer_norm_final_attn = nn.LayerNorm(WIDTH)
        self.conv_s0 = nn.Conv2d(WIDTH, FINE_WIDTH, kernel_size=1)
        self.conv_s1 = nn.Conv2d(WIDTH, MIDDLE_WIDTH, kernel_size=1)
        self.upscale_conv1 = nn.ConvTranspose2d(WIDTH, MIDDLE_WIDTH, kernel_size=2, stride=2)
        self.upscale_layer_norm = ChannelNorm(MIDDLE_WIDTH)
        self.upscale_conv2 = nn.ConvTranspose2d(MIDDLE_WIDTH, FINE_WIDTH, kernel_size=2, stride=2)
        self.output_hypernetworks_mlps = nn.ModuleList(
            Perceptron((WIDTH, WIDTH, FINE_WIDTH), depth=3) for _ in range(_MASK_TOKENS)
        )
        self.iou_prediction_head = Perceptron((WIDTH, WIDTH, _MASK_TOKENS), depth=3)
        self.pred_obj_score_head = Perceptron((WIDTH, WIDTH, 1), depth=3)

    def forward(
        self, embedding: Embedding, features: Tensor, points: Tensor, positions: Tensor, *, multimask: bool
    ) -> list[DecoderOutput]:
        """Return one mask or, with `multimask`, three, with the highest predicted IoU first.

        `features` take the place of the embedding's coarse ones. `points` and `positions` are a `PromptEncoder`'s.
        """
        prompt = torch.cat([self.obj_score_token, self.iou_token, self.mask_tokens, points])
        tokens = prompt
        cells = features[0].flatten(1).T.contiguous()
        for layer in self.layers:
            tokens, cells = layer(tokens, cells, prompt, positions)
        attended = self.final_attn_token_to_image(tokens + prompt, cells + positions, cells)
        object_token, iou_token, *mask_tokens = self.layer_norm_final_attn(tokens + attended)[: 2 + _MASK_TOKENS]

        maps = self.upscale_conv1(cells.view(1, *features.shape[2:], WIDTH).permute(0, 3, 1, 2)) + embedding.middle
        maps = functional.gelu(self.upscale_conv2(functional.gelu(self.upscale_layer_norm(maps))) + embedding.fine)
        filters = [mlp(token) for mlp, token in zip(self.output_hypernetworks_mlps, mask_tokens, strict=True)]
        logits = (torch.stack(filters) @ maps[0].flatten(1)).view(_MASK_TOKENS, *maps.shape[2:]).float()
        ious = self.iou_prediction_head(iou_token).sigmoid().tolist()
        object_logit = self.pred_obj_score_head(object_token).item()
        single, *readings = (
            DecoderOutput(mask, iou, object_logit, token)
            for mask, iou, token in zip(logits, ious, mask_tokens, strict=True)
        )
        readings.sort(key=lambda output: output.predicted_iou, reverse=True)
        if multimask:
            return readings
        return [single if _is_stable(single.logits) else readings[0]]


def _is_stable(logits: Tensor) -> bool:
    return bool((logits > _STABILITY_LOGIT).sum() >= _MIN_STABILITY * (logits > -_STABILITY_LOGIT).sum())
