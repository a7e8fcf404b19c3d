"""The starter's head: from DINOv2's features and the crop's pixels to heatmaps, presence, visibility and masks."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.core.skeleton import COCO_SKELETON, Limb, Skeleton
from limbwise.models.keypoints.architectures.htpe.forms import EncodingForm
from limbwise.models.keypoints.architectures.htpe.positions import Grid
from limbwise.models.keypoints.architectures.htpe.transformer import Transformer
from limbwise.models.keypoints.architectures.starter import heatmaps
from limbwise.models.keypoints.architectures.starter.dino import FEATURE_WIDTH, PATCH_SIZE
from limbwise.models.keypoints.part_masks import MIRRORED_CHANNELS

_CELLS_PER_PATCH = round(PATCH_SIZE / heatmaps.STRIDE)
"""A patch unfolds into this many heatmap cells each way."""
_STEM_STRIDE = 4
_CHANNEL_DROPOUT = 0.1
_PATCH_DROPOUT = 0.05

# The gains of the presence head's terms. They are part of the stored models' meaning, so they cannot change.
_APPEARANCE_GAIN = 4
_PEAKEDNESS_GAIN = 0.5
_MIXING_GAIN = 8
_MIXING_SOFTNESS = 4


@dataclass(frozen=True)
class StarterConfig:
    """The fields that are stored with the weights."""

    keypoints: tuple[str, ...] = COCO_SKELETON.names
    grids: tuple[Grid, ...] = ((25, 10), (21, 12), (18, 14), (16, 16), (12, 21))
    """The crop shapes, in patches. A person gets the one in which they are largest. All cost about the same."""
    margin: float = 1.2
    width: int = 192
    depth: int = 3
    heads: int = 6
    cell_width: int = 32
    form: EncodingForm = field(default_factory=EncodingForm)
    tuned_backbone: bool = False
    """Whether DINOv2's last four blocks were trained, and so are stored."""
    whole_backbone: bool = False
    """Whether all of DINOv2 was trained. The file then holds it, and nothing is downloaded."""
    extra_outputs: bool = False
    """Whether it also predicts visibility and masks. That needs the prostheses' tips among its keypoints."""
    limb_threshold: float | None = None
    """The log odds above which a limb is taken to end early. Without it, each keypoint's presence stands alone."""


class HeadOutput(NamedTuple):
    """Logits, for N crops and K keypoints."""

    heatmaps: Tensor
    """N x K x rows x columns."""
    presence: Tensor
    """N x K."""
    visibility: Tensor | None = None
    """N x K."""
    masks: Tensor | None = None
    """N x 6 x rows x columns: the person, any prosthesis, and for each `Limb` the prosthesis that it would wear.

    On a limb that shows none, that is the forearm and hand, or the shank and foot.
    """

    def average_with_mirrored(self, mirrored: "HeadOutput", skeleton: Skeleton) -> "HeadOutput":
        """Return the mean of this output and that for the same crops in a mirror."""
        rows = skeleton.flip_indices
        maps = (self.heatmaps + mirrored.heatmaps[:, rows].flip(-1)) / 2
        presence = (self.presence + mirrored.presence[:, rows]) / 2
        if self.visibility is None or self.masks is None or mirrored.visibility is None or mirrored.masks is None:
            return HeadOutput(maps, presence)
        visibility = (self.visibility + mirrored.visibility[:, rows]) / 2
        return HeadOutput(maps, presence, visibility, (self.masks + mirrored.masks[:, MIRRORED_CHANNELS].flip(-1)) / 2)


