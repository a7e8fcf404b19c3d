"""A ruler to scrub on, and a lane for each person that shows where they are proposed, labelled and doubtful."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from limbwise.annotation.pose import Track
from limbwise.annotation.skeleton import Limb
from limbwise.annotation.store.poses import Coverage
from limbwise.app.window import theme
from limbwise.app.window.session import Session
from limbwise.app.window.triage import Triage

_NAMES, _MARGIN, _RULER, _LANE, _MOST_LANES = 110, 16, 22, 20, 4
_FEWEST_FRAMES = 20


class Timeline(QWidget):
    redrawn = Signal()

    def __init__(self, session: Session, triage: Triage) -> None:
        super().__init__()
        self._session, self._triage = session, triage
        self._lanes: list[Track] = []
        self.shown = range(0)
        self.setAccessibleName("Timeline")
        self.setToolTip(
            "Pale: proposed. Tall and solid: labelled. A mark above: doubtful. Underlined: a prosthesis is worn.\n"
            "Dashed line: a scene cut. Hatched: left out. Shift-click selects a range, and the wheel zooms."
        )
        session.changed.connect(self._follow)
        session.video_changed.connect(lambda: self._show(0, session.player.count))
        session.player.moved.connect(self._keep_in_sight)
        triage.changed.connect(self.update)
        self._follow()

    def x_of(self, frame: float) -> float:
        """Return the left edge of a frame."""
        return _NAMES + (frame - self.shown.start) * self._pitch

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Zoom about a place in the widget, or else about the present frame."""
        fixed = self._session.player.wanted + 0.5 if x is None else self._frame_at(x)
        count = min(max(len(self.shown) / factor, _FEWEST_FRAMES), self._session.player.count)
        self._show(fixed - (fixed - self.shown.start) * count / max(len(self.shown), 1), count)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.position().x() < _NAMES:
            self._session.step_person(-1 if event.angleDelta().y() > 0 else 1)
        elif abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            self._show(self.shown.start - event.angleDelta().x() / 1200 * len(self.shown), len(self.shown))
        else:
            self.zoom(1.4 ** (event.angleDelta().y() / 120), event.position().x())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        lane, session = int((event.position().y() - _RULER) // _LANE), self._session
        if 0 <= lane < len(self._lanes) and self._lanes[lane].id != session.track_id:
            session.select(self._lanes[lane].id)
        if event.position().x() >= _NAMES:
            before = session.player.wanted
            self.mouseMoveEvent(event)
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or event.button() == Qt.MouseButton.RightButton:
                session.set_span(range(min(before, session.player.wanted), max(before, session.player.wanted) + 1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._session.player.go(int(self._frame_at(event.position().x()) // 1))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.shown:
            return
        with QPainter(self) as painter:
            for lane, track in enumerate(self._lanes):
                self._draw_lane(painter, track, _RULER + lane * _LANE)
            self._draw_ruler(painter)
            painter.setClipRect(QRectF(_NAMES - 5, 0, self.width() - _NAMES - _MARGIN + 10, self.height()))
            self._draw_stretches(painter)
            x = self.x_of(self._session.player.wanted + 0.5)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colour("text"), 2))
            painter.setBrush(theme.colour("base"))
            painter.drawLine(QPointF(x, _RULER - 4), QPointF(x, self.height()))
            painter.drawEllipse(QPointF(x, _RULER - 4), 4, 4)

    @property
    def _pitch(self) -> float:
        return (self.width() - _NAMES - _MARGIN) / max(len(self.shown), 1)

    def _frame_at(self, x: float) -> float:
        return self.shown.start + (x - _NAMES) / self._pitch

    def _show(self, first: float, count: float) -> None:
        first = max(0, min(round(first), self._session.player.count - round(count)))
        self.shown = range(first, first + round(count))
        self.update()
        self.redrawn.emit()

    def _keep_in_sight(self) -> None:
        frame, edge = self._session.player.wanted, len(self.shown) // 25
        if not self.shown.start + edge <= frame < self.shown.stop - edge:
            self._show(frame - len(self.shown) / 2, len(self.shown))
        self.update()
        self.redrawn.emit()

    def _follow(self) -> None:
        """Show the lanes round the selected person's."""
        tracks = self._session.tracks
        index = next((index for index, track in enumerate(tracks) if track.id == self._session.track_id), 0)
        first = max(0, min(index - index % _MOST_LANES, len(tracks) - _MOST_LANES))
        self._lanes = tracks[first : first + _MOST_LANES]
        self.setFixedHeight(_RULER + _LANE * max(2, len(self._lanes)) + 4)
        self.update()

    def _draw_ruler(self, painter: QPainter) -> None:
        step = next(
            digit * 10**power for power in range(9) for digit in (1, 2, 5) if digit * 10**power * self._pitch >= 70
        )
        painter.fillRect(QRectF(_NAMES, _RULER - 5, self.x_of(self.shown.stop) - _NAMES, 2), theme.colour("edge"))
        painter.setPen(theme.colour("muted"))
        for frame in self.shown[-self.shown.start % step :: step]:
            x = self.x_of(frame + 0.5)
            painter.fillRect(QRectF(x, _RULER - 8, 1, 4), theme.colour("edge"))
            painter.drawText(QRectF(x - 35, 0, 70, _RULER - 8), Qt.AlignmentFlag.AlignCenter, f"{frame:,}")
        if more := len(self._session.tracks) - len(self._lanes):
            painter.drawText(QRectF(12, 0, _NAMES, _RULER), Qt.AlignmentFlag.AlignVCenter, f"{more} more")

    def _draw_stretches(self, painter: QPainter) -> None:
        def area(start: int, stop: int) -> QRectF:
            left, right = (self.x_of(min(max(frame, self.shown.start), self.shown.stop)) for frame in (start, stop))
            return QRectF(left, _RULER - 5, right - left, self.height() - _RULER + 3)

        session = self._session
        edges = [0, *(edge for kept in session.kept for edge in (kept.start, kept.stop)), session.player.count]
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            painter.fillRect(area(start, stop), theme.faded(theme.colour("base"), 0.6))
            painter.fillRect(area(start, stop), QBrush(theme.colour("faint"), Qt.BrushStyle.BDiagPattern))
        if session.span:
            painter.setPen(QPen(theme.colour("accent"), 2))
            painter.setBrush(theme.faded(theme.colour("accent"), 0.12))
            painter.drawRect(area(session.span.start, session.span.stop))
        painter.setPen(QPen(theme.colour("text"), 1, Qt.PenStyle.DashLine))
        for x in {round(self.x_of(cut)) for cut in self._triage.cuts if cut in self.shown}:
            painter.drawLine(x, _RULER - 5, x, self.height())

    def _draw_lane(self, painter: QPainter, track: Track, top: int) -> None:
        def fill(frames: NDArray[np.bool_], offset: float, height: float, shade: QColor, least: int = 1) -> None:
            painter.setBrush(shade)
            if runs := self._runs(frames):
                painter.drawRects(
                    [QRectF(left, top + offset, max(right - left, least), height) for left, right in runs]
                )

        session, shade = self._session, theme.person_colour(track.id)
        selected = track.id == session.track_id
        lane = QRectF(6, top, self.x_of(self.shown.stop) - 6, _LANE - 1)
        painter.fillRect(lane, theme.colour("tint" if selected else "window"))
        painter.setPen(theme.colour("text" if selected else "muted"))
        name = painter.fontMetrics().elidedText(track.name, Qt.TextElideMode.ElideRight, _NAMES - 18)
        painter.drawText(QRectF(12, top, _NAMES, _LANE - 1), Qt.AlignmentFlag.AlignVCenter, name)
        painter.setPen(Qt.PenStyle.NoPen)
        coverage, worn = session.coverage[track.id], np.zeros(session.player.count, bool)
        fill(coverage >= Coverage.PROPOSED, 8, _LANE - 14, theme.faded(shade, 0.6))
        fill(coverage == Coverage.LABELLED, 5, _LANE - 8, shade.darker(125), 3)
        if track.id in self._triage.doubtful:
            fill(self._triage.doubtful[track.id], 0, 4, theme.colour("warning"), 3)
        for limb in filter(track.anatomy.can_wear, Limb):
            for span in session.project.prostheses.spans(track.id, limb) if session.project else ():
                worn[span.frames.start : span.frames.stop] |= span.worn
        fill(worn, _LANE - 3, 2, theme.colour("muted"))

    def _runs(self, frames: NDArray[np.bool_]) -> list[list[int]]:
        """Return the left and right of each stretch of pixels that holds one of these frames."""
        firsts = (np.arange(self.width() - _NAMES - _MARGIN) / self._pitch).astype(int)
        lit = np.logical_or.reduceat(frames[self.shown.start : self.shown.stop], firsts)
        runs: list[list[int]] = (
            (_NAMES + np.flatnonzero(np.diff(lit, prepend=False, append=False))).reshape(-1, 2).tolist()
        )
        return runs
