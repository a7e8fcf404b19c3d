"""Gait events and angles against the laboratories': python -m benchmarks.gait DATA

The whole chain films their walks with a synthetic camera, adds the starter's error, and measures as for a video.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import read_examples
from benchmarks.measuring import show
from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.events import find_events
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.analysis.gait.heading import leg_length
from limbwise.analysis.gait.lifter_input import build_lifter_input
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.temporal.smoothing import smooth_points
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.lifting import lift_to_3d
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import INDEX, Limb
from limbwise.core.trajectories import EVENT_KINDS, SIDES, EventKind, GaitEvent
from limbwise.models.keypoints.estimator import BoxedPerson
from tests.support.cameras import Camera
from tests.support.gait_laboratory import LaboratoryWalk, match_events, read_walks

_SHARES, _DRAWS = np.arange(0.05, 0.96, 0.05), 5
_JOINTS = ("hip", "knee", "ankle", "shoulder")
Found = list[tuple[LaboratoryWalk, list[GaitEvent]]]


def left_out(walks: Sequence[LaboratoryWalk]) -> tuple[dict[str, dict[EventKind, float]], dict[EventKind, float]]:
    """Return each person's shares as fitted to all the others, and those fitted to everyone."""
    paths = [lowpass_filter(walk.at(30)) for walk in walks]
    tried = {
        float(share): [
            (w, find_events(p, dict.fromkeys(EVENT_KINDS, float(share)))) for w, p in zip(walks, paths, strict=True)
        ]
        for share in _SHARES
    }

    def fitted(without: str, kind: EventKind) -> float:
        return min(
            tried, key=lambda s: match_events((p for p in tried[s] if p[0].person != without), kind).milliseconds
        )

    shares = {
        person: {kind: fitted(person, kind) for kind in EVENT_KINDS} for person in ("", *(w.person for w in walks))
    }
    return shares, shares[""]


def starter_errors(data: Path) -> dict[str, float]:
    """Return each joint's median distance from its label, in heights, for upright people who are seen whole."""
    legs = [INDEX[name] for leg in (Limb.LEFT_LEG, Limb.RIGHT_LEG) for name in leg.joints]
    people = [
        one
        for one in read_examples(data / "pose" / "coco-val.zip")
        if one.placed[legs].all() and one.box[3] - one.box[1] > 1.8 * (one.box[2] - one.box[0])
    ]
    poses = run_job(ModelCache().estimator("starter")).estimate([BoxedPerson(one.picture(), one.box) for one in people])
    return {
        joint: float(
            np.median(
                [
                    np.linalg.norm(one.points[INDEX[name]] - pose[name].place) / (one.box[3] - one.box[1])
                    for one, pose in zip(people, poses, strict=True)
                    for name in (f"left_{joint}", f"right_{joint}")
                    if one.placed[INDEX[name]]
                ]
            )
        )
        for joint in _JOINTS
    }


def filmed(
    walk: LaboratoryWalk, camera: Camera, turn: float, errors: dict[str, float], lasting: float, seed: int
) -> GaitAnalysis:
    """`lasting` is the share of the error's variance that stays the same throughout."""
    paths, random = walk.at(30, ("heel", "toe")), np.random.default_rng(seed)
    seen = camera.seen(np.stack(list(paths.points.values()), 1), paths.midpoint("hip"), walk.side_on + np.radians(turn))
    heights = leg_length(paths) / 0.48 * camera.focal / seen[:, :1, 2:]
    spreads = np.array([errors.get(name.partition("_")[2], 0) for name in paths.points])[:, None] / np.sqrt(np.log(4))
    noise = (1 - lasting) ** 0.5 * random.normal(size=seen[..., :2].shape) + lasting**0.5 * random.normal(
        size=(seen.shape[1], 2)
    )
    places = camera.pixels(seen) + noise * spreads * heights
    places = smooth_points(places, np.ones(seen.shape[:2]), np.zeros(seen.shape[:2], bool), float(heights.mean()), 30)
    points = np.concatenate([places * [1, -1], 0 * places[..., :1]], -1).swapaxes(0, 1)
    flat = replace(paths, points=dict(zip(paths.points, points, strict=True)), is_2d=True)
    slots = build_lifter_input(flat, Anatomy(), {}, camera.size)
    spatial = slots.paths(flat, lift_to_3d(slots.keypoints), guessed=False)
    return analyse_gait(
        GaitTrial("", "", Anatomy(), {}, spatial, flat, metres_per_pixel=camera.distance / camera.focal)
    )


