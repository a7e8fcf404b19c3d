"""Proposals, corrections and doubts on real clips, beside the first release: python -m benchmarks.real_video DATA

Each clip is tracked from the true box in its middle frame. What has been measured is kept in `--work`, so a run that is
stopped goes on, and the release's side is measured once. Delete its `now` folder after changing Limbwise.
"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.annotator import GOAL, count_interpolated, measure_clip
from benchmarks.jhmdb import JOINTS, Clip, Places, unpack_clips
from benchmarks.measuring import format_numbers, print_table
from benchmarks.release import unpack_release
from limbwise.analysis.quality import checks
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.correction.requests import PropagateRequest, QualityCheckRequest, RefineRequest
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.core.anatomy import Anatomy
from limbwise.core.pose import Pose
from limbwise.store.project import Project
from limbwise.video.source import open_source

_CLIP_BOX = (0, 0, 320, 240)
_MAX_STEP = 20
Outcomes = Sequence[Mapping[str, NDArray[Any]]]


class Workbench:
    """Does what the window does."""

    def __init__(self, folder: Path, seconds: list[float]) -> None:
        self._project = Project(folder, writable=True)
        (video,) = self._project.videos.all()
        (self._track,) = self._project.people.tracks(video.id)
        self._frames = range(video.frame_count)
        self._seconds = seconds
        self._labelling = self._project.labelling("benchmark")

    def _read_poses(self) -> list[Pose]:
        return [self._project.poses.for_track(self._track, frame) for frame in self._frames]

    def _name_joints(self, pose: Pose) -> list[str]:
        """A limb that is wrongly taken for a prosthesis is scored by that prosthesis's joints."""
        return [name if name in pose.points else name.replace("_", "_device_") for name in JOINTS]

    def read_joints(self) -> Places:
        points = [[pose.points.get(name) for name in self._name_joints(pose)] for pose in self._read_poses()]
        return np.array([[(point and point.place) or (np.nan, np.nan) for point in row] for row in points])

    def read_first_peaks(self) -> Places:
        """Return what was chosen in each frame by itself, before the step through time."""
        poses = [self._project.poses.point_proposals(self._track.id, frame) for frame in self._frames]
        return np.array([[pose[name].peaks[0][:2] if pose else (np.nan, np.nan) for name in JOINTS] for pose in poses])

    def read_masks(self) -> NDArray[np.bool_]:
        return np.array([pose.mask.crop_bitmap(_CLIP_BOX) for pose in self._read_poses()])

    def list_stops(self) -> list[tuple[int, str | None, bool]]:
        found = run_job(QualityCheckRequest(self._project.folder, self._track.video, self._frames).start())
        ranked = checks.rank_flags([flag for flag in found if flag.weight >= checks.MIN_VISITED_WEIGHT])
        return [(flag.frame, flag.point, flag.weight >= checks.MIN_FLAG_WEIGHT) for flag in ranked]

    def correct(self, frame: int, name: str, place: Sequence[float]) -> None:
        self._place(frame, {name: place})
        start = time.process_time()
        spread = run_job(PropagateRequest(self._project.folder, self._track.id, frame, (name,)).start())
        self._labelling.store_propagated(self._track, spread, self._project.history.latest())
        self._seconds.append(time.process_time() - start)

    def refine(self, frame: int, places: dict[str, Sequence[float]]) -> None:
        self._place(frame, places)
        job = RefineRequest(self._project.folder, self._track.video).start()
        run_job(run_recorded(job, self._project, self._track.video, "Refine"))

    def _place(self, frame: int, places: Mapping[str, Sequence[float]]) -> None:
        if self._track.suggestions:  # The annotator first says that all limbs are intact.
            self._project.people.set_anatomy(self._track, Anatomy(declared=True), "benchmark")
            self._track = self._project.people.track(self._track.id)
        for name, (x, y) in places.items():
            self._labelling.place_point(self._track, frame, name, (x, y))

    def close(self) -> None:
        self._project.close()


