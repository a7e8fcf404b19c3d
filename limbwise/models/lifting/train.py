"""Train a lifter on motion capture."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from limbwise.arrays import Floats
from limbwise.filesystem.atomic import atomic_write
from limbwise.models.lifting.dataset import WindowSampler
from limbwise.models.lifting.retarget import retarget_to_keypoints
from limbwise.models.training.optimisers import Muon, set_lr

_BATCH_SIZE = 96
_LR = 0.002
_DECODER_LR_SCALE = 0.3
_WARM_UP_STEPS = 100
_FINAL_LR_FRACTION = 0.01
_CHECKPOINT_STEPS = 200

_GAIT_CATEGORIES = ("walk", "run")
_GAIT_WEIGHT = 2
_LENGTH_EXPONENT = 0.8
"""A clip is drawn in proportion to its length to this power, so that a few long clips do not dominate."""


def read_motion(folder: Path, split: str) -> tuple[list[Floats], Floats]:
    """Return one split's clips, each frames x 17 x 3 in metres, and the weight with which to draw each."""
    with (folder / f"{split}.csv").open(encoding="utf-8") as file, np.load(folder / f"{split}.npz") as stored:
        rows = list(csv.DictReader(file))
        clips = [retarget_to_keypoints(stored[row["clip"]].astype(np.float32)) for row in rows]
    weights = [
        int(row["frames"]) ** _LENGTH_EXPONENT * (_GAIT_WEIGHT if row["category"] in _GAIT_CATEGORIES else 1)
        for row in rows
    ]
    return clips, np.array(weights)


def train_lifter(
    network: nn.Module, window_length: int, data: Path, steps: int, checkpoint: Path
) -> Iterator[tuple[int, float]]:
    """Train a network in place, yielding each step with its loss in metres. It resumes from `checkpoint` if it can.

    The network returns what `GSFormer.forward` does.
    """
    device = next(network.parameters()).device
    clips, weights = read_motion(data, "train")
    # The decoder has half of the weights and few tokens, so Muon's step there would cost more than its passes.
    decoder = {parameter for name, parameter in network.named_parameters() if name.startswith("decoder.")}
    lr_scales = {parameter: _DECODER_LR_SCALE if parameter in decoder else 1 for parameter in network.parameters()}
    optimiser = Muon(lr_scales, left_to_adam=decoder)
    steps_done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, device, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        steps_done = state["step"]

    network.train()
    for step in range(steps_done + 1, steps + 1):
        batch = WindowSampler(clips, weights, window_length, seed=step).batch(_BATCH_SIZE)
        inputs, truth, present = (torch.from_numpy(array).to(device) for array in batch)
        poses, middle_pose = network(inputs)
        sequence_loss = _mean_joint_error(poses, truth, present[:, None])
        loss = sequence_loss
        if middle_pose is not None:
            loss = loss + _mean_joint_error(middle_pose, truth[:, window_length // 2], present)
        network.zero_grad()
        torch.autograd.backward(loss)
        set_lr(optimiser, _LR * min(step / _WARM_UP_STEPS, 1) * (1 - (1 - _FINAL_LR_FRACTION) * step / steps))
        optimiser.step()
        if step % _CHECKPOINT_STEPS == 0:
            with atomic_write(checkpoint) as partial, partial.open("wb") as file:
                torch.save({"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, file)
        yield step, sequence_loss.item()
    network.eval()


def _mean_joint_error(poses: Tensor, truth: Tensor, present: Tensor) -> Tensor:
    """Return the MPJPE over the joints that the person has."""
    errors: Tensor = torch.linalg.vector_norm(poses - truth, dim=-1)
    return errors[present.expand(truth.shape[:-1])].mean()
