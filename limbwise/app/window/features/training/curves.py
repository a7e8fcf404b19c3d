"""Plots of a training run's loss and held-out error, by step."""

from collections.abc import Sequence

import pyqtgraph
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QWidget

from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column, row
from limbwise.progress import TrainingProgress

_AXES = ("left", "bottom")


class TrainingCurves(QWidget):
    """Two plots side by side. `loss` and `error` are their lines."""

    def __init__(self) -> None:
        super().__init__()
        self._loss_plot = _CurvePlot("Loss")
        self._error_plot = _CurvePlot("Held-out error, % of size")
        self.loss = self._loss_plot.line
        self.error = self._error_plot.line
        self.setLayout(row(self._loss_plot.lay_out(), self._error_plot.lay_out()))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()

    def show_run(self, run: TrainingProgress | None) -> None:
        losses = run.losses if run else ()
        errors = run.errors if run else ()
        expected_steps = 1.0
        if run and losses:
            last_step, _ = losses[-1]
            expected_steps = last_step / run.done
        self._loss_plot.show_points(losses, expected_steps, from_zero=False)
        self._error_plot.show_points(errors, expected_steps, from_zero=True)

    def _apply_theme(self) -> None:
        self._loss_plot.apply_theme()
        self._error_plot.apply_theme()
        self.error.setSymbol("o")
        self.error.setSymbolSize(6)
        self.error.setSymbolBrush(theme.colour("accent"))
        self.error.setSymbolPen(None)


class _CurvePlot:
    def __init__(self, title: str) -> None:
        self._title = title
        self._plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self._plot.setAccessibleName(f"{title}, by step")
        self._plot.setMouseEnabled(x=False, y=False)
        self._plot.hideButtons()
        self._plot.setMinimumSize(150, 90)
        self.line = self._plot.plot(antialias=True)

    def lay_out(self) -> QBoxLayout:
        return column(label(self._title, "heading"), self._plot, gap=2)

    def show_points(self, points: Sequence[tuple[int, float]], expected_steps: float, *, from_zero: bool) -> None:
        """Draw (step, value) points, on an axis that reaches to the end of the run."""
        values = [value for _, value in points]
        self.line.setData([step for step, _ in points], values)
        for side in _AXES:
            self._plot.getAxis(side).setTicks(None if points else [])
        lowest = min([*values, 0]) if from_zero else min(values, default=0)
        self._plot.setRange(xRange=(0, expected_steps), yRange=(lowest, max(values, default=1)))

    def apply_theme(self) -> None:
        self.line.setPen(theme.colour("accent"), width=2)
        self._plot.setLabel("bottom", "Step")
        for side in _AXES:
            axis = self._plot.getAxis(side)
            axis.setPen(theme.colour("edge"))
            axis.setTextPen(theme.colour("muted"))
            axis.enableAutoSIPrefix(enable=False)
