"""Events, activities and joint centres from laboratories' markers: python -m benchmarks.marker_files DATA"""

import csv
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.measuring import print_table
from limbwise.analysis.gait.activity import Activity, classify_activity
from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.gait.events import find_events
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.core.skeleton_3d import JOINTS
from limbwise.core.trajectories import EVENT_KINDS, SIDES, GaitEvent, Trajectories
from limbwise.io.formats.c3d import parse_c3d
from limbwise.io.formats.joint_centres import estimate_joint_centres
from limbwise.io.formats.marker_file import read_marker_file
from limbwise.io.formats.marker_names import Landmarks
from tests.support.gait_laboratory import (
    VIDEO_FPS,
    LaboratoryWalk,
    fit_speed_fractions,
    match_events,
    read_plate_trial,
    read_walks,
)

_SKIN_MARKERS = ("SACR", *(side + name for side in "LR" for name in ("ASI", "KNE", "ANK", "HEE", "TOE", "SHO")))


def score_events(title: str, detected: Sequence[tuple[LaboratoryWalk, list[GaitEvent]]]) -> list[str]:
    row = [title]
    for kind in EVENT_KINDS:
        match = match_events(detected, kind)
        row += [
            f"{len(match.errors)} of {len(match.errors) + match.missed}, {match.false} false",
            f"{match.milliseconds:.1f} ({1000 * np.mean(match.errors):+.1f}), {1000 * np.abs(match.errors).max():.0f}",
        ]
    return row


def print_events(data: Path) -> None:
    walks = read_walks(data / "gait")
    fractions, overall = fit_speed_fractions(walks)
    print(f"Fitted to everyone: {overall}")
    rows = []
    for title, without in {"heels and toes": ("shoulder",), "ankles": ("shoulder", "heel", "toe")}.items():
        for fps in (100, VIDEO_FPS):
            detected = [
                (walk, find_events(lowpass_filter(walk.resample(fps, without)), fractions[walk.person]))
                for walk in walks
            ]
            rows.append(score_events(f"Walks by {title}, {fps} Hz, each person left out of the fit", detected))
    for name in ("walk", "run"):
        trial = read_plate_trial(data / "laboratory", name)
        for paths in (trial.paths, trial.resample(VIDEO_FPS, without=())):
            events = find_events(lowpass_filter(paths))
            rows.append(score_events(f"Treadmill {name}, {paths.fps:.0f} Hz, against the plates", [(trial, events)]))
    errors = "Mean error (bias), worst, ms"
    print_table("Events", ["Input", "Strikes found", errors, "Offs found", errors], rows)


def print_activities(mocap: Path) -> None:
    counts: dict[str, Counter[Activity]] = defaultdict(Counter)
    for split in ("train", "val"):
        with (mocap / f"{split}.csv").open(encoding="utf-8") as file, np.load(mocap / f"{split}.npz") as clips:
            for row in csv.DictReader(file):
                if row["category"] in ("walk", "run"):
                    points = dict(zip(JOINTS, clips[row["clip"]].astype(float).swapaxes(0, 1), strict=True))
                    counts[row["category"]][classify_activity(lowpass_filter(Trajectories(points, VIDEO_FPS)))] += 1
    rows = [[category, *(str(found[activity]) for activity in Activity)] for category, found in counts.items()]
    print_table("CMU's clips, by what we take them for", ["CMU's category", *Activity], rows)


def print_joint_centres(path: Path) -> None:
    """Compare what we estimate from the markers on the skin with the joint centres that Plug-in Gait computed."""
    theirs = read_marker_file(path, {}).paths
    table = parse_c3d(path.read_bytes(), lambda names: [names.index(name) for name in _SKIN_MARKERS])
    names = [name if name in _SKIN_MARKERS else "" for name in table.names]
    estimated = estimate_joint_centres(Landmarks(replace(table, names=names), {})).points
    ours = replace(theirs, points={name: np.roll(z_up, -1, axis=1) for name, z_up in estimated.items()})
    their_angles, our_angles = (compute_joint_angles(lowpass_filter(paths)) for paths in (theirs, ours))
    rows = []
    for joint in ("hip", "knee", "ankle"):
        offsets = [ours.points[f"{side}_{joint}"] - theirs.points[f"{side}_{joint}"] for side in SIDES]
        differences = [our_angles[joint, side] - their_angles[joint, side] for side in SIDES]
        millimetres = 1000 * np.nanmean(np.linalg.norm(offsets, axis=-1))
        rows.append([joint, f"{millimetres:.0f}", f"{np.nanmean(np.abs(differences)):.1f}"])
    print_table("From the skin's markers, against Plug-in Gait's centres", ["Joint", "Centre, mm", "Angle, °"], rows)


def main(data: Path) -> None:
    print_events(data)
    print_activities(data / "mocap")
    print_joint_centres(data / "laboratory" / "walk.c3d")


if __name__ == "__main__":
    typer.run(main)
