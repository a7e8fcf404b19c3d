"""The kinds of work during which `crash_recovery.py` kills a process, and what each must leave behind."""

import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from limbwise.app.cli.main import run_command
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.exchange.read_import import read_import
from limbwise.app.jobs.exchange.requests import ReadImportRequest
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.settings import ModelSettings, Quality, VideoTarget
from limbwise.app.jobs.tracking.requests import FindPeopleRequest, TrackPeopleRequest
from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.library import project_models
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.io.bundle import ImportBundle
from limbwise.io.importing.apply import ImportOptions, apply_import
from limbwise.store.db import backups
from limbwise.store.db.connection import verify_format
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import open_source

if TYPE_CHECKING:
    from limbwise.app.jobs.inference.model_cache import ModelCache

_CLIPS = Path(__file__).parents[1] / "tests" / "data" / "clips"
_DRAFT = ModelSettings(quality=Quality.DRAFT)
_COLLEAGUE = "B"
Steps = Iterator[object]


class CrashTrial:
    """Edits alone, and the base of the other trials. The project `start` is copied for each kill."""

    max_seconds: float | None = None
    """The kill comes within this time, or else within the time that the work takes."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.start = scratch / "start"
        with Project(self.start, writable=True) as project:
            video = project.videos.add(run_job(open_source(_CLIPS / "h264.mkv")))
            self.edited_track = project.people.new_track(video.id)

    def work(self, project: Project) -> Steps:
        """Do the work in steps. An edit is made between each two."""
        yield from range(300)

    def verify(self, project: Project) -> None:
        """Raise if what the work left is not sound."""


class BackupTrial(CrashTrial):
    """Every backup that is listed afterwards must be whole."""

    def work(self, project: Project) -> Steps:
        return (backups.make_backup(project.folder) for _ in range(20))

    def verify(self, project: Project) -> None:
        for backup in backups.list_backups(project.folder):
            verify_format(backup.path, "integrity_check")


class ColleagueTrial(CrashTrial):
    """The base of the trials that bring in the labels of another project."""

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        self.other = scratch / "other"
        with Project(self.other, writable=True) as other:
            self.labels = _read_labels(other, _add_labelled_video(other, people=3))


class ImportTrial(ColleagueTrial):
    """Importing again must add the rest, and nothing twice."""

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        self._file = scratch / "labels.json"
        assert run_command(["export", str(self.other), str(self._file)]) == 0
        self._bundle = self._read(self.start)  # Read beforehand, so that the kills fall on the writing.

    def work(self, project: Project) -> Steps:
        return apply_import(project, self._bundle, ImportOptions(_COLLEAGUE))

    def verify(self, project: Project) -> None:
        run_job(apply_import(project, self._read(project.folder), ImportOptions(_COLLEAGUE)))
        assert _read_labels(project, project.videos.all()[-1].id) == self.labels

    def _read(self, project: Path) -> ImportBundle:
        return run_job(read_import(ReadImportRequest(project, self._file)))


class MergeTrial(ColleagueTrial):
    """A merge must have happened wholly or not at all, and merging again must complete it."""

    def work(self, project: Project) -> Steps:
        with Project(self.other) as other:
            plan = run_job(project.team.compare(other.team))
            yield None
        project.team.apply(plan, {})
        yield None

    def verify(self, project: Project) -> None:
        merged = [_read_labels(project, video.id) for video in project.videos.all()[1:]]
        assert merged in ([], [self.labels])
        list(self.work(project))
        assert _read_labels(project, project.videos.all()[-1].id) == self.labels


class TrackingTrial(CrashTrial):
    """No frame may be left half written."""

    max_seconds = 6
    _FRAMES = range(100, 140)
    _START_FRAME = 107

    def __init__(self, scratch: Path) -> None:
        from limbwise.app.jobs.tracking.find_people import find_people

        super().__init__(scratch)
        with Project(self.start, writable=True) as project:
            self._video = project.videos.add(run_job(open_sample())).id
            request = FindPeopleRequest(VideoTarget(self.start, self._video, _DRAFT), self._START_FRAME)
            run_job(run_recorded(find_people(request, _load_torch()), project, self._video, "Find"))

    def work(self, project: Project) -> Steps:
        from limbwise.app.jobs.tracking.track_people import track_people

        tracks = tuple(track.id for track in project.people.tracks(self._video))
        target = VideoTarget(project.folder, self._video, _DRAFT)
        request = TrackPeopleRequest(target, tracks, self._FRAMES, self._START_FRAME)
        return run_recorded(track_people(request, _load_torch()), project, self._video, "Track")

    def verify(self, project: Project) -> None:
        for frame in project.poses.frames_in_use(self._video, proposals=True):
            for pose in project.poses.in_frame(self._video, frame):
                assert bool(pose.mask) == pose.has_proposals == bool(pose.placed)


class TrainingTrial(CrashTrial):
    """Each run goes on from what the one before left, until there is a model. No model may be listed unfinished."""

    max_seconds = 16

    def __init__(self, scratch: Path) -> None:
        from limbwise.app.jobs.training.fine_tune import fine_tune

        super().__init__(scratch)
        with Project(self.start, writable=True) as project:
            _add_labelled_video(project, people=1)
        self._fine_tune = fine_tune
        _load_torch()

    def work(self, project: Project) -> Steps:
        return self._fine_tune(FineTuneRequest(project.folder, "starter", minutes=0.3))

    def verify(self, project: Project) -> None:
        assert all(model.comparison for model in project_models.list_models(project.folder))
        left_behind = project_models.unfinished_run_folder(project.folder)
        for_next_run = project_models.unfinished_run_folder(self.start)
        shutil.rmtree(for_next_run, ignore_errors=True)
        if left_behind.exists():
            shutil.copytree(left_behind, for_next_run)


TRIALS: dict[str, type[CrashTrial]] = {
    "Edits": CrashTrial,
    "Backups": BackupTrial,
    "Import": ImportTrial,
    "Merge": MergeTrial,
    "Tracking": TrackingTrial,
    "Training": TrainingTrial,
}


@cache
def _load_torch() -> "ModelCache":
    """Only the trials with a model wait for torch. They load it before forking, so that the kills fall on the work."""
    import torch

    from limbwise.app.jobs.inference.model_cache import ModelCache

    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
    return ModelCache()


def _add_labelled_video(project: Project, people: int) -> int:
    """Add a clip with synthetic poses, labelled in every frame, and return its id."""
    video = project.videos.add(run_job(open_source(_CLIPS / "rotate_90.mp4")))
    frames = range(video.frame_count)
    run = project.start_run(Step("Track"))
    with project.transaction():
        for person in range(people):
            track = project.people.track(project.people.new_track(video.id))
            left = 50 * person
            points = {
                name: PointProposal((left + 20.0 + row, 20.0 + 12 * row), 1, 1, "made-up")
                for row, name in enumerate(COCO_SKELETON)
            }
            for frame in frames:
                run.propose(track.id, frame, Proposals(points=points))
                project.labelling(_COLLEAGUE).set_box(track, frame, (left, 9, left + 49, 250))
        run.finish()
        project.pose_edits(_COLLEAGUE).accept(project.people.tracks(video.id), frames)
    return video.id


def _read_labels(project: Project, video: int) -> set[object]:
    return {
        (pose.track.uuid, frame, name, place)
        for frame in project.poses.frames_in_use(video, proposals=False)
        for pose in project.poses.in_frame(video, frame, proposals=False)
        for name, place in pose.placed.items()
    }
