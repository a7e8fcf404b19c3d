"""Where the chosen keypoint's attention falls, over the whole clip."""

from typing import Any

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.plots import Plot


class ClipView(QWidget):
    def __init__(self, app: AppContext, looking: AttentionController) -> None:
        super().__init__()
        self._app, self._looking, self._drawn = app, looking, object()
        self.plot, self.key = (
            Plot("Shares of attention by frame"),
            QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText),
        )
        self.plot.setLabels(left="% of its attention on the picture", bottom="Frame")
        self.plot.setYRange(0, 100)
        self.plot.scene().sigMouseClicked.connect(self._go)
        self._now = pyqtgraph.InfiniteLine(pen=theme.colour("text"))
        self.measure = button("Measure over the clip", looking.measure)
        about = "Person and background make 100%. Measure again after you change a mask or a point."
        self.setLayout(column(row(self.measure, STRETCH), self.plot, self.key, label(about, "muted", wrap=True), gap=3))

    def show_choice(self) -> None:
        looking, (track, shares) = self._looking, self._looking.shares or (None, None)
        first = next(iter(looking.attentions), None)
        self.measure.setEnabled(bool(first and first.layers))
        self._now.setValue(self._app.player.frame)
        wanted = None
        if (
            first
            and shares
            and (track, shares.model) == (self._app.selection.track_id, first.name)
            and looking.keypoint in shares.keypoints
        ):
            wanted = shares, looking.keypoint, looking.layer_in(first), looking.head_in(first)
        if (key := wanted and (id(wanted[0]), *wanted[1:])) != self._drawn:
            self._drawn, curves = key, wanted[0].curves(*wanted[1:]) if wanted else {}
            self.key.setText(
                self.plot.show_lines(wanted[0].frames if wanted else [], {t: 100 * one for t, one in curves.items()})
            )
            self.plot.addItem(self._now, ignoreBounds=True)
            self.plot.showAxis("bottom", bool(wanted))

    def _go(self, event: Any) -> None:
        if self._drawn:
            self._app.player.go(round(self.plot.getViewBox().mapSceneToView(event.scenePos()).x()))
