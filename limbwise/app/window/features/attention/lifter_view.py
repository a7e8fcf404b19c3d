"""What the 3D lifter attends to round this frame: other frames, and between the parts of the body."""

from typing import Any

import cv2
import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.gait.pose_3d import PART_PLACES, part_pairs
from limbwise.app.jobs.gait.requests import TemporalAttentionRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column, row
from limbwise.app.window.widgets.plots import Cells, ColourBar, Plot
from limbwise.core.skeleton import short_name
from limbwise.core.skeleton_3d import TemporalAttention

_ADVICE = "Each row is a frame, which attends to the columns. This frame is in the middle. Hover for a value."


class LifterView(QWidget):
    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.attention: TemporalAttention | None = None
        self._asked: object = None
        self._latest = LatestRequest(app.workers.models, self._make_job)
        self.layer, self.frames, self.edges = QComboBox(), Cells("Attention over time"), Cells("Edges over time")
        self.graph, self.value = Plot("Part graph"), label(_ADVICE, "muted", wrap=True)
        self._bar = ColourBar(colour_scale.apply_colour_map(np.linspace(0, 1, 256), cv2.COLORMAP_VIRIDIS))
        self.layer.setAccessibleName("The lifter's layer")
        self.layer.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.layer.activated.connect(self._draw)
        self.value.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        self.frames.setAspectLocked()
        self.frames.hovered.connect(self._hover_frames)
        self.edges.hovered.connect(self._hover_edge)
        self.graph.invertY()
        for axis in ("left", "bottom"):
            self.graph.hideAxis(axis)
        top = row(column(self.layer, self.frames, self._bar, gap=2), column(label("Part graph", "heading"), self.graph))
        self.setLayout(column(top, self.edges, self.value, gap=3))

    def show_choice(self) -> None:
        self._latest.request()

    def _make_job(self) -> JobHandle[Any] | None:
        project, pose = self._app.state.project, self._app.selection.pose
        wanted = (project.folder, pose.track, pose.frame, pose.placed) if project and pose and pose.placed else None
        if wanted == self._asked or not self.isVisible():
            return None
        self._asked = wanted
        if not (project and pose and wanted):
            self._keep(None)
            return None
        request = TemporalAttentionRequest(project.folder, pose.track.id, pose.frame)
        return JobHandle(
            "Reading attention", request, urgent=True, on_done=self._keep, on_failure=lambda _: self._keep(None)
        )

    def _keep(self, attention: TemporalAttention | None) -> None:
        self.attention = attention
        if attention and not self.layer.count():
            self.layer.addItems([attention.title(layer) for layer in range(len(attention.weights))])
        self.value.setText(_ADVICE if attention else "There is no tracked pose here to lift.")
        self._draw()

    def _draw(self) -> None:
        for plot in (self.frames, self.edges):
            plot.image.setVisible(bool(self.attention))
        self.graph.clear()
        if not (attention := self.attention):
            return
        top, pairs, places = float(attention.weights.max()), part_pairs(), np.array(list(PART_PLACES.values()))
        levels = np.sqrt(attention.weights[self.layer.currentIndex()] / top)
        self.frames.show_cells(colour_scale.apply_colour_map(levels, cv2.COLORMAP_VIRIDIS))
        self._bar.show_scale("0", "Times even", f"{top:.0f}×")
        colours = colour_scale.apply_colour_map(
            np.array([attention.edges[:, *pair] for pair in pairs]), cv2.COLORMAP_CIVIDIS
        )
        self.edges.show_cells(colours, list(pairs.values()))
        middle = len(attention.edges) // 2
        for pair, shades in zip(pairs, colours, strict=True):
            pen = pyqtgraph.mkPen(shades[middle].tolist(), width=1 + 5 * float(attention.edges[middle, *pair]))
            self.graph.plot(*places[list(pair)].T, pen=pen, antialias=True)
        for name, place in PART_PLACES.items():
            text = pyqtgraph.TextItem(
                short_name(name), theme.colour("text"), anchor=(0.5, 0.5), fill=theme.colour("base")
            )
            text.setPos(*place)
            self.graph.addItem(text)
        self.graph.setRange(xRange=(-1.35, 1.35), yRange=(-1.3, 1.1), padding=0)

    def _hover_frames(self, first: int, second: int) -> None:
        if (attention := self.attention) and first >= 0:
            weight = attention.weights[self.layer.currentIndex(), first, second]
            self.value.setText(f"{self._when(first)} → {self._when(second)}: {weight:.1f} times even.")

    def _hover_edge(self, index: int, frame: int) -> None:
        if self.attention and index >= 0:
            pair, title = list(part_pairs().items())[index]
            self.value.setText(f"{title}, at {self._when(frame)}: {self.attention.edges[frame, *pair]:.2f} of 1.")

    def _when(self, token: int) -> str:
        assert self.attention
        return f"{(token - len(self.attention.edges) // 2) / self.attention.rate:+.2f} s"
