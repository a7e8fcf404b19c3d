"""Draw people over the frame. Only what a `Pose` holds is drawn, so a joint that the person lacks cannot be."""

from collections.abc import Mapping

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen, QPolygonF

from limbwise.app.window.canvas.markers import SHADOW, draw_marker, is_doubtful, shade_of
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.core.labels import BODY, MaskLabel, Point2D, Prompt
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import COCO_NAMES, bones_to_draw, display_name

_FACE = COCO_NAMES[:5]


def draw_masks(painter: QPainter, viewport: Viewport, pose: Pose, *, is_selected: bool) -> None:
    """A proposed mask has a thin outline and a set one a thick one. A prosthesis is hatched."""
    for name, part in pose.parts.items():
        shade = theme.person_colour(pose.track.id) if name == BODY else theme.DEVICE
        outline = viewport.transform.map(_outline(part.mask))
        painter.fillPath(outline, theme.fade(shade, 0.26 if is_selected else 0.16))
        if name != BODY:
            painter.fillPath(outline, QBrush(shade, Qt.BrushStyle.BDiagPattern))
        painter.strokePath(outline, QPen(shade, 2.2 if isinstance(part, MaskLabel) else 1, j=Qt.PenJoinStyle.RoundJoin))


def draw_name_tag(painter: QPainter, viewport: Viewport, pose: Pose, *, is_selected: bool) -> None:
    if pose.box:
        corner = viewport.to_widget(((pose.box[0] + pose.box[2]) / 2, pose.box[1]))
        if painter.window().contains(corner.toPoint()):
            draw_tag(painter, corner - QPointF(0, 16), pose.track.name, theme.person_colour(pose.track.id), is_selected)


def draw_skeleton(
    painter: QPainter, viewport: Viewport, pose: Pose, moved: Mapping[str, Point2D], *, is_selected: bool
) -> None:
    """`moved` holds a point that is being dragged. A bone to a doubtful point is dotted."""
    at = {name: viewport.to_widget(place) for name, place in (pose.placed | dict(moved)).items()}
    height = viewport.scale * max(pose.box[2] - pose.box[0], pose.box[3] - pose.box[1]) if pose.box else 300
    radius = min(5.5, 2.2 + height / 130) * (1 if is_selected else 0.75)
    for first, second in bones_to_draw(at):
        across = {shade_of(first).rgb(), shade_of(second).rgb()} == {theme.LEFT.rgb(), theme.RIGHT.rgb()}
        doubtful = is_doubtful(pose.points[first]) or is_doubtful(pose.points[second])
        width = radius * (0.25 if second in _FACE else 0.45)
        painter.setPen(QPen(theme.fade(SHADOW, 0.2 if doubtful else 0.5), width + 1.6))
        painter.drawLine(at[first], at[second])
        style = Qt.PenStyle.DotLine if doubtful else Qt.PenStyle.SolidLine
        painter.setPen(QPen(theme.MIDDLE if across else shade_of(second), width, style))
        painter.drawLine(at[first], at[second])
    for name, centre in at.items():
        draw_marker(painter, centre, radius * (0.55 if name in _FACE else 1), name, pose.points[name])


def draw_area(painter: QPainter, viewport: Viewport, mask: Mask, shade: QColor) -> None:
    outline = viewport.transform.map(_outline(mask))
    painter.fillPath(outline, theme.fade(shade, 0.45))
    painter.strokePath(outline, QPen(shade, 1.5))


def draw_ring(painter: QPainter, centre: QPointF, radius: float) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(SHADOW, 3.5), QPen(theme.MIDDLE, 1.5)):
        painter.setPen(pen)
        painter.drawEllipse(centre, radius, radius)


def draw_cross_hair(painter: QPainter, centre: QPointF) -> None:
    for pen in (QPen(SHADOW, 3.5), QPen(theme.MIDDLE, 1.5)):
        painter.setPen(pen)
        for way in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
            painter.drawLine(centre + way * 4, centre + way * 14)


def draw_highlight(painter: QPainter, centre: QPointF, name: str) -> None:
    draw_ring(painter, centre, 12)
    draw_tag(painter, centre + QPointF(0, 28), display_name(name), theme.MIDDLE, False)


def draw_prompt(painter: QPainter, viewport: Viewport, prompt: Prompt) -> None:
    if prompt.box:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(SHADOW, 2.5), QPen(theme.MIDDLE, 1.3, Qt.PenStyle.DashLine)):
            painter.setPen(pen)
            painter.drawRect(QRectF(viewport.to_widget(prompt.box[:2]), viewport.to_widget(prompt.box[2:])))
    for click in prompt.clicks:
        centre = viewport.to_widget((click.x, click.y))
        painter.setPen(QPen(theme.MIDDLE, 1.6))
        painter.setBrush(QColor("#128a4b" if click.positive else "#d03434"))
        painter.drawEllipse(centre, 7, 7)
        for arm in (QPointF(3.5, 0), QPointF(0, 3.5))[: 1 + click.positive]:
            painter.drawLine(centre - arm, centre + arm)


def draw_tag(painter: QPainter, centre: QPointF, text: str, shade: QColor, filled: bool) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, 200)
    rect = QRectF(0, 0, metrics.horizontalAdvance(text) + 14, metrics.height() + 4)
    x = min(max(centre.x(), rect.width() / 2), painter.window().width() - rect.width() / 2)
    rect.moveCenter(QPointF(x, max(centre.y(), rect.height() / 2 + 2)))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(shade if filled else SHADOW)
    painter.drawRoundedRect(rect, 5, 5)
    painter.setPen(theme.STAGE if filled else shade)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)


def _outline(mask: Mask) -> QPainterPath:
    path = QPainterPath()
    if mask:
        offset = (mask.left, mask.top)
        for contour in cv2.findContours(
            mask.bitmap.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=offset
        )[0]:
            corners = cv2.approxPolyDP(contour, 0.7, True).reshape(-1, 2).tolist()
            path.addPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
            path.closeSubpath()
    return path
