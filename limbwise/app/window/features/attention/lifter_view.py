"""The 3D view: how the lifter attends to the frames round this one, and how it links the parts of the body."""

import cv2
import numpy as np
import pyqtgraph
from PySide6.QtWidgets import QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.gait.pose_3d import PART_NODE_POSITIONS, list_part_edges
from limbwise.app.jobs.gait.requests import TemporalAttentionRequest
from limbwise.app.window.features.attention.view_parts import (
    MATRIX_COLOUR_MAP,
    make_colour_bar,
    make_combo_box,
    make_readout,
)
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column, row
from limbwise.app.window.widgets.plots import MatrixPlot, Plot
from limbwise.core.skeleton import short_name
from limbwise.core.skeleton_3d import TemporalAttention

_ADVICE = "Each row is a frame, which attends to the columns. This frame is in the middle. Hover for a value."
_MAX_EXTRA_EDGE_WIDTH = 5


class LifterView(QWidget):
    """Reads the lifter's attention for the selected pose, while it is shown."""

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.attention: TemporalAttention | None = None
        self._requested_inputs: object = None
        self._latest = LatestRequest(app.workers.models, self._make_job)

        self.layer = make_combo_box("The lifter's layer")
        self.layer.activated.connect(self._draw)
        self.frames = MatrixPlot("Attention over time")
        self.frames.setAspectLocked()
        self.frames.hovered.connect(self._describe_weight)
        self._colour_bar = make_colour_bar(MATRIX_COLOUR_MAP)
        self.edges = MatrixPlot("Edges over time")
        self.edges.hovered.connect(self._describe_edge)
        self.graph = Plot("Part graph")
        self.graph.invertY()
        self.graph.hideAxis("left")
        self.graph.hideAxis("bottom")
        self.readout = make_readout()
        self.readout.setText(_ADVICE)

        over_time = column(self.layer, self.frames, self._colour_bar, gap=2)
        part_graph = column(label("Part graph", "heading"), self.graph)
        self.setLayout(column(row(over_time, part_graph), self.edges, self.readout, gap=3))

    def refresh(self) -> None:
        self._latest.request()

    def _make_job(self) -> JobHandle[TemporalAttention] | None:
        project = self._app.state.project
        pose = self._app.selection.pose
        inputs = (project.folder, pose.track, pose.frame, pose.placed) if project and pose and pose.placed else None
        if inputs == self._requested_inputs or not self.isVisible():
            return None
        self._requested_inputs = inputs
        if not (project and pose and inputs):
            self._set_attention(None)
            return None
        return JobHandle(
            "Reading attention",
            TemporalAttentionRequest(project.folder, pose.track.id, pose.frame),
            urgent=True,
            on_done=self._set_attention,
            on_failure=lambda _: self._set_attention(None),
        )

    def _set_attention(self, attention: TemporalAttention | None) -> None:
        self.attention = attention
        if attention and not self.layer.count():
            self.layer.addItems([attention.title(layer) for layer in range(len(attention.weights))])
        self.readout.setText(_ADVICE if attention else "There is no tracked pose here to lift.")
        self._draw()

    def _draw(self) -> None:
        self.frames.image.setVisible(self.attention is not None)
        self.edges.image.setVisible(self.attention is not None)
        self.graph.clear()
        if self.attention:
            self._draw_weights(self.attention)
            self._draw_edges(self.attention)

    def _draw_weights(self, attention: TemporalAttention) -> None:
        top = float(attention.weights.max())
        levels = np.sqrt(attention.weights[self.layer.currentIndex()] / top)
        self.frames.show_cells(colour_scale.apply_colour_map(levels, MATRIX_COLOUR_MAP))
        self._colour_bar.show_scale("0", "Times even", f"{top:.0f}×")

    def _draw_edges(self, attention: TemporalAttention) -> None:
        """Draw each edge's strength over time, and the graph of the body's parts in the middle frame."""
        pairs = list_part_edges()
        strengths = np.array([attention.edges[:, first, second] for first, second in pairs])  # (pairs, frames)
        colours = colour_scale.apply_colour_map(strengths, cv2.COLORMAP_CIVIDIS)
        self.edges.show_cells(colours, list(pairs.values()))

        middle = len(attention.edges) // 2
        positions = np.array(list(PART_NODE_POSITIONS.values()))
        for pair, strength, colour in zip(pairs, strengths[:, middle], colours[:, middle], strict=True):
            pen = pyqtgraph.mkPen(colour.tolist(), width=1 + _MAX_EXTRA_EDGE_WIDTH * float(strength))
            x, y = positions[list(pair)].T
            self.graph.plot(x, y, pen=pen, antialias=True)
        for name, position in PART_NODE_POSITIONS.items():
            node = pyqtgraph.TextItem(
                short_name(name), theme.colour("text"), anchor=(0.5, 0.5), fill=theme.colour("base")
            )
            node.setPos(*position)
            self.graph.addItem(node)
        self.graph.setRange(xRange=(-1.35, 1.35), yRange=(-1.3, 1.1), padding=0)

    def _describe_weight(self, query: int, key: int) -> None:
        if (attention := self.attention) and query >= 0:
            weight = attention.weights[self.layer.currentIndex(), query, key]
            times = f"{_format_offset(attention, query)} → {_format_offset(attention, key)}"
            self.readout.setText(f"{times}: {weight:.1f} times even.")

    def _describe_edge(self, index: int, token: int) -> None:
        if (attention := self.attention) and index >= 0:
            (first, second), title = list(list_part_edges().items())[index]
            strength = attention.edges[token, first, second]
            self.readout.setText(f"{title}, at {_format_offset(attention, token)}: {strength:.2f} of 1.")


def _format_offset(attention: TemporalAttention, token: int) -> str:
    """Say how far a token's frame is in time from the frame on screen, which is the middle one."""
    return f"{(token - len(attention.edges) // 2) / attention.rate:+.2f} s"
