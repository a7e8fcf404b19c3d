"""The starter network: DINOv2 and the starter's head, behind the `PoseNetwork` interface."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, cast

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from limbwise.arrays import Box, Floats
from limbwise.core.labels import MAX_PEAKS
from limbwise.core.model_header import STARTER, STARTER_FOLDER
from limbwise.core.skeleton import FULL_SKELETON, nearest_joints, oks_radius
from limbwise.errors import LimbwiseError
from limbwise.models import hub, int8
from limbwise.models.crop import Crop
from limbwise.models.keypoints.architectures.htpe.forms import EncodingForm
from limbwise.models.keypoints.architectures.htpe.transformer import Transformer
from limbwise.models.keypoints.architectures.starter import heatmaps
from limbwise.models.keypoints.architectures.starter.adapter import Adapter
from limbwise.models.keypoints.architectures.starter.dino import FEATURE_WIDTH, PATCH_SIZE, Dino
from limbwise.models.keypoints.architectures.starter.head import HeadOutput, StarterConfig, StarterHead, patch_grid
from limbwise.models.keypoints.architectures.starter.limb_states import decide_presence, weigh_prostheses
from limbwise.models.keypoints.architectures.starter.sockets import favour_sockets
from limbwise.models.keypoints.network import (
    Heatmaps,
    NetworkOutput,
    PoseNetwork,
    Targets,
    TrainableScope,
    TrainingDefaults,
)
from limbwise.models.keypoints.part_masks import ANY_PROSTHESIS
from limbwise.models.keypoints.spec import ModelSpec

FEATURE_STATISTICS = STARTER_FOLDER / "features.safetensors"
"""The whitening matrix of DINOv2's features on people in general, for a model whose file has none of its own."""

_BACKBONE_PREFIX = "dino."
_WHITENING = "whitening"
_INT8_FEATURE_SCALE = 20
"""Layer-normed features times this fit a signed byte, with little clipping."""
_BACKBONE_LR_SCALE = 0.2
_PRESENCE_WEIGHT = 2.0
_VISIBILITY_WEIGHT = 0.3
_TYPICAL_LABEL_COUNT = 12
"""The loss is divided by this rather than by each person's own count, so that every label weighs the same."""


