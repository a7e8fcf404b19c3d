"""Zoom and pan: where the frame's pixels lie in the widget."""

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QTransform

from limbwise.arrays import Box
from limbwise.core.labels import Point2D

_MAX_SCALE = 40
_FIT_MARGIN_FRACTION = 0.15
_MIN_FIT_PIXELS = 20


class Viewport:
    """It stores the area of the frame that is in view, so that a resized window shows the same area.

    A `place` is in the frame's pixels, with the first pixel's centre at (0, 0). A `position` is in the widget's.
    """

    def __init__(self) -> None:
        self.widget = QSizeF(1, 1)
        self.frame = QRectF(-0.5, -0.5, 1, 1)
        self._zoomed_area: QRectF | None = None
        self._stays_inside = False

    @property
    def scale(self) -> float:
        """The widget's pixels for each of the frame's."""
        return self._scale_to_fit(self._zoomed_area or self.frame)

    @property
    def transform(self) -> QTransform:
        """From the frame to the widget."""
        scale = self.scale
        offset = self.centre - self._area.center() * scale
        return QTransform(scale, 0, 0, scale, offset.x(), offset.y())

    @property
    def centre(self) -> QPointF:
        """The position of the widget's centre."""
        return QPointF(self.widget.width() / 2, self.widget.height() / 2)

    @property
    def is_zoomed(self) -> bool:
        return self._zoomed_area is not None

    @property
    def visible_area(self) -> QRectF:
        """All that the widget shows, in the frame's pixels. It may reach beyond the frame."""
        return self.transform.inverted()[0].mapRect(QRectF(QPointF(), self.widget))

    def to_widget(self, place: Point2D) -> QPointF:
        return self.transform.map(QPointF(*place))

    def to_frame(self, position: QPointF) -> Point2D:
        point = self.transform.inverted()[0].map(position)
        return round(point.x(), 2), round(point.y(), 2)

    def look_at(self, area: QRectF) -> None:
        self._zoomed_area = area
        self._stays_inside = False

    def reveal(self, place: Point2D) -> None:
        """Pan to a place, if it is out of sight."""
        position = self.to_widget(place)
        if self._zoomed_area and not QRectF(QPointF(), self.widget).contains(position):
            self.pan(self.centre - position)

    def fit(self, box: Box | None = None, *, stays_inside: bool = False) -> None:
        """Show a box with a margin round it, or else the whole frame. A view that `stays_inside` stops at its edges."""
        self._zoomed_area = None
        self._stays_inside = stays_inside
        if box:
            left, top, right, bottom = box
            margin = _FIT_MARGIN_FRACTION * max(right - left, bottom - top, _MIN_FIT_PIXELS)
            self._zoomed_area = QRectF(QPointF(left - margin, top - margin), QPointF(right + margin, bottom + margin))

    def zoom(self, factor: float, position: QPointF) -> None:
        """Zoom so that what is under `position` stays there. Zooming out ends at the whole frame."""
        factor = min(factor, _MAX_SCALE / self.scale)
        if self.scale * factor <= self._scale_to_fit(self.frame):
            self.fit()
            return
        fixed = QPointF(*self.to_frame(position))
        self.look_at(QRectF(fixed + (self._area.topLeft() - fixed) / factor, self._area.size() / factor))

    def pan(self, shift: QPointF) -> None:
        """Move the frame by the widget's pixels, but never out of sight."""
        area = self._area.translated(-shift / self.scale)
        x = min(max(area.center().x(), self.frame.left()), self.frame.right())
        y = min(max(area.center().y(), self.frame.top()), self.frame.bottom())
        area.moveCenter(QPointF(x, y))
        self.look_at(area)

    def keep_in_frame(self, centre: QPointF) -> QPointF:
        """Return the nearest centre for the view from which it shows as little as it can beyond the frame."""
        spare = (self.frame.size() - self.widget / self.scale).expandedTo(QSizeF(0, 0)) / 2
        middle = self.frame.center()
        x = min(max(centre.x(), middle.x() - spare.width()), middle.x() + spare.width())
        y = min(max(centre.y(), middle.y() - spare.height()), middle.y() + spare.height())
        return QPointF(x, y)

    @property
    def _area(self) -> QRectF:
        area = self._zoomed_area
        if area and self._stays_inside:
            return area.translated(self.keep_in_frame(area.center()) - area.center())
        return area or self.frame

    def _scale_to_fit(self, area: QRectF) -> float:
        return min(self.widget.width() / area.width(), self.widget.height() / area.height())
