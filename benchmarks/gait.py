"""Gait events and angles against the laboratories' own: python -m benchmarks.gait DATA

To test the whole chain, it films their walks with a synthetic camera, adds the starter's keypoint error, and then
measures them as it would a video.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import read_examples
from benchmarks.measuring import format_percent, print_table
from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.events import SpeedFractions, find_events
from limbwise.analysis.gait.heading import measure_leg_length
from limbwise.analysis.gait.lifter_input import build_lifter_input
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.temporal.evidence import Stretch
from limbwise.analysis.temporal.motion import ImageMotion
from limbwise.analysis.temporal.paths import fit_path
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.lifting import lift_to_3d
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.core.anatomy import Anatomy
from limbwise.core.examples import Example
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import EVENT_KINDS, SIDES
from limbwise.models.keypoints.estimator import BoxedPerson
from tests.support.cameras import Camera
from tests.support.gait_laboratory import (
    VIDEO_FPS,
    LaboratoryWalk,
    fit_speed_fractions,
    match_events,
    read_walks,
)

_DRAWS_PER_WALK = 5
_JOINTS = ("hip", "knee", "ankle", "shoulder")
_MIN_UPRIGHT_ASPECT = 1.8
_LEG_FRACTION_OF_HEIGHT = 0.48
_MEDIAN_DISTANCE_IN_SIGMAS = np.sqrt(np.log(4))
"""Of a round Gaussian in two dimensions."""
_MEASURES = {"cadence": "cadence", "stance_percent": "stance", "step_length": "step_length", "speed": "speed"}
"""The laboratories' name for each measure, and ours."""
AnalysedWalks = Sequence[tuple[LaboratoryWalk, GaitAnalysis]]


@dataclass(frozen=True)
class Filming:
    """How a walk is filmed, and how wrong its keypoints then are."""

    errors: dict[str, float] = field(default_factory=dict)
    """Each joint's median error, as a fraction of the person's height."""
    camera: Camera = field(default_factory=Camera)
    degrees_from_side: float = 0
    lasting_fraction: float = 0
    """The fraction of the error's variance that stays the same throughout."""


def measure_starter_errors(data: Path) -> dict[str, float]:
    """Return each joint's median distance from its label, in heights, for upright people who are seen whole."""
    legs = {*Limb.LEFT_LEG.joints, *Limb.RIGHT_LEG.joints}

    def is_upright_and_whole(person: Example) -> bool:
        left, top, right, bottom = person.box
        return person.labelled_points.keys() >= legs and bottom - top > _MIN_UPRIGHT_ASPECT * (right - left)

    people = list(filter(is_upright_and_whole, read_examples(data / "pose" / "coco-val.zip")))
    estimator = run_job(ModelCache().estimator("starter"))
    poses = estimator.estimate([BoxedPerson(person.picture(), person.box) for person in people])
    errors = defaultdict(list)
    for person, pose in zip(people, poses, strict=True):
        height = person.box[3] - person.box[1]
        labelled = person.labelled_points
        for joint in _JOINTS:
            for name in (f"left_{joint}", f"right_{joint}"):
                if name in labelled:
                    errors[joint].append(np.linalg.norm(labelled[name] - pose[name].place) / height)
    return {joint: float(np.median(errors[joint])) for joint in _JOINTS}


def analyse_markers(walk: LaboratoryWalk) -> GaitAnalysis:
    return analyse_gait(GaitTrial(person="", visit="", anatomy=Anatomy(), worn={}, paths_3d=walk.resample(VIDEO_FPS)))


def analyse_filmed(walk: LaboratoryWalk, filming: Filming, seed: int) -> GaitAnalysis:
    camera = filming.camera
    paths = walk.resample(VIDEO_FPS, without=("heel", "toe"))
    joints = np.stack(list(paths.points.values()), 1)
    in_camera = camera.to_camera_axes(
        joints, paths.midpoint("hip"), walk.side_on + np.radians(filming.degrees_from_side)
    )
    frames, count, _ = in_camera.shape
    pixel_heights = measure_leg_length(paths) / _LEG_FRACTION_OF_HEIGHT * camera.focal / in_camera[:, :1, 2:]

    random = np.random.default_rng(seed)
    medians = np.array([filming.errors.get(name.partition("_")[2], 0) for name in paths.points])
    sigmas = medians[:, None] / _MEDIAN_DISTANCE_IN_SIGMAS
    jitter = np.sqrt(1 - filming.lasting_fraction) * random.normal(size=(frames, count, 2))
    offset = np.sqrt(filming.lasting_fraction) * random.normal(size=(count, 2))
    pixels = camera.to_pixels(in_camera) + (jitter + offset) * sigmas * pixel_heights

    # There is no picture whose motion could steady the points, so only their own steps do.
    sizes, unlabelled = np.full(frames, pixel_heights.mean()), np.zeros(frames, bool)
    for path in pixels.swapaxes(0, 1):
        path[:] = fit_path(
            path, np.ones(frames), unlabelled, np.diff(path, axis=0), Stretch(sizes, VIDEO_FPS, ImageMotion([]))
        )
    y_up = np.concatenate([pixels * [1, -1], np.zeros((frames, count, 1))], -1).swapaxes(0, 1)
    paths_2d = replace(paths, points=dict(zip(paths.points, y_up, strict=True)), is_2d=True)
    lifter_input = build_lifter_input(paths_2d, Anatomy(), {}, camera.size)
    trial = GaitTrial(
        person="",
        visit="",
        anatomy=Anatomy(),
        worn={},
        paths_3d=lifter_input.name_joints(paths_2d, lift_to_3d(lifter_input.keypoints), guessed=False),
        paths_2d=paths_2d,
        metres_per_pixel=camera.distance / camera.focal,
    )
    return analyse_gait(trial)


