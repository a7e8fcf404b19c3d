"""A plot of one joint's angle on both sides, over time or over the gait cycle."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt

from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.angles import differentiate_angle
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.plots import Plot
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES

_CYCLE_PERCENTS = np.arange(101.0)
_MAX_SMOOTH_SAMPLES = 2000
"""Longer lines are drawn thin and without antialiasing, which is much quicker."""


class PlotKind(StrEnum):
    """What the plot shows, as the panel names it."""

    OVER_TIME = "Over time"
    OVER_CYCLE = "Over the gait cycle"
    SPEED = "Speed over time"


@dataclass(frozen=True)
class _Line:
    """Three arrays of shape (samples,). `times` says where in the video each sample is, in seconds."""

    x: Floats
    y: Floats
    times: Floats


class AngleCurves(Plot):
    """The right side is dashed. A cursor marks the frame on screen, and a click goes to the frame under it."""

    def __init__(self, gait: GaitController) -> None:
        super().__init__("Joint angle")
        self._gait = gait
        self._lines: list[_Line] = []
        self._cursor = pyqtgraph.InfiniteLine(pen=theme.colour("text"))
        self.scene().sigMouseClicked.connect(self._go_to_click)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_angle(self, analysis: GaitAnalysis | None, space: str, joint: str, kind: PlotKind) -> None:
        """Draw a joint's angle, as measured in "2D" or in "3D"."""
        self.clear()
        self._lines = []
        self.setLabels(
            left="°/s" if kind is PlotKind.SPEED else "Degrees",
            bottom="% of the cycle" if kind is PlotKind.OVER_CYCLE else "Seconds",
        )
        if analysis and not (kind is PlotKind.SPEED and analysis.speed_doubt):
            for (name, side), angle in analysis.angles[space].items():
                if name == joint and np.isfinite(angle).any():
                    self._draw_angle(analysis, side, angle, kind)
        self.addItem(self._cursor, ignoreBounds=True)
        self.autoRange(padding=0.02)
        self.move_cursor()

    def move_cursor(self) -> None:
        time = self._gait.current_time
        lines = [line for line in self._lines if line.times[0] <= time <= line.times[-1]]
        self._cursor.setVisible(bool(lines))
        self._cursor.setValue(min((np.interp(time, line.times, line.x) for line in lines), default=0))

    def _draw_angle(self, analysis: GaitAnalysis, side: str, angle: Floats, kind: PlotKind) -> None:
        """`angle` is in degrees, of shape (samples,). `side` is empty for an angle of the trunk."""
        times = analysis.paths.times
        if kind is not PlotKind.OVER_CYCLE:
            values = differentiate_angle(angle, analysis.paths.fps) if kind is PlotKind.SPEED else angle
            self._draw_line(_Line(times, values, times), side, width=1.8)
            return
        for cycle_side in SIDES:
            if side in (cycle_side, ""):
                strides = [stride for stride in analysis.gait.strides if stride.side == cycle_side]
                for stride, cycle in zip(strides, analysis.gait.cycles(cycle_side, angle, times), strict=True):
                    cycle_times = stride.strike + _CYCLE_PERCENTS / 100 * stride.time
                    self._draw_line(_Line(_CYCLE_PERCENTS, cycle, cycle_times), cycle_side, width=1)

    def _draw_line(self, line: _Line, side: str, width: float) -> None:
        is_short = len(line.x) < _MAX_SMOOTH_SAMPLES
        style = Qt.PenStyle.DashLine if side == "right" else Qt.PenStyle.SolidLine
        pen = pyqtgraph.mkPen(theme.colour(side or "text"), width=width if is_short else 1, style=style)
        self.plot(line.x, line.y, pen=pen, connect="finite", antialias=is_short)
        self._lines.append(line)

    def _go_to_click(self, event: Any) -> None:
        """Go to the time of the line that passes nearest to the click."""
        click = self.getViewBox().mapSceneToView(event.scenePos())

        def measure_distance(line: _Line) -> float:
            return float(np.nan_to_num(abs(np.interp(click.x(), line.x, line.y) - click.y()), nan=np.inf))

        if self._lines:
            nearest = min(self._lines, key=measure_distance)
            self._gait.go_to(float(np.interp(click.x(), nearest.x, nearest.times)))
