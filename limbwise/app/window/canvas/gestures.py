"""What a press, a drag and a release of the mouse mean, with each tool. Whatever a drag does, clicks can do too.

A `position` is in the widget's pixels, and a `place` in the frame's.
"""

from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QObject, QPointF, Qt, Signal

from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.selection import Selection, Tool
from limbwise.arrays import Box
from limbwise.core import mask_tools
from limbwise.core.labels import Click, Point2D
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose, is_in_frame

_GRAB_PIXELS = 11
_DRAG_PIXELS = 5
"""How far the mouse must move before a click becomes a drag. This forgives an unsteady hand."""
_LEFT = Qt.MouseButton.LeftButton
_MIDDLE = Qt.MouseButton.MiddleButton
_RIGHT = Qt.MouseButton.RightButton


@dataclass
class _Press:
    """A mouse button that is being held."""

    button: Qt.MouseButton
    frame: int
    start: QPointF
    current: QPointF
    grabbed: dict[str, Point2D] = field(default_factory=dict)
    brush_path: list[Point2D] = field(default_factory=list)
    is_dragging: bool = False


@dataclass(frozen=True)
class _FirstClick:
    """The first of two clicks. It counts only while the tool, the person and the frame stay as in `context`."""

    place: Point2D
    context: object


class Gestures(QObject):
    """Follows the mouse, and emits a signal for each finished gesture. Its properties describe the one under way."""

    point_placed = Signal(object)
    """The selected point's new place."""
    point_right_clicked = Signal()
    pose_moved = Signal(object)
    """The (x, y) shift of the selected pose."""
    person_double_clicked = Signal()
    stroke_painted = Signal(object)
    """The `Mask` that the brush or the eraser covered."""
    prompt_clicked = Signal(object)
    """A `Click` with a mask tool."""
    box_drawn = Signal(object)
    """A `Box` with a mask tool, clipped to the frame. It may be empty."""
    ruler_drawn = Signal(object, object)
    """The places of both ends of a line."""
    measure_clicked = Signal(object)
    """The place of a click with the measuring tool."""

    def __init__(self, selection: Selection, player: Player, viewport: Viewport) -> None:
        super().__init__()
        self._selection = selection
        self._player = player
        self._viewport = viewport
        self._press: _Press | None = None
        self._first_click: _FirstClick | None = None
        self.can_grab = True
        self.mouse: QPointF | None = None
        self.cross_hair: Point2D | None = None
        """The pointer that the keys move, in place of the mouse."""

    @property
    def pointer(self) -> Point2D | None:
        """Where the cross-hair is, or else the mouse."""
        if self.cross_hair or self.mouse is None:
            return self.cross_hair
        return self._viewport.to_frame(self.mouse)

    @property
    def moved_points(self) -> dict[str, Point2D]:
        """Where the points that are being moved would land."""
        press = self._active_press
        if press and press.is_dragging and press.grabbed:
            return _shift_all(press.grabbed, *self._drag_ends(press))
        pose = self._selection.pose
        if self._selection.tool is Tool.MOVE and pose and self._first_place and self.pointer:
            return _shift_all(pose.placed, self._first_place, self.pointer)
        return {}

    @property
    def box(self) -> Box | None:
        """The box that is being drawn."""
        if not self._selection.tool.prompts:
            return None
        press = self._active_press
        if press and press.is_dragging and press.button == _LEFT:
            return self._make_box(*self._drag_ends(press))
        if self._first_place and self.pointer:
            return self._make_box(self._first_place, self.pointer)
        return None

    @property
    def ruler(self) -> tuple[Point2D, Point2D] | None:
        """The ends of the line that is being drawn."""
        if self._selection.tool is Tool.RULER and (start := self._first_place):
            return start, self.pointer or start
        return None

    @property
    def stroke(self) -> Mask:
        """What the brush has covered since the button was pressed."""
        press = self._active_press
        if press and press.brush_path:
            return mask_tools.draw_stroke(press.brush_path, self._selection.brush_radius, self._frame_size)
        return Mask()

    def find_point(self, position: QPointF) -> tuple[Pose, str] | None:
        """Return the nearest point within reach, as its pose and name. The selected person's points come first."""
        if not self.can_grab or self._selection.tool is not Tool.POINTS:
            return None
        transform = self._viewport.transform
        hits = []
        for pose in self._selection.shown_poses:
            is_other_person = pose.track.id != self._selection.track_id
            for name, place in pose.placed.items():
                distance = QLineF(transform.map(QPointF(*place)), position).length()
                if distance <= _GRAB_PIXELS:
                    hits.append(((is_other_person, distance), (pose, name)))
        return min(hits, key=lambda hit: hit[0])[1] if hits else None

    def find_person(self, position: QPointF) -> Pose | None:
        place = self._viewport.to_frame(position)
        return next((pose for pose in self._selection.shown_poses if pose.mask.contains(*place)), None)

    def press(self, button: Qt.MouseButton, position: QPointF, *, whole_pose: bool = False) -> None:
        """Begin a gesture. With `whole_pose`, the points tool grabs all of the selected person's points."""
        if button not in (_LEFT, _MIDDLE, _RIGHT):
            return
        self._player.pause()
        selection = self._selection
        press = self._press = _Press(button, self._player.frame, position, position)
        moves_pose = selection.tool is Tool.MOVE or (whole_pose and selection.tool is Tool.POINTS)
        can_select = button == _RIGHT or (button == _LEFT and not selection.is_placing)
        if button == _LEFT and moves_pose and selection.pose:
            press.grabbed = selection.pose.placed
        elif button == _LEFT and selection.tool.paints:
            press.brush_path = [self._viewport.to_frame(position)]
        elif can_select and (hit := self.find_point(position)):
            pose, name = hit
            selection.select(pose.track.id, name)
            if button == _LEFT:
                press.grabbed = {name: pose.placed[name]}

    def move(self, position: QPointF) -> None:
        press = self._active_press
        if not press:
            return
        shift = position - (press.current if press.is_dragging else press.start)
        press.current = position
        if QLineF(press.start, position).length() > _DRAG_PIXELS:
            press.is_dragging = True
        if press.brush_path:
            press.brush_path.append(self._viewport.to_frame(position))
        elif press.is_dragging and not (press.grabbed or self.box):
            self._viewport.pan(shift)

    def release(self) -> None:
        press = self._active_press
        moved_points = self.moved_points
        box = self.box
        stroke = self.stroke
        self._press = None
        if not press:
            return
        if press.brush_path:
            self.stroke_painted.emit(stroke)
        elif not press.is_dragging:
            self._click(press.start, press.button)
        elif list(press.grabbed) == [self._selection.point]:
            self.point_placed.emit(*moved_points.values())
        elif press.grabbed:
            self._finish_move(*self._drag_ends(press))
        elif box:
            self._finish_box(box)

    @property
    def _active_press(self) -> _Press | None:
        """A press stops counting if another frame is shown while it lasts."""
        return self._press if self._press and self._press.frame == self._player.frame else None

    @property
    def _click_context(self) -> object:
        return self._selection.tool, self._selection.is_boxing, self._selection.track_id, self._player.frame

    @property
    def _first_place(self) -> Point2D | None:
        if self._first_click and self._first_click.context != self._click_context:
            self._first_click = None
        return self._first_click.place if self._first_click else None

    @property
    def _frame_size(self) -> tuple[int, int]:
        return round(self._viewport.frame.width()), round(self._viewport.frame.height())

    def _drag_ends(self, press: _Press) -> tuple[Point2D, Point2D]:
        return self._viewport.to_frame(press.start), self._viewport.to_frame(press.current)

    def _make_box(self, first: Point2D, second: Point2D) -> Box:
        xs, ys = zip(first, second, strict=True)
        width, height = self._frame_size
        return max(min(xs), 0), max(min(ys), 0), min(max(xs), width), min(max(ys), height)

    def _click(self, position: QPointF, button: Qt.MouseButton) -> None:
        selection = self._selection
        place = self._viewport.to_frame(position)
        if button == _MIDDLE:
            self._viewport.pan(self._viewport.centre - position)
        elif selection.tool is Tool.MEASURE and button == _LEFT:
            self.measure_clicked.emit(place)
        elif selection.is_boxing or selection.tool in (Tool.MOVE, Tool.RULER):
            self._click_one_of_two(place, button)
        elif selection.tool.prompts:
            if is_in_frame(place, self._frame_size):
                self.prompt_clicked.emit(Click(*place, positive=button == _LEFT))
        elif button == _RIGHT:
            if self.find_point(position):
                self.point_right_clicked.emit()
        elif selection.is_placing:
            self.point_placed.emit(place)
        elif not self.find_point(position):
            pose = self.find_person(position)
            selection.select(pose.track.id if pose else selection.track_id)

    def _click_one_of_two(self, place: Point2D, button: Qt.MouseButton) -> None:
        """Make a box, a move or a line from two left clicks. A right click forgets the first."""
        first = self._first_place
        self._first_click = None
        if button != _LEFT:
            return
        if not first:
            self._first_click = _FirstClick(place, self._click_context)
        elif self._selection.tool is Tool.RULER:
            self._selection.use_tool(Tool.POINTS)
            self.ruler_drawn.emit(first, place)
        elif self._selection.is_boxing:
            self._finish_box(self._make_box(first, place))
        else:
            self._finish_move(first, place)

    def _finish_box(self, box: Box) -> None:
        self._selection.stop_boxing()
        self.box_drawn.emit(box)

    def _finish_move(self, start: Point2D, stop: Point2D) -> None:
        self.pose_moved.emit((stop[0] - start[0], stop[1] - start[1]))


def _shift_all(places: dict[str, Point2D], start: Point2D, stop: Point2D) -> dict[str, Point2D]:
    return {
        name: (round(x + stop[0] - start[0], 2), round(y + stop[1] - start[1], 2)) for name, (x, y) in places.items()
    }