class Starter(PoseNetwork):
    """An HTPE transformer on DINOv2's features. Unlike the other architectures, it predicts presence."""

    config: StarterConfig

    def __init__(self, config: StarterConfig, dino_folder: Path | None = None) -> None:
        """Without DINOv2's folder, the backbone has no weights until `load_tensors`."""
        super().__init__()
        if config.limb_threshold is not None and config.keypoints != FULL_SKELETON.names:
            raise ValueError("deciding limbs needs every keypoint")
        self.config = config
        self.head = StarterHead(config)
        self.dino = Dino()
        if dino_folder:
            self.dino.load_pretrained(dino_folder)
        self.whitening: Tensor | None = None
        """The whitening matrix of this backbone's features on people in general, which the adapter needs."""
        self._scope = TrainableScope.HEAD
        self._frozen_backbone_tensors: dict[str, Tensor] = {}
        """The backbone's tensors to store, copied before training quantised the blocks that it leaves frozen."""

    @property
    def architecture(self) -> str:
        return STARTER

    def crop(self, box: Box) -> Crop:
        sizes = [(columns * PATCH_SIZE, rows * PATCH_SIZE) for rows, columns in self.config.grids]
        return max((Crop.around(box, size, self.config.margin) for size in sizes), key=lambda crop: crop.zoom)

    def forward(self, pixels: Tensor) -> HeadOutput:
        """Return the logits of everything that it predicts."""
        output: HeadOutput = self.head(self.dino.features(self.dino.early_tokens(pixels)), pixels)
        return output

    def predict(self, pixels: Tensor, box_scales: Floats, *, flip_test: bool = False) -> NetworkOutput:
        output = self(pixels)
        if flip_test:
            output = output.average_with_mirrored(self(pixels.flip(-1)), self.skeleton)
        maps, presence = self._decide_limbs(output)
        radii = maps.new_tensor(box_scales[:, None] * [oks_radius(name) for name in self.skeleton])
        with torch.autocast(maps.device.type, enabled=False):
            points, scores = heatmaps.decode(maps, radii, MAX_PEAKS)
        return NetworkOutput(
            points=points.cpu().numpy(),
            scores=scores.cpu().numpy(),
            presence=presence.cpu().numpy(),
            visibility=None if output.visibility is None else output.visibility.sigmoid().cpu().numpy(),
            masks=None if output.masks is None else output.masks.cpu().numpy(),
        )

    def _decide_limbs(self, output: HeadOutput) -> tuple[Tensor, Tensor]:
        """Return the heatmaps that the points are read from, and each keypoint's presence from 0 to 1."""
        if self.config.limb_threshold is None or output.masks is None:
            return output.heatmaps, output.presence.sigmoid()
        prostheses = output.masks[:, ANY_PROSTHESIS]
        evidence = weigh_prostheses(output.heatmaps, prostheses, self.skeleton)
        presence = decide_presence(output.presence, self.skeleton, self.config.limb_threshold, evidence)
        return favour_sockets(output.heatmaps, prostheses, presence, self.skeleton), presence

    def heatmaps(self, output: HeadOutput, pixels: Tensor) -> Heatmaps:
        logits = self._decide_limbs(output)[0][0]
        stride = pixels.shape[-1] / logits.shape[-1]
        return Heatmaps((logits - logits.amax((1, 2), keepdim=True)).exp(), (stride, stride), offset=(stride - 1) / 2)

    def optimise_for_inference(self, device: torch.device) -> None:
        super().optimise_for_inference(device)
        self.head.transformer.cache_encodings()
        if int8.is_supported(device):
            self.dino.quantise(include_tuned=True)
            self.head.embed = int8.Int8Linear(cast(nn.Linear, self.head.embed), overwrite_input=True)

    @property
    def htpe_transformer(self) -> Transformer:
        return self.head.transformer

    def patch_grid(self, pixels: Tensor) -> tuple[int, int]:
        return patch_grid(pixels)

    @property
    def training_defaults(self) -> TrainingDefaults:
        return TrainingDefaults(paper_recipe_scope=TrainableScope.HEAD, few_labels_scope=TrainableScope.ADAPTER)

    def with_keypoints(self, names: Collection[str]) -> Self:
        """Add keypoints. Each new token starts as the mean of those of its nearest joints."""
        old = self.skeleton
        new = FULL_SKELETON.subset({*old, *names})
        state = self.head.state_dict()

        old_tokens = state["transformer.keypoint_tokens"]
        sources = [old.indices([name] if name in old else nearest_joints(name)) for name in new]
        state["transformer.keypoint_tokens"] = torch.stack([old_tokens[rows].mean(0) for rows in sources])
        old_to_new = torch.eye(len(new))[:, new.indices(old)]
        state["evidence.mixing"] = old_to_new @ state["evidence.mixing"] @ old_to_new.T

        self.config = replace(self.config, keypoints=new.names)
        self.head = StarterHead(self.config)
        coordinates = "transformer.keypoint_rotation.coordinates"
        if coordinates in state:  # Only the released form stores them.
            state[coordinates] = self.head.state_dict()[coordinates]
        self.head.load_state_dict(state)
        return self

    def prepare_for_training(self, scope: TrainableScope, device: torch.device) -> dict[nn.Parameter, float]:
        if scope is TrainableScope.ENDS:
            raise LimbwiseError("The starter's keypoints share all their weights, so its ends cannot be trained alone.")
        self._scope = scope
        self.to(device)
        lr_scales = dict.fromkeys(self.head.parameters(), 1.0)
        if scope is TrainableScope.ADAPTER:
            self.head.requires_grad_(requires_grad=False)
            whitening = self.whitening
            if whitening is None:
                whitening = safetensors.torch.load_file(FEATURE_STATISTICS)[_WHITENING]
            adapter = Adapter(cast(nn.Linear, self.head.embed), whitening)
            self.head.embed = adapter
            lr_scales = {adapter.change: 1.0}
        if scope is TrainableScope.ALL:
            self.config = replace(self.config, tuned_backbone=True)
            lr_scales |= dict.fromkeys(self.dino.tuned.requires_grad_().parameters(), _BACKBONE_LR_SCALE)
        self._frozen_backbone_tensors = {
            name: tensor
            for name, tensor in self._backbone_tensors().items()
            if scope is not TrainableScope.ALL or name.startswith(f"{_BACKBONE_PREFIX}fixed.")
        }
        if int8.is_supported(device):
            self.dino.quantise(include_tuned=scope is not TrainableScope.ALL)
        return lr_scales

    @property
    def _adapter(self) -> Adapter | None:
        return cast(Adapter, self.head.embed) if self._scope is TrainableScope.ADAPTER else None

    def encode(self, pixels: Tensor) -> Tensor:
        """Return the features as bytes or, if the last blocks are being trained, those blocks' input."""
        early_tokens = self.dino.early_tokens(pixels)
        if self._scope is TrainableScope.ALL:
            return early_tokens.half()
        return (self.dino.features(early_tokens) * _INT8_FEATURE_SCALE).round().clamp(-127, 127).to(torch.int8)

    def loss(self, pixels: Tensor, encoded: Tensor, targets: Targets) -> Tensor:
        """Teach a placed keypoint its position, an outside one a flat heatmap, and each labelled one its presence."""
        if self._scope is TrainableScope.ALL:
            features = self.dino.features(encoded.float())
        else:
            features = encoded / _INT8_FEATURE_SCALE
        maps, presence, visibility, _ = self.head(features, pixels)

        height, width = pixels.shape[2:]
        in_crop = ((targets.points >= 0) & (targets.points < maps.new_tensor([width, height]))).all(-1)
        with torch.autocast(maps.device.type, enabled=False):
            position_loss = heatmaps.cross_entropy(maps, targets.points) * targets.weights * in_crop
            if targets.outside.any():
                position_loss = position_loss + heatmaps.sharpness(maps) * targets.outside
        is_known = (targets.placed & in_crop) | targets.unseen
        presence_loss = functional.binary_cross_entropy_with_logits(
            presence, (~targets.absent).float(), weight=is_known.float(), reduction="none"
        )
        loss = position_loss + _PRESENCE_WEIGHT * presence_loss
        if visibility is not None:
            is_labelled = targets.placed & in_crop & ~targets.absent
            loss = loss + _VISIBILITY_WEIGHT * functional.binary_cross_entropy_with_logits(
                visibility, (~targets.occluded).float(), weight=is_labelled.float(), reduction="none"
            )
        return torch.sum(loss) / (_TYPICAL_LABEL_COUNT * len(pixels))

    def regularisation_loss(self) -> Tensor:
        return self._adapter.drift() if self._adapter else super().regularisation_loss()

    def tensors(self) -> dict[str, Tensor]:
        """Return the head's tensors, with any adapter merged in, and the backbone's last blocks if trained."""
        state = dict(self.head.state_dict())
        if adapter := self._adapter:
            state = {name: tensor for name, tensor in state.items() if not name.startswith("embed.")}
            state["embed.weight"] = adapter.weight.detach()
            state["embed.bias"] = adapter.linear.bias.detach()
        if self.whitening is not None:
            state[_WHITENING] = self.whitening
        return state | self._backbone_tensors() | self._frozen_backbone_tensors

    def _backbone_tensors(self) -> dict[str, Tensor]:
        if self.config.whole_backbone:
            state = self.dino.state_dict(prefix=_BACKBONE_PREFIX)
        elif self.config.tuned_backbone:
            state = self.dino.tuned.state_dict(prefix=_BACKBONE_PREFIX)
        else:
            state = {}
        return {name: tensor.half() for name, tensor in state.items()}

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        tensors = dict(tensors)
        self.whitening = tensors.pop(_WHITENING, None)
        if self.whitening is not None and self.whitening.shape != (FEATURE_WIDTH, FEATURE_WIDTH):
            raise ValueError("the whitening matrix has the wrong shape")
        backbone_names = {name for name in tensors if name.startswith(_BACKBONE_PREFIX)}
        self.head.load_state_dict({name: tensor for name, tensor in tensors.items() if name not in backbone_names})
        backbone = {name.removeprefix(_BACKBONE_PREFIX): tensors[name] for name in backbone_names}
        if self.config.whole_backbone:
            self.dino.load_weights(backbone)
        elif self.config.tuned_backbone:
            self.dino.tuned.load_state_dict(backbone)


def _build(fields: dict[str, Any], dino_folder: Path | None = None) -> Starter:
    fields.pop("presence_from_maps", None)  # The first release stored this switch, which was always on.
    form = EncodingForm(**fields.pop("form", {}))
    return Starter(StarterConfig(form=form, **fields), dino_folder)


SPEC = ModelSpec(
    name=STARTER,
    title="HTPE starter",
    build=_build,
    list_downloads=lambda fields: () if fields.get("whole_backbone") else (hub.DINO,),
    scratch_name="new",
    default_form={"released": False},
)
