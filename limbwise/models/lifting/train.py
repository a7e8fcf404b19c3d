"""Train a lifter on captured motion."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from limbwise.arrays import Floats
from limbwise.models.lifting.dataset import Lessons
from limbwise.models.training.optimisers import Muon, set_lr

BATCH, RATE = 96, 0.002
_GAITS = ("walk", "run")


def read_motion(folder: Path, part: str) -> tuple[list[Floats], Floats]:
    """Return the clips, and how often to draw each: walks and runs more, and long clips less than by their length."""
    with (folder / f"{part}.csv").open(encoding="utf-8") as file, np.load(folder / f"{part}.npz") as stored:
        rows = list(csv.DictReader(file))
        clips = [stored[row["clip"]].astype(np.float32) for row in rows]
    return clips, np.array([int(row["frames"]) ** 0.8 * (2 if row["category"] in _GAITS else 1) for row in rows])


def train_lifter(
    network: nn.Module, frames: int, data: Path, steps: int, checkpoint: Path
) -> Iterator[tuple[int, float]]:
    """Yield each step with its loss in metres. It goes on from `checkpoint` if that is there.

    The network returns a pose for every frame, and one for the middle frame or None.
    """
    device, (clips, weights) = next(network.parameters()).device, read_motion(data, "train")
    # The decoder has half of the weights and few tokens, so Muon's step there would cost more than its passes.
    decoder = {weights for name, weights in network.named_parameters() if name.startswith("decoder.")}
    optimiser, first = Muon({p: 0.3 if p in decoder else 1 for p in network.parameters()}, decoder), 0
    if checkpoint.exists():
        state = torch.load(checkpoint, device, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        first = state["step"]
    network.train()
    for step in range(first + 1, steps + 1):
        batch = Lessons(clips, weights, frames, step).batch(BATCH)
        inputs, truth, present = (torch.from_numpy(part).to(device) for part in batch)
        poses, middle = network(inputs)
        loss = _error(poses, truth, present[:, None])
        network.zero_grad()
        (loss if middle is None else loss + _error(middle, truth[:, frames // 2], present)).backward()  # type: ignore[no-untyped-call]
        set_lr(optimiser, RATE * min(step / 100, 1) * (1 - 0.99 * step / steps))
        optimiser.step()
        if step % 200 == 0:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step}
            torch.save(state, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
        yield step, loss.item()
    network.eval()


def _error(poses: Tensor, truth: Tensor, present: Tensor) -> Tensor:
    return torch.linalg.vector_norm(poses - truth, dim=-1)[present.expand(truth.shape[:-1])].mean()  # type: ignore[no-any-return]