def measure_now(clips: Sequence[Clip], work: Path) -> list[dict[str, NDArray[Any]]]:
    models = ModelCache()
    outcomes = []
    for clip in clips:
        folder = work / "now" / clip.name
        if not (folder / "coco.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            source = run_job(open_source(clip.path))
            plan = AnnotationPlan(source, range(len(clip.joints)), clip.middle, box=clip.find_box(clip.middle))
            run_job(annotate(plan, folder / "project", folder / "coco.json", "benchmark", models))
        if not (folder / "outcome.npz").exists():
            seconds: list[float] = []
            measure_clip(clip, folder / "project", partial(Workbench, seconds=seconds), folder / "outcome.npz")
            with closing(Workbench(folder / "project", [])) as bench:
                np.savez(folder / "more.npz", first_peaks=bench.read_first_peaks(), seconds=seconds)
        outcomes.append({**np.load(folder / "outcome.npz"), **np.load(folder / "more.npz")})
    return outcomes


def measure_release(pack: Path, clips: Sequence[Clip], work: Path, step: int) -> list[dict[str, NDArray[Any]]]:
    files = [work / "release" / clip.name / "outcome.npz" for clip in clips]
    if not all(file.exists() for file in files):
        path = os.pathsep.join([str(unpack_release(work / "release-code")), str(Path.cwd())])
        command = [sys.executable, "-P", "-m", "benchmarks.real_video_release", str(pack), str(work), str(step)]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
    return [dict(np.load(file)) for file in files]


def score_joints(clips: Sequence[Clip], outcomes: Outcomes, key: str) -> list[str]:
    """Return the percentages of joints that are wrong and on the other side, and of poses with a wrong joint."""
    pairs = [(clip, outcome[key]) for clip, outcome in zip(clips, outcomes, strict=True)]
    wrong = np.concatenate([clip.find_wrong(places) for clip, places in pairs])
    crossed = np.concatenate([clip.find_on_other_side(places) for clip, places in pairs])
    scored = sum(clip.is_scored.sum() for clip in clips)
    return format_numbers([100 * wrong.sum() / scored, 100 * crossed.sum() / scored, 100 * wrong.any(1).mean()], 1)


def score_masks(clips: Sequence[Clip], outcomes: Outcomes) -> str:
    masks = [(clip.masks, outcome["masks"]) for clip, outcome in zip(clips, outcomes, strict=True)]
    ious = [(true & ours).sum((1, 2)) / (true | ours).sum((1, 2)).clip(1) for true, ours in masks]
    return f"{np.concatenate(ious).mean():.3f}"


def score_corrections(clips: Sequence[Clip], outcomes: Outcomes) -> list[str]:
    is_led, was_wrong, mended, spoiled = np.concatenate([outcome["corrections"] for outcome in outcomes]).T
    per_100_frames = 100 * len(is_led) / sum(len(clip.joints) for clip in clips)
    shares = 100 * is_led.mean(), 100 * was_wrong[is_led > 0].mean()
    return format_numbers([per_100_frames, *shares, mended.mean(), spoiled.mean()], 1)


def count_cheapest_interpolation(clips: Sequence[Clip]) -> str:
    """Give each clip the longest step between labelled frames that is good enough, as if it were known beforehand."""
    placed = 0
    for clip in clips:
        counts = (count_interpolated(clip, step) for step in range(1, _MAX_STEP + 1))
        placed += min(points for points, wrong in counts if wrong <= GOAL * clip.is_scored.sum())
    return f"{100 * placed / sum(len(clip.joints) for clip in clips):.1f}"


def main(data: Path, work: Path = Path("build/real-video"), step: int = 1, split: str = "val") -> None:
    pack = data / "pose" / f"jhmdb-{split}.zip"
    clips = list(unpack_clips(pack, work / "clips", step))
    now = measure_now(clips, work)
    release = measure_release(pack, clips, work, step)
    title = f"{len(clips)} clips, {sum(len(clip.joints) for clip in clips)} frames"
    rows = [
        ["The release", *score_joints(clips, release, "proposed"), score_masks(clips, release)],
        ["Each frame by itself", *score_joints(clips, now, "first_peaks"), ""],
        ["Through time", *score_joints(clips, now, "proposed"), score_masks(clips, now)],
        ["The release, with the middle frame labelled", *score_joints(clips, release, "refined"), ""],
        ["Refined, with the middle frame labelled", *score_joints(clips, now, "refined"), ""],
    ]
    print_table(title, ["", "Wrong, %", "On the other side, %", "Poses with a wrong joint, %", "Mask IoU"], rows)
    rows = [
        ["The release", *score_corrections(clips, release)],
        ["Now", *score_corrections(clips, now)],
        ["Every Nth frame, with straight lines", count_cheapest_interpolation(clips), "", "", "", ""],
    ]
    header = ["", "Points placed in 100 frames", "Led by N, %", "Of those, wrong, %", "Mended by each", "Spoiled"]
    print_table(f"Correcting until {1 - GOAL:.0%} are right", header, rows)
    median, slow = np.percentile(np.concatenate([outcome["seconds"] for outcome in now]), (50, 95))
    print(f"Spreading a correction takes {median:.2f} processor seconds, and 95% take under {slow:.2f}.")


if __name__ == "__main__":
    typer.run(main)