def main(data: Path) -> None:
    walks = read_walks(data / "gait")
    shares, overall = left_out(walks)
    print(f"Fitted to everyone: {overall}")
    header = ["Found, %", "False, %", "Strike, ms", "Off, ms", "Knee, °"]
    markers = [(walk, analyse_gait(GaitTrial("", "", Anatomy(), {}, walk.at(30)))) for walk in walks]
    rows = [["Joints at 30 fps", *_figures(markers, shares)]]
    errors = starter_errors(data)
    print(f"The starter's median error, in % of height: { {j: round(100 * e, 1) for j, e in errors.items()} }")
    trials = {
        "From the side, exact": (Camera(), 0, {}, 0.0),
        "From the side": (Camera(), 0, errors, 0.0),
        "From the side, half of the error lasting": (Camera(), 0, errors, 0.5),
        "From the side, with half the error": (Camera(), 0, {joint: size / 2 for joint, size in errors.items()}, 0.0),
        "From the side, panning": (Camera(pans=True), 0, errors, 0.0),
        "45° from the side": (Camera(), 45, errors, 0.0),
        "From the front": (Camera(distance=7), 90, errors, 0.0),
    }
    for title, how in trials.items():
        studies = [(w, filmed(w, *how, _DRAWS * row + n)) for row, w in enumerate(walks) for n in range(_DRAWS)]
        in_2d = np.mean([study.paths.is_2d for _, study in studies])
        rows.append([title, *_figures(studies, shares), f"{100 * in_2d:.0f}"])
    show("Against the laboratories, each person left out of the fit", ["Input", *header, "Measured in 2D, %"], rows)

    rows = []
    names = {"cadence": "cadence", "stance_percent": "stance", "step_length": "step_length", "speed": "speed"}
    for title, camera in (("Joints at 30 fps", None), ("From the side", Camera()), ("Panning", Camera(pans=True))):
        gaits = [
            (walk, filmed(walk, camera, 0, errors, 0, 0).gait if camera else study.gait)
            for walk, study in markers
            if walk.figures
        ]
        misses = [
            [abs((g.overall(ours) or np.nan) - w.figures[name].mean()) for w, g in gaits]
            for name, ours in names.items()
        ]
        rows.append([title, *(f"{np.mean(one):.2f}" for one in misses)])
    show("Mean difference from the laboratories' own figures", ["Input", *names.values()], rows)


def _figures(pairs: list[tuple[LaboratoryWalk, GaitAnalysis]], shares: dict[str, dict[EventKind, float]]) -> list[str]:
    found: Found = [(walk, find_events(study.paths, shares[walk.person])) for walk, study in pairs]
    strikes, offs = (match_events(found, kind) for kind in EVENT_KINDS)
    knees = [w.angle_error(f"{s}_knee", p.angles[p.space]["knee", s], p.paths.times) for w, p in pairs for s in SIDES]
    return [
        f"{100 * strikes.found_share:.1f}, {100 * offs.found_share:.1f}",
        f"{100 * strikes.false_share:.1f}, {100 * offs.false_share:.1f}",
        *(f"{one.milliseconds:.1f}" for one in (strikes, offs)),
        f"{np.mean(knees):.2f}",
    ]


if __name__ == "__main__":
    typer.run(main)
