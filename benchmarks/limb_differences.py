"""A model on synthetic limb differences: python -m benchmarks.limb_differences coco-val.zip [--sheet a.png]

No labelled photograph of a bare residual limb is at hand, so this is the only measure of those. The starter was trained
on edits of the same kind, which makes the figures far better than real limbs would give.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from benchmarks.keypoint_scoring import read_examples, shorten_limbs, to_boxed_people
from benchmarks.measuring import print_table
from limbwise.analysis.scoring.licc import compute_licc
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.core.examples import Example
from limbwise.core.skeleton import BENCHMARK_SKELETON, DEVICE_POINTS
from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import Estimator

_SHEET_ROWS = 4
_SHEET_COLUMNS = 8
_TILE_SIZE = (200, 270)


def score_ends(estimator: Estimator, people: Sequence[Example]) -> float:
    """Return LiCC on the ends, for a model that is not told the anatomy."""
    poses = estimator.estimate(to_boxed_people(people))
    labelled = np.array([BENCHMARK_SKELETON.mask(person.labelled_points) for person in people])
    confidence = np.array([[pose[name].score * pose[name].presence for name in BENCHMARK_SKELETON] for pose in poses])
    return compute_licc(labelled, confidence, ends_only=True)


def save_contact_sheet(people: Sequence[Example], out: Path) -> None:
    shown = people[: _SHEET_ROWS * _SHEET_COLUMNS]
    tiles = [Crop.around(person.box, _TILE_SIZE, 1.2).cut(person.picture()) for person in shown]
    rows = [np.hstack(tiles[start : start + _SHEET_COLUMNS]) for start in range(0, len(tiles), _SHEET_COLUMNS)]
    PIL.Image.fromarray(np.vstack(rows)).save(out)


def main(
    dataset: Path, model: str = "starter", sheet: Path | None = None, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    people = shorten_limbs(read_examples(dataset))
    if sheet:
        save_contact_sheet(people, sheet)
    bare = [person for person in people if person.labelled_points.keys().isdisjoint(DEVICE_POINTS)]
    estimator = run_job(ModelCache(device).estimator(model))
    row = ["With a bare residual limb", str(len(bare)), f"{score_ends(estimator, bare):.1f}"]
    print_table("Synthetic, not told the anatomy", ["People", "Count", "LiCC on the ends"], [row])


if __name__ == "__main__":
    typer.run(main)
