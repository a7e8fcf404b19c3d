"""A 3D pose that can be turned with the mouse. It is painted, so it needs no OpenGL."""

from collections.abc import Mapping

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.app.window.widgets import theme
from limbwise.arrays import Floats
from limbwise.core.skeleton_style import MarkerShape, style_point
from limbwise.core.trajectories import SIDES

_VIEW_HEIGHT_METRES = 2.1
_MAX_HEIGHT_TO_WIDTH = 1.4
_ORIGIN_HEIGHT = 0.45
"""Where the pelvis is drawn, as a fraction of the view's height from its top."""
_MIN_TILT_DEGREES = -20
_MAX_TILT_DEGREES = 90
# In pixels.
_CIRCLE_RADIUS = 2.4
_POLYGON_RADIUS = 3

_Projection = Mapping[str, Floats]
"""Each point's (right, up, depth), in metres."""


class Pose3dView(QWidget):
    """`turn` and `tilt` give the viewpoint, in degrees from where the camera was."""

    def __init__(self) -> None:
        super().__init__()
        self.pose = Pose3D({})
        self.turn = 0.0
        self.tilt = 10.0
        self._last_mouse = QPointF()
        self.setMinimumSize(150, 100)
        self.setAccessibleName("Pose in 3D")
        self.setToolTip("Drag to turn it. A hollow joint is hidden in the picture, and guessed.")
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def show_pose(self, pose: Pose3D) -> None:
        self.pose = pose
        self.update()

    def rotate(self, turn: float, tilt: float = 0) -> None:
        self.turn = (self.turn + turn) % 360
        self.tilt = min(max(self.tilt + tilt, _MIN_TILT_DEGREES), _MAX_TILT_DEGREES)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_mouse = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = event.position() - self._last_mouse
        self._last_mouse = event.position()
        self.rotate(-moved.x(), moved.y())

    def paintEvent(self, event: QPaintEvent) -> None:
        points = self.pose.project(self.turn, self.tilt)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("base"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not points:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No 3D pose\nin this frame")
                return
            self._draw_floor(painter)
            self._draw_bones(painter, points)
            for name, point in points.items():
                self._draw_marker(painter, name, point)
            self._letter_sides(painter, points)

    def _to_widget(self, point: Floats) -> QPointF:
        scale = min(self.height(), _MAX_HEIGHT_TO_WIDTH * self.width()) / _VIEW_HEIGHT_METRES
        return QPointF(self.width() / 2 + scale * point[0], _ORIGIN_HEIGHT * self.height() - scale * point[1])

    def _draw_floor(self, painter: QPainter) -> None:
        painter.setPen(theme.colour("edge"))
        for start, stop in self.pose.project_floor(self.turn, self.tilt):
            painter.drawLine(QLineF(self._to_widget(start), self._to_widget(stop)))

    def _draw_bones(self, painter: QPainter, points: _Projection) -> None:
        """Draw the bones in order of depth, so that near ones cover far ones."""
        for start, stop in sorted(self.pose.bones, key=lambda bone: sum(points[name][2] for name in bone)):
            painter.setPen(QPen(_choose_colour(stop), 2.5, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(self._to_widget(points[start]), self._to_widget(points[stop]))

    def _draw_marker(self, painter: QPainter, name: str, point: Floats) -> None:
        painter.setPen(QPen(_choose_colour(name), 1.2))
        painter.setBrush(theme.colour("base") if name in self.pose.guessed else _choose_colour(name))
        centre = self._to_widget(point)
        if corners := style_point(name).corners((centre.x(), centre.y()), _POLYGON_RADIUS):
            painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
        else:
            painter.drawEllipse(centre, _CIRCLE_RADIUS, _CIRCLE_RADIUS)

    def _letter_sides(self, painter: QPainter, points: _Projection) -> None:
        """Write L and R beside the lowest point of each side."""
        for side in SIDES:
            names = [name for _, name in self.pose.bones if side in name]
            lowest = min(names, key=lambda name: points[name][1], default=f"{side}_hip")
            if lowest in points:
                painter.setPen(theme.colour(side))
                painter.drawText(self._to_widget(points[lowest]) + QPointF(6, 4), side[0].upper())


def _choose_colour(name: str) -> QColor:
    """Use the theme's colours, since the pose is drawn on the window's background and not on a picture."""
    shape = style_point(name).shape
    if shape is MarkerShape.DIAMOND:
        return theme.END
    if shape is MarkerShape.SQUARE:
        return theme.colour("text")
    return theme.colour(next((side for side in SIDES if side in name), "figure"))
