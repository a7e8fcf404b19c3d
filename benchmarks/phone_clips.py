"""Gait figures from real video, with no corrections: python -m benchmarks.phone_clips DATA

OpenCap's two takes are scored against their markers. The other clips have no truth, but their people are whole-bodied,
so the two knees should agree, and a pan should not change a speed. With --reports, each clip's report is saved there.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks import gait_clips
from benchmarks.measuring import print_table
from limbwise.analysis.gait import result_tables
from limbwise.analysis.gait.activity import Activity
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.gait.reference import load_reference
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.gait.analyse import analyse_track
from limbwise.app.jobs.gait.report import write_gait_files
from limbwise.core import lengths
from limbwise.core.trajectories import SIDES, Side, Trajectories
from limbwise.store.project import Project

WITH_MARKERS = (gait_clips.OPENCAP_WALK, gait_clips.OPENCAP_SQUAT)
FROM_THE_SIDE = {
    "sample": gait_clips.SAMPLE,
    "sample, panned": replace(gait_clips.SAMPLE, pan=2),
    "side_walk": gait_clips.SIDE_WALK,
    "treadmill_run": gait_clips.TREADMILL_RUN,
}
_MARKER_FPS = 100
_MARKER_JOINTS = ("hip", "knee", "ankle", "shoulder")
_NOMINAL_HEIGHT = "1.70 m"
"""Nobody's is known. It only lets two speeds of one person be compared."""
_SIDE_MEASURES = ("cadence", "speed", "stance", "knee_swing_peak", "foot_at_contact")


def analyse_project(folder: Path) -> GaitAnalysis:
    with Project(folder, writable=True) as project:
        (track,) = project.people.tracks(project.videos.all()[0].id)
        project.people.set_fields(track, {lengths.HEIGHT_FIELD: _NOMINAL_HEIGHT})
        return run_job(analyse_track(project, project.people.track(track.id)))


def read_markers(file: Path) -> Trajectories:
    table = np.genfromtxt(file, delimiter=",", names=True)
    points = {
        f"{side}_{joint}": np.stack([table[f"{joint}_{side[0]}_{axis}"] for axis in "xyz"], 1)
        for side in SIDES
        for joint in _MARKER_JOINTS
    }
    return Trajectories(points, _MARKER_FPS)


def score_angle(analysis: GaitAnalysis, markers: Trajectories, joint: str) -> list[str]:
    """Return the mean absolute error with the bias, and the share of frames that have the angle. Both legs count."""
    times = analysis.paths.times
    has_markers = times <= markers.times[-1]
    true_angles = compute_joint_angles(markers)
    missing = np.full(len(times), np.nan)
    errors = np.array(
        [
            analysis.angles["3D"].get((joint, side), missing)
            - np.interp(times, markers.times, true_angles[joint, side])
            for side in SIDES
        ]
    )[:, has_markers]
    return [f"{np.nanmean(abs(errors)):.1f} ({np.nanmean(errors):+.1f})", f"{100 * np.isfinite(errors).mean():.0f}"]


def format_sides(analysis: GaitAnalysis, measures: Sequence[str]) -> list[str]:
    return [
        " / ".join(result_tables.format_measure(analysis, measure, side) or "left out" for side in SIDES)
        for measure in measures
    ]


def compare_ankle(analysis: GaitAnalysis, side: Side) -> str:
    """Return an ankle's least and greatest angle and, in a walk, its mean distance from the reference's curve."""
    extremes = analysis.ranges["2D"].get(("ankle", side))
    if not extremes:
        return "left out"
    cycle = np.nanmean(analysis.gait.cycles(side, analysis.angles["2D"]["ankle", side], analysis.paths.times), 0)
    distance = np.nanmean(abs(cycle - load_reference().angles["ankle"].mean))
    beside = f" ({distance:.1f})" if analysis.activity is Activity.WALKING else ""
    return f"{extremes.minimum:.0f} to {extremes.maximum:.0f}{beside}"


def main(
    data: Path, model: str = "starter", work: Path = Path("build/phone-clips"), reports: Path | None = None
) -> None:
    """The tracked clips are kept in `--work`. Delete it after a change to tracking or to the model."""
    clips = {clip.name: clip for clip in WITH_MARKERS} | FROM_THE_SIDE
    analyses = {
        title: analyse_project(gait_clips.track_clip(data, clip, model, work / title)) for title, clip in clips.items()
    }

    rows = []
    for clip in WITH_MARKERS:
        analysis, markers = analyses[clip.name], read_markers(data / "laboratory" / f"{clip.name}.csv")
        rows.append([clip.name, *score_angle(analysis, markers, "knee"), *score_angle(analysis, markers, "hip")])
    header = ["Clip", "Knee, ° (bias)", "Frames with a knee, %", "Hip, ° (bias)", "Frames with a hip, %"]
    print_table("Mean absolute error of the 3D angles", header, rows)

    rows = [[title, *format_sides(analyses[title], _SIDE_MEASURES)] for title in FROM_THE_SIDE]
    print_table("From the side, left / right", ["Clip", *map(result_tables.format_measure_title, _SIDE_MEASURES)], rows)

    rows = [[title, *(compare_ankle(analyses[title], side) for side in SIDES)] for title in FROM_THE_SIDE]
    print_table("The ankle's range in °, with the mean distance from the reference", ["Clip", "Left", "Right"], rows)

    if reports:
        reports.mkdir(parents=True, exist_ok=True)
        for title, analysis in analyses.items():
            write_gait_files(analysis, [], [reports / f"{title}.pdf"])


if __name__ == "__main__":
    typer.run(main)
