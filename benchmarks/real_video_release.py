# mypy: ignore-errors
"""The first release's side of `benchmarks.real_video`, which runs this with that release's package on its path.

Usage: python -P -m benchmarks.real_video_release PACK WORK STEP
"""

import sys
from pathlib import Path

import numpy as np
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.source import open_source
from limbwise.app.jobs.annotate import Plan, annotate
from limbwise.app.jobs.messages import FindDoubts, Spread
from limbwise.app.jobs.spread import spread
from limbwise.app.jobs.survey import find_doubts
from limbwise.app.jobs.toolbox import Toolbox

from benchmarks.annotator import measure_clip
from benchmarks.jhmdb import JOINTS, unpack_clips
from limbwise.analysis import doubts
from limbwise.app.cli.terminal import run

_SLIGHT = 0.5
"""Its window passes over lesser doubts."""


class ReleaseWorkbench:
    """Does what the release's window does."""

    def __init__(self, folder: Path) -> None:
        self._project = Project(folder, writable=True)
        (video,) = self._project.videos.all()
        (self._track,) = self._project.people.tracks(video.id)
        self._frames = range(video.frame_count)

    def _read_poses(self) -> list:
        return [self._project.poses.of(self._track, frame) for frame in self._frames]

    def read_joints(self) -> np.ndarray:
        return np.array([[pose.points[name].place or (np.nan,) * 2 for name in JOINTS] for pose in self._read_poses()])

    def read_masks(self) -> np.ndarray:
        return np.array([pose.mask.within((0, 0, 320, 240)) for pose in self._read_poses()])

    def list_stops(self) -> list:
        found = run(find_doubts(FindDoubts(self._project.folder, self._track.video, self._frames)))
        queue = doubts.queue([doubt for doubt in found if doubt.weight >= _SLIGHT], doubts.NEAR)
        return [(doubt.frame, doubt.point, doubt.weight >= doubts.WORTH_A_LOOK) for doubt in queue]

    def correct(self, frame: int, name: str, place: list) -> None:
        self.refine(frame, {name: place})

    def refine(self, frame: int, places: dict) -> None:
        labelling = self._project.labelling("benchmark")
        for name, place in places.items():
            labelling.place_point(self._track, frame, name, tuple(place))
        points = run(spread(Spread(self._project.folder, self._track.id, frame, tuple(places))))
        labelling.spread(self._track, points, self._project.history.latest())

    def close(self) -> None:
        self._project.close()


def main(pack: Path, work: Path, step: int) -> None:
    toolbox = Toolbox()
    for clip in unpack_clips(pack, work / "clips", step):
        folder = work / "release" / clip.name
        if (folder / "outcome.npz").exists():
            continue
        if not (folder / "coco.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            source = run(open_source(clip.path))
            plan = Plan(source, range(len(clip.joints)), clip.middle, box=clip.find_box(clip.middle))
            run(annotate(plan, folder / "project", folder / "coco.json", "benchmark", toolbox))
        measure_clip(clip, folder / "project", ReleaseWorkbench, folder / "outcome.npz")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