class PresenceHead(nn.Module):
    """Corrects each keypoint's presence logit by its heatmap: how sharp the peak is, and what lies under it.

    A token alone learns that some limb is short long before it learns which. This way, an absent keypoint also
    teaches its heatmap not to fire on the other side. Last, each keypoint's logit is mixed with the others'.
    """

    def __init__(self, width: int, keypoint_count: int) -> None:
        super().__init__()
        self.look = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, 1))
        nn.init.zeros_(self.look.get_parameter("2.weight"))
        self.mixing = nn.Parameter(torch.zeros(keypoint_count, keypoint_count))

    def forward(
        self, logits: Tensor, maps: Tensor, keypoint_tokens: Tensor, patch_tokens: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return N x K logits, and each keypoint's token joined with what lies under its peak."""
        cells = maps.flatten(2)
        log_total = cells.logsumexp(-1)
        cell_mass = (maps - log_total[..., None, None]).clamp(min=heatmaps.MIN_LOG).exp()
        patch_mass = functional.avg_pool2d(cell_mass, _CELLS_PER_PATCH, divisor_override=1)
        under_peak = patch_mass.detach().flatten(2) @ patch_tokens
        descriptions = torch.cat([keypoint_tokens, under_peak], -1)
        appearance = self.look(descriptions)[..., 0]
        peakedness = log_total - cells.mean(-1) - math.log(cells.shape[-1])
        logits = logits + _APPEARANCE_GAIN * appearance + _PEAKEDNESS_GAIN * peakedness
        mixed: Tensor = logits + _MIXING_GAIN * (logits / _MIXING_SOFTNESS).tanh() @ self.mixing
        return mixed.float(), descriptions


class ExtraOutputs(nn.Module):
    """Reads each keypoint's visibility, and the masks. The token of a limb's device tip queries that limb's mask."""

    def __init__(self, config: StarterConfig) -> None:
        super().__init__()
        width = config.width
        self._tip_rows = Skeleton(config.keypoints).indices(limb.device_tip for limb in Limb)
        self.to_visibility = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, 1))
        self.to_whole_queries = nn.Linear(width, 2 * config.cell_width)
        self.to_limb_query = nn.Linear(width, config.cell_width)

    def forward(self, descriptions: Tensor, keypoint_tokens: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        """Return the visibility and masks of a `HeadOutput`."""
        whole_queries = self.to_whole_queries(keypoint_tokens.mean(1)).unflatten(1, (2, -1))
        queries = torch.cat([whole_queries, self.to_limb_query(keypoint_tokens[:, self._tip_rows])], 1)
        return self.to_visibility(descriptions)[..., 0].float(), _match_cells(queries, cells)


class StarterHead(nn.Module):
    """An HTPE transformer, with a heatmap decoder in which a new keypoint costs only one token.

    A heatmap is the dot product of a keypoint's token with each cell. The cells are the unfolded patch tokens,
    sharpened by a small convolutional stem that sees the pixels themselves.
    """

    def __init__(self, config: StarterConfig) -> None:
        super().__init__()
        width, cell_width = config.width, config.cell_width
        self.embed: nn.Module = nn.Linear(FEATURE_WIDTH, width)
        self.transformer = Transformer(Skeleton(config.keypoints), width, config.depth, config.heads, config.form)
        self.norm = nn.LayerNorm(width)
        self.to_cells = nn.Linear(width, _CELLS_PER_PATCH**2 * cell_width)
        self.stem = nn.Sequential(
            nn.Conv2d(3, 16, kernel_size=6, stride=_STEM_STRIDE, padding=1),
            nn.GELU(),
            nn.Conv2d(16, cell_width, kernel_size=3, padding=1),
        )
        self.blend = nn.Conv2d(cell_width, cell_width, kernel_size=3, padding=1)
        self.to_query = nn.Linear(width, cell_width)
        self.to_presence = nn.Linear(width, 1)
        self.evidence = PresenceHead(width, len(config.keypoints))
        self.extras = ExtraOutputs(config) if config.extra_outputs else None

    def forward(self, features: Tensor, pixels: Tensor) -> HeadOutput:
        """Read N x patches x `FEATURE_WIDTH` features, and the pixels that they are of."""
        grid = patch_grid(pixels)
        if self.training:
            features = features * _dropout_mask(features, (len(features), 1, FEATURE_WIDTH), _CHANNEL_DROPOUT)
        patches = self.embed(features)
        if self.training:
            patches = patches * _dropout_mask(patches, (*patches.shape[:2], 1), _PATCH_DROPOUT)
        tokens = self.norm(self.transformer(patches, grid))
        keypoint_tokens, patch_tokens = tokens.tensor_split([len(self.transformer.keypoint_tokens)], 1)

        cells = self._cells(patch_tokens, pixels)
        maps = _match_cells(self.to_query(keypoint_tokens), cells)
        token_presence = self.to_presence(keypoint_tokens)[..., 0].float()
        presence, descriptions = self.evidence(token_presence, maps, keypoint_tokens, patch_tokens)
        if self.extras is None:
            return HeadOutput(maps, presence)
        return HeadOutput(maps, presence, *self.extras(descriptions, keypoint_tokens, cells))

    def _cells(self, patch_tokens: Tensor, pixels: Tensor) -> Tensor:
        """Return a feature for each heatmap cell: N x `cell_width` x rows x columns."""
        rows, columns = patch_grid(pixels)
        height, width = rows * _CELLS_PER_PATCH, columns * _CELLS_PER_PATCH
        cells = self.to_cells(patch_tokens).view(len(pixels), rows, columns, _CELLS_PER_PATCH, _CELLS_PER_PATCH, -1)
        cells = cells.transpose(2, 3).reshape(len(pixels), height, width, -1).permute(0, 3, 1, 2)
        resized = functional.interpolate(pixels, (height * _STEM_STRIDE, width * _STEM_STRIDE), mode="bilinear")
        sharpened: Tensor = cells + self.blend(functional.gelu(cells + self.stem(resized)))
        return sharpened


def patch_grid(pixels: Tensor) -> Grid:
    """Return the rows and columns of patches in N x 3 x height x width pixels."""
    return pixels.shape[2] // PATCH_SIZE, pixels.shape[3] // PATCH_SIZE


def _match_cells(queries: Tensor, cells: Tensor) -> Tensor:
    """Return the scaled dot product of each query with each cell: N x queries x rows x columns."""
    products = queries * cells.shape[1] ** -0.5 @ cells.flatten(2)
    return torch.unflatten(products, 2, cells.shape[2:]).float()


def _dropout_mask(like: Tensor, shape: tuple[int, ...], probability: float) -> Tensor:
    return functional.dropout(like.new_ones(shape), probability)
