"""Export a synthetic project, and have other tools' own readers read it: make readers

Those tools are installed apart from Limbwise, in the folder that is given, and `other_readers.py` runs them.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from limbwise.app.cli.main import run_command
from limbwise.app.cli.terminal import run_job
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, PointState
from limbwise.core.mask import Mask
from limbwise.core.pose import Track
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.store.project import Project
from limbwise.video.source import open_source

_VIDEO_NAMES = ("walk", "Lauf über", "歩く")
_FRAMES = range(2)
_IMAGE_SHAPE = (120, 200, 3)
_BODY_MASK = Mask.from_bitmap(np.ones((110, 150), bool), 50, 10)
_ON_THE_EDGE = (199.5, -0.4)
_BEYOND_THE_EDGE = (204, 50)
_COCO_VISIBILITY = {PointState.VISIBLE: 2, PointState.OCCLUDED: 1}


def label_frame(project: Project, track: Track, frame: int, random: np.random.Generator) -> list[list[float]]:
    """Label a pose with an occluded point, one on the frame's edge and one beyond it. Return its COCO triples."""
    labelling = project.labelling("script")
    labelling.paint_mask(track, frame, BODY, _BODY_MASK, "Paint")
    present = BENCHMARK_SKELETON.subset(track.anatomy.present)
    points = {name: tuple(random.uniform(50, 110, 2).round(1)) for name in present}
    points |= {"nose": _ON_THE_EDGE, "left_wrist": _BEYOND_THE_EDGE}
    for name, (x, y) in points.items():
        labelling.place_point(track, frame, name, (float(x), float(y)))
    labelling.set_state(track, frame, "left_hip", PointState.OCCLUDED)
    pose = project.poses.for_track(track, frame)
    return [[*pose.placed.get(name, (0, 0)), _COCO_VISIBILITY.get(pose.state(name), 0)] for name in BENCHMARK_SKELETON]


def make_project(folder: Path) -> dict[str, list[list[float]]]:
    """Make a project of people with a below-knee difference, and return the triples by each image's stem."""
    random = np.random.default_rng(0)
    truth = {}
    with Project(folder / "project", writable=True) as project:
        for number, name in enumerate(_VIDEO_NAMES):
            images = folder / name
            images.mkdir()
            for frame in _FRAMES:
                noise = random.integers(0, 255, _IMAGE_SHAPE, np.uint8)
                PIL.Image.fromarray(noise).save(images / f"{number}{frame}.png")
            video = project.videos.add(run_job(open_source(images)))
            track_id = project.people.new_track(video.id)
            anatomy = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])
            project.people.set_anatomy(project.people.track(track_id), anatomy, "script")
            for frame in _FRAMES:
                truth[f"{number}{frame}"] = label_frame(project, project.people.track(track_id), frame, random)
    return truth


def main(readers: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "truth.json").write_text(json.dumps(make_project(folder)))
        for name in ("mmpose", "yolo", "labelme", "coco", "posetrack", "cvat", "deeplabcut", "sleap"):
            if run_command(["export", str(folder / "project"), str(folder / name), "--format", name, "--images"]):
                raise typer.Exit(1)
        environment = os.environ | {
            "PYTHONPATH": str(readers.absolute()),
            "YOLO_OFFLINE": "1",
            "YOLO_CONFIG_DIR": scratch,
        }
        command = [sys.executable, "-P", str(Path(__file__).with_name("other_readers.py")), scratch]
        raise typer.Exit(subprocess.run(command, env=environment).returncode)


if __name__ == "__main__":
    typer.run(main)
