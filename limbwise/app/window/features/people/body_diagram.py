"""A figure seen from the front. Clicking a limb says where it ends."""

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from limbwise.app.window.widgets import theme
from limbwise.core.anatomy import Anatomy, Level, Worn, describe_level
from limbwise.core.body_diagram import ENDS, SIZE, TRUNK, limb_polyline, point_along_limb
from limbwise.core.skeleton import Limb, display_name

_REACH = 18


def _along(limb: Limb, segments: float) -> QPointF:
    return QPointF(*point_along_limb(limb, segments))


def _stretch(limb: Limb, start: float, stop: float) -> QPolygonF:
    return QPolygonF([QPointF(*place) for place in limb_polyline(limb, start, stop)])


def _pen(shade: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(shade, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


class BodyDiagram(QWidget):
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
        return _along(limb, ENDS[level])

    def show_body(self, anatomy: Anatomy, worn: Worn) -> None:
        self._anatomy, self._worn = anatomy, worn
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        shade = theme.colour("figure" if self._anatomy.declared else "edge")
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(shade)
            painter.setPen(_pen(shade, 9))
            middle = SIZE[0] / 2
            painter.drawEllipse(QRectF(middle - 6, 8, 12, 15))
            painter.drawPolygon(QPolygonF([QPointF(*place) for place in TRUNK]))
            for limb in Limb:
                self._draw_limb(painter, limb, shade)
            if self._hovered:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(_pen(theme.colour("accent"), 2))
                painter.drawEllipse(self.spot(*self._hovered), 9, 9)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hovered = self._hit(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if self._hovered else Qt.CursorShape.ArrowCursor)
        tip = (
            "{}: {}\n{}".format(display_name(self._hovered[0]), *describe_level(*self._hovered))
            if self._hovered
            else ""
        )
        QToolTip.showText(event.globalPosition().toPoint(), tip, self)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (hit := self._hit(event.position())):
            self.chosen.emit(*hit)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def _hit(self, position: QPointF) -> tuple[Limb, Level] | None:
        spots = [(QLineF(position, self.spot(limb, level)).length(), limb, level) for limb in Limb for level in Level]
        distance, limb, level = min(spots)
        return (limb, level) if distance <= _REACH else None

    def _draw_limb(self, painter: QPainter, limb: Limb, shade: QColor) -> None:
        level = self._anatomy.level(limb) or Level.INTACT
        end, width = ENDS[level], 9 if limb.is_arm else 12
        if level is not Level.INTACT:
            worn = self._worn[limb]
            painter.setPen(
                _pen(theme.colour("text"), 3.5) if worn else _pen(theme.colour("faint"), 1.5, Qt.PenStyle.DotLine)
            )
            painter.drawPolyline(_stretch(limb, end, 3))
            if worn:
                painter.setPen(_pen(theme.colour("text"), width + 4))
                painter.drawPolyline(_stretch(limb, max(end - 0.12, 0), end + 0.04))
        painter.setPen(_pen(shade, width))
        painter.drawPolyline(_stretch(limb, 0, end))
        if level in (Level.ABOVE, Level.BELOW):
            centre = _along(limb, end)
            painter.setPen(QPen(theme.colour("base"), 1.2))
            painter.setBrush(theme.END)
            painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in ((0, -6), (6, 0), (0, 6), (-6, 0))]))
