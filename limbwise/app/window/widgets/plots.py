"""What the Attention tab's views are built from."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from limbwise.app.window.widgets import theme
from limbwise.arrays import Floats, Image

LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's, which colour-blind people can tell apart."""
SYMBOLS = ("o", "s", "t", "d", "+", "x")


class Plot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setAccessibleName(name)
        self.setMouseEnabled(False, False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.setMinimumSize(60, 60)
        self.small = QFont(self.font())
        self.small.setPointSizeF(0.8 * self.small.pointSizeF())
        for axis in map(self.getAxis, ("left", "bottom")):
            axis.setPen(theme.colour("edge"))
            axis.setTextPen(theme.colour("muted"))
            axis.setTickFont(self.small)
            axis.enableAutoSIPrefix(False)

    def show_lines(self, xs: Sequence[float], curves: Mapping[str, Floats]) -> str:
        """Draw them, and return their key as rich text. Their names are ours, never a user's."""
        self.clear()
        key = []
        for row, (name, values) in enumerate(curves.items()):
            shade, symbol = LINES[row % len(LINES)], SYMBOLS[row % len(SYMBOLS)]
            options = {"connect": "finite", "antialias": True, "pen": pyqtgraph.mkPen(shade, width=1.5)}
            self.plot(list(xs), np.asarray(values), **options)
            some = slice(None, None, len(xs) // 16 + 1)
            self.plot(
                list(xs)[some],
                np.asarray(values)[some],
                pen=None,
                symbol=symbol,
                symbolSize=7,
                symbolBrush=shade,
                symbolPen=None,
            )
            key.append(
                f'<span style="color:{shade}">{"●■▼◆✚✖"[row % len(SYMBOLS)]}</span>&nbsp;{name.replace(" ", "&nbsp;")}'
            )
        return " &nbsp; ".join(key)


class Cells(Plot):
    """A picture with a pixel for each cell."""

    hovered = Signal(int, int)
    """The row and the column, or -1 for both."""
    clicked = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.image, self._names = pyqtgraph.ImageItem(axisOrder="row-major"), ["?"]
        self.addItem(self.image)
        self.invertY()
        self.hideAxis("bottom")
        self.getAxis("left").setStyle(tickLength=0, hideOverlappingLabels=False)
        self.scene().sigMouseMoved.connect(lambda at: self.hovered.emit(*self.cell_at(at)))
        self.scene().sigMouseClicked.connect(lambda event: self.clicked.emit(*self.cell_at(event.scenePos())))

    def show_cells(self, colours: Image, names: Sequence[str] = ()) -> None:
        self.image.setImage(colours, levels=(0, 255))
        self.setRange(xRange=(0, colours.shape[1]), yRange=(0, colours.shape[0]), padding=0)
        if list(names) != self._names:
            self._names, axis = list(names), self.getAxis("left")
            axis.setTicks([[(row + 0.5, name) for row, name in enumerate(names)]])
            axis.setWidth(max(map(QFontMetrics(self.small).horizontalAdvance, names), default=0) + 10)
            self.showAxis("left", bool(names))

    def cell_at(self, at: QPointF) -> tuple[int, int]:
        place, shape = self.getViewBox().mapSceneToView(at), np.shape(self.image.image)
        return (
            (int(place.y()), int(place.x()))
            if shape and 0 <= place.y() < shape[0] and 0 <= place.x() < shape[1]
            else (-1, -1)
        )

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(-1, -1)


class ColourBar(QWidget):
    def __init__(self, colours: Image) -> None:
        """`colours` is one row."""
        super().__init__()
        self._colours, self._words = np.ascontiguousarray(colours), ("", "", "")
        self.setFixedHeight(self.fontMetrics().height() + 10)

    def show_scale(self, low: str, title: str, high: str) -> None:
        self._words = low, title, high
        self.setAccessibleName(f"{title}, from {low} to {high}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        pixels, align = self._colours, Qt.AlignmentFlag
        with QPainter(self) as painter:
            image = QImage(pixels.data, pixels.shape[1], 1, pixels.strides[0], QImage.Format.Format_RGB888)
            painter.drawImage(QRect(0, 0, self.width(), 8), image)
            painter.setPen(theme.colour("muted"))
            for words, side in zip(self._words, (align.AlignLeft, align.AlignHCenter, align.AlignRight), strict=True):
                painter.drawText(self.rect(), side | align.AlignBottom, words)
