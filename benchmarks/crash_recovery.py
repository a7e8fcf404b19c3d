"""Kill the process that has a project, at random moments: python -m benchmarks.crash_recovery [--count 200]

The victim does real work, and between its steps edits as a user would. It reports each edit once that has returned,
which is when the window shows it as saved. It needs a system that can fork.
"""

import itertools
import json
import os
import random
import shutil
import signal
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from benchmarks.measuring import show
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.exchange.export import export
from limbwise.app.jobs.exchange.read_import import read_import
from limbwise.app.jobs.exchange.requests import ExportRequest, ReadImportRequest
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.settings import ModelSettings, Quality, VideoTarget
from limbwise.app.jobs.tracking.requests import TrackPeopleRequest
from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.library import project_models
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import COCO_NAMES
from limbwise.io.importing.apply import ImportOptions, apply_import
from limbwise.store.db import backups
from limbwise.store.db.connection import verify_format
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import open_source

if TYPE_CHECKING:
    from limbwise.app.jobs.inference.model_cache import ModelCache

_DATA = Path(__file__).parents[1] / "tests" / "data"
_FRAMES, _CHOICE = 120, ModelSettings(quality=Quality.DRAFT)
Steps = Iterator[object]


class Trial:
    """A kind of work. `start` is copied for each kill, and has the track that is edited as its first."""

    longest: float | None = None
    """The kill comes within this many seconds, or else within the time that the work takes."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self.start = scratch, scratch / "start"
        with Project(self.start, writable=True) as project:
            project.people.new_track(project.videos.add(run_job(open_source(_DATA / "clips" / "h264.mkv"))).id)

    def work(self, project: Project) -> Steps:
        yield from range(300)

    def verify(self, project: Project) -> None:
        """Raise if what the work left is not sound."""


class Backups(Trial):
    def work(self, project: Project) -> Steps:
        return (backups.make_backup(project.folder) for _ in range(20))

    def verify(self, project: Project) -> None:
        for backup in backups.list_backups(project.folder):
            verify_format(backup.path, "integrity_check")


class Import(Trial):
    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        with Project(scratch / "other", writable=True) as other:
            _label(other, _DATA / "clips" / "rotate_90.mp4", 3)
            self.labels = _labels(other, 1)
        run_job(export(ExportRequest(scratch / "other", scratch / "labels.json", False)))
        self.incoming = run_job(read_import(ReadImportRequest(self.start, scratch / "labels.json")))

    def work(self, project: Project) -> Steps:
        """The file was read beforehand, so that the kills fall on the writing. Only the victim's copy is used up."""
        return apply_import(project, self.incoming, ImportOptions("B"))

    def again(self, project: Project) -> Steps:
        return apply_import(
            project,
            run_job(read_import(ReadImportRequest(project.folder, self.scratch / "labels.json"))),
            ImportOptions("B"),
        )

    def verify(self, project: Project) -> None:
        """Doing it again adds the rest, and nothing twice."""
        list(self.again(project))
        assert _labels(project, project.videos.all()[-1].id) == self.labels


class Merge(Import):
    def work(self, project: Project) -> Steps:
        with Project(self.scratch / "other") as other:
            yield (merge := run_job(project.team.compare(other.team)))
        project.team.apply(merge, {})
        yield None

    again = work

    def verify(self, project: Project) -> None:
        assert [_labels(project, video.id) for video in project.videos.all()[1:]] in ([], [self.labels])
        super().verify(project)


class Migration(Trial):
    """Opening the project is the work."""

    def __init__(self, scratch: Path) -> None:
        self.start = shutil.copytree(_DATA / "format-1" / "project", scratch / "start")
        with Project(self.start) as project:
            self.labels = _labels(project, 1)

    def work(self, project: Project) -> Steps:
        yield None

    def verify(self, project: Project) -> None:
        assert self.labels <= _labels(project, 1)
        assert any("format 1" in backup.reason for backup in backups.list_backups(project.folder))


class Tracking(Trial):
    longest = 6

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        from limbwise.app.jobs.tracking.find_people import find_people
        from limbwise.app.jobs.tracking.requests import FindPeopleRequest

        with Project(self.start, writable=True) as project:
            video = project.videos.add(run_job(open_sample())).id
            run_job(
                run_recorded(
                    find_people(FindPeopleRequest(VideoTarget(self.start, video, _CHOICE), 107), _toolbox()),
                    project,
                    2,
                    "",
                )
            )

    def work(self, project: Project) -> Steps:
        from limbwise.app.jobs.tracking.track_people import track_people

        tracks = tuple(track.id for track in project.people.tracks(2))
        request = TrackPeopleRequest(VideoTarget(project.folder, 2, _CHOICE), tracks, range(100, 140), 107)
        return run_recorded(track_people(request, _toolbox()), project, 2, "Track")

    def verify(self, project: Project) -> None:
        """No frame is half written."""
        for frame in project.poses.frames_in_use(2, proposals=True):
            assert all(
                bool(pose.mask) == pose.has_proposals == bool(pose.placed) for pose in project.poses.in_frame(2, frame)
            )


