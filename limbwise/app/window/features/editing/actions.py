"""The actions that edit points, masks and ranges, and those that choose a tool."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from limbwise.app.window.canvas.canvas import DIRECTIONS
from limbwise.app.window.features.editing.controller import EditingController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section, Submenu
from limbwise.app.window.state.selection import Tool
from limbwise.core.definitions import STATE_DEFINITIONS
from limbwise.core.labels import PointState
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb

_FAR_NUDGE_PIXELS = 10
_BRUSH_FACTOR = 1.4


class PointActions:
    """The Edit menu's entries for keypoints."""

    def __init__(self, app: AppContext, editing: EditingController) -> None:
        selection = app.selection
        add = partial(app.actions.add, enabled=app.has_pose)
        self.accept = add(
            "accept",
            "Accept pose",
            editing.accept,
            enabled=lambda: selection.pose and selection.pose.has_proposals,
            tip="Turn this person's proposals in this frame into labels",
        )
        self.states = [
            add(
                state,
                f"Point is {state}",
                partial(editing.toggle_state, state),
                enabled=lambda: selection.point,
                checked=partial(editing.has_state, state),
                short=state.capitalize(),
                tip=STATE_DEFINITIONS[state],
            )
            for state in (PointState.VISIBLE, PointState.OCCLUDED, PointState.OUTSIDE)
        ]
        self.delete = add(
            "delete",
            "Clear label or mask",
            editing.delete,
            enabled=lambda: selection.point or selection.tool.is_for_masks,
            short="Clear",
            tip="Take the point's label away, or with a mask tool, the mask",
        )
        self.in_turn = add(
            "in_turn",
            "Place keypoints in turn",
            selection.toggle_placing_in_turn,
            checked=lambda: selection.is_placing_in_turn,
            short="Place in turn",
            tip="Each click places a keypoint, and picks the next",
        )
        app.menus.add(
            Section.LABELS,
            self.accept,
            *self.states,
            self.delete,
            SEPARATOR,
            add("next_point", "Next keypoint", lambda: editing.step_point(1)),
            add("previous_point", "Previous keypoint", lambda: editing.step_point(-1)),
            self.in_turn,
            add(
                "copy",
                "Copy pose from the frame before",
                editing.copy_previous,
                enabled=lambda: selection.pose and selection.pose.frame > 0,
            ),
            Submenu("Swap left and right", _add_swaps(app, editing)),
            Submenu("Nudge the point, pose or cross-hair", _add_nudges(app)),
            *_add_clicks(app),
        )


class ToolActions:
    """The Edit menu's entries that choose a tool."""

    def __init__(self, app: AppContext) -> None:
        self.points = _add_tool(app, Tool.POINTS, "Points", "Select people and move keypoints", app.has_frames)
        self.move = _add_tool(app, Tool.MOVE, "Move pose", "Move all of a person's points at once", app.has_pose)
        self.add_person = _add_tool(
            app, Tool.ADD_PERSON, "Add person", "Outline someone new with a click or a box", app.has_frames
        )
        cancel = app.actions.add("cancel", "Put the tool down", app.selection.clear)
        app.menus.add(Section.TOOLS, self.points, self.move, self.add_person, cancel)


