"""The open project and video, and what has been read from them for the views to show."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QTimer, Signal

from limbwise import user
from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.saved_view import SavedView, read_last_video, read_progress, read_view
from limbwise.core.pose import Pose, Track
from limbwise.errors import LimbwiseError
from limbwise.store import video_state
from limbwise.store.project import Project
from limbwise.store.tables.poses import Coverage
from limbwise.store.tables.videos import Video

NO_FRAMES = range(0)
"""For an edit that changes no pose, such as one to a video's details."""


def one_frame(frame: int) -> range:
    return range(frame, frame + 1)


class ProjectState(QObject):
    """Views read its properties and listen to its signals. Controllers change the project inside `edit()`.

    It also listens to the project's history. So a step made outside `edit()` still refreshes the views, though only
    when Qt is next idle, and by reading the whole video again.
    """

    project_closing = Signal()
    project_changed = Signal()
    video_closing = Signal()
    video_opening = Signal(object)
    """The `SavedView` of the video that is about to be shown."""
    video_changed = Signal()
    frames_changed = Signal(object)
    """The range of frames of the open video whose content may have changed."""
    poses_changed = Signal()
    """`poses` was read again, after an edit or because another frame is shown."""
    lists_changed = Signal()
    """The videos, the people, the annotator or the history may have changed."""
    poses_labelled = Signal(object)
    """The poses that the user has just labelled, as a list of (track id, frame)."""
    points_corrected = Signal(object, int, object)
    """The track, the frame and the names of the points that the user has just set."""
    mask_corrected = Signal(object, int, str)
    """The track, the frame and the part whose mask the user has just changed."""

    def __init__(self, player: Player, messages: Messages) -> None:
        super().__init__()
        self._player = player
        self._messages = messages
        self._annotator = user.login_name()
        self._project: Project | None = None
        self._video: Video | None = None
        self._video_error = ""
        self._is_photographs = False
        self._videos: list[Video] = []
        self._kept_ranges: list[range] = []
        self._tracks: list[Track] = []
        self._poses: list[Pose] = []
        self._coverage: dict[int, NDArray[np.uint8]] = {}
        self._loose_coverage = np.zeros(0, np.uint8)
        self._catch_up_timer = QTimer(self, singleShot=True, interval=0)
        self._catch_up_timer.timeout.connect(self._catch_up)
        player.shown.connect(self._read_poses)
        player.failed.connect(messages.show_error)

    @property
    def annotator(self) -> str:
        """The name that new labels are recorded under."""
        return self._annotator

    @property
    def project(self) -> Project | None:
        return self._project

    @property
    def video(self) -> Video | None:
        return self._video

    @property
    def video_error(self) -> str:
        """Why the open video cannot be shown, or "" if it can."""
        return self._video_error

    @property
    def is_photographs(self) -> bool:
        """Whether the open video is a folder of unrelated pictures, in which everyone has a loose track."""
        return self._is_photographs

    @property
    def videos(self) -> Sequence[Video]:
        return self._videos

    @property
    def kept_ranges(self) -> Sequence[range]:
        """The frames of the open video that curation has not left out."""
        return self._kept_ranges

    @property
    def tracks(self) -> Sequence[Track]:
        """The tracks of the open video, without the loose ones."""
        return self._tracks

    @property
    def poses(self) -> Sequence[Pose]:
        """Everyone in the frame on screen."""
        return self._poses

    @property
    def coverage(self) -> Mapping[int, NDArray[np.uint8]]:
        """For each track's id, the `Coverage` of every frame, of shape (frames,)."""
        return self._coverage

    def is_open(self, video_id: int | None) -> bool:
        """Say whether this is the video being shown. None stands for no video."""
        return video_id == (self._video.id if self._video else None)

    def progress_of(self, video: Video) -> tuple[int, int]:
        """Return how many of a video's frames hold anything, and how many hold labels."""
        if self._project and video != self._video:
            return read_progress(self._project, video.id)
        return video_state.count_progress([*self._coverage.values(), self._loose_coverage])

    def set_annotator(self, name: str) -> None:
        self._annotator = name
        self.lists_changed.emit()

    def use_project(self, project: Project | None) -> None:
        """Close the open project, and show this one where it was left."""
        self.project_closing.emit()
        self.show_video(None)
        if self._project:
            self._project.close()
        self._project = project
        if project:
            project.history.listeners.append(self._catch_up_timer.start)
        self.project_changed.emit()
        self.show_any_video(read_last_video(project) if project else None)

    def show_video(self, video_id: int | None, frame: int | None = None) -> None:
        """Show a video at this frame, or else where it was left."""
        self.video_closing.emit()
        project = self._project
        self._video = project.videos.get(video_id) if project and video_id else None
        self._videos = project.videos.all() if project else []
        self._video_error = ""
        self._tracks = []
        self._coverage = {}
        view = read_view(project, self._video.id) if project and self._video else SavedView()
        self.video_opening.emit(view)
        self._player.load(None)
        if project and self._video:
            try:
                self._player.load(project.videos.source(self._video.id), view.frame if frame is None else frame)
            except LimbwiseError as error:
                self._video_error = str(error)
        self.reload()
        self.video_changed.emit()

    def show_any_video(self, preferred: int | None) -> None:
        """Show the preferred video if the project has it, and else its first."""
        video_ids = [video.id for video in self._project.videos.all()] if self._project else []
        self.show_video(preferred if preferred in video_ids else next(iter(video_ids), None))

    def reload_videos(self) -> None:
        """Read the list of videos again, and stay on the open one if it is still there."""
        self.show_any_video(self._video.id if self._video else None)

    @contextmanager
    def edit(self, frames: range | None = None, *, video_id: int | None = None) -> Iterator[Project]:
        """Change the open project in the block. A `LimbwiseError` is shown to the user, and the views are refreshed.

        Args:
            frames: The frames whose poses may change. Only these are read again. None stands for all.
            video_id: The video that those frames are in, if it may not be the open one.
        """
        with self.edit_or_raise(frames, video_id=video_id) as project, self._messages.reporting_errors():
            yield project

    @contextmanager
    def edit_or_raise(self, frames: range | None = None, *, video_id: int | None = None) -> Iterator[Project]:
        """Do as `edit()`, but leave errors to the caller, such as a form that shows them itself."""
        assert self._project, "Only an open project can be edited."
        if self._catch_up_timer.isActive():
            self._catch_up()
        yield self._project
        self.reload(frames if video_id is None or self.is_open(video_id) else NO_FRAMES)

    def announce_labels(self, track: Track, frames: range) -> None:
        """Tell listeners which of a track's poses in these frames are labelled, after the user has edited them."""
        coverage = self._coverage.get(track.id, self._loose_coverage)
        self.poses_labelled.emit([(track.id, frame) for frame in frames if coverage[frame] == Coverage.LABELLED])

    def reload(self, frames: range | None = None) -> None:
        """Read these frames of the open video again, or all of them, and tell the views."""
        self._catch_up_timer.stop()
        if self._project and self._video:
            self._is_photographs = bool(self._project.photographs.read(self._video.id))
            self._tracks = self._project.people.tracks(self._video.id)
            self._kept_ranges = self._project.curation.segments(self._video)
            self._read_coverage(self._project, self._video, frames)
        else:
            self._is_photographs = False
            self._tracks = []
            self._kept_ranges = []
            self._coverage = {}
        self.frames_changed.emit(range(self._player.count) if frames is None else frames)
        self._read_poses()
        self.lists_changed.emit()

    def _catch_up(self) -> None:
        """Refresh after a step of which nothing is known."""
        if self._project and self._project.videos.all() != self._videos:
            self.reload_videos()
        else:
            self.reload()

    def _read_coverage(self, project: Project, video: Video, frames: range | None) -> None:
        previous = self._coverage
        self._coverage = {}
        for track in self._tracks:
            if frames is not None and track.id in previous:
                coverage = previous[track.id]
                coverage[frames.start : frames.stop] = project.poses.coverage(track.id, frames)
            else:
                coverage = project.poses.coverage(track.id, range(video.frame_count))
            self._coverage[track.id] = coverage
        if frames is None or (frames and (self._is_photographs or self._loose_coverage.any())):
            self._loose_coverage = project.poses.loose_coverage(video, frames, self._loose_coverage)

    def _read_poses(self) -> None:
        self._poses = []
        if self._project and self._video and self._player.source:
            with self._messages.reporting_errors():
                self._poses = self._project.poses.in_frame(self._video.id, self._player.frame)
        self.poses_changed.emit()
