"""The HTPE paper's main ablation, on short runs of a new starter: python -m benchmarks.ablation DATA

The runs see the same augmented crops in the same order, and share DINOv2's features of them.
"""

import tempfile
from pathlib import Path

import torch
import typer

from benchmarks.keypoint_scoring import read_examples, score_model
from benchmarks.measuring import format_numbers, print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.core.model_header import FILE_NAME, STARTER
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures.htpe.forms import ABLATIONS
from limbwise.models.keypoints.network import TrainableScope
from limbwise.models.keypoints.weights import KeypointModel
from limbwise.models.training import trainer
from limbwise.models.training.augmentation import Augmentation
from limbwise.models.training.recipe import Recipe

_LEARNING_RATE = 3e-3


def main(
    data: Path, crops: int = 2000, steps: int = 250, seed: int = 0, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    models = ModelCache(device)
    examples = read_examples(data / "pose" / "coco-train.zip")
    recipe = Recipe(crops, steps, _LEARNING_RATE, TrainableScope.HEAD, seed=seed)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("no-rotation", "sakpe-only", "lhppe-only", "both"):
            torch.manual_seed(seed)
            network = run_job(registry.build(STARTER, {"form": ABLATIONS.get(name, {})}))
            augmentation = Augmentation([examples], network.crop, seed)
            trained = run_job(trainer.train(network, augmentation, recipe, models.device, folder))
            (folder / trainer.CHECKPOINT).unlink(missing_ok=True)
            (folder / FILE_NAME).write_bytes(KeypointModel(network, name).to_bytes())
            scores = score_model(scratch, data / "pose" / "coco-val.zip", models)
            rows.append([name, f"{trained.loss:.3f}", *format_numbers(scores.values(), 1)])
    print_table(f"{steps} steps on {crops} crops, seed {seed}", ["Form", "Last loss", "AP", "AP50", "AP75", "AR"], rows)


if __name__ == "__main__":
    typer.run(main)
