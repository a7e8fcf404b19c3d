"""Draw the timeline's parts: lanes, the ruler, ranges, scene cuts and the playhead."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from limbwise.app.window.timeline.axis import NAMES_WIDTH, FrameAxis
from limbwise.app.window.widgets import theme
from limbwise.core.pose import Track
from limbwise.store.tables.poses import Coverage

RULER_HEIGHT = 22
LANE_HEIGHT = 20
_BASELINE_Y = RULER_HEIGHT - 5
_TICK_LABEL_WIDTH = 70
_TEXT_LEFT = 12
_LANE_LEFT = 6
_PLAYHEAD_RADIUS = 4


@dataclass(frozen=True)
class Lane:
    """One person's row. Each array has a value for every frame of the video."""

    track: Track
    is_selected: bool
    coverage: NDArray[np.uint8]
    doubtful: NDArray[np.bool_] | None
    wears_prosthesis: NDArray[np.bool_]


@dataclass(frozen=True)
class _Stripe:
    """Where in a lane one kind of mark is drawn, in pixels."""

    top: int
    height: int
    min_width: int = 1


_DOUBTFUL = _Stripe(top=0, height=4, min_width=3)
_LABELLED = _Stripe(top=5, height=12, min_width=3)
_PROPOSED = _Stripe(top=8, height=6)
_PROSTHESIS = _Stripe(top=17, height=2)


class TimelinePainter:
    """Draws one repaint of the timeline. Later calls draw over earlier ones."""

    def __init__(self, painter: QPainter, axis: FrameAxis, height: int) -> None:
        self._painter = painter
        self._axis = axis
        self._height = height

    def draw_lane(self, lane: Lane, index: int) -> None:
        painter = self._painter
        top = RULER_HEIGHT + index * LANE_HEIGHT
        background = QRectF(_LANE_LEFT, top, self._right - _LANE_LEFT, LANE_HEIGHT - 1)
        painter.fillRect(background, theme.colour("tint" if lane.is_selected else "window"))
        painter.setPen(theme.colour("text" if lane.is_selected else "muted"))
        room = NAMES_WIDTH - _TEXT_LEFT - _LANE_LEFT
        name = painter.fontMetrics().elidedText(lane.track.name, Qt.TextElideMode.ElideRight, room)
        painter.drawText(QRectF(_TEXT_LEFT, top, NAMES_WIDTH, LANE_HEIGHT - 1), Qt.AlignmentFlag.AlignVCenter, name)

        colour = theme.person_colour(lane.track.id)
        self._fill_frames(lane.coverage >= Coverage.PROPOSED, top, _PROPOSED, theme.fade(colour, 0.6))
        self._fill_frames(lane.coverage == Coverage.LABELLED, top, _LABELLED, colour.darker(125))
        if lane.doubtful is not None:
            self._fill_frames(lane.doubtful, top, _DOUBTFUL, theme.colour("warning"))
        self._fill_frames(lane.wears_prosthesis, top, _PROSTHESIS, theme.colour("muted"))

    def draw_ruler(self, hidden_lanes: int) -> None:
        painter = self._painter
        axis = self._axis
        painter.fillRect(QRectF(NAMES_WIDTH, _BASELINE_Y, self._right - NAMES_WIDTH, 2), theme.colour("edge"))
        painter.setPen(theme.colour("muted"))
        round_steps = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
        step = next(step for step in round_steps if step * axis.pixels_per_frame >= _TICK_LABEL_WIDTH)
        tick_top = _BASELINE_Y - 3
        for frame in axis.frames[-axis.frames.start % step :: step]:
            x = axis.x_of(frame + 0.5)
            painter.fillRect(QRectF(x, tick_top, 1, 4), theme.colour("edge"))
            area = QRectF(x - _TICK_LABEL_WIDTH / 2, 0, _TICK_LABEL_WIDTH, tick_top)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, f"{frame:,}")
        if hidden_lanes:
            area = QRectF(_TEXT_LEFT, 0, NAMES_WIDTH, RULER_HEIGHT)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, f"{hidden_lanes} more")

    def clip_to_frames(self) -> None:
        """Keep whatever is drawn next off the names, with room for the playhead at either end."""
        overhang = _PLAYHEAD_RADIUS + 1
        self._painter.setClipRect(QRectF(NAMES_WIDTH - overhang, 0, self._axis.width + 2 * overhang, self._height))

    def draw_left_out(self, kept_ranges: Sequence[range], frame_count: int) -> None:
        """Hatch the frames outside the kept ranges."""
        starts = [0, *(kept.stop for kept in kept_ranges)]
        stops = [*(kept.start for kept in kept_ranges), frame_count]
        for start, stop in zip(starts, stops, strict=True):
            area = self._area_of(range(start, stop))
            self._painter.fillRect(area, theme.fade(theme.colour("base"), 0.6))
            self._painter.fillRect(area, QBrush(theme.colour("faint"), Qt.BrushStyle.BDiagPattern))

    def draw_selected_range(self, frames: range) -> None:
        self._painter.setPen(QPen(theme.colour("accent"), 2))
        self._painter.setBrush(theme.fade(theme.colour("accent"), 0.12))
        self._painter.drawRect(self._area_of(frames))

    def draw_cuts(self, cuts: Sequence[int]) -> None:
        self._painter.setPen(QPen(theme.colour("text"), 1, Qt.PenStyle.DashLine))
        for x in {round(self._axis.x_of(cut)) for cut in cuts if cut in self._axis.frames}:
            self._painter.drawLine(x, _BASELINE_Y, x, self._height)

    def draw_playhead(self, frame: int) -> None:
        painter = self._painter
        head = QPointF(self._axis.x_of(frame + 0.5), _BASELINE_Y + 1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.colour("text"), 2))
        painter.setBrush(theme.colour("base"))
        painter.drawLine(head, QPointF(head.x(), self._height))
        painter.drawEllipse(head, _PLAYHEAD_RADIUS, _PLAYHEAD_RADIUS)

    @property
    def _right(self) -> float:
        return self._axis.x_of(self._axis.frames.stop)

    def _area_of(self, frames: range) -> QRectF:
        shown = self._axis.frames
        left, right = (self._axis.x_of(min(max(end, shown.start), shown.stop)) for end in (frames.start, frames.stop))
        return QRectF(left, _BASELINE_Y, right - left, self._height - _BASELINE_Y - 2)

    def _fill_frames(self, marked: NDArray[np.bool_], lane_top: int, stripe: _Stripe, colour: QColor) -> None:
        """Fill each column of pixels that holds a marked frame, in one rectangle for each run of columns."""
        axis = self._axis
        first_frame_of_column = (np.arange(axis.width) / axis.pixels_per_frame).astype(int)
        is_filled = np.logical_or.reduceat(marked[axis.frames.start : axis.frames.stop], first_frame_of_column)
        edges = NAMES_WIDTH + np.flatnonzero(np.diff(is_filled, prepend=False, append=False))
        rectangles = [
            QRectF(left, lane_top + stripe.top, max(right - left, stripe.min_width), stripe.height)
            for left, right in edges.reshape(-1, 2).tolist()
        ]
        if rectangles:
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(colour)
            self._painter.drawRects(rectangles)
