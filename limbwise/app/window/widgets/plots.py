"""Plots in the window's style, built on pyqtgraph. It is slow to import, so only panels that open later use this."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from limbwise.app.window.widgets import theme
from limbwise.arrays import Floats, Image

LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's colours, which colour-blind people can tell apart."""
NO_CELL = (-1, -1)

_SYMBOLS = (("o", "●"), ("s", "■"), ("t", "▼"), ("d", "◆"), ("+", "✚"), ("x", "✖"))
"""pyqtgraph's name for each symbol, and the character that stands for it in a key."""
_MAX_SYMBOLS_PER_LINE = 16
_TICK_FONT_SCALE = 0.8
_COLOUR_BAR_HEIGHT = 8


class Plot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """A plot that cannot be zoomed or dragged. `name` is for screen readers."""

    def __init__(self, name: str) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setAccessibleName(name)
        self.setMouseEnabled(x=False, y=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.setMinimumSize(60, 60)
        self.tick_font = QFont(self.font())
        self.tick_font.setPointSizeF(_TICK_FONT_SCALE * self.tick_font.pointSizeF())
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.colour("edge"))
            axis.setTextPen(theme.colour("muted"))
            axis.setTickFont(self.tick_font)
            axis.enableAutoSIPrefix(enable=False)

    def show_lines(self, xs: Sequence[float], curves: Mapping[str, Floats]) -> str:
        """Draw named curves, each of shape (len(xs),), and return their key as rich text.

        The names are not escaped, so they must never be a user's text.
        """
        self.clear()
        x_values = np.asarray(xs)
        marked = slice(None, None, len(xs) // _MAX_SYMBOLS_PER_LINE + 1)
        key = []
        for index, (name, curve) in enumerate(curves.items()):
            colour = LINE_COLOURS[index % len(LINE_COLOURS)]
            symbol, character = _SYMBOLS[index % len(_SYMBOLS)]
            y_values = np.asarray(curve)
            self.plot(x_values, y_values, connect="finite", antialias=True, pen=pyqtgraph.mkPen(colour, width=1.5))
            symbols = {"symbol": symbol, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
            self.plot(x_values[marked], y_values[marked], pen=None, **symbols)
            key.append(f'<span style="color:{colour}">{character}</span>&nbsp;{name.replace(" ", "&nbsp;")}')
        return " &nbsp; ".join(key)


class MatrixPlot(Plot):
    """A matrix of coloured cells."""

    hovered = Signal(int, int)
    """The row and the column, or `NO_CELL`."""
    clicked = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._row_names: list[str] | None = None
        self.image = pyqtgraph.ImageItem(axisOrder="row-major")
        self.addItem(self.image)
        self.invertY()
        self.hideAxis("bottom")
        self.getAxis("left").setStyle(tickLength=0, hideOverlappingLabels=False)
        self.scene().sigMouseMoved.connect(lambda position: self.hovered.emit(*self.cell_at(position)))
        self.scene().sigMouseClicked.connect(lambda event: self.clicked.emit(*self.cell_at(event.scenePos())))

    def show_cells(self, colours: Image, names: Sequence[str] = ()) -> None:
        """Show colours of shape (rows, columns, 3), with a name beside each row if there are any."""
        self.image.setImage(colours, levels=(0, 255))
        self.setRange(xRange=(0, colours.shape[1]), yRange=(0, colours.shape[0]), padding=0)
        if list(names) != self._row_names:
            self._row_names = list(names)
            axis = self.getAxis("left")
            axis.setTicks([[(row + 0.5, name) for row, name in enumerate(names)]])
            axis.setWidth(max(map(QFontMetrics(self.tick_font).horizontalAdvance, names), default=0) + 10)
            self.showAxis("left", bool(names))

    def cell_at(self, position: QPointF) -> tuple[int, int]:
        """Return the row and column at a position in the scene, or `NO_CELL`."""
        if self.image.image is None:
            return NO_CELL
        rows, columns = self.image.image.shape[:2]
        point = self.getViewBox().mapSceneToView(position)
        if 0 <= point.y() < rows and 0 <= point.x() < columns:
            return int(point.y()), int(point.x())
        return NO_CELL

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(*NO_CELL)


class ColourBar(QWidget):
    """A colour scale, with its title and the values at its ends. `colours` has shape (1, steps, 3)."""

    def __init__(self, colours: Image) -> None:
        super().__init__()
        self._colours = np.ascontiguousarray(colours)
        self._texts: dict[Qt.AlignmentFlag, str] = {}
        self.setFixedHeight(self.fontMetrics().height() + _COLOUR_BAR_HEIGHT + 2)

    def show_scale(self, low: str, title: str, high: str) -> None:
        align = Qt.AlignmentFlag
        self._texts = {align.AlignLeft: low, align.AlignHCenter: title, align.AlignRight: high}
        self.setAccessibleName(f"{title}, from {low} to {high}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        pixels = self._colours
        image = QImage(pixels.data, pixels.shape[1], 1, pixels.strides[0], QImage.Format.Format_RGB888)
        with QPainter(self) as painter:
            painter.drawImage(QRect(0, 0, self.width(), _COLOUR_BAR_HEIGHT), image)
            painter.setPen(theme.colour("muted"))
            for alignment, text in self._texts.items():
                painter.drawText(self.rect(), alignment | Qt.AlignmentFlag.AlignBottom, text)
