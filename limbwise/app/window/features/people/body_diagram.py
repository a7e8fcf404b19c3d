"""The body diagram: a figure seen from the front, on which a click says where a limb ends."""

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from limbwise.app.window.widgets import theme
from limbwise.core.anatomy import Anatomy, Level, Worn, describe_level
from limbwise.core.body_diagram import LEVEL_LENGTHS, SIZE, TRUNK, limb_polyline, point_along_limb
from limbwise.core.skeleton import Limb, display_name

# In pixels.
_CLICK_RADIUS = 18
_HOVER_RING_RADIUS = 9
_END_MARKER_RADIUS = 6
_TRUNK_OUTLINE_WIDTH = 9
_ARM_WIDTH = 9
_LEG_WIDTH = 12
_SOCKET_WALL = 2
_HEAD = QRectF(SIZE[0] / 2 - 6, 8, 12, 15)

# In limb segments, either side of the residual limb's end.
_SOCKET_ABOVE_END = 0.12
_SOCKET_BELOW_END = 0.04


class BodyDiagram(QWidget):
    """Shows an anatomy and its prostheses. It changes nothing itself."""

    chosen = Signal(Limb, Level)

    def __init__(self) -> None:
        super().__init__()
        self._anatomy = Anatomy()
        self._worn: Worn = dict.fromkeys(Limb)
        self._hovered: tuple[Limb, Level] | None = None
        self.setFixedSize(*SIZE)
        self.setMouseTracking(True)
        self.setAccessibleName("Body diagram")
        self.setAccessibleDescription("Click where a limb ends. The lists beside it do the same.")

    @staticmethod
    def spot(limb: Limb, level: Level) -> QPointF:
        """Return where to click for a level."""
        return QPointF(*point_along_limb(limb, LEVEL_LENGTHS[level]))

    def show_body(self, anatomy: Anatomy, worn: Worn) -> None:
        self._anatomy = anatomy
        self._worn = worn
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = theme.colour("figure" if self._anatomy.declared else "edge")
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(colour)
            painter.setPen(_make_pen(colour, _TRUNK_OUTLINE_WIDTH))
            painter.drawEllipse(_HEAD)
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in TRUNK]))
            for limb in Limb:
                self._draw_limb(painter, limb, colour)
            if self._hovered:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(_make_pen(theme.colour("accent"), 2))
                painter.drawEllipse(self.spot(*self._hovered), _HOVER_RING_RADIUS, _HOVER_RING_RADIUS)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hovered = self._find_level(event.position())
        tip = ""
        if self._hovered:
            limb, level = self._hovered
            name, clinical_terms = describe_level(limb, level)
            tip = f"{display_name(limb)}: {name}\n{clinical_terms}"
        self.setCursor(Qt.CursorShape.PointingHandCursor if self._hovered else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), tip, self)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (found := self._find_level(event.position())):
            self.chosen.emit(*found)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def _find_level(self, position: QPointF) -> tuple[Limb, Level] | None:
        spots = [(QLineF(position, self.spot(limb, level)).length(), limb, level) for limb in Limb for level in Level]
        distance, limb, level = min(spots)
        return (limb, level) if distance <= _CLICK_RADIUS else None

    def _draw_limb(self, painter: QPainter, limb: Limb, colour: QColor) -> None:
        """Draw what the person has in solid colour. Beyond it is a prosthesis, or a dotted line."""
        level = self._anatomy.level(limb) or Level.INTACT
        end = LEVEL_LENGTHS[level]
        tip = LEVEL_LENGTHS[Level.INTACT]
        width = _ARM_WIDTH if limb.is_arm else _LEG_WIDTH
        if level is not Level.INTACT and self._worn[limb]:
            _draw_along(painter, limb, end, tip, _make_pen(theme.colour("text"), 3.5))
            socket_pen = _make_pen(theme.colour("text"), width + 2 * _SOCKET_WALL)
            _draw_along(painter, limb, max(end - _SOCKET_ABOVE_END, 0), end + _SOCKET_BELOW_END, socket_pen)
        elif level is not Level.INTACT:
            _draw_along(painter, limb, end, tip, _make_pen(theme.colour("faint"), 1.5, Qt.PenStyle.DotLine))
        _draw_along(painter, limb, 0, end, _make_pen(colour, width))
        if level in (Level.ABOVE, Level.BELOW):
            centre = self.spot(limb, level)
            corners = [centre + QPointF(x, y) * _END_MARKER_RADIUS for x, y in ((0, -1), (1, 0), (0, 1), (-1, 0))]
            painter.setPen(QPen(theme.colour("base"), 1.2))
            painter.setBrush(theme.END)
            painter.drawPolygon(QPolygonF(corners))


def _make_pen(colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(colour, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def _draw_along(painter: QPainter, limb: Limb, start: float, stop: float, pen: QPen) -> None:
    """Draw a stretch of a limb. `start` and `stop` count segments from the shoulder or hip."""
    painter.setPen(pen)
    painter.drawPolyline(QPolygonF([QPointF(*point) for point in limb_polyline(limb, start, stop)]))
