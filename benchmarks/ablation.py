"""The paper's main ablation, on short runs of a new starter: python -m benchmarks.ablation DATA

The runs see the same views in the same order, and share DINOv2's features of them.
"""

import tempfile
from pathlib import Path

import torch
import typer

from benchmarks.keypoint_scoring import build_truth, read_examples
from benchmarks.measuring import show
from limbwise.analysis.scoring.coco_ap import keypoint_ap
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.evaluation.predict import predict
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.core.model_header import FILE_NAME, STARTER
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures.htpe.forms import ABLATIONS
from limbwise.models.keypoints.network import TrainableScope
from limbwise.models.keypoints.weights import KeypointModel
from limbwise.models.training import trainer
from limbwise.models.training.augmentation import Augmentation
from limbwise.models.training.recipe import Recipe


def main(
    data: Path, crops: int = 2000, steps: int = 250, seed: int = 0, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    toolbox, examples, val = (
        ModelCache(device),
        read_examples(data / "pose" / "coco-train.zip"),
        data / "pose" / "coco-val.zip",
    )
    rows, recipe = [], Recipe(crops, steps, 3e-3, TrainableScope.HEAD, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in ("no-rotation", "sakpe-only", "lhppe-only", "both"):
            torch.manual_seed(seed)
            network = run_job(registry.build(STARTER, {"form": ABLATIONS.get(name, {})}))
            trained = run_job(
                trainer.train(network, Augmentation([examples], network.crop, seed), recipe, toolbox.device, work)
            )
            (work / trainer.CHECKPOINT).unlink(missing_ok=True)
            (work / FILE_NAME).write_bytes(KeypointModel(network, name).to_bytes())
            scores = keypoint_ap(build_truth(val), run_job(predict(read_dataset(val), folder, toolbox)))
            rows.append([name, f"{trained.loss:.3f}", *(f"{score:.1f}" for score in scores.values())])
    show(f"{steps} steps on {crops} views, seed {seed}", ["Form", "Last loss", "AP", "AP50", "AP75", "AR"], rows)


if __name__ == "__main__":
    typer.run(main)
