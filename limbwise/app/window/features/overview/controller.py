"""Order a person's frames, read a page of them at a time, and accept them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from limbwise.analysis.quality.checks import MIN_FLAG_WEIGHT, QualityFlag
from limbwise.app.jobs.correction.requests import QualityCheckRequest
from limbwise.app.jobs.videos.requests import ReadCropsRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.arrays import Box, Image
from limbwise.core.pose import Pose, Track, bounding_box

PAGE_SIZES = (100, 48, 24)
_CROPS_PER_JOB = 25
_CROP_PIXELS = 384
_MARGIN_FRACTION = 0.08
_MIN_MARGIN_PIXELS = 4


@dataclass
class Tile:
    """One pose on the sheet. `crop` shows the `area` of its frame, once that has been read."""

    pose: Pose
    area: Box
    crop: Image | None = None


class OverviewController(QObject):
    """The sheet holds the selected track's kept frames or, in photographs, everyone in every kept picture."""

    page_changed = Signal()
    """`tiles` is a new list."""
    tiles_changed = Signal()
    """The same tiles look different."""

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.is_doubtful_first = True
        self.page_size = PAGE_SIZES[0]
        self.page = 0
        self.tiles: list[Tile] = []
        self.error = ""
        self._track: Track | None = None
        self._subject: tuple[object, ...] = ()
        self._entries: list[tuple[Track, int]] = []
        self._flags: dict[tuple[int, int], QualityFlag] | None = None
        self._check = LatestRequest(app.workers.background, self._make_check_job)
        self._cropping = LatestRequest(app.workers.files, self._make_crop_job)
        app.state.frames_changed.connect(self._read_again)

    @property
    def title(self) -> str:
        return f"Overview of {self._track.name if self._track else 'everyone'}"

    @property
    def count(self) -> int:
        return len(self._entries)

    @property
    def page_count(self) -> int:
        return max(1, math.ceil(self.count / self.page_size))

    @property
    def is_ranking(self) -> bool:
        """Whether the sheet is waiting for the quality checks."""
        return self.is_doubtful_first and self._flags is None

    def can_open(self) -> bool:
        app = self._app
        return app.has_frames() and (app.state.is_photographs or app.selection.track is not None)

    def open(self) -> None:
        """List the poses afresh. In time order, stay on the same page for the same person as last time."""
        state = self._app.state
        self._track = None if state.is_photographs else self._app.selection.track
        subject = state.video, self._track.id if self._track else None
        # Accepted poses leave the top of the ranking, so a later page would skip those that have moved up.
        page = self.page if subject == self._subject and not self.is_doubtful_first else 0
        self._subject = subject
        self._entries = self._list_entries()
        self._flags = None
        self._check.request()
        self.show_page(page)

    def close(self) -> None:
        self._check.cancel()
        self._cropping.cancel()
        self.tiles = []

    def set_order(self, *, is_doubtful_first: bool) -> None:
        self.is_doubtful_first = is_doubtful_first
        self.show_page(0)

    def set_page_size(self, size: int) -> None:
        first = self.page * self.page_size
        self.page_size = size
        self.show_page(first // size)

    def show_page(self, page: int) -> None:
        project = self._app.state.project
        self._cropping.cancel()
        self.page = min(max(page, 0), self.page_count - 1)
        self.error = ""
        self.tiles = []
        if project and not self.is_ranking:
            first = self.page * self.page_size
            entries = sorted(self._entries, key=self._rank) if self.is_doubtful_first else self._entries
            poses = [project.poses.for_track(track, frame) for track, frame in entries[first : first + self.page_size]]
            self.tiles = [Tile(pose, self._choose_area(pose)) for pose in poses]
            self._cropping.request_later(0)
        self.page_changed.emit()

    def find_doubt(self, pose: Pose) -> QualityFlag | None:
        """Return what is doubtful about a pose that has yet to be accepted, if anything."""
        flag = (self._flags or {}).get((pose.track.id, pose.frame))
        return flag if flag and flag.weight >= MIN_FLAG_WEIGHT and pose.has_proposals else None

    def accept(self, tiles: Sequence[Tile]) -> None:
        """Accept these poses, in one step of the history."""
        state = self._app.state
        poses = [(tile.pose.track, tile.pose.frame) for tile in tiles]
        frames = [frame for _, frame in poses]
        with state.edit(range(min(frames), max(frames) + 1)) as project:
            project.pose_edits(state.annotator).accept_each(poses)
            state.poses_labelled.emit([(track.id, frame) for track, frame in poses])

    def go_to(self, tile: Tile) -> None:
        """Show a pose in the main window, with its most doubtful point selected."""
        doubt = self.find_doubt(tile.pose)
        self._app.selection.go_to(tile.pose.track.id, tile.pose.frame, doubt.point if doubt else None)

    def _list_entries(self) -> list[tuple[Track, int]]:
        state = self._app.state
        if not (state.project and state.video):
            return []
        if self._track:
            frames = state.coverage[self._track.id].nonzero()[0].tolist()
            entries = [(self._track, frame) for frame in frames]
        else:
            entries = [
                (track, frame) for track in state.tracks for frame in state.coverage[track.id].nonzero()[0].tolist()
            ]
            for frame in state.project.poses.frames_in_use(state.video.id, proposals=True):
                entries += [(track, frame) for track in state.project.people.loose_tracks(state.video.id, frame)]
        kept = [entry for entry in entries if any(entry[1] in frames for frames in state.kept_ranges)]
        return sorted(kept, key=lambda entry: entry[1])

    def _rank(self, entry: tuple[Track, int]) -> float:
        flag = (self._flags or {}).get((entry[0].id, entry[1]))
        return -flag.weight if flag else 0

    def _choose_area(self, pose: Pose) -> Box:
        """Return a box of whole pixels round the mask and every point, since a stray point is what must be seen."""
        source = self._app.player.source
        width, height = source.index.size(pose.frame) if source else (1, 1)
        corners = [pose.box[:2], pose.box[2:]] if pose.box else []
        left, top, right, bottom = bounding_box([*corners, *pose.placed.values()]) or (0, 0, width, height)
        margin = max(_MARGIN_FRACTION * max(right - left, bottom - top), _MIN_MARGIN_PIXELS)
        left = min(max(int(left - margin), 0), width - 1)
        top = min(max(int(top - margin), 0), height - 1)
        return (
            left,
            top,
            min(max(int(right + margin), left + 1), width),
            min(max(int(bottom + margin), top + 1), height),
        )

    def _read_again(self, frames: range) -> None:
        """Follow edits and running jobs, so that what is accepted is what is shown."""
        project = self._app.state.project
        changed = [tile for tile in self.tiles if tile.pose.frame in frames]
        if project and changed:
            for tile in changed:
                tile.pose = project.poses.for_track(project.people.track(tile.pose.track.id), tile.pose.frame)
            self.tiles_changed.emit()

    def _make_check_job(self) -> JobHandle[list[QualityFlag]] | None:
        state = self._app.state
        if not (state.project and state.video):
            return None
        track_id = self._track.id if self._track else None
        request = QualityCheckRequest(state.project.folder, state.video.id, range(state.video.frame_count), track_id)
        return JobHandle("Looking for doubts", request, urgent=True, on_done=self._set_flags, on_failure=self._fail)

    def _set_flags(self, flags: list[QualityFlag]) -> None:
        self._flags = {(flag.track, flag.frame): flag for flag in flags}
        if self.is_doubtful_first:
            self.show_page(self.page)
        else:
            self.tiles_changed.emit()

    def _make_crop_job(self) -> JobHandle[list[Image]] | None:
        source = self._app.player.source
        waiting = sorted((tile for tile in self.tiles if tile.crop is None), key=lambda tile: tile.pose.frame)
        batch = waiting[:_CROPS_PER_JOB]
        if not (source and batch):
            return None

        def show(crops: list[Image]) -> None:
            for tile, crop in zip(batch, crops, strict=True):
                tile.crop = crop
            self.tiles_changed.emit()
            self._cropping.request_later(0)

        request = ReadCropsRequest(source, tuple((tile.pose.frame, tile.area) for tile in batch), _CROP_PIXELS)
        return JobHandle("Reading the frames", request, urgent=True, on_done=show, on_failure=self._fail)

    def _fail(self, message: str) -> None:
        self.error = message
        self.tiles_changed.emit()
