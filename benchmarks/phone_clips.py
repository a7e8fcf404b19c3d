"""Knee and hip angles from real phone video, against markers: python -m benchmarks.phone_clips DATA

The keypoint model runs in a box that follows its own points, so tracking and masks play no part. All then goes as for
a project's video. The keypoints are kept in the cache folder, so empty that when the model changes.
"""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import typer
from limbwise.analysis.temporal.postprocess import remove_jitter, repair_side_swaps

from benchmarks.measuring import print_table
from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.gait.lifter_input import build_lifter_input
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.lifting import lift_to_3d
from limbwise.app.jobs.inference.model_cache import shared_model_cache
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import COCO_SKELETON, FOOT_POINTS, Limb
from limbwise.core.trajectories import SIDES, Trajectories
from limbwise.models.keypoints.estimator import BoxedPerson

_VIDEO_FPS = 59.8
_MARKER_FPS = 100
_PICTURE_SIZE = (720, 1280)
_BOX_MARGINS = np.array([-0.05, -0.08, 0.05, 0.08])
"""From the joints' bounds to the body's, in heights of those bounds."""
_MARKER_JOINTS = ("hip", "knee", "ankle", "shoulder")
Poses = list[dict[str, PointProposal]]


@dataclass(frozen=True)
class Clip:
    """One of OpenCap's takes, and the frames of it that are measured."""

    name: str
    first_box: Box
    frames: range

    @property
    def fps(self) -> float:
        return _VIDEO_FPS / self.frames.step


CLIPS = (Clip("walk", (490, 562, 636, 946), range(0, 90, 2)), Clip("squat", (266, 523, 425, 1080), range(0, 808, 4)))


def follow_person(video: Path, clip: Clip, model: str) -> Iterator[dict[str, PointProposal]]:
    estimator = run_job(shared_model_cache().estimator(model))
    box = clip.first_box
    with av.open(video) as container:
        for frame in itertools.islice(container.decode(video=0), 0, clip.frames.stop, clip.frames.step):
            (pose,) = estimator.estimate([BoxedPerson(np.asarray(frame.to_ndarray(format="rgb24"), np.uint8), box)])
            yield {name: point for name, point in pose.items() if name in COCO_SKELETON or name in FOOT_POINTS}
            joints = np.array([pose[name].place for name in COCO_SKELETON])
            bounds = np.r_[joints.min(0), joints.max(0)]
            box = tuple((bounds + _BOX_MARGINS * np.ptp(joints[:, 1])).tolist())


def read_poses(folder: Path, clip: Clip, model: str, cache: Path) -> Poses:
    identity = run_job(shared_model_cache().estimator(model)).model.identity
    file = cache / f"opencap-{clip.name}-{identity}.json"
    if not file.exists():
        poses = follow_person(folder / f"opencap-{clip.name}.mp4", clip, model)
        rows = [{name: [*point.place, point.score] for name, point in pose.items()} for pose in poses]
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(rows))
    return [
        {name: PointProposal((x, y), score, 1, model) for name, (x, y, score) in row.items()}
        for row in json.loads(file.read_text())
    ]


def steady_poses(poses: Poses, clip: Clip) -> Trajectories:
    """Repair swaps and remove jitter, as a tracking job does, and return the points with y up."""
    size = float(np.median([np.ptp([point.place[1] for point in pose.values()]) for pose in poses]))
    no_labels: list[dict[str, tuple[float, float]]] = [{} for _ in poses]
    poses = remove_jitter(repair_side_swaps(poses, no_labels, Anatomy().present, size), no_labels, size, clip.fps)
    points = {name: np.array([(*pose[name].place, 0) for pose in poses]) * [1, -1, 1] for name in poses[0]}
    return Trajectories(points, clip.fps, is_2d=True)


def analyse_video(paths: Trajectories) -> GaitAnalysis:
    not_worn = {limb: np.zeros(len(paths), bool) for limb in Limb}
    lifter_input = build_lifter_input(paths, Anatomy(), not_worn, _PICTURE_SIZE)
    paths_3d = lifter_input.name_joints(paths, lift_to_3d(lifter_input.keypoints), guessed=False)
    return analyse_gait(GaitTrial(person="", visit="", anatomy=Anatomy(), worn={}, paths_3d=paths_3d, paths_2d=paths))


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


def main(data: Path, model: str = "starter", cache: Path = Path("build/phone-clips")) -> None:
    folder = data / "laboratory"
    rows = []
    for clip in CLIPS:
        analysis = analyse_video(steady_poses(read_poses(folder, clip, model, cache), clip))
        markers = read_markers(folder / f"opencap-{clip.name}.csv")
        rows.append([clip.name, *score_angle(analysis, markers, "knee"), *score_angle(analysis, markers, "hip")])
    header = ["Clip", "Knee, ° (bias)", "Frames with a knee, %", "Hip, ° (bias)", "Frames with a hip, %"]
    print_table("Mean absolute error of the 3D angles", header, rows)


if __name__ == "__main__":
    typer.run(main)
