"""The timeline widget. Its lanes show where each person is proposed, labelled and doubtful."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from limbwise.app.window.state.player import Player
from limbwise.app.window.state.project_state import ProjectState
from limbwise.app.window.state.selection import Selection
from limbwise.app.window.timeline.axis import NAMES_WIDTH, FrameAxis
from limbwise.app.window.timeline.painter import LANE_HEIGHT, RULER_HEIGHT, Lane, TimelinePainter
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb

_MIN_LANES = 2
_MAX_LANES = 3
_MIN_SHOWN_FRAMES = 20
_EDGE_FRACTION = 0.04
"""When the playhead comes this near to either end of the view, the view is centred on it."""
_WHEEL_UNITS_PER_NOTCH = 120
_ZOOM_PER_NOTCH = 1.4
_SCROLL_FRACTION_PER_NOTCH = 0.1


class Timeline(QWidget):
    """A click or a drag goes to a frame, a Shift-click selects a range, and the wheel zooms."""

    redrawn = Signal()
    """The playhead or the frames in view have moved."""

    def __init__(self, state: ProjectState, selection: Selection, player: Player) -> None:
        super().__init__()
        self._state = state
        self._selection = selection
        self._player = player
        self._tracks: Sequence[Track] = []
        self._doubtful: Mapping[int, NDArray[np.bool_]] = {}
        self._cuts: Sequence[int] = []
        self.shown = range(0)
        """The frames in view."""
        self.setAccessibleName("Timeline")
        self.setToolTip(
            "Pale: proposed. Tall and solid: labelled. A mark above: doubtful. Underlined: a prosthesis is worn.\n"
            "Dashed line: a scene cut. Hatched: left out. Shift-click selects a range, and the wheel zooms."
        )
        selection.changed.connect(self._choose_lanes)
        state.video_changed.connect(lambda: self._show_frames(0, player.count))
        player.moved.connect(self._follow_playhead)
        self._choose_lanes()

    def x_of(self, frame: float) -> float:
        """Return the left edge of a frame. Add 0.5 to the frame for its centre."""
        return self._axis.x_of(frame)

    def show_doubts(self, doubtful: Mapping[int, NDArray[np.bool_]]) -> None:
        """Mark doubtful frames. For each track's id, the array has a value for every frame."""
        self._doubtful = doubtful
        self.update()

    def show_cuts(self, cuts: Sequence[int]) -> None:
        self._cuts = cuts
        self.update()

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Zoom about a position in the widget, or else about the playhead."""
        fixed = self._player.wanted + 0.5 if x is None else self._axis.frame_at(x)
        count = min(max(len(self.shown) / factor, _MIN_SHOWN_FRAMES), self._player.count)
        self._show_frames(fixed - (fixed - self.shown.start) * count / max(len(self.shown), 1), count)

    def wheelEvent(self, event: QWheelEvent) -> None:
        sideways = event.angleDelta().x() / _WHEEL_UNITS_PER_NOTCH
        upwards = event.angleDelta().y() / _WHEEL_UNITS_PER_NOTCH
        if event.position().x() < NAMES_WIDTH:
            self._selection.step_person(-1 if upwards > 0 else 1)
        elif abs(sideways) > abs(upwards):
            shift = sideways * _SCROLL_FRACTION_PER_NOTCH * len(self.shown)
            self._show_frames(self.shown.start - shift, len(self.shown))
        else:
            self.zoom(_ZOOM_PER_NOTCH**upwards, event.position().x())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        lane = int((event.position().y() - RULER_HEIGHT) // LANE_HEIGHT)
        if 0 <= lane < len(self._tracks) and self._tracks[lane].id != self._selection.track_id:
            self._selection.select(self._tracks[lane].id)
        if event.position().x() < NAMES_WIDTH:
            return
        before = self._player.wanted
        self.mouseMoveEvent(event)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or event.button() == Qt.MouseButton.RightButton:
            first, last = sorted((before, self._player.wanted))
            self._selection.set_span(range(first, last + 1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._player.go(math.floor(self._axis.frame_at(event.position().x())))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.shown:
            return
        with QPainter(self) as qt_painter:
            painter = TimelinePainter(qt_painter, self._axis, self.height())
            for index, track in enumerate(self._tracks):
                painter.draw_lane(self._read_lane(track), index)
            painter.draw_ruler(hidden_lanes=len(self._state.tracks) - len(self._tracks))
            painter.clip_to_frames()
            painter.draw_left_out(self._state.kept_ranges, self._player.count)
            if self._selection.span:
                painter.draw_selected_range(self._selection.span)
            painter.draw_cuts(self._cuts)
            painter.draw_playhead(self._player.wanted)

    @property
    def _axis(self) -> FrameAxis:
        return FrameAxis(self.shown, self.width())

    def _read_lane(self, track: Track) -> Lane:
        wears_prosthesis = np.zeros(self._player.count, bool)
        if project := self._state.project:
            for limb in filter(track.anatomy.can_wear, Limb):
                for span in project.prostheses.spans(track.id, limb):
                    wears_prosthesis[span.frames.start : span.frames.stop] |= span.worn
        return Lane(
            track,
            is_selected=track.id == self._selection.track_id,
            coverage=self._state.coverage[track.id],
            doubtful=self._doubtful.get(track.id),
            wears_prosthesis=wears_prosthesis,
        )

    def _show_frames(self, first: float, count: float) -> None:
        first = max(0, min(round(first), self._player.count - round(count)))
        self.shown = range(first, first + round(count))
        self.update()
        self.redrawn.emit()

    def _follow_playhead(self) -> None:
        frame = self._player.wanted
        edge = int(len(self.shown) * _EDGE_FRACTION)
        if not self.shown.start + edge <= frame < self.shown.stop - edge:
            self._show_frames(frame - len(self.shown) / 2, len(self.shown))
        self.update()
        self.redrawn.emit()

    def _choose_lanes(self) -> None:
        """Show the page of lanes that holds the selected person's."""
        tracks = [track for track in self._state.tracks if self._selection.is_shown(track)]
        selected = next((index for index, track in enumerate(tracks) if track.id == self._selection.track_id), 0)
        first = max(0, min(selected - selected % _MAX_LANES, len(tracks) - _MAX_LANES))
        self._tracks = tracks[first : first + _MAX_LANES]
        self.setFixedHeight(RULER_HEIGHT + LANE_HEIGHT * max(_MIN_LANES, len(self._tracks)) + 4)
        self.update()
