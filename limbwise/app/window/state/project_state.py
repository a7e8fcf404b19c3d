"""What the window is looking at. Panels read it and listen to it; they do not talk to each other."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QTimer, Signal

from limbwise import user
from limbwise.annotation.labels import BODY
from limbwise.annotation.pose import Pose, Track
from limbwise.annotation.store.project import Project
from limbwise.annotation.store.videos import Video
from limbwise.app.jobs import overnight
from limbwise.app.window.player import Player
from limbwise.errors import LimbwiseError


class Tool(Enum):
    POINTS = auto()
    MASK = auto()
    ADD_PERSON = auto()
    BRUSH = auto()
    ERASER = auto()
    MOVE = auto()
    RULER = auto()

    @property
    def paints(self) -> bool:
        return self in (Tool.BRUSH, Tool.ERASER)

    @property
    def is_for_masks(self) -> bool:
        return self.paints or self is Tool.MASK


class Session(QObject):
    changed = Signal()
    """Anything that is shown may be different: the frame, its poses, the selection or the tool."""
    lists_changed = Signal()
    """The videos, the people or the history may be different."""
    video_changed = Signal()
    project_closing = Signal()
    project_changed = Signal()
    sought = Signal()
    """The user was taken to a person, who should be shown large."""
    touched = Signal(object)
    """These frames of the open video may hold something else now."""
    corrected = Signal(object, int, object)
    """A person has set these points of a track, in this frame."""
    labelled = Signal(object)
    """A person has labelled these poses, each a track and a frame."""
    ruled = Signal(object, object)
    """The user has marked both ends of a line in the picture."""
    told = Signal(str, bool)
    """A message for the user, and whether it is of a problem."""

    def __init__(self) -> None:
        super().__init__()
        self.annotator = user.login_name()
        self.project: Project | None = None
        self.video: Video | None = None
        self.videos: list[Video] = []
        self.kept: list[range] = []
        self.missing = ""
        """Why the video cannot be shown, if it cannot."""
        self.tracks: list[Track] = []
        self.poses: list[Pose] = []
        self.coverage: dict[int, NDArray[np.uint8]] = {}
        self.loose_coverage = np.zeros(0, np.uint8)
        self.track_id: int | None = None
        self.point: str | None = None
        self.placing = False
        """Whether the next click on the picture puts the selected point there."""
        self.tool, self.part = Tool.POINTS, BODY
        self.in_turn = self.boxing = False
        """Whether placing a point picks the next, and whether two clicks make a box."""
        self.brush = 12.0
        self.span: range | None = None
        self.player = Player()
        self.player.shown.connect(self._read_frame)
        self.player.failed.connect(self.complain)
        self._remember_soon = QTimer(self, singleShot=True, interval=700)
        self._remember_soon.timeout.connect(self._remember)

    @property
    def pose(self) -> Pose | None:
        """The selected person in this frame."""
        return next((pose for pose in self.poses if pose.track.id == self.track_id), None)

    @property
    def frames(self) -> range:
        """The selected range, or else this frame."""
        span = None if self.pose and self.pose.track.loose else self.span
        return span or range(self.player.frame, self.player.frame + 1)

    def set_span(self, span: range | None) -> None:
        self.span = span
        self.changed.emit()

    def bound_span(self, start: bool) -> None:
        """Start or end the range at this frame. Until the other end is set, it reaches as far as the video."""
        frame, old = self.player.wanted, self.span or range(self.player.count)
        span = range(frame, old.stop) if start else range(old.start, frame + 1)
        self.set_span(span or (range(frame, self.player.count) if start else range(frame + 1)))

    def complain(self, message: str) -> None:
        self.told.emit(message, True)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Show the user why the block failed, if they can do something about it."""
        try:
            yield
        except LimbwiseError as error:
            self.complain(str(error))

    def use_project(self, project: Project | None) -> None:
        """Close the project that is open, and show this one where it was left."""
        self.project_closing.emit()
        self.show_video(None)
        if self.project:
            self.project.close()
        self.project = project
        self.project_changed.emit()
        videos = [video.id for video in project.videos.all()] if project else []
        last = project and project.setting("video")
        self.show_video(last if last in videos else next(iter(videos), None))

    def show_video(self, video: int | None, frame: int | None = None) -> None:
        """Show a video at this frame, or where it was left."""
        self._remember()
        self.video = self.project.videos.get(video) if self.project and video else None
        view = (self.project and self.project.setting(f"view of {video}")) or {}
        self.track_id, self.point, self.placing, self.missing = view.get("track"), None, False, ""
        self.tool, self.part = Tool.POINTS, BODY
        self.tracks, self.coverage, self.span = [], {}, None
        self.videos = self.project.videos.all() if self.project else []
        self.player.load(None)
        if self.project and self.video:
            try:
                self.player.load(
                    self.project.videos.source(self.video.id), view.get("frame", 0) if frame is None else frame
                )
            except LimbwiseError as error:
                self.missing = str(error)
        self.refresh()
        self.video_changed.emit()

    def select(self, track: int | None, point: str | None = None, placing: bool = False) -> None:
        if track != self.track_id:
            self.part = BODY
        self.track_id, self.point, self.placing = track, point, placing
        self.tool = Tool.POINTS if point else self.tool
        self._settle()

    def step_person(self, step: int) -> None:
        if tracks := [pose.track.id for pose in self.poses]:
            self.select(tracks[(tracks.index(self.track_id) + step) % len(tracks) if self.track_id in tracks else 0])

    def go_to(self, track: int, frame: int, point: str | None) -> None:
        """Show a person in a frame, with one of their points selected."""
        self.player.go(frame)
        self.tool = Tool.POINTS
        self.select(track, point)
        self.sought.emit()

    def use_tool(self, tool: Tool, part: str | None = None) -> None:
        """Going from one mask tool to another stays on the same part."""
        part = part or (self.part if tool.is_for_masks else BODY)
        self.tool, self.part, self.point, self.placing = tool, part, None, False
        self.in_turn = self.boxing = False
        self._settle()

    def put_down(self) -> None:
        """Let go of the tool or the point, and after that of the range."""
        if self.tool is Tool.POINTS and not self.point:
            self.span = None
        self.use_tool(Tool.POINTS)

    def toggle_boxing(self) -> None:
        boxing = not self.boxing
        if self.tool not in (Tool.MASK, Tool.ADD_PERSON):
            self.use_tool(Tool.MASK if self.pose else Tool.ADD_PERSON)
        self.boxing = boxing
        self.changed.emit()

    def resize_brush(self, factor: float) -> None:
        self.brush = min(max(self.brush * factor, 1), 300)
        self.changed.emit()

    def refresh(self, frames: range | None = None) -> None:
        """Read the project again after a change that touched these frames, or any."""
        self.tracks = self.project.people.tracks(self.video.id) if self.project and self.video else []
        known, self.coverage = self.coverage, {}
        for track in self.tracks:
            assert self.project
            assert self.video
            if frames is not None and track.id in known:
                self.coverage[track.id] = known[track.id]
                known[track.id][frames.start : frames.stop] = self.project.poses.coverage(track.id, frames)
            else:
                self.coverage[track.id] = self.project.poses.coverage(track.id, range(self.video.frame_count))
        if self.project and self.video and (frames is None or (frames and self.loose_coverage.any())):
            self.loose_coverage = self.project.poses.loose_coverage(self.video, frames, self.loose_coverage)
        self.kept = self.project.curation.segments(self.video) if self.project and self.video else []
        self.touched.emit(range(self.player.count) if frames is None else frames)
        self._read_frame()
        self.lists_changed.emit()

    def progress_of(self, video: Video) -> tuple[int, int]:
        """Return how many of a video's frames have anything, and how many have labels."""
        if video != self.video:
            covered, labelled = (self.project and self.project.setting(f"progress of {video.id}")) or (0, 0)
            return covered, labelled
        return overnight.progress([*self.coverage.values(), self.loose_coverage])

    def _read_frame(self) -> None:
        self.poses = []
        if self.project and self.video and self.player.source:
            with self.attempt():
                self.poses = self.project.poses.at(self.video.id, self.player.frame)
        tracks = [pose.track.id for pose in self.poses] or list(self.coverage)
        if self.track_id not in tracks and self.player.frame == self.player.wanted:
            self.track_id = next(iter(tracks), None)
        self._settle()

    def _settle(self) -> None:
        """Drop a selection that the person no longer has, and announce the change."""
        pose = self.pose
        if self.point not in (pose.points if pose else ()) and (pose or self.player.frame == self.player.wanted):
            self.point, self.placing = None, False
        if self.part != BODY and not (pose and any(worn and limb == self.part for limb, worn in pose.worn.items())):
            self.tool, self.part = Tool.POINTS, BODY
        if not pose and self.tool not in (Tool.ADD_PERSON, Tool.RULER):
            self.tool = Tool.POINTS
        self._remember_soon.start()
        self.changed.emit()

    def _remember(self) -> None:
        self._remember_soon.stop()
        if self.project and self.project.is_usable and self.video and self.player.source:
            with self.attempt(), self.project.transaction():
                self.project.set_setting("video", self.video.id)
                self.project.set_setting(
                    f"view of {self.video.id}", {"frame": self.player.frame, "track": self.track_id}
                )
                self.project.set_setting(f"progress of {self.video.id}", self.progress_of(self.video))
