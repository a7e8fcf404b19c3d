"""Draw masks, prompts, tags and pointers over the frame. Sizes are in the widget's pixels."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen, QPolygonF

from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.core.labels import BODY, MaskLabel, Prompt
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose

_MASK_OPACITY = 0.16
_SELECTED_MASK_OPACITY = 0.26
_AREA_OPACITY = 0.45
_PROPOSAL_OUTLINE_WIDTH = 1
_LABEL_OUTLINE_WIDTH = 2.2
_OUTLINE_TOLERANCE = 0.7
"""How far a drawn outline may stray from the mask's edge, in the frame's pixels."""

_POINTER_PENS = (QPen(theme.SHADOW, 3.5), QPen(theme.MIDDLE, 1.5))
"""A light line on a dark one, which shows on any picture."""
_BOX_PENS = (QPen(theme.SHADOW, 2.5), QPen(theme.MIDDLE, 1.3, Qt.PenStyle.DashLine))
_CROSS_HAIR_GAP = 4
_CROSS_HAIR_RADIUS = 14
_CLICK_RADIUS = 7
_POSITIVE_CLICK = QColor("#128a4b")
_NEGATIVE_CLICK = QColor("#d03434")

_MAX_TAG_WIDTH = 200


def draw_masks(painter: QPainter, viewport: Viewport, pose: Pose, *, is_selected: bool) -> None:
    """Draw a person's masks. A proposal has a thin outline and a label a thick one. A prosthesis is hatched."""
    for part, source in pose.parts.items():
        colour = theme.person_colour(pose.track.id) if part == BODY else theme.DEVICE
        outline = viewport.transform.map(_trace_outline(source.mask))
        painter.fillPath(outline, theme.fade(colour, _SELECTED_MASK_OPACITY if is_selected else _MASK_OPACITY))
        if part != BODY:
            painter.fillPath(outline, QBrush(colour, Qt.BrushStyle.BDiagPattern))
        width = _LABEL_OUTLINE_WIDTH if isinstance(source, MaskLabel) else _PROPOSAL_OUTLINE_WIDTH
        painter.strokePath(outline, QPen(colour, width, j=Qt.PenJoinStyle.RoundJoin))


def draw_area(painter: QPainter, viewport: Viewport, mask: Mask, colour: QColor) -> None:
    """Draw any mask, such as a brush stroke."""
    outline = viewport.transform.map(_trace_outline(mask))
    painter.fillPath(outline, theme.fade(colour, _AREA_OPACITY))
    painter.strokePath(outline, QPen(colour, 1.5))


def draw_prompt(painter: QPainter, viewport: Viewport, prompt: Prompt) -> None:
    """Draw a prompt's box, and its clicks as green plus signs and red minus signs."""
    if prompt.box:
        left, top, right, bottom = prompt.box
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in _BOX_PENS:
            painter.setPen(pen)
            painter.drawRect(QRectF(viewport.to_widget((left, top)), viewport.to_widget((right, bottom))))
    across = QPointF(_CLICK_RADIUS / 2, 0)
    down = QPointF(0, _CLICK_RADIUS / 2)
    for click in prompt.clicks:
        centre = viewport.to_widget((click.x, click.y))
        painter.setPen(QPen(theme.MIDDLE, 1.6))
        painter.setBrush(_POSITIVE_CLICK if click.positive else _NEGATIVE_CLICK)
        painter.drawEllipse(centre, _CLICK_RADIUS, _CLICK_RADIUS)
        painter.drawLine(centre - across, centre + across)
        if click.positive:
            painter.drawLine(centre - down, centre + down)


def draw_ring(painter: QPainter, centre: QPointF, radius: float) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in _POINTER_PENS:
        painter.setPen(pen)
        painter.drawEllipse(centre, radius, radius)


def draw_cross_hair(painter: QPainter, centre: QPointF) -> None:
    for pen in _POINTER_PENS:
        painter.setPen(pen)
        for direction in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
            painter.drawLine(centre + direction * _CROSS_HAIR_GAP, centre + direction * _CROSS_HAIR_RADIUS)


def measure_tag(painter: QPainter, text: str) -> QSizeF:
    metrics = painter.fontMetrics()
    return QSizeF(min(metrics.horizontalAdvance(text), _MAX_TAG_WIDTH) + 14, metrics.height() + 4)


def draw_tag(painter: QPainter, centre: QPointF, text: str, colour: QColor, filled: bool) -> None:
    """Draw text on a rounded plate, moved in from the top and sides. The colour is the plate's if `filled`."""
    plate = QRectF(QPointF(), measure_tag(painter, text))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _MAX_TAG_WIDTH)
    x = min(max(centre.x(), plate.width() / 2), painter.window().width() - plate.width() / 2)
    y = max(centre.y(), plate.height() / 2 + 2)
    plate.moveCenter(QPointF(x, y))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour if filled else theme.SHADOW)
    painter.drawRoundedRect(plate, 5, 5)
    painter.setPen(theme.STAGE if filled else colour)
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


def _trace_outline(mask: Mask) -> QPainterPath:
    """Return the outlines of a mask's pieces and holes, in the frame's pixels."""
    path = QPainterPath()
    if not mask:
        return path
    bitmap = mask.bitmap.view(np.uint8)
    contours, _ = cv2.findContours(bitmap, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(mask.left, mask.top))
    for contour in contours:
        corners = cv2.approxPolyDP(contour, _OUTLINE_TOLERANCE, closed=True).reshape(-1, 2).tolist()
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
        path.closeSubpath()
    return path
