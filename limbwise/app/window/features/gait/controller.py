"""Keep the selected person's motion measured while the Motion panel is open, and edit their gait events."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from limbwise.app.jobs.gait.requests import GaitAnalysisRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.core.pose import Track
from limbwise.core.trajectories import EventKind, GaitEvent, Side
from limbwise.video.index import frame_at

if TYPE_CHECKING:
    from limbwise.analysis.gait.analysis import GaitAnalysis

_PAUSE_AFTER_EDIT_MS = 400
_REST_MS = 1000
"""Between one measurement and the next, so that tracking gets its share of the worker."""


class GaitController(QObject):
    changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.is_on = self.in_range = False
        self.study: GaitAnalysis | None = None
        self.selected: GaitEvent | None = None
        self.remark = ""
        self._request: GaitAnalysisRequest | None = None
        self._latest = LatestRequest(app.workers.models, self._make_job, rest_ms=_REST_MS)
        self._latest.ended.connect(self.changed)
        app.selection.changed.connect(self._follow)
        app.state.frames_changed.connect(self._mark_stale)

    @property
    def track(self) -> Track | None:
        return self._app.selection.track

    @property
    def frames(self) -> range | None:
        return self._app.selection.span if self.in_range else None

    @property
    def is_busy(self) -> bool:
        return self._latest.is_busy

    @property
    def now(self) -> float:
        player = self._app.player
        return player.source.index.timestamp(player.frame) if player.source else 0

    def frame_at(self, time: float) -> int:
        source = self._app.player.source
        return frame_at(source.index, time) if source else 0

    def go_to(self, time: float) -> None:
        self._app.player.go(self.frame_at(time))

    def switch(self, is_on: bool) -> None:
        self.is_on = is_on
        self._follow()
        self.changed.emit()

    def toggle_range(self) -> None:
        self.in_range = not self.in_range
        self._follow()

    def select(self, event: GaitEvent | None) -> None:
        self.selected = event
        if event:
            self.go_to(event.time)
        self.changed.emit()

    def step(self, way: int) -> None:
        events, frame = self.study.gait.events[::way] if self.study else [], self._app.player.wanted
        is_here = self.selected in events and self.selected and self.frame_at(self.selected.time) == frame
        later = events[events.index(self.selected) + 1 :] if is_here and self.selected else None
        later = [e for e in events if (self.frame_at(e.time) - frame) * way >= 0] if later is None else later
        self.select(next(iter(later), self.selected))

    def add(self, side: Side, kind: EventKind) -> None:
        self._change(side, kind, None, self._app.player.wanted)

    def move(self) -> None:
        """Move the selected event to this frame."""
        if event := self.selected:
            self._change(event.side, event.kind, self.frame_at(event.time), self._app.player.wanted)

    def delete(self) -> None:
        if event := self.selected:
            self._change(event.side, event.kind, self.frame_at(event.time), None)

    def reset(self) -> None:
        if track := self.track:
            with self._app.state.edit(NO_FRAMES) as project:
                project.gait_events.reset(track)

    def _change(self, side: Side, kind: EventKind, old: int | None, new: int | None) -> None:
        app, source = self._app, self._app.player.source
        if source and self.track:
            with app.state.edit(NO_FRAMES) as project:
                project.gait_events.change(self.track, side, kind, old, new, app.state.annotator)
                self.selected = None if new is None else GaitEvent(source.index.timestamp(new), side, kind, True)

    def _follow(self) -> None:
        project, track = self._app.state.project, self.track
        request = (
            GaitAnalysisRequest(project.folder, track.id, self.frames) if self.is_on and project and track else None
        )
        if request != self._request:
            self._request, self.study, self.selected = request, None, None
            self.remark = "Measuring…" if request else "Select a person who has been tracked."
            self._latest.cancel()
            self._latest.request_later(0)
            self.changed.emit()

    def _mark_stale(self) -> None:
        """Edits of events show at once. Anything else waits for a pause, and for the worker."""
        if self._request:
            self._show(self.study)
            self._latest.request_later(_PAUSE_AFTER_EDIT_MS)

    def _make_job(self) -> JobHandle[Any] | None:
        def fail(message: str) -> None:
            self.study, self.remark = None, message

        if not self._request:
            return None
        return JobHandle("Measuring motion", self._request, urgent=True, on_done=self._show, on_failure=fail)

    def _show(self, study: "GaitAnalysis | None") -> None:
        if study and (project := self._app.state.project) and (track := self.track):
            placed, removed = (project.gait_events.for_track(track, is_there) for is_there in (True, False))
            if (placed, removed) != (study.trial.placed, study.trial.removed):
                study = replace(study, trial=replace(study.trial, placed=placed, removed=removed))
            self.study, chosen = study, self.selected
            near = (
                e
                for e in study.gait.events
                if chosen and (e.side, e.kind) == (chosen.side, chosen.kind) and abs(e.time - chosen.time) < 0.02
            )
            self.selected = next(near, None)
            self.changed.emit()
