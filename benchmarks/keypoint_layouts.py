"""How often the check of unnamed points refuses the right order, or takes a wrong one.

python -m benchmarks.keypoint_layouts DATA

A file is a random draw of real labelled poses, or one clip of one person. It has no `flip_idx`, so only the shapes
tell. Settings are chosen with `--split train`.
"""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import typer

from benchmarks.measuring import format_percent, print_table
from limbwise.arrays import Floats
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, mirror_name
from limbwise.io.bundle import VISIBLE
from limbwise.io.importing.body_shapes import PoseSample
from limbwise.io.importing.guess_layout import find_fitting_layout
from limbwise.io.keypoint_layouts import OPENPOSE_18

_DRAWS = 40
_POSE_COUNTS = (1, 10, 50)
_JOINTS = ("shoulder", "hip", "elbow", "knee", "wrist", "ankle")
_JHMDB_NAMES = ("neck", "belly", "nose", *(f"{side}_{joint}" for joint in _JOINTS for side in ("right", "left")))
"""Its puppet's face stands in for the nose."""
_COCO = COCO_SKELETON.names
_FACE, _ARMS, _LEGS = _COCO[:5], _COCO[5:11], _COCO[11:]
_WRONG_ORDERS = {
    "Alphabetical": tuple(sorted(_COCO)),
    "Limb by limb": tuple(name for name in OPENPOSE_18.names if name in _COCO),
    "Side by side": (*_FACE, *_COCO[5::2], *_COCO[6::2]),
    "Legs first": (*_FACE, *_LEGS, *_ARMS),
    "Right first": tuple(map(mirror_name, _COCO)),
    "Wrists first": (*_FACE, *_ARMS[:2], *_ARMS[4:], *_ARMS[2:4], *_LEGS),
}


def draw_files(pack: Path, pose_count: int) -> list[Floats]:
    """Return draws of a COCO pack's poses, each as poses x keypoints x (x, y, v)."""
    with zipfile.ZipFile(pack) as archive:
        annotations = json.loads(archive.read("annotations.json"))["annotations"]
    poses = np.array([annotation["keypoints"] for annotation in annotations], float).reshape(len(annotations), -1, 3)
    random = np.random.default_rng(0)
    return [random.choice(poses, pose_count, replace=False) for _ in range(_DRAWS)]


def iter_clips(pack: Path) -> Iterator[Floats]:
    """Yield each JHMDB clip as frames x COCO's 17 x (x, y, v). It has no eyes or ears."""
    with zipfile.ZipFile(pack) as archive:
        for member in sorted(name for name in archive.namelist() if name.endswith(".npz")):
            joints = np.load(io.BytesIO(archive.read(member)))["joints"]
            poses = np.zeros((len(joints), len(_COCO), 3))
            for name, places in zip(_JHMDB_NAMES, joints.swapaxes(0, 1), strict=True):
                if name in _COCO:
                    poses[:, _COCO.index(name)] = np.column_stack([places, np.full(len(places), VISIBLE)])
            yield poses


def guess_names(poses: Floats, order: Sequence[str]) -> tuple[str, ...] | None:
    """Put the first 17 points in this order, and return what the check takes the points for."""
    rows = [*COCO_SKELETON.indices(order), *range(len(_COCO), poses.shape[1])]
    places, v = poses[:, rows, :2], poses[:, rows, 2]
    layout, _ = find_fitting_layout(PoseSample(np.where(v[..., None] > 0, places, np.nan), v == VISIBLE, v > 0))
    return layout.names if layout else None


def score_files(title: str, files: Sequence[Floats]) -> list[str]:
    right_names = BENCHMARK_SKELETON.names[: files[0].shape[1]]
    guesses = [guess_names(poses, _COCO) for poses in files]
    taken = [format_percent(bool(guess_names(poses, order)) for poses in files) for order in _WRONG_ORDERS.values()]
    refused = format_percent(names is None for names in guesses)
    mistaken = format_percent(names not in (None, right_names) for names in guesses)
    return [title, str(len(files)), refused, mistaken, *taken]


def main(data: Path, split: str = "val") -> None:
    rows = [
        score_files(f"{name}, {count}", draw_files(data / "pose" / f"{name}-{split}.zip", count))
        for name in ("coco", "prostheses")
        for count in _POSE_COUNTS
    ]
    rows.append(score_files("jhmdb, a clip", list(iter_clips(data / "pose" / f"jhmdb-{split}.zip"))))
    header = ["Pack, poses", "Files", "Refused", "Mistaken", *_WRONG_ORDERS]
    print_table("Per cent of files: in the right order, and taken without a question in each wrong one", header, rows)


if __name__ == "__main__":
    typer.run(main)
