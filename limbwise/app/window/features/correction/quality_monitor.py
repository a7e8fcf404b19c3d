"""Keep the open video's doubtful frames and scene cuts known, and marked on the timeline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from limbwise.analysis.quality import checks
from limbwise.analysis.quality.checks import QualityFlag
from limbwise.analysis.quality.cues import CONTEXT_FRAMES
from limbwise.app.jobs.correction.requests import QualityCheckRequest
from limbwise.app.jobs.videos.requests import SceneCutsRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.core.anatomy import Anatomy
from limbwise.store.video_state import read_stored_cuts, store_cuts

_PAUSE_AFTER_EDIT_MS = 700


class QualityMonitor(QObject):
    """The checks run in the background: on the whole video when it is opened, and again round each edit."""

    changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.ranked: list[QualityFlag] = []
        """The flags to visit, the most serious first."""
        self.cuts: list[int] = []
        self._found: list[QualityFlag] = []
        self._stale_frames = NO_FRAMES
        self._checked_frames = NO_FRAMES
        self._anatomies: dict[int, Anatomy] = {}
        self._check = LatestRequest(app.workers.background, self._make_check_job)
        self._cut_search = LatestRequest(app.workers.background, self._make_cut_job)
        self._check.ended.connect(self.changed)
        app.state.frames_changed.connect(self._mark_stale)
        app.state.video_changed.connect(self._start_over)

    @property
    def is_busy(self) -> bool:
        return self._check.is_busy

    @property
    def is_checking_widely(self) -> bool:
        """Whether the checks have yet to cover more than one edited frame, as after tracking."""
        return self.is_busy and max(len(self._stale_frames), len(self._checked_frames)) > 1

    def _start_over(self) -> None:
        self._check.cancel()
        self._cut_search.cancel()
        self._show_flags([])
        self._show_cuts([])
        self._stale_frames = range(self._app.player.count)
        self._check.request()
        project = self._app.state.project
        video = self._app.state.video
        if project and video and self._app.has_frames():
            saved = read_stored_cuts(project, video.id)
            if saved is None:
                self._cut_search.request()
            else:
                self._show_cuts(saved)

    def _mark_stale(self, frames: range) -> None:
        anatomies = {track.id: track.anatomy for track in self._app.state.tracks}
        if any(anatomies.get(track_id, old) != old for track_id, old in self._anatomies.items()):
            frames = range(self._app.player.count)  # An anatomy decides which points there are in every frame.
        self._anatomies = anatomies
        if frames:
            stale = self._stale_frames or frames
            self._stale_frames = range(min(stale.start, frames.start), max(stale.stop, frames.stop))
            self._check.request_later(_PAUSE_AFTER_EDIT_MS)

    def _make_check_job(self) -> JobHandle[Any] | None:
        state = self._app.state
        stale = self._checked_frames = self._stale_frames
        self._stale_frames = NO_FRAMES
        if not (state.project and state.video and state.tracks and stale and self._app.has_frames()):
            return None
        frames = range(max(stale.start - CONTEXT_FRAMES, 0), min(stale.stop + CONTEXT_FRAMES, self._app.player.count))

        def replace_flags(found: list[QualityFlag]) -> None:
            kept = [flag for flag in self._found if flag.frame not in frames]
            self._checked_frames = NO_FRAMES
            self._show_flags(kept + [flag for flag in found if flag.weight >= checks.MIN_VISITED_WEIGHT])

        request = QualityCheckRequest(state.project.folder, state.video.id, frames)
        return JobHandle("Looking for doubts", request, on_done=replace_flags)

    def _make_cut_job(self) -> JobHandle[Any] | None:
        project = self._app.state.project
        video = self._app.state.video
        if not (project and video):
            return None

        def save(cuts: list[int]) -> None:
            store_cuts(project, video.id, cuts)
            self._show_cuts(cuts)

        return JobHandle("Looking for cuts", SceneCutsRequest(project.folder, video.id), idle=True, on_done=save)

    def _show_cuts(self, cuts: list[int]) -> None:
        self.cuts = cuts
        self._app.timeline.show_cuts(cuts)

    def _show_flags(self, found: list[QualityFlag]) -> None:
        self._found = found
        self.ranked = checks.rank_flags(found)
        doubtful: dict[int, NDArray[np.bool_]] = {}
        for flag in found:
            if flag.weight >= checks.MIN_FLAG_WEIGHT:
                if flag.track not in doubtful:
                    doubtful[flag.track] = np.zeros(self._app.player.count, bool)
                doubtful[flag.track][flag.frame] = True
        self._app.timeline.show_doubts(doubtful)
        self.changed.emit()
