"""Train the starter, from DINOv2's published weights or from an earlier starter.

Usage: python -m scripts.starter.train PACKS WORK --minutes N [--start MODEL] [--without-shoots N ...]

The schedule is fitted to the minutes, and a run that is stopped goes on from its last checkpoint. A few shoots are held
out until `HELD_OUT_UNTIL` of the time has passed. The model of that moment is kept in WORK/held-out, for choosing
settings, and gives the calibration. The rest of the run uses every shoot, and writes WORK/starter. Its threshold for
deciding limbs comes from whole-bodied people who are held out throughout.
"""

import argparse
import copy
import itertools
import multiprocessing
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import torch
from torch.utils.data import DataLoader

from limbwise.app.cli.terminal import run_job
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.models import hub
from limbwise.models.keypoints.architectures.starter.dino import PATCH_SIZE
from limbwise.models.keypoints.architectures.starter.network import Starter
from limbwise.models.keypoints.postprocess.calibration import Calibration
from limbwise.models.keypoints.weights import KeypointModel, load_model
from scripts.starter import validation
from scripts.starter.learner import CONFIG, Learner
from scripts.starter.packs import WEARERS
from scripts.starter.portraits import TrainingPerson, list_inputs, load_person
from scripts.starter.samples import PACK_WEIGHTS, Batch, CropShapes, Samples

SHAPES = CropShapes(tuple((columns * PATCH_SIZE, rows * PATCH_SIZE) for rows, columns in CONFIG.grids), CONFIG.margin)
HELD_OUT_UNTIL = 0.75
CHECKPOINTS = 12
_CPU_BATCHES = 4
_CPU_BATCH_SIZE = 6
"""A processor is quickest on batches that fit its cache, so a step there takes several small ones."""
_GPU_BATCH_SIZE = 192


def load_people(packs: Path, work: Path) -> list[TrainingPerson]:
    inputs = [arguments for pack in PACK_WEIGHTS for arguments in list_inputs(pack, packs, work)]
    with multiprocessing.Pool(initializer=cv2.setNumThreads, initargs=(0,)) as pool:
        return pool.starmap(load_person, inputs, chunksize=64)


def make_loader(people: Sequence[TrainingPerson], batch_size: int) -> DataLoader[Batch]:
    """The seed is new each time, so that a run which goes on from a starter does not repeat that one's samples."""
    workers = max((os.cpu_count() or 1) - 1, 1)
    samples = Samples(people, SHAPES, batch_size, seed=time.time_ns())
    return DataLoader(
        samples, batch_size=None, num_workers=workers, pin_memory=torch.cuda.is_available(), in_order=False
    )


def save_model(model: KeypointModel, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / FILE_NAME).write_bytes(model.to_bytes())


def fit_to_held_out(model: KeypointModel, people: Sequence[TrainingPerson], device: torch.device) -> KeypointModel:
    """Return a copy of the model with its threshold for limbs, and its scores' calibration."""
    predictions = validation.predict(model, people, device)
    network = copy.deepcopy(model.network)
    assert isinstance(network, Starter)
    network.config = replace(network.config, limb_threshold=validation.choose_limb_threshold(predictions))
    return replace(model, network=network, calibration=validation.calibrate(predictions))


def train(learner: Learner, people: Sequence[TrainingPerson], work: Path, seconds: float) -> None:
    is_on_gpu = learner.device.type == "cuda"
    batch_count, batch_size = (1, _GPU_BATCH_SIZE) if is_on_gpu else (_CPU_BATCHES, _CPU_BATCH_SIZE)
    checkpoint = work / "checkpoint.pt"
    progress = learner.load_checkpoint(checkpoint) if checkpoint.exists() else 0
    held_out = validation.add_bare_limbs([person for person in people if person.is_held_out])
    model = KeypointModel(learner.average, "starter")

    def run(chosen: Sequence[TrainingPerson], until: float) -> None:
        nonlocal progress
        if progress >= until:
            return
        start = time.monotonic() - progress * seconds
        stream = iter(make_loader(chosen, batch_size))
        losses = []
        while progress < until:
            batches = [
                {key: value.to(learner.device, non_blocking=True) for key, value in batch.items()}
                for batch in itertools.islice(stream, batch_count)
            ]
            losses.append(learner.step(batches, progress))
            before, progress = progress, (time.monotonic() - start) / seconds
            if int(progress * CHECKPOINTS) > int(before * CHECKPOINTS):
                print(f"{progress:.0%}, {learner.samples} samples, losses {torch.stack(losses).mean(0)}", flush=True)
                losses.clear()
                learner.save_checkpoint(checkpoint, progress)
                save_model(model, work / "latest")
                if is_on_gpu:
                    print(validation.summarise(validation.predict(model, held_out, learner.device)), flush=True)

    run([person for person in people if not person.is_held_out], HELD_OUT_UNTIL)
    if not (work / "held-out").exists():
        save_model(fit_to_held_out(model, held_out, learner.device), work / "held-out")
    run([person for person in people if person.pack == WEARERS or not person.is_held_out], 1)

    calibration = Calibration(**read_header(work / "held-out").calibration or {})
    record = {"data": [f"{pack}.zip" for pack in PACK_WEIGHTS], "steps": learner.steps, "samples": learner.samples}
    final = fit_to_held_out(model, held_out, learner.device)
    save_model(replace(final, calibration=calibration, training=record), work / "starter")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", help="a starter to go on from, which suits a machine without a GPU")
    parser.add_argument("--without-shoots", nargs="+", default=(), help="wearers' shoots to leave out altogether")
    arguments = parser.parse_args()
    everyone = load_people(arguments.packs, arguments.work)
    people = [one for one in everyone if one.pack != WEARERS or one.source not in arguments.without_shoots]
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if arguments.start:
        network = run_job(load_model(arguments.start)).network
        if not isinstance(network, Starter):
            parser.error(f"{arguments.start} is not a starter")
        learner = Learner.from_starter(network, device)
    else:
        learner = Learner.from_dino(run_job(hub.fetch(hub.DINO)), device)
    train(learner, people, arguments.work, 60 * arguments.minutes)


if __name__ == "__main__":
    main()
