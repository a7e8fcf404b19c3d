"""The lanes under the timeline that show each foot's strikes, its offs, and the stance between them."""

import itertools

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QMenu, QWidget

from limbwise.app.window.features.gait.actions import GaitActions
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets import theme
from limbwise.core.trajectories import SIDES, GaitEvent, Side

# In pixels.
_LANE_HEIGHT = 17
_MARGIN = 6
_CLICK_RADIUS = 7
_MIN_DRAG = 4
_HALF_STANCE_BAR = QPointF(0, 2.5)
_MARKER_HALF_WIDTH = 5
_STRIKE_TRIANGLE = ((-_MARKER_HALF_WIDTH, -4.5), (_MARKER_HALF_WIDTH, -4.5), (0, 5))
_SELECTION_BOX = QRectF(-8, -7.5, 16, 15)

_TOOLTIP = (
    "▼ initial contact, △ toe-off, and a bar between them for stance. A dot marks those that a person has set.\n"
    "Drag one to move it, or click it, go to its frame and choose Move here. Right-click to add or delete."
)


class EventLanes(QWidget):
    """Events can be selected and dragged. Elsewhere, the mouse scrubs and zooms as it does on the timeline."""

    def __init__(self, app: AppContext, gait: GaitController, actions: GaitActions) -> None:
        super().__init__()
        self._player = app.player
        self._timeline = app.timeline
        self._gait = gait
        self._actions = actions
        self._grabbed_at_x: float | None = None
        self._is_dragging = False
        self.setAccessibleName("Gait events")
        self.setToolTip(_TOOLTIP)
        self.setFixedHeight(len(SIDES) * _LANE_HEIGHT + 3)
        self.hide()
        gait.changed.connect(self._refresh)
        app.timeline.redrawn.connect(self._refresh)

    def locate(self, event: GaitEvent) -> QPointF:
        """Return the centre of an event's marker. One that is being dragged follows the playhead."""
        is_dragged = self._is_dragging and event == self._gait.selected_event
        frame = self._player.wanted if is_dragged else self._gait.frame_at(event.time)
        return QPointF(self._timeline.x_of(frame + 0.5), (SIDES.index(event.side) + 0.5) * _LANE_HEIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        clicked = self._find_event(event.position())
        if clicked:
            self._gait.select_event(clicked)
        else:
            self._timeline.mouseMoveEvent(event)
        is_grabbed = clicked and event.button() == Qt.MouseButton.LeftButton
        self._grabbed_at_x = event.position().x() if is_grabbed else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed_at_x is not None and abs(event.position().x() - self._grabbed_at_x) > _MIN_DRAG:
            self._is_dragging = True
        if self._is_dragging or self._grabbed_at_x is None:
            self._timeline.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging:
            self._is_dragging = False
            self._gait.move_event()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._timeline.wheelEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        actions = self._actions
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([*actions.add_event[_side_at(event.pos().y())], actions.move_event, actions.delete_event])
        menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        timeline = self._timeline
        left = timeline.x_of(timeline.shown.start)
        right = timeline.x_of(timeline.shown.stop)
        with QPainter(self) as painter:
            for lane, side in enumerate(SIDES):
                top = lane * _LANE_HEIGHT
                painter.fillRect(QRectF(_MARGIN, top, right - _MARGIN, _LANE_HEIGHT - 1), theme.colour("window"))
                painter.setPen(theme.colour("muted"))
                title_area = QRectF(2 * _MARGIN, top, left, _LANE_HEIGHT - 1)
                painter.drawText(title_area, Qt.AlignmentFlag.AlignVCenter, f"{side.capitalize()} foot")
            frames_area = QRectF(left, 0, right - left, self.height())
            painter.setClipRect(frames_area.adjusted(-_MARKER_HALF_WIDTH, 0, _MARKER_HALF_WIDTH, 0))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            playhead_x = timeline.x_of(self._player.wanted + 0.5)
            painter.fillRect(QRectF(playhead_x - 1, 0, 2, len(SIDES) * _LANE_HEIGHT), theme.colour("text"))
            for side in SIDES:
                self._draw_lane(painter, side)

    def _draw_lane(self, painter: QPainter, side: Side) -> None:
        events = self._list_events(side)
        for first, second in itertools.pairwise(events):
            if (first.kind, second.kind) == ("strike", "off"):
                stance = QRectF(self.locate(first) - _HALF_STANCE_BAR, self.locate(second) + _HALF_STANCE_BAR)
                painter.fillRect(stance, theme.fade(theme.colour(side), 0.45))
        for event in events:
            _draw_marker(painter, event, self.locate(event), is_selected=event == self._gait.selected_event)

    def _find_event(self, position: QPointF) -> GaitEvent | None:
        """Return the event under the mouse, if any."""
        events = self._list_events(_side_at(position.y()))
        distances = {event: abs(self.locate(event).x() - position.x()) for event in events}
        in_reach = [event for event in events if distances[event] <= _CLICK_RADIUS]
        return min(in_reach, key=lambda event: distances[event], default=None)

    def _list_events(self, side: Side) -> list[GaitEvent]:
        analysis = self._gait.analysis
        return [event for event in analysis.gait.events if event.side == side] if analysis else []

    def _refresh(self) -> None:
        self.setVisible(self._gait.is_active)
        self.update()


def _side_at(y: float) -> Side:
    return "left" if y < _LANE_HEIGHT else "right"


def _draw_marker(painter: QPainter, event: GaitEvent, centre: QPointF, *, is_selected: bool) -> None:
    """Draw a strike as a filled triangle that points down, and a foot off as a hollow one that points up."""
    colour = theme.colour(event.side)
    is_strike = event.kind == "strike"
    flip = 1 if is_strike else -1
    if is_selected:
        painter.setPen(QPen(theme.colour("text"), 1.5))
        painter.setBrush(theme.colour("tint"))
        painter.drawRoundedRect(_SELECTION_BOX.translated(centre), 3, 3)
    painter.setPen(QPen(colour, 1.5))
    painter.setBrush(colour if is_strike else theme.colour("base"))
    painter.drawPolygon(QPolygonF([centre + QPointF(x, flip * y) for x, y in _STRIKE_TRIANGLE]))
    if event.is_set:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("base" if is_strike else "text"))
        painter.drawEllipse(centre - QPointF(0, 1.3 * flip), 1.7, 1.7)
