"""Draw measurements over a frame. Sizes are in the widget's pixels."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.arrays import Box
from limbwise.core.measurements import Stroke, list_captioned, place_caption

_FAINT_OPACITY = 0.45
_LINE_WIDTH = 1.8
_SHADOW_WIDTH = 3.8
_CAPTION_PADDING = 4


def draw_strokes(painter: QPainter, viewport: Viewport, strokes: Sequence[Stroke]) -> list[QRectF]:
    """Draw all lines, and then the captions, whose plates are returned. One moves down rather than cover another."""
    painter.save()
    for stroke in strokes:
        painter.setOpacity(_FAINT_OPACITY if stroke.is_faint else 1)
        line = viewport.transform.map(QPolygonF([QPointF(*place) for place in stroke.places]))
        for colour, width in ((theme.SHADOW, _SHADOW_WIDTH), (QColor(*stroke.colour), _LINE_WIDTH)):
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(line)
    metrics = painter.fontMetrics()
    plates: list[Box] = []
    for stroke in list_captioned(strokes):
        position = viewport.to_widget(stroke.caption_place)
        size = metrics.horizontalAdvance(stroke.caption) + 2 * _CAPTION_PADDING, metrics.height() + 2
        plates.append(place_caption((position.x(), position.y()), stroke.caption_side, size, plates))
        plate = QRectF(*plates[-1][:2], *size)
        painter.setOpacity(_FAINT_OPACITY if stroke.is_faint else 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.SHADOW)
        painter.drawRoundedRect(plate, _CAPTION_PADDING, _CAPTION_PADDING)
        painter.setPen(QColor(*stroke.colour))
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, stroke.caption)
    painter.restore()
    return [QRectF(QPointF(*plate[:2]), QPointF(*plate[2:])) for plate in plates]
