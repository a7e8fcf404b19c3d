"""Export a synthetic project, and have other tools' own readers read it: make readers

They are installed apart from Limbwise, in the folder that is given, and run in another process.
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
from limbwise.core.skeleton import NAMES, Limb
from limbwise.store.project import Project
from limbwise.video.source import open_source


def make_project(folder: Path) -> dict[str, list[list[float]]]:
    """Return each picture's 25 points. They include one on the frame's edge, one beyond it, and an end."""
    random, truth = np.random.default_rng(0), {}
    with Project(folder / "project", writable=True) as project:
        for number, name in enumerate(("walk", "Lauf über", "歩く")):
            (folder / name).mkdir()
            for frame in range(2):
                PIL.Image.fromarray(random.integers(0, 255, (120, 200, 3), np.uint8)).save(
                    folder / name / f"{number}{frame}.png"
                )
            track = project.people.track(
                project.people.new_track(project.videos.add(run_job(open_source(folder / name))).id)
            )
            project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "script")
            track, labels = project.people.track(track.id), project.labelling("script")
            for frame in range(2):
                labels.paint_mask(track, frame, BODY, Mask.from_bitmap(np.ones((110, 150), bool), 50, 10), "Paint")
                places = {
                    point: tuple(random.uniform(50, 110, 2).round(1))
                    for point in NAMES
                    if point in track.anatomy.present
                }
                for point, (x, y) in (places | {"nose": (199.5, -0.4), "left_wrist": (204, 50)}).items():
                    labels.place_point(track, frame, point, (float(x), float(y)))
                labels.set_state(track, frame, "left_hip", PointState.OCCLUDED)
                pose = project.poses.for_track(track, frame)
                v = {PointState.VISIBLE: 2, PointState.OCCLUDED: 1}
                truth[f"{number}{frame}"] = [[*pose.placed.get(n, (0, 0)), v.get(pose.state(n), 0)] for n in NAMES]
    return truth


def main(readers: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "truth.json").write_text(json.dumps(make_project(folder)))
        for form in ("mmpose", "yolo", "labelme"):
            if run_command(["export", str(folder / "project"), str(folder / form), "--format", form]):
                raise typer.Exit(1)
        settings = {"PYTHONPATH": str(readers.absolute()), "YOLO_OFFLINE": "1", "YOLO_CONFIG_DIR": scratch}
        reading = [sys.executable, "-P", str(Path(__file__).with_name("readers_apart.py")), scratch]
        raise typer.Exit(subprocess.run(reading, env=os.environ | settings).returncode)


if __name__ == "__main__":
    typer.run(main)
