"""What the user has selected: a person, a point, a range of frames and a tool."""

from collections.abc import Sequence
from enum import Enum, auto

from PySide6.QtCore import QObject, Signal

from limbwise.app.window.state.player import Player
from limbwise.app.window.state.point_order import sort_for_listing
from limbwise.app.window.state.project_state import ProjectState, one_frame
from limbwise.app.window.state.saved_view import SavedView
from limbwise.core.labels import BODY
from limbwise.core.pose import Pose, Track

# In pixels of the frame.
_DEFAULT_BRUSH_RADIUS = 12.0
_MIN_BRUSH_RADIUS = 1
_MAX_BRUSH_RADIUS = 300


class Tool(Enum):
    """What the mouse does on the canvas."""

    POINTS = auto()
    MASK = auto()
    ADD_PERSON = auto()
    BRUSH = auto()
    ERASER = auto()
    MOVE = auto()
    RULER = auto()
    MEASURE = auto()

    @property
    def paints(self) -> bool:
        return self in (Tool.BRUSH, Tool.ERASER)

    @property
    def prompts(self) -> bool:
        """Whether its clicks and boxes are prompts for SAM 2."""
        return self in (Tool.MASK, Tool.ADD_PERSON)

    @property
    def is_for_masks(self) -> bool:
        return self.paints or self is Tool.MASK


