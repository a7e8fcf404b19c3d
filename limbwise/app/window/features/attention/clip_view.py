"""The Clip view: how the chosen keypoint's attention divides among regions of the picture, frame by frame."""

from typing import Any

import pyqtgraph
from PySide6.QtWidgets import QWidget

from limbwise.analysis.attention.regions import AttentionByRegion
from limbwise.analysis.attention.selection import HeadChoice
from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.features.attention.view_parts import make_legend
from limbwise.app.window.state.player import Player
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.plots import Plot

_ADVICE = "Person and background make 100%. Measure again after you change a mask or a point."


class ClipView(QWidget):
    """A line for each region. A cursor marks the frame on screen, and a click goes to the frame under it."""

    def __init__(self, player: Player, controller: AttentionController) -> None:
        super().__init__()
        self._player = player
        self._controller = controller
        self._drawn_regions: AttentionByRegion | None = None
        self._drawn_choice: tuple[str, int, HeadChoice] | None = None

        self.plot = Plot("Shares of attention by frame")
        self.plot.setLabels(left="% of its attention on the picture", bottom="Frame")
        self.plot.setYRange(0, 100)
        self.plot.scene().sigMouseClicked.connect(self._go_to_click)
        self._cursor = pyqtgraph.InfiniteLine(pen=theme.colour("text"))
        self.legend = make_legend()
        self.measure = button("Measure over the clip", controller.measure_regions)
        advice = label(_ADVICE, "muted", wrap=True)
        self.setLayout(column(row(self.measure, STRETCH), self.plot, self.legend, advice, gap=3))
        self._draw(None, None)

    def refresh(self) -> None:
        controller = self._controller
        attention = next(iter(controller.attentions), None)
        self.measure.setEnabled(bool(attention and attention.layers))
        self._cursor.setValue(self._player.frame)
        regions = controller.regions
        choice = None
        if attention and regions and regions.model == attention.name and controller.keypoint in regions.keypoints:
            choice = (controller.keypoint, controller.layer_for(attention), controller.head_for(attention))
        if regions is not self._drawn_regions or choice != self._drawn_choice:
            self._draw(regions, choice)

    def _draw(self, regions: AttentionByRegion | None, choice: tuple[str, int, HeadChoice] | None) -> None:
        """Draw the lines for a keypoint, layer and head, or an empty plot."""
        self._drawn_regions = regions
        self._drawn_choice = choice
        if regions and choice:
            percents = {title: 100 * fractions for title, fractions in regions.curves(*choice).items()}
            self.legend.setText(self.plot.show_lines(regions.frames, percents))
        else:
            self.legend.setText(self.plot.show_lines([], {}))
        self.plot.addItem(self._cursor, ignoreBounds=True)
        self.plot.showAxis("bottom", show=choice is not None)

    def _go_to_click(self, event: Any) -> None:
        if self._drawn_choice:
            self._player.go(round(self.plot.getViewBox().mapSceneToView(event.scenePos()).x()))