def score_events(analysed: AnalysedWalks, constants: dict[str, SpeedFractions]) -> list[str]:
    detected = [(walk, find_events(analysis.paths, constants[walk.person])) for walk, analysis in analysed]
    strikes, offs = (match_events(detected, kind) for kind in EVENT_KINDS)
    knee_errors = [
        walk.angle_error(f"{side}_knee", analysis.angles[analysis.space]["knee", side], analysis.paths.times)
        for walk, analysis in analysed
        for side in SIDES
    ]
    return [
        f"{100 * strikes.found_share:.1f}, {100 * offs.found_share:.1f}",
        f"{100 * strikes.false_share:.1f}, {100 * offs.false_share:.1f}",
        f"{strikes.milliseconds:.1f}",
        f"{offs.milliseconds:.1f}",
        f"{np.mean(knee_errors):.2f}",
    ]


def print_event_table(walks: Sequence[LaboratoryWalk], errors: dict[str, float]) -> None:
    constants, overall = fit_speed_fractions(walks)
    print(f"Fitted to everyone: {overall}")
    filmings = {
        "From the side, exact": Filming(),
        "From the side": Filming(errors),
        "From the side, half of the error lasting": Filming(errors, lasting_fraction=0.5),
        "From the side, with half the error": Filming({joint: error / 2 for joint, error in errors.items()}),
        "From the side, panning": Filming(errors, Camera(pans=True)),
        "45° from the side": Filming(errors, degrees_from_side=45),
        "From the front": Filming(errors, Camera(distance=7), degrees_from_side=90),
    }
    rows = [["Joints at 30 fps", *score_events([(walk, analyse_markers(walk)) for walk in walks], constants)]]
    for title, filming in filmings.items():
        analysed = [
            (walk, analyse_filmed(walk, filming, seed=_DRAWS_PER_WALK * number + draw))
            for number, walk in enumerate(walks)
            for draw in range(_DRAWS_PER_WALK)
        ]
        in_2d = format_percent(analysis.paths.is_2d for _, analysis in analysed)
        rows.append([title, *score_events(analysed, constants), in_2d])
    header = ["Input", "Found, %", "False, %", "Strike, ms", "Off, ms", "Knee, °", "Measured in 2D, %"]
    print_table("Against the laboratories, each person left out of the fit", header, rows)


def print_measure_table(walks: Sequence[LaboratoryWalk], errors: dict[str, float]) -> None:
    walks = [walk for walk in walks if walk.figures]
    inputs = {
        "Joints at 30 fps": [analyse_markers(walk) for walk in walks],
        "From the side": [analyse_filmed(walk, Filming(errors), seed=0) for walk in walks],
        "Panning": [analyse_filmed(walk, Filming(errors, Camera(pans=True)), seed=0) for walk in walks],
    }
    rows = []
    for title, analyses in inputs.items():
        row = [title]
        for theirs, ours in _MEASURES.items():
            differences = [
                abs((analysis.gait.overall(ours) or np.nan) - walk.figures[theirs].mean())
                for walk, analysis in zip(walks, analyses, strict=True)
            ]
            row.append(f"{np.mean(differences):.2f}")
        rows.append(row)
    print_table("Mean difference from the laboratories' own measures", ["Input", *_MEASURES.values()], rows)


def main(data: Path) -> None:
    walks = read_walks(data / "gait")
    errors = measure_starter_errors(data)
    listed = ", ".join(f"{joint} {100 * error:.1f}" for joint, error in errors.items())
    print(f"The starter's median error, in % of height: {listed}")
    print_event_table(walks, errors)
    print_measure_table(walks, errors)


if __name__ == "__main__":
    typer.run(main)
