"""Take the user to the frames most worth a look, one after another."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import QObject, QTimer

from limbwise.analysis.quality.checks import SAME_FLAG_FRAMES, QualityFlag
from limbwise.app.window.features.correction.quality_monitor import QualityMonitor
from limbwise.app.window.shell.context import AppContext
from limbwise.core.pose import Track
from limbwise.store.tables.poses import Coverage

_UNDECLARED = "Anatomy not declared"
_PREFETCH_DELAY_MS = 150


class SuggestionQueue(QObject):
    """Remembers where the user has been taken, so that each flag is shown once."""

    def __init__(self, app: AppContext, monitor: QualityMonitor) -> None:
        super().__init__()
        self._app = app
        self._monitor = monitor
        self.stride = 0
        """If it is not 0, go to every frame whose number is a multiple of it, and not to the doubtful ones."""
        self._visited: list[QualityFlag] = []
        self._last_chosen: int | None = None
        self._prefetch_timer = QTimer(self, singleShot=True, interval=_PREFETCH_DELAY_MS)
        self._prefetch_timer.timeout.connect(self._prefetch_next)
        monitor.changed.connect(self._prefetch_timer.start)
        app.state.video_changed.connect(self._forget_visits)

    def set_stride(self, stride: int) -> None:
        self.stride = stride

    def go_to_next(self) -> None:
        messages = self._app.messages
        if self.stride:
            self._step_by_stride(1)
        elif self._app.state.is_photographs:
            self._app.actions["next_in_photographs"].trigger()
        elif flag := self._find_next():
            self.visit(flag)
        elif self._monitor.is_busy:
            messages.show("Still looking through this video. Try again in a moment.")
        else:
            messages.show("Nothing else in this video looks doubtful. Play it through, then accept the rest.")
            self._forget_visits()

    def visit(self, flag: QualityFlag) -> None:
        self._visited.append(flag)
        self._show(flag)
        self._prefetch_timer.start()

    def list_visited_frames(self, track: Track) -> list[int]:
        """Return the frames that the user has been taken to for a doubt about this person's pose."""
        return [flag.frame for flag in self._visited if flag.track == track.id and flag.reason != _UNDECLARED]

    def go_back(self) -> None:
        if self.stride:
            self._step_by_stride(-1)
            return
        if self._app.state.is_photographs:
            self._app.actions["previous_in_photographs"].trigger()
            return
        shown = {track.id for track in self._app.state.tracks if self._app.selection.is_shown(track)}
        self._visited = [flag for flag in self._visited if flag.track in shown]
        if self._visited:
            if len(self._visited) > 1 and self._visited[-1].frame == self._app.player.wanted:
                self._visited.pop()
            self._show(self._visited[-1])

    def _forget_visits(self) -> None:
        self._visited = []

    def _prefetch_next(self) -> None:
        if not self.stride and (flag := self._find_next()):
            self._app.player.prefetch(flag.frame)

    def _find_next(self) -> QualityFlag | None:
        """Bystanders come last. Within each group, an anatomy that is not declared comes before any doubtful point."""
        shown = [track for track in self._app.state.tracks if self._app.selection.is_shown(track)]
        subjects = self._list_subjects(shown)
        for tracks in (subjects, [track for track in shown if track not in subjects]):
            if flag := next(itertools.chain(self._iter_undeclared_people(tracks), self._iter_open_flags(tracks)), None):
                return flag
        return None

    def _list_subjects(self, tracks: Sequence[Track]) -> list[Track]:
        """Return whom the video is of: whoever is declared, has labels or is selected, or else the longest seen."""
        coverage = self._app.state.coverage
        chosen = self._find_chosen()
        subjects = [
            track
            for track in tracks
            if track.anatomy.declared or (coverage[track.id] == Coverage.LABELLED).any() or track.id == chosen
        ]
        return subjects or sorted(tracks, key=lambda track: -np.count_nonzero(coverage[track.id]))[:1]

    def _find_chosen(self) -> int | None:
        """Return the track that the user last selected. One that N went to does not count."""
        selected = self._app.selection.track_id
        if not (self._visited and self._visited[-1].track == selected):
            self._last_chosen = selected
        return self._last_chosen

    def _iter_undeclared_people(self, tracks: Sequence[Track]) -> Iterator[QualityFlag]:
        state = self._app.state
        current = self._app.player.wanted
        visited_tracks = {flag.track for flag in self._visited if flag.reason == _UNDECLARED}
        for track in tracks:
            if track.anatomy.declared or track.id in visited_tracks:
                continue
            frames = np.flatnonzero(state.coverage[track.id])
            if len(frames):
                frame = current if current in frames else int(frames[len(frames) // 2])
                yield QualityFlag(track.id, frame, np.inf, _UNDECLARED, None)

    def _iter_open_flags(self, people: Sequence[Track]) -> Iterator[QualityFlag]:
        """Yield the flags in kept frames that the user has not labelled, and has not been taken near."""
        state = self._app.state
        if not state.project:
            return
        tracks = {track.id: track for track in people}
        offsets = range(-SAME_FLAG_FRAMES, SAME_FLAG_FRAMES + 1)
        visited = {(flag.track, flag.point, flag.frame + offset) for flag in self._visited for offset in offsets}
        for flag in self._monitor.ranked:
            is_kept = flag.track in tracks and any(flag.frame in kept for kept in state.kept_ranges)
            if not is_kept or (flag.track, flag.point, flag.frame) in visited:
                continue
            pose = state.project.poses.for_track(tracks[flag.track], flag.frame)
            point = pose.points.get(flag.point or "")
            if pose.has_proposals and not (point and point.is_label):
                yield flag

    def _show(self, flag: QualityFlag) -> None:
        app = self._app
        app.selection.go_to(flag.track, flag.frame, flag.point)
        name = next((track.name for track in app.state.tracks if track.id == flag.track), "")
        app.messages.show(f"{name}, frame {flag.frame}: {flag.reason[0].lower()}{flag.reason[1:]}.")

    def _step_by_stride(self, direction: int) -> None:
        app = self._app
        stride = self.stride
        frames = [frame for kept in app.state.kept_ranges for frame in kept[-kept.start % stride :: stride]]
        ahead = [frame for frame in frames[::direction] if (frame - app.player.wanted) * direction > 0]
        if ahead:
            app.player.go(ahead[0])
        else:
            app.messages.show(f"That was the {'last' if direction > 0 else 'first'} of every {stride}th frame.")
