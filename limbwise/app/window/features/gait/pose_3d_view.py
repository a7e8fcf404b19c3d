"""The pose in 3D. It is painted, so it needs no OpenGL."""

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.app.window.widgets import theme
from limbwise.arrays import Floats
from limbwise.core.skeleton import DEVICE_POINTS, END_NAMES

_METRES = 2.1


class Pose3dView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.solid = Pose3D({})
        self.turn, self.tilt = 0.0, 10.0
        """Degrees from where the camera was."""
        self._mouse = QPointF()
        self.setMinimumSize(150, 100)
        self.setAccessibleName("Pose in 3D")
        self.setToolTip("Drag to turn it. A hollow joint is hidden in the picture, and guessed.")
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def show_solid(self, solid: Pose3D) -> None:
        self.solid = solid
        self.update()

    def swing(self, turn: float, tilt: float = 0) -> None:
        self.turn, self.tilt = (self.turn + turn) % 360, min(max(self.tilt + tilt, -20), 90)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._mouse = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._mouse = event.position() - self._mouse, event.position()
        self.swing(-moved.x(), moved.y())

    def paintEvent(self, event: QPaintEvent) -> None:
        def at(place: Floats) -> QPointF:
            return QPointF(self.width() / 2 + scale * place[0], 0.45 * self.height() - scale * place[1])

        scale, places = min(self.height(), 1.4 * self.width()) / _METRES, self.solid.project(self.turn, self.tilt)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("base"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("edge" if places else "muted"))
            if not places:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No pose here")
                return
            painter.drawLines([QLineF(*map(at, line)) for line in self.solid.floor(self.turn, self.tilt)])
            for first, second in sorted(self.solid.bones, key=lambda bone: places[bone[0]][2] + places[bone[1]][2]):
                painter.setPen(QPen(_shade(second), 2.5, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(at(places[first]), at(places[second]))
            for name, place in places.items():
                painter.setPen(QPen(_shade(name), 1.2))
                painter.setBrush(theme.colour("base") if name in self.solid.guessed else _shade(name))
                painter.translate(at(place))
                if name in END_NAMES or name in DEVICE_POINTS:
                    painter.rotate(45 * (name in END_NAMES))
                    painter.drawRect(-3, -3, 6, 6)
                else:
                    painter.drawEllipse(QPointF(), 2.4, 2.4)
                painter.resetTransform()
            for name in ("left_hip", "right_hip"):
                foot = max((b for a, b in self.solid.bones if name[:4] in b), key=lambda b: -places[b][1], default=name)
                if foot in places:
                    painter.setPen(_shade(name))
                    painter.drawText(at(places[foot]) + QPointF(6, 4), name[0].upper())


def _shade(name: str) -> QColor:
    if name in END_NAMES or name in DEVICE_POINTS:
        return theme.END if name in END_NAMES else theme.colour("text")
    return theme.colour("left" if "left" in name else "right" if "right" in name else "figure")
