"""The authors' five variants, filled with the test weights for which the goldens have their outputs."""

import csv
import math
import zlib
from pathlib import Path

import numpy as np
import torch

from limbwise.arrays import Floats
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.models.keypoints.architectures.htpe.network import VARIANTS
from limbwise.models.keypoints.architectures.htpe.positions import body_coordinate, patch_positions

TOKENPOSE = "keypoint_head.tokenpose."


def noise(name: str, shape: tuple[int, ...]) -> Floats:
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape)


def golden_input() -> torch.Tensor:
    blocks = noise("blocks", (1, 3, 16, 12)).repeat(16, 2).repeat(16, 3)
    return torch.from_numpy(2 * blocks + noise("pixels", (1, 3, 256, 192))).float()


def _weights(key: str, shape: tuple[int, ...]) -> Floats:
    leaf, values = key.rpartition(".")[2], noise(key, shape)
    if leaf.startswith("freqs") or leaf == "keypoint_token":
        return values
    if leaf == "learnable_absolute":
        return 0.9 + 0.3 * values
    if leaf in ("bias", "running_mean"):
        return 0.1 * values
    if len(shape) == 1:
        return 1 + 0.2 * values
    gain = next((gain for part, gain in (("to_qkv", 1.5), ("to_out", 0.5), ("stage", 0.6)) if part in key), 1)
    return gain * values * math.sqrt(3 / math.prod(shape[1:]))


def build_authors_state(variant: str, goldens: Path) -> dict[str, torch.Tensor]:
    """Return a state dict with the authors' keys. Its coordinate tables are ours, so the goldens test those too."""
    with (goldens / f"keys-{variant}.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    state = {}
    for row in rows:
        if row["key"].endswith("num_batches_tracked"):
            state[row["key"]] = torch.tensor(0)
        else:
            state[row["key"]] = torch.from_numpy(_weights(row["key"], tuple(map(int, row["shape"].split("x"))))).float()
    grid = 64 // VARIANTS[variant].patch_size[0], 48 // VARIANTS[variant].patch_size[1]
    body = torch.tensor([body_coordinate(name, released=True) for name in COCO_SKELETON])
    for name, table in zip(
        ("x", "y", "keypoint", "keypoint_y"), (*patch_positions(grid, grid[0]).T, *body.T), strict=True
    ):
        state[f"{TOKENPOSE}freqs_t_{name}"] = table.clone()
    return state