class MaskActions:
    """The Mask menu's entries."""

    def __init__(self, app: AppContext, editing: EditingController) -> None:
        selection = app.selection
        add = partial(app.actions.add, enabled=app.has_pose)

        def has_mask() -> object:
            return selection.pose and selection.part in selection.pose.parts

        self.mask = _add_tool(
            app, Tool.MASK, "Mask", "Correct the selected person's mask with clicks or a box", app.has_pose
        )
        self.box = add(
            "box",
            "Box by two clicks",
            selection.toggle_boxing,
            enabled=app.has_frames,
            checked=lambda: selection.is_boxing,
            short="Box",
            tip="Click two opposite corners",
        )
        self.brush = _add_tool(app, Tool.BRUSH, "Brush", "Paint onto the mask", app.has_pose)
        self.eraser = _add_tool(app, Tool.ERASER, "Eraser", "Rub out part of the mask", app.has_pose)
        self.larger = add("larger", "Larger brush", lambda: selection.resize_brush(_BRUSH_FACTOR), short="Larger")
        self.smaller = add(
            "smaller", "Smaller brush", lambda: selection.resize_brush(1 / _BRUSH_FACTOR), short="Smaller"
        )
        self.fill_holes = add("fill", "Fill holes", editing.fill_holes, enabled=has_mask)
        self.drop_specks = add("specks", "Drop specks", editing.drop_specks, enabled=has_mask)
        app.menus.add(Section.MASKS, self.mask, self.box, self.brush, self.eraser, self.larger, self.smaller)
        app.menus.add(Section.MASKS, SEPARATOR, self.fill_holes, self.drop_specks)


class RangeEditActions:
    """The Range menu's entries that edit the selected frames."""

    def __init__(self, app: AppContext, editing: EditingController) -> None:
        add = partial(app.actions.add, enabled=lambda: app.has_range() and app.has_pose())
        self.accept = add(
            "accept_range",
            "Accept this person",
            editing.accept_range,
            short="Accept",
            tip="They are recorded as accepted in bulk",
        )
        accept_everyone = add("accept_everyone", "Accept everyone", editing.accept_range_for_everyone)
        self.states = {
            state: add(
                f"range_{state}",
                f"Mark {state}",
                partial(editing.set_range_state, state),
                short=state.capitalize(),
                tip="The selected point, or else all of the person's",
            )
            for state in (PointState.VISIBLE, PointState.OCCLUDED, PointState.OUTSIDE, PointState.UNLABELLED)
        }
        app.menus.add(Section.RANGE_EDITS, self.accept, accept_everyone, *self.states.values())


def _add_tool(app: AppContext, tool: Tool, text: str, tip: str, enabled: Callable[[], object]) -> QAction:
    return app.actions.add(
        tool.name.lower(),
        text,
        lambda: app.selection.use_tool(tool),
        enabled=enabled,
        checked=lambda: app.selection.tool is tool,
        tip=tip,
    )


def _add_swaps(app: AppContext, editing: EditingController) -> list[QAction]:
    add = partial(app.actions.add, enabled=app.has_pose)
    left_points = [name for name in BENCHMARK_SKELETON if "left" in name]
    return [
        add(
            "swap_point",
            "This limb, from the selected point outwards",
            editing.swap_from_point,
            enabled=lambda: app.selection.point not in (None, "nose"),
        ),
        add("swap_arms", "Arms", lambda: editing.swap_sides(Limb.LEFT_ARM.joints)),
        add("swap_legs", "Legs", lambda: editing.swap_sides(Limb.LEFT_LEG.joints)),
        add("swap_body", "Whole body", lambda: editing.swap_sides(left_points)),
    ]


def _add_nudges(app: AppContext) -> list[QAction]:
    add = partial(app.actions.add, enabled=app.has_frames)
    near = []
    far = []
    for name, (x, y) in DIRECTIONS.items():
        near.append(add(f"nudge_{name}", name.capitalize(), partial(app.canvas.nudge, x, y)))
        nudge_far = partial(app.canvas.nudge, x * _FAR_NUDGE_PIXELS, y * _FAR_NUDGE_PIXELS)
        far.append(add(f"nudge_{name}_far", f"{name.capitalize()}, further", nudge_far))
    return near + far


def _add_clicks(app: AppContext) -> list[QAction]:
    add = partial(app.actions.add, enabled=app.has_frames)
    click = app.canvas.click_at_cross_hair
    return [
        add("click", "Click at the cross-hair", lambda: click(Qt.MouseButton.LeftButton)),
        add("right_click", "Right-click at the cross-hair", lambda: click(Qt.MouseButton.RightButton)),
    ]
