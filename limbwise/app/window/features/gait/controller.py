"""Keep the selected person's motion measured while the Motion panel is open, and edit their gait events."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from limbwise.annotation.paths import Event, EventKind, Side
from limbwise.annotation.pose import Track
from limbwise.annotation.video.index import frame_at
from limbwise.app.jobs.messages import Measure
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import Running

if TYPE_CHECKING:
    from limbwise.analysis.motion.study import Study


class Measuring(QObject):
    changed = Signal()

    def __init__(self, session: Session, modelling: Modelling) -> None:
        super().__init__()
        self._session, self._link = session, modelling.link
        self.is_on = self.in_range = False
        self.study: Study | None = None
        self.selected: Event | None = None
        self.remark = ""
        self._request: Measure | None = None
        self._job: Running | None = None
        self._is_stale = False
        self._soon = QTimer(self, singleShot=True, interval=400)
        self._soon.timeout.connect(self._measure)
        session.changed.connect(self._follow)
        session.touched.connect(self._mark_stale)

    @property
    def track(self) -> Track | None:
        return next((track for track in self._session.tracks if track.id == self._session.track_id), None)

    @property
    def frames(self) -> range | None:
        return self._session.span if self.in_range else None

    @property
    def is_busy(self) -> bool:
        return self._soon.isActive() or self._job is not None

    @property
    def now(self) -> float:
        player = self._session.player
        return player.source.index.timestamp(player.frame) if player.source else 0

    def frame_at(self, time: float) -> int:
        source = self._session.player.source
        return frame_at(source.index, time) if source else 0

    def go_to(self, time: float) -> None:
        self._session.player.go(self.frame_at(time))

    def switch(self, is_on: bool) -> None:
        self.is_on = is_on
        self._follow()
        self.changed.emit()

    def toggle_range(self) -> None:
        self.in_range = not self.in_range
        self._follow()

    def select(self, event: Event | None) -> None:
        self.selected = event
        if event:
            self.go_to(event.time)
        self.changed.emit()

    def step(self, way: int) -> None:
        events, frame = self.study.gait.events[::way] if self.study else [], self._session.player.wanted
        is_here = self.selected in events and self.selected and self.frame_at(self.selected.time) == frame
        later = events[events.index(self.selected) + 1 :] if is_here and self.selected else None
        later = [e for e in events if (self.frame_at(e.time) - frame) * way >= 0] if later is None else later
        self.select(next(iter(later), self.selected))

    def add(self, side: Side, kind: EventKind) -> None:
        self._change(side, kind, None, self._session.player.wanted)

    def move(self) -> None:
        """Move the selected event to this frame."""
        if event := self.selected:
            self._change(event.side, event.kind, self.frame_at(event.time), self._session.player.wanted)

    def delete(self) -> None:
        if event := self.selected:
            self._change(event.side, event.kind, self.frame_at(event.time), None)

    def reset(self) -> None:
        if self._session.project and self.track:
            with self._session.attempt():
                self._session.project.gait_events.reset(self.track)
            self._session.refresh(range(0))

    def _change(self, side: Side, kind: EventKind, old: int | None, new: int | None) -> None:
        session, source = self._session, self._session.player.source
        if session.project and source and self.track:
            with session.attempt():
                session.project.gait_events.change(self.track, side, kind, old, new, session.annotator)
                self.selected = None if new is None else Event(source.index.timestamp(new), side, kind, True)
            session.refresh(range(0))

    def _follow(self) -> None:
        project, track = self._session.project, self.track
        request = Measure(project.folder, track.id, self.frames) if self.is_on and project and track else None
        if request != self._request:
            self._request, self.study, self.selected = request, None, None
            self.remark = "Measuring…" if request else "Select a person who has been tracked."
            if self._job:
                self._link.cancel(self._job)
            self._soon.start(0)
            self.changed.emit()

    def _mark_stale(self) -> None:
        """Edits of events show at once. Anything else waits for a pause, and for the worker."""
        if self._request:
            self._show(self.study)
            self._soon.start(400)

    def _measure(self) -> None:
        def end(_: object) -> None:
            self._job = None
            if self._is_stale:
                self._soon.start(1000)
            self.changed.emit()

        def fail(message: str) -> None:
            self.study, self.remark = None, message

        self._is_stale = self._job is not None
        if self._request and not self._job:
            self._job = Running(
                "Measuring motion", self._request, urgent=True, on_done=self._show, on_end=end, on_failure=fail
            )
            self._link.submit(self._job)

    def _show(self, study: "Study | None") -> None:
        if study and (project := self._session.project) and (track := self.track):
            placed, removed = (project.gait_events.of(track, is_there) for is_there in (True, False))
            if (placed, removed) != (study.recording.placed, study.recording.removed):
                study = replace(study, recording=replace(study.recording, placed=placed, removed=removed))
            self.study, chosen = study, self.selected
            near = (
                e
                for e in study.gait.events
                if chosen and (e.side, e.kind) == (chosen.side, chosen.kind) and abs(e.time - chosen.time) < 0.02
            )
            self.selected = next(near, None)
            self.changed.emit()
