"""Keep track of which frames are most worth a look, and go to them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QTimer, Signal

from limbwise.analysis import doubts
from limbwise.analysis.doubts import NEAR, Doubt
from limbwise.app.jobs.messages import FindCuts, FindDoubts
from limbwise.app.jobs.scene_cuts import store_cuts, stored_cuts
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import Running, WorkerLink

_SLIGHT = 0.5
_UNDECLARED = "Anatomy not declared"


class Triage(QObject):
    """Doubts are worked out in the background, for the open video, and again round each edit."""

    changed = Signal()

    def __init__(self, session: Session, link: WorkerLink) -> None:
        super().__init__()
        self._session, self._link = session, link
        self.every = 0
        """Go to every so-manyth frame, and not by doubt."""
        self.cuts: list[int] = []
        self.doubtful: dict[int, NDArray[np.bool_]] = {}
        self._found: list[Doubt] = []
        self._queue: list[Doubt] = []
        self._visited: list[Doubt] = []
        self._stale = range(0)
        self._soon = QTimer(self, singleShot=True, interval=700)
        self._soon.timeout.connect(self._survey)
        self._ahead = QTimer(self, singleShot=True, interval=150)
        self._ahead.timeout.connect(self._look_ahead)
        session.touched.connect(self._mark_stale)
        session.video_changed.connect(self._start_over)

    @property
    def is_busy(self) -> bool:
        return self._soon.isActive() or any(isinstance(job.request, FindDoubts) for job in self._link.jobs)

    def set_every(self, every: int) -> None:
        self.every = every

    def go_on(self) -> None:
        session = self._session
        if self.every:
            self._go_regularly(1)
        elif doubt := next(self._unseen(), None):
            self._visited.append(doubt)
            self._show(doubt)
            self._ahead.start()
        elif self.is_busy:
            session.told.emit("Still looking through this video. Try again in a moment.", False)
        else:
            session.told.emit(
                "Nothing else in this video looks doubtful. Play it through, then accept the rest.", False
            )
            self._visited = []

    def go_back(self) -> None:
        if self.every:
            self._go_regularly(-1)
        elif self._visited:
            if len(self._visited) > 1 and self._visited[-1].frame == self._session.player.wanted:
                self._visited.pop()
            self._show(self._visited[-1])

    def _look_ahead(self) -> None:
        if not self.every and (doubt := next(self._unseen(), None)):
            self._session.player.expect(doubt.frame)

    def _unseen(self) -> Iterator[Doubt]:
        session, player = self._session, self._session.player
        tracks = {track.id: track for track in session.tracks}
        for track in session.tracks:
            seen = any((one.track, one.reason) == (track.id, _UNDECLARED) for one in self._visited)
            if not (track.anatomy.declared or seen) and len(frames := np.flatnonzero(session.coverage[track.id])):
                frame = player.wanted if player.wanted in frames else int(frames[len(frames) // 2])
                yield Doubt(track.id, frame, np.inf, _UNDECLARED, None)
        visited = {(one.track, one.point, one.frame + gap) for one in self._visited for gap in range(-NEAR, NEAR + 1)}
        for doubt in self._queue:
            wanted = doubt.track in tracks and any(doubt.frame in kept for kept in session.kept)
            if session.project and wanted and (doubt.track, doubt.point, doubt.frame) not in visited:
                pose = session.project.poses.of(tracks[doubt.track], doubt.frame)
                if pose.has_proposals and not (
                    doubt.point and doubt.point in pose.points and pose.points[doubt.point].is_label
                ):
                    yield doubt

    def _show(self, doubt: Doubt) -> None:
        session = self._session
        session.go_to(doubt.track, doubt.frame, doubt.point)
        name = next((track.name for track in session.tracks if track.id == doubt.track), "")
        session.told.emit(f"{name}, frame {doubt.frame}: {doubt.reason[0].lower()}{doubt.reason[1:]}.", False)

    def _go_regularly(self, step: int) -> None:
        player = self._session.player
        frames = [frame for kept in self._session.kept for frame in kept[-kept.start % self.every :: self.every]]
        if (frame := next((one for one in frames[::step] if (one - player.wanted) * step > 0), None)) is None:
            self._session.told.emit(
                f"That was the {'last' if step > 0 else 'first'} of every {self.every}th frame.", False
            )
        else:
            player.go(frame)

    def _start_over(self) -> None:
        session = self._session
        for job in [job for job in self._link.jobs if isinstance(job.request, FindCuts | FindDoubts)]:
            self._link.cancel(job)
        self._found, self._visited, self._stale, self.cuts = [], [], range(session.player.count), []
        self._take(range(0), [])
        if (project := session.project) and (video := session.video) and session.player.source:
            self._survey()
            known = stored_cuts(project, video.id)

            def keep(cuts: list[int]) -> None:
                store_cuts(project, video.id, cuts)
                self.cuts = cuts
                self.changed.emit()

            self.cuts = known or []
            if known is None:
                self._link.submit(
                    Running("Looking for cuts", FindCuts(project.folder, video.id), idle=True, on_done=keep)
                )

    def _mark_stale(self, frames: range) -> None:
        if frames:
            both = [one for one in (frames, self._stale) if one]
            self._stale = range(min(one.start for one in both), max(one.stop for one in both))
            self._soon.start()

    def _survey(self) -> None:
        session, stale = self._session, self._stale
        self._soon.stop()
        self._stale = range(0)
        if session.project and session.video and session.player.source and stale and session.tracks:
            frames = range(session.player.count)[max(stale.start - doubts.CONTEXT, 0) : stale.stop + doubts.CONTEXT]
            request = FindDoubts(session.project.folder, session.video.id, frames)
            self._link.submit(Running("Looking for doubts", request, on_done=lambda found: self._take(frames, found)))

    def _take(self, frames: range, found: list[Doubt]) -> None:
        self._found = [one for one in self._found if one.frame not in frames] + [
            d for d in found if d.weight >= _SLIGHT
        ]
        self._queue, self.doubtful = doubts.queue(self._found, NEAR), {}
        for doubt in self._found:
            if doubt.weight >= doubts.WORTH_A_LOOK:
                if doubt.track not in self.doubtful:
                    self.doubtful[doubt.track] = np.zeros(self._session.player.count, bool)
                self.doubtful[doubt.track][doubt.frame] = True
        self._ahead.start()
        self.changed.emit()
