"""`PoseNetwork`, the interface that every keypoint architecture implements, and the types that it uses.

In shapes, N is the number of crops, K the number of keypoints in the network's skeleton, and P is `MAX_PEAKS`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import torch
from torch import Tensor, nn

from limbwise.arrays import Box, Floats
from limbwise.core.skeleton import Skeleton
from limbwise.models.crop import Crop
from limbwise.models.keypoints.architectures.htpe.transformer import Transformer

_OCCLUDED_WEIGHT = 0.5


class TrainableScope(StrEnum):
    """How much of a network training may change. The command line calls this --reach."""

    ADAPTER = "adapter"
    ENDS = "ends"
    HEAD = "head"
    ALL = "all"


@dataclass(frozen=True)
class TrainingDefaults:
    """How an architecture is trained where the user has not said."""

    scope: TrainableScope = TrainableScope.HEAD
    paper_recipe_scope: TrainableScope = TrainableScope.ALL
    few_labels_scope: TrainableScope | None = None
    """The scope for fine-tuning a trained model on a small set, if that differs from `scope`."""
    scratch_lr: float = 2e-3
    """The learning rate of a model that starts untrained."""
    regresses_coordinates: bool = False
    """Whether it has no heatmaps. The paper's recipe augments such a network differently."""


@dataclass(frozen=True)
class NetworkOutput:
    """A network's candidate positions for each keypoint, the likeliest first."""

    points: Floats
    """N x K x P x 2: x and y in the crop's pixels."""
    scores: Floats
    """N x K x P, from 0 to 1, before calibration."""
    presence: Floats
    """N x K: the probability that the body has the keypoint. It is 1 if the network cannot tell."""
    visibility: Floats | None = None
    """N x K: the probability that nothing hides the keypoint, if the network can tell."""
    masks: Floats | None = None
    """N x 6 x rows x columns of logits, spanning the crop, if the network has them. See `PartMasks`."""


@dataclass(frozen=True)
class Heatmaps:
    """One crop's heatmaps, for display. Cell (column, row) lies at `offset + stride * (column, row)` in the crop."""

    maps: Tensor
    """K x rows x columns, at any scale."""
    stride: tuple[float, float]
    offset: float = 0


@dataclass(frozen=True)
class Targets:
    """The labels of a batch. The flags are N x K, and mean what they do in `Example`."""

    points: Tensor
    """N x K x 2: x and y in the crop's pixels."""
    placed: Tensor
    absent: Tensor
    occluded: Tensor
    outside: Tensor

    @property
    def weights(self) -> Tensor:
        """Each position's weight in the loss. An occluded point was placed by judgement, so it counts half."""
        return self.placed * (1 - (1 - _OCCLUDED_WEIGHT) * self.occluded)

    @property
    def unseen(self) -> Tensor:
        """The keypoints that are nowhere in the picture."""
        return self.absent | self.outside


class PoseNetwork(nn.Module, ABC):
    """A top-down keypoint network: it is given crops of one person each, as N x 3 x height x width `pixels`."""

    config: Any
    """A dataclass of plain values, which is stored with the weights. Its `keypoints` are the names, in order."""

    @property
    @abstractmethod
    def architecture(self) -> str:
        """The name of its `ModelSpec`."""

    @property
    def skeleton(self) -> Skeleton:
        """The keypoints that it has outputs for. COCO's 17 come first."""
        return Skeleton(tuple(self.config.keypoints))

    @property
    def trained_skeleton(self) -> Skeleton:
        """The keypoints whose outputs have been trained. Only these are proposed."""
        return self.skeleton

    # Prediction

    @abstractmethod
    def crop(self, box: Box) -> Crop:
        """Return the crop that the network takes of a boxed person."""

    @abstractmethod
    def predict(self, pixels: Tensor, box_scales: Floats, *, flip_test: bool = False) -> NetworkOutput:
        """Call the network on crops of one size, and decode its output.

        `box_scales` has the square root of each person's box's area, in the crop's pixels. With `flip_test`, the
        output is averaged with that of the mirrored crop.
        """

    @abstractmethod
    def heatmaps(self, output: Any, pixels: Tensor) -> Heatmaps:
        """Return the first crop's heatmaps, from what `forward` returned for these pixels."""

    def optimise_for_inference(self, device: torch.device) -> None:
        """Move to the device and get ready to predict quickly. It can be neither trained nor saved afterwards."""
        self.to(device).eval().requires_grad_(requires_grad=False)

    @property
    def htpe_transformer(self) -> Transformer | None:
        """Its HTPE transformer, whose attention and position encodings can be shown, if it has one."""
        return None

    def patch_grid(self, pixels: Tensor) -> tuple[int, int]:
        """Return the rows and columns of patches that `htpe_transformer` is given for these pixels."""
        return 0, 0

    # Training

    @property
    def training_defaults(self) -> TrainingDefaults:
        """How it is trained where the user has not said."""
        return TrainingDefaults()

    @abstractmethod
    def with_keypoints(self, names: Collection[str]) -> Self:
        """Return a network that also has these keypoints, ready to learn them. This one is not to be used again."""

    @abstractmethod
    def prepare_for_training(self, scope: TrainableScope, device: torch.device) -> dict[nn.Parameter, float]:
        """Move to the device, and return the parameters to train, each with its multiple of the learning rate."""

    def encode(self, pixels: Tensor) -> Tensor:
        """Return the frozen layers' output, for `loss`. The trainer computes it once for each sample and caches it."""
        return pixels.new_zeros(len(pixels), 0)

    @abstractmethod
    def loss(self, pixels: Tensor, encoded: Tensor, targets: Targets) -> Tensor:
        """Return the mean loss over the crops."""

    def regularisation_loss(self) -> Tensor:
        """Return a penalty on how far training has moved the network. Its weight is in the recipe."""
        return torch.zeros(())

    # Storage

    def tensors(self) -> dict[str, Tensor]:
        """Return the tensors to store."""
        return dict(self.state_dict())

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        """Take the tensors that `tensors` returned."""
        self.load_state_dict(tensors)
