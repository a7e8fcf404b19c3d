"""Record how the starter's features vary over people in general: python -m scripts.feature_statistics COCO_SET"""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import typer

from limbwise.app.cli.terminal import run_job
from limbwise.core.model_header import STARTER
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.crop import normalise_pixels
from limbwise.models.keypoints.architectures.starter.dino import FEATURE_WIDTH
from limbwise.models.keypoints.architectures.starter.network import FEATURE_STATISTICS, Starter
from limbwise.models.keypoints.weights import load_model
from limbwise.models.training import holdout
from limbwise.models.training.augmentation import Augmentation

_DAMPING = 0.01


def compute_whitening(moments: torch.Tensor) -> torch.Tensor:
    """Return the matrix that whitens features whose mean outer product is `moments`."""
    values, vectors = torch.linalg.eigh(moments.double())
    whitening: torch.Tensor = vectors * (values.clamp(min=0) + _DAMPING * values.mean()).rsqrt() @ vectors.T
    return whitening


@torch.no_grad()
def main(dataset: Path, views: int = 1024) -> None:
    network = run_job(load_model(STARTER)).network
    assert isinstance(network, Starter)
    examples, _ = holdout.split([entry.example for entry in read_dataset(dataset)])
    source = Augmentation([examples], network.crop, 0)
    total = torch.zeros(FEATURE_WIDTH, FEATURE_WIDTH)
    count = 0
    for number in range(views):
        pixels = normalise_pixels(source[number].pixels()[np.newaxis], torch.device("cpu"))
        features = network.dino.features(network.dino.early_tokens(pixels))[0]
        total += features.T @ features
        count += len(features)
    FEATURE_STATISTICS.write_bytes(
        safetensors.torch.save({"whitening": compute_whitening(total / count).half().contiguous()})
    )


if __name__ == "__main__":
    typer.run(main)
