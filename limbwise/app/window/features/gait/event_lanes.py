"""Under the timeline, a lane for each foot: its strikes, its offs, and the stance between them."""

import itertools

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QMenu, QWidget

from limbwise.app.window.features.gait.actions import GaitActions
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets import theme
from limbwise.core.trajectories import SIDES, GaitEvent, Side

_LANE, _REACH, _DRAG = 17, 7, 4


class EventLanes(QWidget):
    def __init__(self, app: AppContext, measuring: GaitController, actions: GaitActions) -> None:
        super().__init__()
        self._app = app
        self._measuring = measuring
        self._timeline = app.timeline
        self._actions = actions
        self._grabbed: float | None = None
        self._is_dragging = False
        self.setAccessibleName("Gait events")
        self.setToolTip(
            "▼ foot strike, △ foot off, and a bar between them for stance. A dot marks those that a person has set.\n"
            "Drag one to move it, or click it, go to its frame and choose Move here. Right-click to add or delete."
        )
        self.setFixedHeight(2 * _LANE + 3)
        self.hide()
        for signal in (measuring.changed, app.timeline.redrawn):
            signal.connect(self._follow)

    def spot(self, event: GaitEvent) -> QPointF:
        frame = self._measuring.frame_at(event.time)
        if self._is_dragging and event == self._measuring.selected:
            frame = self._app.player.wanted
        return QPointF(self._timeline.x_of(frame + 0.5), (SIDES.index(event.side) + 0.5) * _LANE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, side = event.position().x(), self._side(event.position().y())
        near = [(abs(self.spot(one).x() - x), one) for one in self._events(side)]
        hit = min(near)[1] if near and min(near)[0] <= _REACH else None
        if hit:
            self._measuring.select(hit)
        else:
            self._timeline.mouseMoveEvent(event)
        self._grabbed = x if hit and event.button() == Qt.MouseButton.LeftButton else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._is_dragging |= self._grabbed is not None and abs(event.position().x() - self._grabbed) > _DRAG
        if self._is_dragging or self._grabbed is None:
            self._timeline.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_dragging, self._is_dragging = self._is_dragging, False
        if was_dragging:
            self._measuring.move()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._timeline.wheelEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        actions = self._actions
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([*actions.add_event[self._side(event.pos().y())], actions.move_event, actions.delete_event])
        menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        timeline = self._timeline
        left, right = timeline.x_of(timeline.shown.start), timeline.x_of(timeline.shown.stop)
        with QPainter(self) as painter:
            for lane, side in enumerate(SIDES):
                painter.fillRect(QRectF(6, lane * _LANE, right - 6, _LANE - 1), theme.colour("window"))
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    QRectF(12, lane * _LANE, left, _LANE - 1),
                    Qt.AlignmentFlag.AlignVCenter,
                    f"{side.capitalize()} foot",
                )
            painter.setClipRect(QRectF(left - 5, 0, right - left + 10, self.height()))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(
                QRectF(timeline.x_of(self._app.player.wanted + 0.5) - 1, 0, 2, 2 * _LANE), theme.colour("text")
            )
            for side in SIDES:
                self._draw_lane(painter, side)

    def _draw_lane(self, painter: QPainter, side: Side) -> None:
        shade, events = theme.colour(side), self._events(side)
        spots = [(one, self.spot(one)) for one in events]
        for (first, start), (second, stop) in itertools.pairwise(spots):
            if (first.kind, second.kind) == ("strike", "off"):
                painter.fillRect(QRectF(start - QPointF(0, 2.5), stop + QPointF(0, 2.5)), theme.fade(shade, 0.45))
        for one, at in spots:
            down = 1 if one.kind == "strike" else -1
            if one == self._measuring.selected:
                painter.setPen(QPen(theme.colour("text"), 1.5))
                painter.setBrush(theme.colour("tint"))
                painter.drawRoundedRect(QRectF(at.x() - 8, at.y() - 7.5, 16, 15), 3, 3)
            painter.setPen(QPen(shade, 1.5))
            painter.setBrush(shade if one.kind == "strike" else theme.colour("base"))
            painter.drawPolygon(QPolygonF([at + QPointF(x, down * y) for x, y in ((-5, -4.5), (5, -4.5), (0, 5))]))
            if one.is_set:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.colour("base" if one.kind == "strike" else "text"))
                painter.drawEllipse(at - QPointF(0, 1.3 * down), 1.7, 1.7)

    def _events(self, side: Side) -> list[GaitEvent]:
        study = self._measuring.study
        return [event for event in study.gait.events if event.side == side] if study else []

    def _side(self, y: float) -> Side:
        return SIDES[y >= _LANE]

    def _follow(self) -> None:
        self.setVisible(self._measuring.is_on)
        self.update()
