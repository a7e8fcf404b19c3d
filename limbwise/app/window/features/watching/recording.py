"""One side of a comparison: a person in a video, the frame on screen, and their foot contacts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from limbwise.app.jobs.gait.requests import GaitAnalysisRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.core.pose import Pose, Track
from limbwise.errors import LimbwiseError
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.store.video_timing import VideoTiming, read_timing
from limbwise.video.index import find_frame_at_time

if TYPE_CHECKING:
    from limbwise.analysis.gait.analysis import GaitAnalysis


@dataclass(frozen=True)
class Subject:
    """What a side can show. A video in which nobody is tracked has no `track`."""

    video: Video
    track: Track | None
    title: str


@dataclass(frozen=True)
class FootContact:
    """A foot strike."""

    frame: int
    side: str


def list_subjects(project: Project) -> list[Subject]:
    """Return each person in each video, named by the video's date and visit where it has them."""
    subjects = []
    for video in project.videos.all():
        if project.photographs.includes(video.id):
            continue
        fields = project.curation.fields(video.id)
        title = ", ".join([*(fields[name] for name in ("date", "visit") if name in fields), video.name])
        tracks = project.people.tracks(video.id)
        subjects += [Subject(video, track, f"{track.name}: {title}") for track in tracks]
        if not tracks:
            subjects.append(Subject(video, None, title))
    return subjects


class Recording(QObject):
    """It has a player of its own. Times are in real seconds from the start of its video, even if that is slowed."""

    changed = Signal()
    """The subject, its contacts or its remark have changed."""

    def __init__(self, app: AppContext, project: Project) -> None:
        super().__init__()
        self._project = project
        self.player = Player()
        self.subject: Subject | None = None
        self.timing = VideoTiming(fps=1)
        self.pose: Pose | None = None
        self.error = ""
        """Why there is no picture."""
        self.contacts: list[FootContact] = []
        self.remark = ""
        """Why there are no contacts."""
        self._contact_search = LatestRequest(app.workers.models, self._make_contact_job)
        self.player.shown.connect(self._read_pose)
        self.player.failed.connect(self._note_error)

    @property
    def duration(self) -> float:
        return self.time_of(self.player.count - 1)

    def time_of(self, frame: int) -> float:
        return self.player.source.index.timestamp(frame) / self.timing.slowdown if self.player.source else 0

    def frame_at(self, time: float) -> int:
        source = self.player.source
        return find_frame_at_time(source.index, time * self.timing.slowdown) if source else 0

    def show(self, subject: Subject, frame: int | None = None) -> None:
        """Show a subject at this frame, or else halfway through the frames that they are in."""
        self.close()
        self.subject = subject
        self.pose = None
        self.error = ""
        self.contacts = []
        self.remark = "Looking for foot contacts…" if subject.track else "Track someone to get their foot contacts"
        if frame is None and subject.track:
            covered = self._project.poses.coverage(subject.track.id, range(subject.video.frame_count)).nonzero()[0]
            frame = int(covered[len(covered) // 2]) if len(covered) else None
        self.timing = VideoTiming(fps=1)
        try:
            self.timing = read_timing(self._project, subject.video.id)
            self.player.load(self._project.videos.source(subject.video.id), frame or 0)
        except LimbwiseError as error:
            self.error = str(error)
        self._contact_search.request_later(0)
        self.changed.emit()

    def close(self) -> None:
        self._contact_search.cancel()
        self.player.load(None)

    def _note_error(self, message: str) -> None:
        self.error = message

    def _read_pose(self) -> None:
        track = self.subject.track if self.subject and self.player.source else None
        self.pose = self._project.poses.for_track(track, self.player.frame) if track else None

    def _make_contact_job(self) -> "JobHandle[GaitAnalysis] | None":
        if not (self.subject and self.subject.track):
            return None
        request = GaitAnalysisRequest(self._project.folder, self.subject.track.id)
        return JobHandle(
            "Finding foot contacts", request, urgent=True, on_done=self._set_contacts, on_failure=self._set_remark
        )

    def _set_contacts(self, analysis: "GaitAnalysis") -> None:
        strikes = [event for event in analysis.gait.events if event.kind == "strike"]
        self.contacts = [FootContact(self.frame_at(event.time), event.side) for event in strikes]
        self._set_remark("" if strikes else "No foot contacts were found")

    def _set_remark(self, remark: str) -> None:
        self.remark = remark
        self.changed.emit()