class Training(Trial):
    """Each kill goes on from what the one before left, until there is a model."""

    longest = 16

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        with Project(self.start, writable=True) as project:
            _label(project, _DATA / "clips" / "rotate_90.mp4", 1)
        from limbwise.app.jobs.training.fine_tune import fine_tune

        self._learn = fine_tune
        _toolbox()

    def work(self, project: Project) -> Steps:
        return self._learn(FineTuneRequest(project.folder, "starter", minutes=0.3))

    def verify(self, project: Project) -> None:
        assert all(model.comparison for model in project_models.list_models(project.folder))
        shutil.rmtree(project_models.unfinished_run_folder(self.start), ignore_errors=True)
        if (left := project_models.unfinished_run_folder(project.folder)).exists():
            shutil.copytree(left, project_models.unfinished_run_folder(self.start))


TRIALS = {"Edits": Trial} | {kind.__name__: kind for kind in (Backups, Import, Merge, Migration, Tracking, Training)}


@cache
def _toolbox() -> "ModelCache":
    import torch

    from limbwise.app.jobs.inference.model_cache import ModelCache

    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
    return ModelCache()


def _label(project: Project, clip: Path, people: int) -> None:
    video, results = project.videos.add(run_job(open_source(clip))).id, project.start_run(Step("Track"))
    with project.transaction():
        for person in range(people):
            track = project.people.new_track(video)
            for frame in range(_FRAMES):
                places = {name: (20.0 + 50 * person + row, 20.0 + 12 * row) for row, name in enumerate(COCO_NAMES)}
                points = {name: PointProposal(place, 1, 1, "made-up") for name, place in places.items()}
                results.propose(track, frame, Proposals(points=points))
                project.labelling("B").set_box(
                    project.people.track(track), frame, (50 * person, 9, 50 * person + 49, 250)
                )
        results.finish()
        project.pose_edits("B").accept(project.people.tracks(video), range(_FRAMES))


def _labels(project: Project, video: int) -> set[object]:
    return {
        (pose.track.uuid, frame, *point)
        for frame in project.poses.frames_in_use(video, proposals=False)
        for pose in project.poses.in_frame(video, frame, proposals=False)
        for point in pose.placed.items()
    }


def _victim(trial: Trial, folder: Path, report: Callable[[object], object]) -> None:
    """Edit number N puts the nose at N, in one of 50 frames."""
    with Project(folder, writable=True) as project, closing(step for step in trial.work(project)) as steps:
        for number in itertools.count():
            project.labelling("A").place_point(project.people.track(1), 50 + number % 50, "nose", (number / 100, 1))
            report(number)
            if next(steps, StopIteration) is StopIteration:
                return


def _run(trial: Trial, folder: Path, seconds: float | None) -> tuple[int, bool]:
    """Return how many edits were reported, and whether the kill came before the work was done."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            _victim(trial, folder, lambda _: os.write(writing, b"."))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    os.close(writing)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    with os.fdopen(reading, "rb") as reports:
        count, status = len(reports.read()), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the work failed by itself"
    return count, bool(status)


def _verify(trial: Trial, folder: Path, edits: int) -> None:
    with Project(folder, writable=True) as project:
        verify_format(folder / FILE_NAME, "integrity_check")
        noses = {n: project.poses.read_record(1, 50 + n).point_labels.get("nose") for n in range(50)}
        found = {n: round(100 * label.place[0]) for n, label in noses.items() if label and label.place}
        # The edit after the last that was reported may have been saved too.
        assert found in [{number % 50: number for number in range(count)} for count in (edits, edits + 1)]
        trial.verify(project)
        while project.history.undo():
            pass
        assert not any(project.poses.read_record(1, 50 + n).point_labels for n in range(50))


def tally(name: str, kills: int, chance: random.Random) -> Counter[str]:
    """A failure raises, and leaves its project to be looked at."""
    scratch, counts = Path(tempfile.mkdtemp()), Counter[str]()
    trial, folder = TRIALS[name](scratch), scratch / "victim"
    longest = trial.longest
    while counts["kills"] < kills:
        shutil.copytree(trial.start, folder)
        start = time.perf_counter()
        edits, is_killed = _run(trial, folder, longest and chance.uniform(0, longest))
        longest = longest or time.perf_counter() - start
        _verify(trial, folder, edits)
        counts.update(kills=is_killed, edits=edits * is_killed, finished=not is_killed)
        shutil.rmtree(folder)
    shutil.rmtree(scratch)
    return counts


def main(count: int = 200, only: list[str] | None = None, seed: int = 0, as_json: bool = False) -> None:
    names, chance = only or list(TRIALS), random.Random(seed)
    tallies = {name: tally(name, len(range(row, count, len(names))), chance) for row, name in enumerate(names)}
    if as_json:
        print(json.dumps(tallies))
        return
    rows = [[name, *(str(counts[key]) for key in ("kills", "edits", "finished"))] for name, counts in tallies.items()]
    show("Nothing was lost", ["During", "Kills", "Edits shown as saved", "Runs that ended before their kill"], rows)


if __name__ == "__main__":
    typer.run(main)
