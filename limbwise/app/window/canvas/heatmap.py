"""A heatmap laid over the frame, such as a map of attention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QPolygonF, QTransform

from limbwise.app.window.canvas.tags import TagPlacer
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.arrays import Floats, Image
from limbwise.core.labels import Point2D

_OPACITY = 0.66


@dataclass(frozen=True, eq=False)
class HeatmapOverlay:
    """A grid of colours placed on the frame, with marks on top.

    Attributes:
        colours: The cells' RGB colours, of shape (rows, columns, 3).
        to_frame: The affine matrix, of shape (2, 3), from a cell's column and row to its centre in the frame.
        points: Keypoints to ring and name, in the frame's pixels.
        patches: Polygons to outline, each of shape (corners, 2), in the frame's pixels.
    """

    colours: Image
    to_frame: Floats
    points: Mapping[str, Point2D]
    patches: Sequence[Floats]

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        (xx, xy, x), (yx, yy, y) = self.to_frame.tolist()
        pixels = np.ascontiguousarray(self.colours)
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], QImage.Format.Format_RGB888)
        painter.save()
        painter.setClipRect(viewport.transform.mapRect(viewport.frame), Qt.ClipOperation.IntersectClip)
        painter.setTransform(QTransform(xx, yx, xy, yy, x, y) * viewport.transform, combine=True)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setOpacity(_OPACITY)
        painter.drawImage(QPointF(-0.5, -0.5), image)  # A cell's centre is at its whole-numbered column and row.
        painter.restore()

    def draw_marks(self, painter: QPainter, viewport: Viewport, tags: TagPlacer) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for corners in self.patches:
            for colour, width in ((theme.STAGE, 4), (theme.MIDDLE, 2)):
                painter.setPen(QPen(colour, width))
                painter.drawPolygon(QPolygonF([viewport.to_widget((x, y)) for x, y in corners.tolist()]))
        for name, place in self.points.items():
            tags.draw_point_name(place, name)
