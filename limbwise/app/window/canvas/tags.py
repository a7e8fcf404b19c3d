"""Write people's and keypoints' names where they cover nobody. Sizes are in the widget's pixels."""

import math
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPen

from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.core.labels import Point2D
from limbwise.core.pose import Pose, bounding_box
from limbwise.core.skeleton import display_name

_GAP = 6
_RING_RADIUS = 12
_SEARCH_STEP = 24
_MIN_SEEN = 24
"""Someone of whom less than this reaches into the view is not named, since the tag would seem to name nobody."""


class TagPlacer:
    """Draws the tags of one repaint. Each takes the first free place near what it names, or else is left out."""

    def __init__(self, painter: QPainter, viewport: Viewport, poses: Sequence[Pose]) -> None:
        self._painter = painter
        self._viewport = viewport
        self._view = QRectF(QPointF(), viewport.widget)
        self._people = [(pose, area) for pose in poses if (area := self._find_area(pose))]
        self.plates: list[QRectF] = []
        """Where text has been drawn so far."""

    def draw_person_name(self, pose: Pose, *, is_selected: bool) -> None:
        """Write it above the person, or else beside or below them."""
        area = self._find_area(pose)
        seen = area.intersected(self._view) if area else QRectF()
        is_sliver = area != seen and min(seen.width(), seen.height()) < _MIN_SEEN
        if not area or is_sliver:
            return
        size = overlay.measure_tag(self._painter, pose.track.name)
        across = size.width() / 2 + _GAP
        down = size.height() / 2 + _GAP
        centres = [
            QPointF(seen.center().x(), area.top() - down),
            QPointF(area.right() + across, seen.top() + down),
            QPointF(area.left() - across, seen.top() + down),
            QPointF(seen.center().x(), area.bottom() + down),
        ]
        if plate := self._take_free_plate(centres, size):
            colour = theme.person_colour(pose.track.id)
            overlay.draw_tag(self._painter, plate.center(), pose.track.name, colour, filled=is_selected)

    def draw_point_name(self, place: Point2D, name: str) -> None:
        """Ring a keypoint, and write its name level with it, at the end of a thin line."""
        painter = self._painter
        point = self._viewport.to_widget(place)
        overlay.draw_ring(painter, point, _RING_RADIUS)
        text = display_name(name)
        size = overlay.measure_tag(painter, text)
        nearest = math.ceil(_RING_RADIUS + _GAP + size.width() / 2)
        distances = range(nearest, math.ceil(self._view.width()), _SEARCH_STEP)
        centres = (point + QPointF(side * distance, 0) for distance in distances for side in (1, -1))
        if plate := self._take_free_plate(centres, size):
            side = math.copysign(1, plate.center().x() - point.x())
            painter.setPen(QPen(theme.MIDDLE, 1))
            start = point + QPointF(side * _RING_RADIUS, 0)
            painter.drawLine(QLineF(start, plate.center() - QPointF(side * size.width() / 2, 0)))
            overlay.draw_tag(painter, plate.center(), text, theme.MIDDLE, filled=False)

    def _take_free_plate(self, centres: Iterable[QPointF], size: QSizeF) -> QRectF | None:
        for centre in centres:
            plate = QRectF(QPointF(), size)
            plate.moveCenter(centre)
            is_taken = any(plate.intersects(other) for other in self.plates)
            if self._view.contains(plate) and not is_taken and not self._covers_anyone(plate):
                self.plates.append(plate)
                return plate
        return None

    def _covers_anyone(self, plate: QRectF) -> bool:
        """A person covers their mask and their keypoints or, if they have no mask, their whole box."""
        plate = plate.adjusted(-_GAP / 2, -_GAP / 2, _GAP / 2, _GAP / 2)
        left, top = self._viewport.to_frame(plate.topLeft())
        right, bottom = self._viewport.to_frame(plate.bottomRight())
        box = math.floor(left), math.floor(top), math.ceil(right) + 1, math.ceil(bottom) + 1
        for pose, area in self._people:
            if not area.intersects(plate):
                continue
            has_point = any(left <= x <= right and top <= y <= bottom for x, y in pose.placed.values())
            if has_point or not pose.mask or pose.mask.crop_bitmap(box).any():
                return True
        return False

    def _find_area(self, pose: Pose) -> QRectF | None:
        """Return the rectangle round a person's box and keypoints."""
        corners = [pose.box[:2], pose.box[2:]] if pose.box else []
        box = bounding_box([*corners, *pose.placed.values()])
        return QRectF(self._viewport.to_widget(box[:2]), self._viewport.to_widget(box[2:])) if box else None