class Selection(QObject):
    """It follows the project: a person, point or prosthesis that is no longer there is deselected."""

    changed = Signal()
    """The selection, the tool, the frame on screen or its poses may have changed."""
    focus_requested = Signal()
    """The user was taken to a person, who should now be shown large."""
    click_awaited = Signal()
    """A tool was taken up, or a point picked to be placed, so the user needs to know what to click."""

    def __init__(self, state: ProjectState, player: Player) -> None:
        super().__init__()
        self._state = state
        self._player = player
        self._track_id: int | None = None
        self._point: str | None = None
        self._part = BODY
        self._span: range | None = None
        self._tool = Tool.POINTS
        self._brush_radius = _DEFAULT_BRUSH_RADIUS
        self._is_placing = False
        self._is_placing_in_turn = False
        self._is_boxing = False
        self._hides_bystanders = False
        state.video_opening.connect(self._restore)
        state.poses_changed.connect(self._follow_poses)

    @property
    def track_id(self) -> int | None:
        return self._track_id

    @property
    def track(self) -> Track | None:
        """The selected track, unless it is a loose one."""
        return next((track for track in self._state.tracks if track.id == self._track_id), None)

    @property
    def pose(self) -> Pose | None:
        """The selected person in the frame on screen."""
        return next((pose for pose in self._state.poses if pose.track.id == self._track_id), None)

    @property
    def hides_bystanders(self) -> bool:
        """Whether everyone but the selected person is hidden."""
        return self._hides_bystanders

    @property
    def shown_poses(self) -> Sequence[Pose]:
        """Everyone in the frame on screen who is not hidden."""
        return [pose for pose in self._state.poses if self.is_shown(pose.track)]

    @property
    def point(self) -> str | None:
        """The name of the selected keypoint."""
        return self._point

    @property
    def part(self) -> str:
        """The mask that the mask tools work on: `BODY`, or a limb for its prosthesis."""
        return self._part

    @property
    def span(self) -> range | None:
        """The selected range of frames."""
        return self._span

    @property
    def frames(self) -> range:
        """The frames that an edit applies to: the selected range, or else the frame on screen."""
        pose = self.pose
        if self._span and not (pose and pose.track.loose):
            return self._span
        return one_frame(self._player.frame)

    @property
    def tool(self) -> Tool:
        return self._tool

    @property
    def brush_radius(self) -> float:
        """In pixels of the frame."""
        return self._brush_radius

    @property
    def is_placing(self) -> bool:
        """Whether the next click on the picture puts the selected point there."""
        return self._is_placing

    @property
    def is_placing_in_turn(self) -> bool:
        """Whether placing a point selects the next one."""
        return self._is_placing_in_turn

    @property
    def is_boxing(self) -> bool:
        """Whether two clicks make a box."""
        return self._is_boxing

    def is_shown(self, track: Track) -> bool:
        return not self._hides_bystanders or track.id == self._track_id

    def toggle_bystanders(self) -> None:
        self._hides_bystanders = not self._hides_bystanders
        self.changed.emit()

    def select(self, track_id: int | None, point: str | None = None, *, placing: bool = False) -> None:
        if track_id != self._track_id:
            self._part = BODY
        self._track_id = track_id
        self._point = point
        self._is_placing = placing
        if point:
            self._tool = Tool.POINTS
        self._validate_and_announce()
        if placing:
            self.click_awaited.emit()

    def select_after_edit(self, track_id: int, tool: Tool | None = None) -> None:
        """From inside an edit, select a track that the views will know only when the edit ends. The point stays."""
        self._track_id = track_id
        self._tool = tool or self._tool

    def step_person(self, step: int) -> None:
        """Select the person who is this many places further on in the frame's list."""
        track_ids = [pose.track.id for pose in self._state.poses]
        if self._track_id in track_ids:
            self.select(track_ids[(track_ids.index(self._track_id) + step) % len(track_ids)])
        elif track_ids:
            self.select(track_ids[0])

    def go_to(self, track_id: int, frame: int, point: str | None) -> None:
        """Show a person in a frame, with one of their points selected."""
        self._player.go(frame)
        self._tool = Tool.POINTS
        self.select(track_id, point)
        self.focus_requested.emit()

    def stop_placing(self) -> None:
        self._is_placing = False

    def toggle_placing_in_turn(self) -> None:
        """Start at the selected point, or else at the person's first."""
        self._is_placing_in_turn = not self._is_placing_in_turn
        if self._is_placing_in_turn:
            names = sort_for_listing(self.pose.points) if self.pose else []
            self.select(self._track_id, self._point or next(iter(names), None), placing=True)
        else:
            self.select(self._track_id)

    def use_tool(self, tool: Tool, part: str | None = None) -> None:
        """Take up a tool. Going from one mask tool to another stays on the same part."""
        self._part = part or (self._part if tool.is_for_masks else BODY)
        self._tool = tool
        self._point = None
        self._is_placing = False
        self._is_placing_in_turn = False
        self._is_boxing = False
        self._validate_and_announce()
        if tool is not Tool.POINTS:
            self.click_awaited.emit()

    def clear(self) -> None:
        """Put down the tool and deselect the point. If there is neither, deselect the range."""
        if self._tool is Tool.POINTS and not self._point:
            self._span = None
        self.use_tool(Tool.POINTS)

    def toggle_boxing(self) -> None:
        is_boxing = not self._is_boxing
        if not self._tool.prompts:
            self.use_tool(Tool.MASK if self.pose else Tool.ADD_PERSON)
        self._is_boxing = is_boxing
        self.changed.emit()

    def stop_boxing(self) -> None:
        if self._is_boxing:
            self._is_boxing = False
            self.changed.emit()

    def resize_brush(self, factor: float) -> None:
        self._brush_radius = min(max(self._brush_radius * factor, _MIN_BRUSH_RADIUS), _MAX_BRUSH_RADIUS)
        self.changed.emit()

    def set_span(self, span: range | None) -> None:
        self._span = span
        self.changed.emit()

    def start_span_here(self) -> None:
        """Start the range at this frame. Without a later end, it runs to the end of the video."""
        start = self._player.wanted
        stop = self._span.stop if self._span and self._span.stop > start else self._player.count
        self.set_span(range(start, stop))

    def end_span_here(self) -> None:
        """End the range at this frame. Without an earlier start, it runs from the start of the video."""
        stop = self._player.wanted + 1
        start = self._span.start if self._span and self._span.start < stop else 0
        self.set_span(range(start, stop))

    def _restore(self, view: SavedView) -> None:
        self._track_id = view.track_id
        self._point = None
        self._part = BODY
        self._span = None
        self._tool = Tool.POINTS
        self._is_placing = False

    def _follow_poses(self) -> None:
        track_ids = [pose.track.id for pose in self._state.poses] or list(self._state.coverage)
        if self._track_id not in track_ids and not self._player.is_seeking:
            self._track_id = next(iter(track_ids), None)
        self._validate_and_announce()

    def _validate_and_announce(self) -> None:
        pose = self.pose
        # While the player seeks, the person may be missing only from the frame that is being left.
        has_point = self._point in pose.points if pose else self._player.is_seeking
        if not has_point:
            self._point = None
            self._is_placing = False
        worn_limbs = [limb for limb, is_worn in pose.worn.items() if is_worn] if pose else []
        if self._part != BODY and self._part not in worn_limbs:
            self._tool = Tool.POINTS
            self._part = BODY
        if not pose and self._tool not in (Tool.ADD_PERSON, Tool.RULER, Tool.MEASURE):
            self._tool = Tool.POINTS
        self.changed.emit()
