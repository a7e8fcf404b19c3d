"""K-RoPE and LHPPE: what the model has learned of where its tokens are."""

import cv2
import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QStackedWidget, QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.maps import no_tokens_message
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.attention.selection import MEAN, HeadChoice
from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import ElidedLabel, label
from limbwise.app.window.widgets.layout import column, row
from limbwise.app.window.widgets.plots import LINES, Cells, ColourBar, Plot
from limbwise.core.colours import point_colour
from limbwise.core.skeleton import bones_to_draw, display_name, short_name

_MOST_DIALS = 24
_DIVERGING = pyqtgraph.colormap.get("CET-CBD1").getLookupTable(nPts=256, alpha=False)


class PositionEncodingView(QWidget):
    def __init__(self, looking: AttentionController) -> None:
        super().__init__()
        self._looking = looking
        self._shown: tuple[Positions, int, HeadChoice] | None = None
        self.angles, self.alignment, self.value = Cells("Angles"), Cells("Alignment"), ElidedLabel("muted")
        self._hands = [
            pyqtgraph.PlotCurveItem(connect="pairs", pen=pyqtgraph.mkPen(c, width=w), antialias=True)
            for c, w in (("k", 3), ("w", 1))
        ]
        self._pivots = pyqtgraph.ScatterPlotItem(size=4, pen="w", brush="k")
        for item in (*self._hands, self._pivots):
            self.angles.addItem(item)
        self.angles.hovered.connect(self._hover_angle)
        self.alignment.hovered.connect(self._hover_pair)
        cyclic, diverging = (
            ColourBar(colour_scale.apply_colour_map(np.linspace(0, 1, 256), cv2.COLORMAP_TWILIGHT)),
            ColourBar(_DIVERGING[None]),
        )
        cyclic.show_scale("0", "Angle of each pair of channels", "2π")
        diverging.show_scale("−1", "Mean of cos(θa − θb)", "1")
        titles = (
            "Body coordinates",
            "Patch frequencies: radians a column, a row",
            "Alignment by layer",
            "LHPPE weights by layer",
        )
        self.small, self._keys = (
            [Plot(title) for title in titles],
            [QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText) for _ in range(2)],
        )
        grid = QGridLayout()
        for index, (title, plot) in enumerate(zip(titles, self.small, strict=True)):
            grid.addLayout(
                column(
                    label(title, "heading", wrap=True), plot, *self._keys[index - 2 : index - 1] * (index > 1), gap=0
                ),
                *divmod(index, 2),
            )
            plot.invertY(index < 2)
        self.page, self.model, self._pages = QComboBox(), QComboBox(), QStackedWidget()
        pages = {
            "Angles": column(self.angles, cyclic),
            "Alignment": column(self.alignment, diverging),
            "Body, layers and patches": grid,
        }
        for title, layout in pages.items():
            self.page.addItem(title)
            self._pages.addWidget(page := QWidget())
            layout.setContentsMargins(0, 0, 0, 0)
            page.setLayout(layout)
        for box, name in ((self.page, "What to show"), (self.model, "Whose")):
            box.setAccessibleName(name)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.page.currentIndexChanged.connect(self._turn)
        self.model.activated.connect(self.show_choice)
        self.setLayout(column(row(self.page, self.model), self._pages, self.value, gap=3))

    def show_choice(self) -> None:
        looking, names = self._looking, [one.name for one in self._looking.attentions]
        if names != [self.model.itemText(index) for index in range(self.model.count())]:
            self.model.clear()
            self.model.addItems(names)
        self.model.setVisible(len(names) > 1)
        positions = looking.answer.positions[self.model.currentIndex()] if looking.answer else None
        self._pages.setVisible(positions is not None)
        if not positions:
            self._shown = None
            self.value.show_text(no_tokens_message(self.model.currentText()) if names else "")
            return
        attention = looking.attentions[self.model.currentIndex()]
        layer, head = looking.layer_in(attention), head if isinstance(head := looking.head_in(attention), int) else MEAN
        self._shown = positions, layer, head
        (self._show_angles, self._show_alignment, self._show_others)[self.page.currentIndex()](positions, layer, head)
        advice = "Pick one head to see its angles as dials." if head == MEAN else "None of this depends on the picture."
        self.value.show_text(advice if positions.angles.any() else "This model turns no keypoint.")

    def _turn(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        self.show_choice()

    def _show_angles(self, positions: Positions, layer: int, head: HeadChoice) -> None:
        turns = positions.turns(layer, head)
        self.angles.show_cells(
            colour_scale.apply_colour_map(turns / (2 * np.pi), cv2.COLORMAP_TWILIGHT),
            list(map(short_name, positions.keypoints)),
        )
        some = turns[:, : turns.shape[1] * (turns.shape[1] <= _MOST_DIALS)]
        (rows, columns), (across, down) = np.indices(some.shape) + 0.5, self.angles.getViewBox().viewPixelSize()
        length = 0.45 / max(across, down)
        xs, ys = (
            np.stack([columns, columns + length * across * np.cos(some)], -1),
            np.stack([rows, rows - length * down * np.sin(some)], -1),
        )
        for hands in self._hands:
            hands.setData(xs.ravel(), ys.ravel(), connect="pairs")
        self._pivots.setData(columns.ravel(), rows.ravel())

    def _show_alignment(self, positions: Positions, layer: int, head: HeadChoice) -> None:
        levels = ((positions.alignment(layer, head) + 1) * 127.49).round().astype(int)
        self.alignment.show_cells(_DIVERGING[levels], list(map(short_name, positions.keypoints)))

    def _show_others(self, positions: Positions, layer: int, head: HeadChoice) -> None:
        (body, frequencies, change, weights), layers = self.small, range(1, len(positions.angles) + 1)
        places = dict(zip(positions.keypoints, positions.coordinates.tolist(), strict=True))
        lines = np.array([places[name] for bone in bones_to_draw(places) for name in bone])
        body.plot(*lines.T, connect="pairs", pen=theme.colour("figure"), antialias=True, clear=True)
        body.plot(
            *positions.coordinates.T,
            pen=None,
            symbolSize=7,
            symbolPen=theme.colour("text"),
            symbolBrush=list(map(point_colour, places)),
        )
        frequencies.plot(
            *positions.patch_frequencies(layer, head).T,
            pen=None,
            symbolSize=5,
            symbolPen=None,
            symbolBrush=LINES[0],
            clear=True,
        )
        self._keys[0].setText(change.show_lines(layers, positions.through_layers(head)))
        self._keys[1].setText(
            weights.show_lines(layers, {"Sine table, λ": positions.absolute, "Turned patches, ρ": positions.rotary})
        )
        for plot in (change, weights):
            plot.getAxis("bottom").setTickSpacing(levels=[(len(layers) // 6 + 1, 0)])

    def _hover_angle(self, token: int, pair: int) -> None:
        if self._shown and token >= 0:
            positions, layer, head = self._shown
            degrees = np.degrees(positions.turns(layer, head)[token, pair])
            self.value.show_text(f"{display_name(positions.keypoints[token])}, pair {pair + 1}: {degrees:.0f}°")
        self._light(token)

    def _hover_pair(self, token: int, other: int) -> None:
        if self._shown and token >= 0:
            positions, layer, head = self._shown
            first, second = (display_name(positions.keypoints[one]) for one in (token, other))
            self.value.show_text(f"{first} and {second.lower()}: {positions.alignment(layer, head)[token, other]:.2f}")
        self._light(token, other)

    def _light(self, *tokens: int) -> None:
        is_over = self._shown and min(tokens) >= 0
        self._looking.light(self._looking.attentions[self.model.currentIndex()] if is_over else None, *tokens)
