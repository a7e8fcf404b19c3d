"""Draw a pose's bones and keypoints, by the rules of `core.skeleton_style`. Sizes are in the widget's pixels.

Only what a `Pose` holds is drawn, so a joint that the person lacks never appears.
"""

from collections.abc import Mapping

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.core.labels import LOW_SCORE, Point2D, PointState
from limbwise.core.pose import Point, Pose
from limbwise.core.skeleton_style import MarkerShape, style_bones, style_point

# A marker grows with the person's size on screen.
_MIN_RADIUS = 2.2
_MAX_RADIUS = 5.5
_PERSON_PIXELS_PER_RADIUS_PIXEL = 130
_SIZE_WITHOUT_BOX = 300
_UNSELECTED_SCALE = 0.75

_BONE_WIDTH_IN_RADII = 0.45
_BONE_SHADOW_WIDTH = 1.6
_CROSS_ARM_IN_RADII = 0.62


def is_doubtful(point: Point) -> bool:
    return point.score < LOW_SCORE


def draw_skeleton(
    painter: QPainter, viewport: Viewport, pose: Pose, moved: Mapping[str, Point2D], *, is_selected: bool
) -> None:
    """Draw a pose, with the points in `moved` where they are being dragged to. A bone to a doubtful point is dotted."""
    positions = {name: viewport.to_widget(place) for name, place in {**pose.placed, **moved}.items()}
    radius = _choose_radius(viewport, pose) * (1 if is_selected else _UNSELECTED_SCALE)
    for bone in style_bones(positions):
        start = positions[bone.first]
        stop = positions[bone.second]
        width = radius * _BONE_WIDTH_IN_RADII * bone.scale
        is_dotted = is_doubtful(pose.points[bone.first]) or is_doubtful(pose.points[bone.second])
        painter.setPen(QPen(theme.fade(theme.SHADOW, 0.2 if is_dotted else 0.5), width + _BONE_SHADOW_WIDTH))
        painter.drawLine(start, stop)
        painter.setPen(QPen(QColor(*bone.colour), width, Qt.PenStyle.DotLine if is_dotted else Qt.PenStyle.SolidLine))
        painter.drawLine(start, stop)
    for name, position in positions.items():
        draw_marker(painter, position, radius * style_point(name).scale, name, pose.points[name])


def draw_marker(painter: QPainter, centre: QPointF, radius: float, name: str, point: Point) -> None:
    """Draw one keypoint: solid if it is a label, and crossed if it is occluded."""
    style = style_point(name)
    colour = QColor(*style.colour)
    shape = QPainterPath()
    if corners := style.corners((centre.x(), centre.y()), radius):
        shape.addPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
        shape.closeSubpath()
    else:
        shape.addEllipse(centre, radius, radius)

    # A limb end has a white halo and a heavier line, so that it stands out from the joints.
    is_end = style.shape is MarkerShape.DIAMOND
    painter.strokePath(shape, QPen(theme.MIDDLE, 4.4) if is_end else QPen(theme.SHADOW, 3))
    if point.is_label:
        painter.fillPath(shape, colour)
    painter.strokePath(shape, QPen(colour, 2.4 if is_end else 1.7))

    if point.state is PointState.OCCLUDED:
        painter.setPen(QPen(theme.SHADOW, 1.8, c=Qt.PenCapStyle.RoundCap))
        for diagonal in (QPointF(1, 1), QPointF(1, -1)):
            arm = diagonal * _CROSS_ARM_IN_RADII * radius
            painter.drawLine(centre - arm, centre + arm)


def _choose_radius(viewport: Viewport, pose: Pose) -> float:
    size: float = _SIZE_WITHOUT_BOX
    if pose.box:
        left, top, right, bottom = pose.box
        size = viewport.scale * max(right - left, bottom - top)
    return min(_MAX_RADIUS, _MIN_RADIUS + size / _PERSON_PIXELS_PER_RADIUS_PIXEL)
