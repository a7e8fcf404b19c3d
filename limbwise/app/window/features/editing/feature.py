"""Plug the editing of keypoints and masks into the window."""

from limbwise.app.window.features.editing.actions import MaskActions, PointActions, RangeEditActions, ToolActions
from limbwise.app.window.features.editing.controller import EditingController
from limbwise.app.window.features.editing.panel import KeypointPanel
from limbwise.app.window.features.editing.undo import UndoActions
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.state.selection import Tool
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.core.labels import PointState

_POINT_TOOLS = (Tool.POINTS, Tool.MOVE)
_PROMPT_TOOLS = (Tool.MASK, Tool.ADD_PERSON)
_PAINT_TOOLS = (Tool.BRUSH, Tool.ERASER)
_MASK_TOOLS = (Tool.MASK, *_PAINT_TOOLS)


class EditingFeature:
    """Turns the canvas's gestures into edits, and adds the tools and the list of keypoints."""

    def __init__(self, app: AppContext) -> None:
        editing = self.controller = EditingController(app)
        gestures = app.canvas.gestures
        gestures.point_placed.connect(editing.place_point)
        gestures.point_right_clicked.connect(lambda: editing.toggle_state(PointState.OCCLUDED))
        gestures.pose_moved.connect(editing.move_pose)
        gestures.person_double_clicked.connect(editing.accept)
        gestures.stroke_painted.connect(editing.paint)

        history = UndoActions(app)
        points = PointActions(app, editing)
        tools = ToolActions(app)
        masks = MaskActions(app, editing)
        ranges = RangeEditActions(app, editing)

        self.panel = KeypointPanel(app.selection, points)
        slots = app.slots
        slots.inspector.append(self.panel)
        slots.toolbar_file += [ActionButton(history.undo, "flat", "undo"), ActionButton(history.redo, "flat", "redo")]
        for workspace in (Workspace.LABEL, Workspace.REVIEW):
            buttons = [ActionButton(tools.points, icon="points"), ActionButton(masks.mask, icon="mask")]
            slots.toolbar[workspace][:0] = buttons  # The tools come before what is done with them.
        slots.toolbar[Workspace.LABEL].insert(len(buttons), ActionButton(tools.add_person, icon="add_person"))
        slots.tool_options |= {
            points.in_turn: _POINT_TOOLS,
            tools.move: _POINT_TOOLS,
            masks.box: _PROMPT_TOOLS,
            masks.smaller: _PAINT_TOOLS,
            masks.larger: _PAINT_TOOLS,
            masks.brush: _MASK_TOOLS,
            masks.eraser: _MASK_TOOLS,
            masks.fill_holes: _MASK_TOOLS,
            masks.drop_specks: _MASK_TOOLS,
        }
        for action in (ranges.accept, ranges.states[PointState.OCCLUDED], ranges.states[PointState.OUTSIDE]):
            slots.range_edits.append(ActionButton(action, "small"))
