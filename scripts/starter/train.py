"""Train the starter from DINOv2's published weights.

Usage: python -m scripts.starter.train PACKS WORK --minutes N

The schedule is fitted to the minutes, and a run that is stopped goes on from its last checkpoint. A few shoots are held
out until `HELD_OUT_UNTIL` of the time has passed. The model of that moment is kept in WORK/held-out, for choosing
settings, and gives the calibration for wearers. The rest of the run uses every shoot, and writes WORK/starter.
"""

import argparse
import copy
import math
import multiprocessing
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import nn
from torch.utils.data import DataLoader

from limbwise.app.cli.terminal import run_job
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.models import hub
from limbwise.models.keypoints.architectures.starter.dino import PATCH_SIZE
from limbwise.models.keypoints.architectures.starter.head import StarterConfig
from limbwise.models.keypoints.architectures.starter.network import Starter
from limbwise.models.keypoints.postprocess.calibration import Calibration
from limbwise.models.keypoints.weights import KeypointModel
from scripts.starter import validation
from scripts.starter.losses import compute_losses, recolour
from scripts.starter.packs import WEARERS
from scripts.starter.portraits import TrainingPerson, list_inputs, load_person
from scripts.starter.samples import PACK_WEIGHTS, Batch, CropShapes, Samples
from scripts.starter.targets import KEYPOINTS

CONFIG = StarterConfig(KEYPOINTS, cell_width=48, tuned_backbone=True, whole_backbone=True, extra_outputs=True)
SHAPES = CropShapes(tuple((columns * PATCH_SIZE, rows * PATCH_SIZE) for rows, columns in CONFIG.grids), CONFIG.margin)
HELD_OUT_UNTIL = 0.75
WARM_UP = 0.04
REPORTS = 6


@dataclass(frozen=True)
class Settings:
    """The optimisers' settings."""

    head_lr: float = 1.5e-3
    backbone_lr: float = 2e-4
    """That of the last block. Each earlier one has `layer_decay` times the next one's."""
    layer_decay: float = 0.85
    drop_path: float = 0.15
    weight_decay: float = 0.05
    backbone_muon: bool = False
    average_decay: float = 0.998


class Learner:
    """The network with its optimisers, and the moving average of its weights, which is what is kept."""

    def __init__(self, dino: Path, settings: Settings, device: torch.device) -> None:
        self.device = device
        self.steps = 0
        self.samples = 0
        self._settings = settings
        self.network = Starter(CONFIG, dino).to(device).train()
        self.average = copy.deepcopy(self.network).eval().requires_grad_(requires_grad=False)

        blocks = [*self.network.dino.fixed, *self.network.dino.tuned]
        rates: list[tuple[nn.Module, float]] = [(self.network.head, settings.head_lr)]
        for index, block in enumerate(blocks):
            block.drop_path = settings.drop_path * index / (len(blocks) - 1)
            rates.append(
                (block.requires_grad_(), settings.backbone_lr * settings.layer_decay ** (len(blocks) - 1 - index))
            )
        muon_groups: list[dict[str, Any]] = []
        adam_groups: list[dict[str, Any]] = []
        for module, rate in rates:
            matrices = [one for one in module.parameters() if one.dim() == 2 and min(one.shape) >= 64]
            others = [one for one in module.parameters() if all(one is not matrix for matrix in matrices)]
            groups = muon_groups if module is self.network.head or settings.backbone_muon else adam_groups
            groups.append({"params": matrices, "peak_lr": rate, "weight_decay": settings.weight_decay})
            adam_groups.append({"params": others, "peak_lr": rate, "weight_decay": 0})
        self.optimisers = [
            torch.optim.Muon(muon_groups, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(adam_groups, betas=(0.9, 0.99), fused=True),
        ]
        self._stateful: list[Any] = [self.network, self.average, *self.optimisers]

    def step(self, batch: Batch, progress: float) -> torch.Tensor:
        """Learn from one batch, at the rate for this fraction of the run. Return the terms of the loss."""
        pixels = recolour(batch["pixels"])
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda"):
            output = self.network(pixels)
        losses = torch.stack(list(compute_losses(output, batch).values()))
        torch.autograd.backward(losses.sum())
        nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        factor = min(progress / WARM_UP, 0.51 + 0.49 * math.cos(math.pi * min(progress, 1)))
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak_lr"] * factor
            optimiser.step()
            optimiser.zero_grad()
        self.steps += 1
        self.samples += len(pixels)
        weight = max(1 - self._settings.average_decay, 10 / (self.steps + 9))
        with torch.no_grad():
            torch._foreach_lerp_(list(self.average.parameters()), list(self.network.parameters()), weight)
        return losses.detach()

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


def load_people(packs: Path, work: Path) -> list[TrainingPerson]:
    inputs = [arguments for pack in PACK_WEIGHTS for arguments in list_inputs(pack, packs, work)]
    with multiprocessing.Pool(initializer=cv2.setNumThreads, initargs=(0,)) as pool:
        return pool.starmap(load_person, inputs, chunksize=64)


def make_loader(people: Sequence[TrainingPerson], batch_size: int, seed: int) -> DataLoader[Batch]:
    workers = max((os.cpu_count() or 1) - 1, 1)
    samples = Samples(people, SHAPES, batch_size, seed)
    return DataLoader(
        samples, batch_size=None, num_workers=workers, pin_memory=torch.cuda.is_available(), in_order=False
    )


def save_model(model: KeypointModel, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / FILE_NAME).write_bytes(model.to_bytes())


def train(learner: Learner, people: Sequence[TrainingPerson], work: Path, seconds: float, batch_size: int) -> None:
    checkpoint = work / "checkpoint.pt"
    progress = learner.load_checkpoint(checkpoint) if checkpoint.exists() else 0
    held_out = validation.add_bare_limbs([person for person in people if person.is_held_out])
    model = KeypointModel(learner.average, "starter")

    def run(chosen: Sequence[TrainingPerson], until: float) -> None:
        nonlocal progress
        if progress >= until:
            return
        start = time.monotonic() - progress * seconds
        for batch in make_loader(chosen, batch_size, learner.steps):
            losses = learner.step({key: batch[key].to(learner.device, non_blocking=True) for key in batch}, progress)
            before, progress = progress, (time.monotonic() - start) / seconds
            if int(progress * REPORTS) > int(before * REPORTS):
                figures = validation.summarise(validation.predict(model, held_out, learner.device))
                print(f"{progress:.0%}, {learner.samples} samples, losses {losses.tolist()}: {figures}", flush=True)
                learner.save_checkpoint(checkpoint, progress)
            if progress >= until:
                return

    run([person for person in people if not person.is_held_out], HELD_OUT_UNTIL)
    if not (work / "held-out").exists():
        calibration = validation.calibrate(validation.predict(model, held_out, learner.device))
        save_model(replace(model, calibration=calibration), work / "held-out")
    run([person for person in people if person.pack == WEARERS or not person.is_held_out], 1)

    earlier = Calibration(**read_header(work / "held-out").calibration or {})
    record = {"steps": learner.steps, "samples": learner.samples}
    save_model(replace(model, calibration=earlier, training=record), work / "starter")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--batch", type=int, default=192 if torch.cuda.is_available() else 32)
    parser.add_argument("--dino", type=Path, help="DINOv2's folder, in place of the hub's")
    arguments = parser.parse_args()
    people = load_people(arguments.packs, arguments.work)
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    learner = Learner(arguments.dino or run_job(hub.fetch(hub.DINO)), Settings(), device)
    train(learner, people, arguments.work, 60 * arguments.minutes, arguments.batch)


if __name__ == "__main__":
    main()
