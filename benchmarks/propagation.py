"""Spreading beside linear interpolation, with a label every 15th frame: python -m benchmarks.propagation DATA

The clips are synthetic, so that the true paths are known, and no model proposes anything in them.
"""

import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import typer

from benchmarks.keypoint_scoring import MOCAP_JOINTS, read_examples
from benchmarks.measuring import show
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.correction.propagate import propagate_labels
from limbwise.app.jobs.correction.requests import PropagateRequest
from limbwise.arrays import Floats, Image
from limbwise.core.examples import Example
from limbwise.core.skeleton import COCO_NAMES, Limb
from limbwise.store.project import Project
from limbwise.video.source import open_source

GAP, _FRAMES, _HEIGHT, _SIDE = 15, 31, 300, 520
Clip = tuple[list[Image], dict[str, Floats]]
_BONES: list[tuple[str, str, int]] = [
    ("left_shoulder", "left_hip", 20),
    ("right_shoulder", "right_hip", 20),
    ("left_shoulder", "right_shoulder", 11),
    *((limb.joints[i], limb.joints[i + 1], 9 if limb.is_arm else 13) for limb in Limb for i in (0, 1)),
]


def figures(mocap: Path, photographs: Sequence[Example], count: int, random: np.random.Generator) -> Iterator[Clip]:
    """Recorded motion from a random side. Each bone wears a patch of a photograph, and nearer ones hide the others."""
    clips = [joints for joints in np.load(mocap).values() if len(joints) >= _FRAMES]
    for index in random.permutation(len(clips))[:count]:
        start, angle = random.integers(len(clips[index]) - _FRAMES + 1), random.uniform(0, 2 * math.pi)
        joints = clips[index][start : start + _FRAMES].astype(float)
        view = np.array([[math.cos(angle), 0, -math.sin(angle)], [0, -1, 0], [math.sin(angle), 0, math.cos(angle)]])
        seen = (joints - joints[:, 0].mean(0)) @ view * _HEIGHT / 1.7 + _SIDE / 2
        paths = {name: seen[:, row] for name, row in MOCAP_JOINTS.items()}
        ground, *cloths = (photographs[i].picture() for i in random.integers(len(photographs), size=1 + len(_BONES)))
        pictures = []
        for frame in range(_FRAMES):
            picture = cv2.resize(ground, (_SIDE, _SIDE))
            for (a, b, radius), cloth in sorted(
                zip(_BONES, cloths, strict=True),
                key=lambda bone: -paths[bone[0][0]][frame, 2] - paths[bone[0][1]][frame, 2],
            ):
                _draw_bone(np.asarray(picture, np.uint8), paths[a][frame, :2], paths[b][frame, :2], radius, cloth)
            pictures.append((picture + random.normal(0, 2, (_SIDE, _SIDE, 1))).clip(0, 255).astype(np.uint8))
        yield pictures, {name: path[:, :2] for name, path in paths.items()}


def _draw_bone(picture: Image, start: Floats, stop: Floats, radius: int, cloth: Image) -> None:
    along = (stop - start) / (np.linalg.norm(stop - start) + 1e-6)
    matrix = np.column_stack([(stop - start) / 70 + 1e-3 * along, along[::-1] * (-1, 1), start])
    matrix[:, 2] -= matrix[:, :2] @ (20, 30)
    worn = cv2.warpAffine(
        cv2.resize(cloth, (110, 60), interpolation=cv2.INTER_AREA),
        matrix,
        (_SIDE, _SIDE),
        borderMode=cv2.BORDER_REFLECT,
    )
    (x0, y0), (x1, y1) = (np.round(16 * place).astype(int).tolist() for place in (start, stop))
    covered = cv2.line(np.zeros((_SIDE, _SIDE), np.uint8), (x0, y0), (x1, y1), (1,), 2 * radius, shift=4)
    cv2.copyTo(worn, covered, picture)


def warps(photographs: Sequence[Example], count: int, random: np.random.Generator) -> Iterator[Clip]:
    """Real photographs that sway and ripple, with the keypoints that people labelled on them."""
    for example in photographs[:count]:
        phases, picture = random.uniform(0, 2 * math.pi, 4), example.picture()
        speeds = random.uniform(0.6, 1.3, 4) * 2 * math.pi / 30

        def source(places: Floats, frame: int, phases: Floats = phases, speeds: Floats = speeds) -> Floats:
            angles = phases + speeds * frame
            return np.asarray(places + 14 * np.sin(angles[:2]) + 9 * np.sin(places[..., ::-1] / 60 + angles[2:]))

        grid = np.indices(picture.shape[:2])[::-1].transpose(1, 2, 0).astype(float)
        pictures = [
            np.asarray(cv2.remap(picture, source(grid, frame).astype(np.float32), None, cv2.INTER_LINEAR), np.uint8)
            for frame in range(_FRAMES)
        ]
        paths = np.repeat(example.points[None, : len(COCO_NAMES)], _FRAMES, 0)
        for frame in list(range(_FRAMES)) * 12:
            paths[frame] -= source(paths[frame], frame) - example.points[: len(COCO_NAMES)]
        yield pictures, {name: paths[:, row] for row, name in enumerate(COCO_NAMES) if example.placed[row]}


def errors(clip: Clip) -> tuple[Floats, Floats]:
    """Return each unlabelled point's error by spreading, and by linear interpolation."""
    pictures, size = clip[0], np.array(clip[0][0].shape[1::-1])
    paths = {name: path for name, path in clip[1].items() if ((path >= 0) & (path <= size - 1)).all()}
    labelled, others = range(0, _FRAMES, GAP), [frame for frame in range(_FRAMES) if frame % GAP]
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder, "project"), writable=True) as project:
        for frame, picture in enumerate(pictures):
            PIL.Image.fromarray(picture).save(Path(folder, f"{frame}.bmp"))
        track = project.people.track(
            project.people.new_track(project.videos.add(run_job(open_source(Path(folder)))).id)
        )
        with project.transaction():
            for frame in labelled:
                places = np.array([path[frame] for path in clip[1].values()])
                project.labelling("").set_box(track, frame, (*(places.min(0) - 20), *(places.max(0) + 20)))
                for name, path in paths.items():
                    project.labelling("").place_point(track, frame, name, tuple(path[frame].tolist()))
        found = (
            run_job(propagate_labels(PropagateRequest(project.folder, track.id, GAP, tuple(paths)))) if paths else {}
        )
    ours, straight = [], []
    for name, path in paths.items():
        line = np.column_stack([np.interp(range(_FRAMES), labelled, path[labelled, axis]) for axis in (0, 1)])
        straight += [math.dist(line[frame], path[frame]) for frame in others]
        ours += [
            math.dist(point.place if (point := found[frame, name]) else line[frame], path[frame]) for frame in others
        ]
    return np.array(ours), np.array(straight)


def main(data: Path, clips: int = 20, split: str = "val") -> None:
    random, photographs, rows = np.random.default_rng(0), read_examples(data / "pose" / f"coco-{split}.zip"), []
    for title, made in (
        ("Motion capture on textured figures", figures(data / "mocap" / f"{split}.npz", photographs, clips, random)),
        ("Photographs under known warps", warps(photographs, clips, random)),
    ):
        ours, straight = (np.concatenate(part) for part in zip(*map(errors, made), strict=True))
        rows.append(
            [
                title,
                str(len(ours)),
                *(f"{x:.2f}" for x in (straight.mean(), ours.mean(), ours.mean() / straight.mean())),
            ]
        )
    show("Mean error in pixels", ["Clips", "Points", "Linear", "Spread", "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
