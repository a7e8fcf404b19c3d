"""Shows one of a file's poses on its picture, with each point's number and what it is taken to be."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import QLineF, QPointF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.display import draw_picture
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.core.pose import bounding_box
from limbwise.core.skeleton import display_name
from limbwise.core.skeleton_style import style_bones, style_point
from limbwise.io.bundle import PosePreview

_SIZE = (540, 470)
_TAG_COLUMN_WIDTH = 120
"""The pose is fitted between two such columns."""
_MARGIN = 6
_POINT_RADIUS = 3.5
_BONE_WIDTH = 2.5


class PosePreviewView(QWidget):
    """The tags stand in a column on each side, since those of a face would cover each other."""

    def __init__(self, previews: Sequence[PosePreview]) -> None:
        super().__init__()
        self.setFixedSize(*_SIZE)
        self.setAccessibleName("A pose from the file")
        self._previews = previews
        self._shown = 0
        self._meanings: Mapping[str, str | None] = {}
        self._tagged: Collection[str] = ()

    @property
    def preview(self) -> PosePreview:
        return self._previews[self._shown]

    def show_next(self) -> None:
        self._shown = (self._shown + 1) % len(self._previews)
        self.update()

    def set_meanings(self, meanings: Mapping[str, str | None], tagged: Collection[str]) -> None:
        """Take our keypoint for each of the file's names, and the names that are to be written."""
        self._meanings = meanings
        self._tagged = tagged
        self.update()

    def describe_point(self, name: str) -> str:
        meaning = self._meanings.get(name)
        return f"{name}: {display_name(meaning)}" if meaning else name

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport = self._fit_viewport()
        positions = {name: viewport.to_widget(place) for name, place in self.preview.places.items()}
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.STAGE)
            if self.preview.picture is not None:
                draw_picture(painter, viewport, self.preview.picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_bones(painter, positions)
            self._draw_tags(painter, positions)
            painter.setPen(QPen(theme.SHADOW, 1))
            for name, position in positions.items():
                painter.setBrush(self._choose_colour(name))
                painter.drawEllipse(position, _POINT_RADIUS, _POINT_RADIUS)

    def _fit_viewport(self) -> Viewport:
        viewport = Viewport()
        viewport.widget = QSizeF(self.size())
        if self.preview.picture is not None:
            viewport.frame.setSize(QSizeF(*self.preview.picture.shape[1::-1]))
        left, top, right, bottom = bounding_box(self.preview.places.values()) or (0, 0, 0, 0)
        beside = (right - left) * _TAG_COLUMN_WIDTH / self.width()
        viewport.fit((left - beside, top, right + beside, bottom))
        return viewport

    def _choose_colour(self, name: str) -> QColor:
        meaning = self._meanings.get(name)
        return QColor(*style_point(meaning).colour) if meaning else theme.MIDDLE

    def _draw_bones(self, painter: QPainter, positions: Mapping[str, QPointF]) -> None:
        ours = {meaning: position for name, position in positions.items() if (meaning := self._meanings.get(name))}
        for bone in style_bones(ours):
            painter.setPen(QPen(QColor(*bone.colour), _BONE_WIDTH * bone.scale, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(QLineF(ours[bone.first], ours[bone.second]))

    def _draw_tags(self, painter: QPainter, positions: Mapping[str, QPointF]) -> None:
        """Where there is no room for all, as with a face's 68 points, those that are taken come first."""
        pitch = overlay.measure_tag(painter, "").height() + 1
        names = sorted((name for name in positions if name in self._tagged), key=lambda n: not self._meanings.get(n))
        names = sorted(names[: 2 * int((self.height() - _MARGIN) / pitch)], key=lambda name: positions[name].x())
        half = len(names) // 2
        for side, column in ((-1, names[:half]), (1, names[half:])):
            column.sort(key=lambda name: positions[name].y())
            heights = _space_out([positions[name].y() for name in column], pitch, self.height())
            for name, y in zip(column, heights, strict=True):
                text = self.describe_point(name)
                width = overlay.measure_tag(painter, text).width()
                inner_edge = self.width() / 2 + side * (self.width() / 2 - _MARGIN - width)
                for pen in (QPen(theme.SHADOW, 2), QPen(theme.fade(theme.MIDDLE, 0.8), 0.8)):
                    painter.setPen(pen)
                    painter.drawLine(QLineF(positions[name], QPointF(inner_edge, y)))
                centre = QPointF(inner_edge + side * width / 2, y)
                overlay.draw_tag(painter, centre, text, self._choose_colour(name), filled=False)


def _space_out(wanted: Sequence[float], pitch: float, height: float) -> list[float]:
    """Move rising positions apart until they are `pitch` from each other, and all lie within the height."""
    spaced: list[float] = []
    for row, y in enumerate(wanted):
        lowest = height - (len(wanted) - row - 0.5) * pitch
        spaced.append(min(max(y - pitch, spaced[-1] + pitch if spaced else pitch / 2), lowest))
    return spaced
