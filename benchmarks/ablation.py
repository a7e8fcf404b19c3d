"""The paper's main ablation, on short runs of a new starter: python -m benchmarks.ablation DATA

The runs see the same views in the same order, and share DINOv2's features of them.
"""

import tempfile
from pathlib import Path

import torch
import typer

from benchmarks.common import show
from benchmarks.scoring import examples_of, truth_of
from limbwise.analysis.scoring.coco_ap import keypoint_ap
from limbwise.annotation.formats.coco_dataset import read_dataset
from limbwise.annotation.model_file import FILE_NAME, STARTER
from limbwise.app.cli.terminal import run
from limbwise.app.jobs.messages import Device
from limbwise.app.jobs.predict import predict
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures.htpe.forms import ABLATIONS
from limbwise.models.keypoints.network import TrainableScope
from limbwise.models.keypoints.weights import KeypointModel
from limbwise.models.training import trainer
from limbwise.models.training.augmentation import Augmentation
from limbwise.models.training.recipe import Recipe


def main(data: Path, crops: int = 2000, steps: int = 250, seed: int = 0, device: Device = Device.AUTO) -> None:
    toolbox, examples, val = (
        Toolbox(device),
        examples_of(data / "pose" / "coco-train.zip"),
        data / "pose" / "coco-val.zip",
    )
    rows, recipe = [], Recipe(crops, steps, 3e-3, TrainableScope.HEAD, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in ("no-rotation", "sakpe-only", "lhppe-only", "both"):
            torch.manual_seed(seed)
            network = run(registry.build(STARTER, {"form": ABLATIONS.get(name, {})}))
            trained = run(
                trainer.train(network, Augmentation([examples], network.crop, seed), recipe, toolbox.device, work)
            )
            (work / trainer.CHECKPOINT).unlink(missing_ok=True)
            (work / FILE_NAME).write_bytes(KeypointModel(network, name).to_bytes())
            scores = keypoint_ap(truth_of(val), run(predict(read_dataset(val), folder, toolbox)))
            rows.append([name, f"{trained.loss:.3f}", *(f"{score:.1f}" for score in scores.values())])
    show(f"{steps} steps on {crops} views, seed {seed}", ["Form", "Last loss", "AP", "AP50", "AP75", "AR"], rows)


if __name__ == "__main__":
    typer.run(main)
