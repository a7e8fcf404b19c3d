"""Store in a trained starter how its features vary over people in general, which fine-tuning on few labels needs.

Usage: python -m scripts.starter.add_whitening MODEL COCO_SET OUT
"""

from pathlib import Path

import numpy as np
import torch
import typer

from limbwise.app.cli.terminal import run_job
from limbwise.core.model_header import FILE_NAME
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.crop import normalise_pixels
from limbwise.models.keypoints.architectures.starter.dino import FEATURE_WIDTH
from limbwise.models.keypoints.architectures.starter.network import Starter
from limbwise.models.keypoints.weights import load_model
from limbwise.models.training.augmentation import Augmentation

_DAMPING = 0.01


def compute_whitening(moments: torch.Tensor) -> torch.Tensor:
    """Return the matrix that whitens features whose mean outer product is `moments`."""
    values, vectors = torch.linalg.eigh(moments.double())
    whitening: torch.Tensor = vectors * (values.clamp(min=0) + _DAMPING * values.mean()).rsqrt() @ vectors.T
    return whitening


@torch.no_grad()
def main(model: Path, dataset: Path, out: Path, views: int = 1024) -> None:
    loaded = run_job(load_model(str(model)))
    network = loaded.network
    assert isinstance(network, Starter)
    source = Augmentation([[entry.example for entry in read_dataset(dataset)]], network.crop, 0)
    total = torch.zeros(FEATURE_WIDTH, FEATURE_WIDTH)
    count = 0
    for number in range(views):
        pixels = normalise_pixels(source[number].pixels()[np.newaxis], torch.device("cpu"))
        features = network.dino.features(network.dino.early_tokens(pixels))[0]
        total += features.T @ features
        count += len(features)
    network.whitening = compute_whitening(total / count).half()
    (out / FILE_NAME).write_bytes(loaded.to_bytes())


if __name__ == "__main__":
    typer.run(main)
