"""A run's loss and held-out error, as they fall."""

from collections.abc import Sequence

import pyqtgraph
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column, row
from limbwise.progress import TrainingProgress


class TrainingCurves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._plots = [pyqtgraph.PlotWidget(background=None, enableMenu=False) for _ in range(2)]
        self.loss, self.error = (plot.plot() for plot in self._plots)
        titles = "Loss", "Held-out error, % of size"
        for plot, title in zip(self._plots, titles, strict=True):
            plot.setAccessibleName(f"{title}, by step")
            plot.setMouseEnabled(False, False)
            plot.hideButtons()
            plot.setMinimumSize(150, 90)
        self.setLayout(row(*(column(label(t, "heading"), p, gap=2) for t, p in zip(titles, self._plots, strict=True))))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._colour)
        self._colour()

    def show_run(self, run: TrainingProgress | None) -> None:
        curves: Sequence[Sequence[tuple[int, float]]] = (run.losses, run.errors) if run else ((), ())
        steps = run.losses[-1][0] / run.done if run and run.losses else 1
        for plot, curve, points in zip(self._plots, (self.loss, self.error), curves, strict=True):
            values = [value for _, value in points]
            curve.setData([step for step, _ in points], values)
            for side in ("left", "bottom"):
                plot.getAxis(side).setTicks(None if points else [])
            low = min([*values, 0]) if curve is self.error else min(values, default=0)
            plot.setRange(xRange=(0, steps), yRange=(low, max(values, default=1)))

    def _colour(self) -> None:
        accent = theme.colour("accent")
        for plot, curve in zip(self._plots, (self.loss, self.error), strict=True):
            curve.opts["antialias"] = True
            curve.setPen(accent, width=2)
            plot.setLabel("bottom", "Step")
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(theme.colour("edge"))
                plot.getAxis(side).setTextPen(theme.colour("muted"))
                plot.getAxis(side).enableAutoSIPrefix(False)
        self.error.setSymbol("o")
        self.error.setSymbolSize(6)
        self.error.setSymbolBrush(accent)
        self.error.setSymbolPen(None)
