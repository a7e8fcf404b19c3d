"""Edit the selected person's keypoints and masks. Each edit is saved before it returns."""

from collections.abc import Callable, Collection

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.point_order import sort_for_listing
from limbwise.app.window.state.project_state import one_frame
from limbwise.app.window.state.selection import Tool
from limbwise.core import mask_tools
from limbwise.core.labels import Point2D, PointState
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import FOOT_POINTS, LIMB_OF, STANDS_IN_FOR
from limbwise.store.edits.labelling import Labelling
from limbwise.store.edits.pose_edits import PoseEdits
from limbwise.store.project import Project


class EditingController:
    """Each method is one undo step, on whatever is selected."""

    def __init__(self, app: AppContext) -> None:
        self._state = app.state
        self._selection = app.selection

    # The selected point.

    def place_point(self, place: Point2D) -> None:
        self._edit_point(lambda labelling, pose, name: labelling.place_point(pose.track, pose.frame, name, place))

    def set_state(self, state: PointState) -> None:
        self._edit_point(lambda labelling, pose, name: labelling.set_state(pose.track, pose.frame, name, state))

    def has_state(self, state: PointState) -> bool:
        """Say whether the selected point is labelled with this state."""
        pose = self._selection.pose
        name = self._selection.point
        return bool(pose and name and pose.points[name].is_label and pose.points[name].state is state)

    def toggle_state(self, state: PointState) -> None:
        """Give the selected point this state or, if it has it already, make it visible."""
        self.set_state(PointState.VISIBLE if self.has_state(state) else state)

    def step_point(self, step: int) -> None:
        """Select the next point if `step` is 1, or the previous if it is -1, ready to be placed."""
        pose = self._selection.pose
        if not pose:
            return
        names = sort_for_listing(pose.points)
        point = self._selection.point
        index = names.index(point) + step if point else min(step, 0)
        self._selection.select(pose.track.id, names[index % len(names)], placing=True)

    def delete(self) -> None:
        """Remove the selected point's label or, with a mask tool, the mask."""
        if self._selection.tool.is_for_masks:
            part = self._selection.part
            self._label(lambda labelling, pose: labelling.clear_mask(pose.track, pose.frame, part))
        else:
            self.set_state(PointState.UNLABELLED)

    # The whole pose.

    def accept(self) -> None:
        self._label(lambda labelling, pose: labelling.accept(pose.track, pose.frame))

    def move_pose(self, shift: Point2D) -> None:
        if selected := self._selection.pose:
            self._edit_poses(lambda edits, pose: edits.move(pose.track, pose.frame, shift), corrected=selected.placed)

    def copy_previous(self) -> None:
        self._edit_poses(lambda edits, pose: edits.copy(pose.track, pose.frame, pose.frame - 1))

    # The selected range, or else this frame.

    def swap_sides(self, names: Collection[str]) -> None:
        """Swap each of these points with its counterpart on the other side."""
        frames = self._selection.frames
        self._edit_poses(lambda edits, pose: edits.swap_sides(pose.track, frames, names), frames)

    def swap_from_point(self) -> None:
        """Swap the selected point, and the joints beyond it in its limb."""
        if name := self._selection.point:
            joints = list(LIMB_OF[name].joints) if name in LIMB_OF else []
            joint = joints[-1] if name.endswith("_tip") else STANDS_IN_FOR.get(name, name)
            self.swap_sides(joints[joints.index(joint) :] if joint in joints else [name])

    def accept_range(self) -> None:
        frames = self._selection.frames
        self._edit_poses(lambda edits, pose: edits.accept([pose.track], frames), frames)

    def accept_range_for_everyone(self) -> None:
        frames = self._selection.frames
        tracks = [pose.track for pose in self._selection.shown_poses]
        self._edit_poses(lambda edits, _: edits.accept(tracks, frames), frames)

    def set_range_state(self, state: PointState) -> None:
        """Set the state of the selected point, or else of all the person's points."""
        frames = self._selection.frames
        point = self._selection.point
        self._edit_poses(lambda edits, pose: edits.set_state(pose.track, frames, point, state), frames)

    # The selected mask.

    def paint(self, stroke: Mask) -> None:
        if self._selection.tool is Tool.BRUSH:
            self._edit_mask("Paint", lambda mask: Mask.union([mask, stroke]))
        else:
            self._edit_mask("Erase", lambda mask: mask.without(stroke))

    def fill_holes(self) -> None:
        self._edit_mask("Fill holes", mask_tools.fill_holes)

    def drop_specks(self) -> None:
        self._edit_mask("Drop specks", mask_tools.remove_specks)

    def _edit_mask(self, title: str, change: Callable[[Mask], Mask]) -> None:
        selected = self._selection.pose
        part = self._selection.part
        old = selected.parts[part].mask if selected and part in selected.parts else Mask()
        new = change(old)
        if new != old:
            self._label(lambda labelling, pose: labelling.paint_mask(pose.track, pose.frame, part, new, title))
            if selected:
                self._state.mask_corrected.emit(selected.track, selected.frame, part)

    def _edit_point(self, change: Callable[[Labelling, Pose, str], None]) -> None:
        selection = self._selection
        if name := selection.point:
            goes_on = selection.is_placing_in_turn and selection.is_placing
            selection.stop_placing()
            self._label(lambda labelling, pose: change(labelling, pose, name), corrected=[name])
            if goes_on:
                self._select_next_to_place()

    def _select_next_to_place(self) -> None:
        """Go on to the next point, or stop after the last. Heels and toes are optional, so they are passed over."""
        pose = self._selection.pose
        names = sort_for_listing(pose.points) if pose else []
        point = self._selection.point
        later = names[names.index(point) + 1 :] if point in names else []
        if following := next((name for name in later if name not in FOOT_POINTS), None):
            self._selection.select(self._selection.track_id, following, placing=True)
        else:
            self._selection.use_tool(Tool.POINTS)

    def _label(self, change: Callable[[Labelling, Pose], None], corrected: Collection[str] = ()) -> None:
        self._edit(lambda project, pose: change(project.labelling(self._state.annotator), pose), None, corrected)

    def _edit_poses(
        self, change: Callable[[PoseEdits, Pose], None], frames: range | None = None, corrected: Collection[str] = ()
    ) -> None:
        self._edit(lambda project, pose: change(project.pose_edits(self._state.annotator), pose), frames, corrected)

    def _edit(self, change: Callable[[Project, Pose], None], frames: range | None, corrected: Collection[str]) -> None:
        """Change the selected person in these frames, or else in this one. `corrected` names the points it sets."""
        pose = self._selection.pose
        if not pose:
            return
        frames = frames or one_frame(pose.frame)
        with self._state.edit(frames) as project:
            change(project, pose)
            if corrected:
                self._state.points_corrected.emit(pose.track, pose.frame, tuple(corrected))
        if pose := self._selection.pose:
            self._state.announce_labels(pose.track, frames)
