"""Keep the selected person's gait analysed while the Motion panel is open, and edit their gait events."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from limbwise.app.jobs.gait.requests import GaitAnalysisRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.core.pose import Track
from limbwise.core.trajectories import EventKind, GaitEvent, Side
from limbwise.video.index import find_frame_at_time

if TYPE_CHECKING:
    from limbwise.analysis.gait.analysis import GaitAnalysis

_PAUSE_AFTER_EDIT_MS = 400
_REST_MS = 1000
"""Between one analysis and the next, so that tracking gets its share of the worker."""
_SAME_EVENT_SECONDS = 0.02
"""An event that moves less than this between two analyses stays selected."""


class GaitController(QObject):
    """Analyses the selected track in the model worker, and again after each edit. Times are in real seconds.

    Attributes:
        is_active: Whether the Motion panel is open. Nothing is analysed otherwise.
        only_range: Whether only the selected range of frames is analysed.
        study: The latest analysis.
        selected_event: The gait event that Move and Delete act on.
        remark: Why there is no analysis, when there is none.
    """

    changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.is_active = False
        self.only_range = False
        self.analysis: GaitAnalysis | None = None
        self.selected_event: GaitEvent | None = None
        self.remark = ""
        self._request: GaitAnalysisRequest | None = None
        self._latest = LatestRequest(app.workers.models, self._make_job, rest_ms=_REST_MS)
        self._latest.ended.connect(self.changed)
        app.selection.changed.connect(self._follow_selection)
        app.state.frames_changed.connect(self._follow_edit)

    @property
    def track(self) -> Track | None:
        return self._app.selection.track

    @property
    def frames(self) -> range | None:
        """The frames to analyse, or None for the whole track."""
        return self._app.selection.span if self.only_range else None

    @property
    def is_busy(self) -> bool:
        return self._latest.is_busy

    @property
    def current_time(self) -> float:
        """The time of the frame on screen."""
        player = self._app.player
        return player.source.index.timestamp(player.frame) / self._slowdown if player.source else 0

    def frame_at(self, time: float) -> int:
        source = self._app.player.source
        return find_frame_at_time(source.index, time * self._slowdown) if source else 0

    def go_to(self, time: float) -> None:
        self._app.player.go(self.frame_at(time))

    def set_active(self, is_active: bool) -> None:
        self.is_active = is_active
        self._follow_selection()
        self.changed.emit()

    def toggle_range(self) -> None:
        self.only_range = not self.only_range
        self._follow_selection()

    def select_event(self, event: GaitEvent | None) -> None:
        self.selected_event = event
        if event:
            self.go_to(event.time)
        self.changed.emit()

    def step_event(self, direction: int) -> None:
        """Select the next event (1) or the previous one (-1), counting from the frame on screen."""
        events = self.analysis.gait.events[::direction] if self.analysis else []
        frame = self._app.player.wanted
        selected = self.selected_event
        if selected and selected in events and self.frame_at(selected.time) == frame:
            ahead = events[events.index(selected) + 1 :]
        else:
            ahead = [event for event in events if (self.frame_at(event.time) - frame) * direction >= 0]
        self.select_event(ahead[0] if ahead else selected)

    def add_event(self, side: Side, kind: EventKind) -> None:
        """Add an event at the frame on screen."""
        self._change_event(side, kind, old_frame=None, new_frame=self._app.player.wanted)

    def move_event(self) -> None:
        """Move the selected event to the frame on screen."""
        if event := self.selected_event:
            self._change_event(event.side, event.kind, self.frame_at(event.time), new_frame=self._app.player.wanted)

    def delete_event(self) -> None:
        if event := self.selected_event:
            self._change_event(event.side, event.kind, self.frame_at(event.time), new_frame=None)

    def reset_events(self) -> None:
        """Drop every change that was made to the track's events."""
        if track := self.track:
            with self._app.state.edit(NO_FRAMES) as project:
                project.gait_events.reset(track)

    @property
    def _slowdown(self) -> float:
        return self.analysis.trial.slowdown if self.analysis else 1

    def _change_event(self, side: Side, kind: EventKind, old_frame: int | None, new_frame: int | None) -> None:
        app = self._app
        if (source := app.player.source) and (track := self.track):
            with app.state.edit(NO_FRAMES) as project:
                project.gait_events.change(track, side, kind, old_frame, new_frame, annotator=app.state.annotator)
                if new_frame is None:
                    self.selected_event = None
                else:
                    self.selected_event = GaitEvent(
                        source.index.timestamp(new_frame) / self._slowdown, side, kind, is_set=True
                    )

    def _follow_selection(self) -> None:
        request = None
        if self.is_active and (project := self._app.state.project) and (track := self.track):
            request = GaitAnalysisRequest(project.folder, track.id, self.frames)
        if request == self._request:
            return
        self._request = request
        self.analysis = None
        self.selected_event = None
        self.remark = "Measuring…" if request else "Select a person who has been tracked."
        self._latest.cancel()
        self._latest.request_later(0)
        self.changed.emit()

    def _follow_edit(self) -> None:
        """Show edits of events at once. Anything else waits for a pause in the editing, and for the worker."""
        if self._request:
            if self.analysis:
                self._set_analysis(self.analysis)
            self._latest.request_later(_PAUSE_AFTER_EDIT_MS)

    def _make_job(self) -> "JobHandle[GaitAnalysis] | None":
        if not self._request:
            return None
        return JobHandle(
            "Measuring motion", self._request, urgent=True, on_done=self._set_analysis, on_failure=self._set_failure
        )

    def _set_failure(self, message: str) -> None:
        self.analysis = None
        self.remark = message

    def _set_analysis(self, analysis: "GaitAnalysis") -> None:
        """Show an analysis with the event edits that the project holds now, which may be newer than it is."""
        project = self._app.state.project
        track = self.track
        if not (project and track):
            return
        placed = project.gait_events.for_track(track, is_there=True)
        removed = project.gait_events.for_track(track, is_there=False)
        edited = analysis.trial.with_event_edits(placed, removed)
        if (edited.placed_events, edited.removed_events) != (
            analysis.trial.placed_events,
            analysis.trial.removed_events,
        ):
            analysis = replace(analysis, trial=edited)
        self.analysis = analysis
        if selected := self.selected_event:
            self.selected_event = next((event for event in analysis.gait.events if _is_same(event, selected)), None)
        self.changed.emit()


def _is_same(first: GaitEvent, second: GaitEvent) -> bool:
    is_same_kind = (first.side, first.kind) == (second.side, second.kind)
    return is_same_kind and abs(first.time - second.time) < _SAME_EVENT_SECONDS
