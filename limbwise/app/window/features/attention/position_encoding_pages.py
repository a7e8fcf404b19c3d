"""The three pages of the K-RoPE view. Each draws a model's position encodings for one layer and head."""

import cv2
import numpy as np
import pyqtgraph
from PySide6.QtWidgets import QGridLayout, QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.attention.selection import HeadChoice
from limbwise.app.window.features.attention.view_parts import make_colour_bar, make_legend
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column
from limbwise.app.window.widgets.plots import LINE_COLOURS, ColourBar, MatrixPlot, Plot
from limbwise.arrays import Floats
from limbwise.core.colours import point_colour
from limbwise.core.skeleton import bones_to_draw, short_name

_MAX_DIAL_COLUMNS = 24
"""With more pairs of channels than this, the cells are too narrow for dials."""
_DIAL_LENGTH = 0.45
"""As a fraction of a cell's shorter side."""
_MAX_LAYER_TICKS = 6
_DIVERGING_COLOURS = pyqtgraph.colormap.get("CET-CBD1").getLookupTable(nPts=256, alpha=False)


class AnglesPage(QWidget):
    """The angle by which K-RoPE turns each pair of channels (columns) of each keypoint (rows)."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = MatrixPlot("Angles")
        # A white line on a wider black one shows on any colour.
        self._needles = [
            pyqtgraph.PlotCurveItem(connect="pairs", pen=pyqtgraph.mkPen(colour, width=width), antialias=True)
            for colour, width in (("k", 3), ("w", 1))
        ]
        self._pivots = pyqtgraph.ScatterPlotItem(size=4, pen="w", brush="k")
        for item in (*self._needles, self._pivots):
            self.cells.addItem(item)
        colour_bar = make_colour_bar(cv2.COLORMAP_TWILIGHT)
        colour_bar.show_scale("0", "Angle of each pair of channels", "2π")
        self.setLayout(column(self.cells, colour_bar))

    def draw(self, positions: Positions, layer: int, head: HeadChoice) -> None:
        angles = positions.select_angles(layer, head)
        colours = colour_scale.apply_colour_map(angles / (2 * np.pi), cv2.COLORMAP_TWILIGHT)
        self.cells.show_cells(colours, [short_name(name) for name in positions.keypoints])
        self._draw_dials(angles if angles.shape[1] <= _MAX_DIAL_COLUMNS else np.zeros((0, 0)))

    def _draw_dials(self, angles: Floats) -> None:
        """Draw a needle in each cell. `angles` is in radians, of shape (keypoints, pairs)."""
        centre_y, centre_x = np.indices(angles.shape) + 0.5
        cells_per_pixel_x, cells_per_pixel_y = self.cells.getViewBox().viewPixelSize()
        length_pixels = _DIAL_LENGTH / max(cells_per_pixel_x, cells_per_pixel_y)
        tip_x = centre_x + length_pixels * cells_per_pixel_x * np.cos(angles)
        tip_y = centre_y - length_pixels * cells_per_pixel_y * np.sin(angles)
        x = np.stack([centre_x, tip_x], axis=-1).ravel()
        y = np.stack([centre_y, tip_y], axis=-1).ravel()
        for needles in self._needles:
            needles.setData(x, y, connect="pairs")
        self._pivots.setData(centre_x.ravel(), centre_y.ravel())


class AlignmentPage(QWidget):
    """How alike the rotations of each two keypoints are, from -1 to 1."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = MatrixPlot("Alignment")
        colour_bar = ColourBar(_DIVERGING_COLOURS[np.newaxis])
        colour_bar.show_scale("−1", "Mean of cos(θa − θb)", "1")
        self.setLayout(column(self.cells, colour_bar))

    def draw(self, positions: Positions, layer: int, head: HeadChoice) -> None:
        levels = np.interp(positions.alignment(layer, head), (-1, 1), (0, len(_DIVERGING_COLOURS) - 1))
        colours = _DIVERGING_COLOURS[levels.round().astype(int)]
        self.cells.show_cells(colours, [short_name(name) for name in positions.keypoints])


class OverviewPage(QWidget):
    """Four small plots: the body coordinates, the patch frequencies, and how two things change by layer."""

    def __init__(self) -> None:
        super().__init__()
        self.body = Plot("Body coordinates")
        self.frequencies = Plot("Patch frequencies: radians a column, a row")
        self.alignment = Plot("Alignment by layer")
        self.weights = Plot("LHPPE weights by layer")
        self.body.invertY()
        self.frequencies.invertY()
        self._alignment_legend = make_legend()
        self._weights_legend = make_legend()

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        cells: list[list[QWidget]] = [
            [self.body],
            [self.frequencies],
            [self.alignment, self._alignment_legend],
            [self.weights, self._weights_legend],
        ]
        for index, widgets in enumerate(cells):
            title = label(widgets[0].accessibleName(), "heading", wrap=True)
            grid.addLayout(column(title, *widgets, gap=0), *divmod(index, 2))

    def draw(self, positions: Positions, layer: int, head: HeadChoice) -> None:
        self._draw_body(positions)
        x, y = positions.select_frequencies(layer, head).T
        self.frequencies.plot(x, y, pen=None, symbolSize=5, symbolPen=None, symbolBrush=LINE_COLOURS[0], clear=True)

        layers = range(1, len(positions.angles) + 1)
        weights = {"Sine table, λ": positions.absolute, "Turned patches, ρ": positions.rotary}
        self._alignment_legend.setText(self.alignment.show_lines(layers, positions.alignment_by_layer(head)))
        self._weights_legend.setText(self.weights.show_lines(layers, weights))
        for plot in (self.alignment, self.weights):
            plot.getAxis("bottom").setTickSpacing(levels=[(len(layers) // _MAX_LAYER_TICKS + 1, 0)])

    def _draw_body(self, positions: Positions) -> None:
        points = dict(zip(positions.keypoints, positions.coordinates.tolist(), strict=True))
        bone_x, bone_y = np.array([points[name] for bone in bones_to_draw(points) for name in bone]).T
        self.body.plot(bone_x, bone_y, connect="pairs", pen=theme.colour("figure"), antialias=True, clear=True)
        x, y = positions.coordinates.T
        colours = [point_colour(name) for name in points]
        self.body.plot(x, y, pen=None, symbolSize=7, symbolPen=theme.colour("text"), symbolBrush=colours)
