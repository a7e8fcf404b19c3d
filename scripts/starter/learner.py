"""The starter in training: which weights learn and how fast, one step of learning, and checkpoints."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import torch

from limbwise.models.keypoints.architectures.starter.head import ExtraOutputs, StarterConfig
from limbwise.models.keypoints.architectures.starter.network import Starter
from limbwise.models.training.optimisers import Muon, set_lr
from scripts.starter.losses import compute_losses, recolour
from scripts.starter.precision import mixed_precision
from scripts.starter.samples import Batch
from scripts.starter.targets import KEYPOINTS

CONFIG = StarterConfig(KEYPOINTS, cell_width=48, tuned_backbone=True, whole_backbone=True, extra_outputs=True)
"""That of a starter whose whole backbone is trained."""

_HEAD_LR = 8e-4
_GOING_ON_LR = 5e-4
_LAST_BLOCK_LR_SCALE = 0.2
_LAYER_DECAY = 0.85
"""Each block's learning rate is this fraction of the next one's."""
_DROP_PATH = 0.15
_GOING_ON_BLOCKS = 8
"""Going on from a starter trains this many of the last blocks. The first would barely move, at the same cost."""
_WARM_UP = 0.03
_DECAY = 0.75
"""The learning rate falls linearly to 0 over this last fraction of the run."""
_AVERAGED_FRACTION = 0.1
"""The moving average of the weights reaches back over about this fraction of the steps so far."""


class Learner:
    """The network with its optimiser, and the moving average of its weights, which is what is kept."""

    def __init__(self, network: Starter, average: Starter, optimiser: Muon, lr: float, device: torch.device) -> None:
        self.network = network.train()
        self.average = average.to(device).eval().requires_grad_(requires_grad=False)
        self.device = device
        self.steps = 0
        self.samples = 0
        self._optimiser = optimiser
        self._lr = lr
        self._stateful: list[Any] = [self.network, self.average, optimiser]
        self._learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._averaged = [
            average.get_parameter(name) for name, parameter in network.named_parameters() if parameter.requires_grad
        ]

    @classmethod
    def from_dino(cls, folder: Path, device: torch.device) -> Self:
        """Train a new head, and all of DINOv2's blocks. This needs a GPU, or days."""
        network = Starter(CONFIG, folder).to(device)
        average = copy.deepcopy(network)
        blocks: list[Any] = [*network.dino.fixed, *network.dino.tuned]
        for index, block in enumerate(blocks):
            block.drop_path = _DROP_PATH * index / (len(blocks) - 1)
        backbone_scales = _unfreeze(blocks)
        lr_scales = dict.fromkeys(network.head.parameters(), 1.0) | backbone_scales
        return cls(network, average, Muon(lr_scales, left_to_adam=backbone_scales), _HEAD_LR, device)

    @classmethod
    def from_starter(cls, network: Starter, device: torch.device) -> Self:
        """Go on training a starter's head and most of its backbone, after adding any outputs that it lacks."""
        network = network.with_keypoints(KEYPOINTS)
        network.whitening = None
        network.config = replace(
            network.config, extra_outputs=True, tuned_backbone=True, whole_backbone=True, limb_threshold=None
        )
        network.head.extras = network.head.extras or ExtraOutputs(network.config)
        average = copy.deepcopy(network.to(device))
        backbone_scales = _unfreeze([*network.dino.fixed, *network.dino.tuned][-_GOING_ON_BLOCKS:])
        optimiser = Muon(dict.fromkeys(network.head.parameters(), 1.0) | backbone_scales)
        return cls(network, average, optimiser, _GOING_ON_LR, device)

    def step(self, batches: Sequence[Batch], progress: float) -> torch.Tensor:
        """Learn from these batches, at the rate for this fraction of the run. Return the terms of the loss."""
        set_lr(self._optimiser, self._lr * max(min(progress / _WARM_UP, 1, (1 - progress) / _DECAY), 0))
        terms = []
        for batch in batches:
            pixels = recolour(batch["pixels"])
            with mixed_precision(self.device):
                output = self.network(pixels)
            losses = torch.stack(list(compute_losses(output, batch).values()))
            torch.autograd.backward(losses.sum() / len(batches))
            terms.append(losses.detach())
            self.samples += len(pixels)
        self._update()
        return torch.stack(terms).mean(0)

    def _update(self) -> None:
        with mixed_precision(self.device):
            self._optimiser.step()
        self._optimiser.zero_grad()
        self.steps += 1
        with torch.no_grad():
            for averaged, learned in zip(self._averaged, self._learned, strict=True):
                averaged.lerp_(learned, 1 / (1 + _AVERAGED_FRACTION * (self.steps - 1)))

    def save_checkpoint(self, path: Path, progress: float) -> None:
        states = [part.state_dict() for part in self._stateful]
        torch.save([states, self.steps, self.samples, progress], path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)

    def load_checkpoint(self, path: Path) -> float:
        """Return the fraction of the run that was done."""
        states, self.steps, self.samples, progress = torch.load(path, self.device, weights_only=True)
        for part, state in zip(self._stateful, states, strict=True):
            part.load_state_dict(state)
        return float(progress)


def _unfreeze(blocks: Sequence[torch.nn.Module]) -> dict[torch.nn.Parameter, float]:
    """Let the backbone's last blocks learn, and return each parameter's multiple of the learning rate."""
    return {
        parameter: _LAST_BLOCK_LR_SCALE * _LAYER_DECAY**depth
        for depth, block in enumerate(reversed(blocks))
        for parameter in block.requires_grad_().parameters()
    }
