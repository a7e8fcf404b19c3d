"""How a point looks. Hollow is proposed and solid is set; a diamond is a limb end and a square a device point."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from limbwise.app.window.widgets import theme
from limbwise.core.colours import point_colour
from limbwise.core.labels import LOW_SCORE, PointState
from limbwise.core.pose import Point
from limbwise.core.skeleton import DEVICE_POINTS, END_NAMES

SHADOW = QColor(10, 14, 18, 190)


def shade_of(name: str) -> QColor:
    return QColor(*point_colour(name))


def is_doubtful(point: Point) -> bool:
    return point.score < LOW_SCORE


def draw_marker(painter: QPainter, centre: QPointF, radius: float, name: str, point: Point) -> None:
    shape, x, y = QPainterPath(), centre.x(), centre.y()
    if name in END_NAMES:
        reach = radius * 1.45
        shape.addPolygon(
            QPolygonF([QPointF(x, y - reach), QPointF(x + reach, y), QPointF(x, y + reach), QPointF(x - reach, y)])
        )
        shape.closeSubpath()
    elif name in DEVICE_POINTS:
        shape.addRect(QRectF(x - radius, y - radius, 2 * radius, 2 * radius))
    else:
        shape.addEllipse(centre, radius, radius)
    shade = shade_of(name)
    painter.strokePath(shape, QPen(theme.MIDDLE, 4.4) if name in END_NAMES else QPen(SHADOW, 3))
    if point.is_label:
        painter.fillPath(shape, shade)
    painter.strokePath(shape, QPen(shade, 2.4 if name in END_NAMES else 1.7))
    if point.state is PointState.OCCLUDED:
        painter.setPen(QPen(SHADOW, 1.8, c=Qt.PenCapStyle.RoundCap))
        arm = 0.62 * radius
        painter.drawLine(QPointF(x - arm, y - arm), QPointF(x + arm, y + arm))
        painter.drawLine(QPointF(x - arm, y + arm), QPointF(x + arm, y - arm))
