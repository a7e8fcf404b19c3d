"""A prosthesis that looks like the other leg: python -m benchmarks.declared_prosthesis DATA [--sheets FOLDER]

Two whole-bodied walkers are tracked as they are, with a prosthesis declared below the left knee, and with that shin and
foot also boxed. Their gait should come out the same each time.
"""

import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import typer

from benchmarks.gait_clips import SAMPLE, SIDE_WALK
from benchmarks.measuring import print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.gait.analyse import analyse_track
from limbwise.app.jobs.inference.model_cache import shared_model_cache
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.arrays import Box, Image
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb, bones_to_draw
from limbwise.core.trajectories import SIDES
from limbwise.models.crop import Crop
from limbwise.store.project import Project
from limbwise.video.source import open_source

_CLIPS = ((SAMPLE, 78), (SIDE_WALK, 100))
"""Each with the frame in which the shin is boxed."""
_LIMB = Limb.LEFT_LEG
_TILE_SIZE = (130, 200)
_SHEET_SHAPE = (4, 11)


def track_and_measure(plan: AnnotationPlan) -> tuple[list[Pose], float, list[int]]:
    """Return the poses, the cadence, and each side's number of strides."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_job(annotate(plan, folder / "project", folder / "coco.json", "benchmark", shared_model_cache()))
        with Project(folder / "project") as project:
            (track,) = project.people.tracks(project.videos.all()[0].id)
            gait = run_job(analyse_track(project, track)).gait
            poses = [project.poses.for_track(track, frame) for frame in plan.frames]
    cadences = [value for side in SIDES for value in gait.values.get(("cadence", side), ())]
    strides = [sum(stride.side == side for stride in gait.strides) for side in SIDES]
    return poses, float(np.mean(cadences or np.nan)), strides


def box_shin(pose: Pose) -> Box:
    knee, ankle = (np.array(pose.placed[name]) for name in _LIMB.joints[1:])
    places = np.array([(2 * knee + ankle) / 3, ankle, *(pose.placed[name] for name in _LIMB.foot_points)])
    margin = 0.15 * np.linalg.norm(ankle - knee)
    left, top, right, bottom = np.r_[places.min(0) - margin, places.max(0) + margin].tolist()
    return left, top, right, bottom


def draw_pose(picture: Image, pose: Pose) -> Image:
    """Draw the left side in blue, the right in yellow, and the prosthesis's mask in purple."""
    picture = picture.copy()
    if _LIMB in pose.parts:
        pixels = pose.parts[_LIMB].mask.crop_bitmap((0, 0, picture.shape[1], picture.shape[0]))
        picture[pixels] = picture[pixels] // 2 + (110, 0, 110)
    crop = Crop.around(pose.box or (0, 0, 1, 1), _TILE_SIZE, 1.05)
    tile = crop.cut(picture)
    places = {name: crop.to_crop(np.array(place)).round().astype(int).tolist() for name, place in pose.placed.items()}
    for first, second in bones_to_draw(places):
        colour = (0, 230, 255) if "left" in second else (255, 200, 0)
        cv2.line(tile, places[first], places[second], colour, 1, cv2.LINE_AA)
    cv2.putText(tile, str(pose.frame), (2, 12), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 255))
    return tile


def save_sheet(plan: AnnotationPlan, poses: list[Pose], file: Path) -> None:
    rows, columns = _SHEET_SHAPE
    chosen = [poses[row] for row in np.linspace(0, len(poses) - 1, rows * columns).round().astype(int)]
    with closing(plan.source.open_reader()) as reader:
        tiles = [draw_pose(reader.read(pose.frame), pose) for pose in chosen]
    file.parent.mkdir(parents=True, exist_ok=True)
    strips = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    PIL.Image.fromarray(np.vstack(strips)).save(file)


def main(data: Path, model: str = "starter", sheets: Path | None = None) -> None:
    rows = []
    for clip, boxed_frame in _CLIPS:
        source = run_job(open_source(clip.locate(data)))
        settings = ModelSettings(keypoints=model)
        intact = AnnotationPlan(source, clip.frames, clip.frames[0], settings, clip.first_box, Anatomy(declared=True))
        results = {"intact": track_and_measure(intact)}
        declared = replace(intact, anatomy=Anatomy.from_levels([(_LIMB, Level.BELOW)]), prostheses={_LIMB: None})
        results["declared"] = track_and_measure(declared)
        pose = results["intact"][0][boxed_frame - clip.frames.start]
        boxed = replace(declared, at=boxed_frame, box=pose.box, prostheses={_LIMB: box_shin(pose)})
        results["boxed"] = track_and_measure(boxed)
        for title, (poses, cadence, strides) in results.items():
            change = 100 * (cadence / results["intact"][1] - 1)
            rows.append([clip.name, title, f"{cadence:.1f}", f"{change:+.1f}", " / ".join(map(str, strides))])
            if sheets:
                save_sheet(intact, poses, sheets / f"{clip.name}-{title}.png")
    print_table("A declared prosthesis", ["Clip", "Left leg", "Cadence", "Change, %", "Strides, left / right"], rows)


if __name__ == "__main__":
    typer.run(main)
