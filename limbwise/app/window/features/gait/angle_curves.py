"""One joint's angle on both sides, over time or over the gait cycle. A click on it shows that frame."""

from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt

from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.filtering import differentiate
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.plots import Plot
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES

VIEWS = ("Over time", "Over the gait cycle", "Speed over time")


class AngleCurves(Plot):
    def __init__(self, measuring: GaitController) -> None:
        super().__init__("Joint angle")
        self._measuring, self._is_cycle = measuring, False
        self._drawn: list[tuple[Floats, Floats, Floats]] = []
        """Each line's x, y and time."""
        self._now = pyqtgraph.InfiniteLine(pen=theme.colour("text"))
        self.scene().sigMouseClicked.connect(self._go)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_angle(self, study: GaitAnalysis | None, space: str, joint: str, view: str) -> None:
        self.clear()
        self._drawn, self._is_cycle = [], view == VIEWS[1]
        self.setLabels(
            left="°/s" if view == VIEWS[2] else "Degrees", bottom="% of the cycle" if self._is_cycle else "Seconds"
        )
        for (name, side), angle in study.angles[space].items() if study else ():
            if study and name == joint and not self._is_cycle:
                values, times = differentiate(angle, study.paths.fps) if view == VIEWS[2] else angle, study.paths.times
                self._line(times, values, times, side, 1.8)
            elif study and name == joint:
                for one in (one for one in SIDES if side in (one, "")):
                    cycles, percents = study.gait.cycles(one, angle, study.paths.times), np.arange(101.0)
                    for stride, cycle in zip((s for s in study.gait.strides if s.side == one), cycles, strict=True):
                        self._line(percents, cycle, stride.strike + percents / 100 * stride.time, one, 1)
        self.addItem(self._now, ignoreBounds=True)
        self.autoRange(padding=0.02)
        self.show_now()

    def show_now(self) -> None:
        now = self._measuring.now
        inside = [np.interp(now, times, xs) for xs, _, times in self._drawn if times[0] <= now <= times[-1]]
        self._now.setVisible(bool(inside))
        self._now.setValue(min(inside, default=0))

    def _line(self, xs: Floats, ys: Floats, times: Floats, side: str, width: float) -> None:
        style = Qt.PenStyle.DashLine if side == "right" else Qt.PenStyle.SolidLine
        pen = pyqtgraph.mkPen(theme.colour(side or "text"), width=width if len(xs) < 2000 else 1, style=style)
        self.plot(xs, ys, pen=pen, connect="finite", antialias=len(xs) < 2000)
        self._drawn.append((xs, ys, times))

    def _go(self, event: Any) -> None:
        place = self.getViewBox().mapSceneToView(event.scenePos())
        hits = [
            (abs(np.interp(place.x(), xs, ys) - place.y()), np.interp(place.x(), xs, times))
            for xs, ys, times in self._drawn
        ]
        if hits:
            self._measuring.go_to(float(min(hits, key=lambda hit: np.nan_to_num(hit[0], nan=np.inf))[1]))
