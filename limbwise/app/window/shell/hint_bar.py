"""The strip under the toolbar: the next step, a hint, and the options of the tool or the range in use."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStep
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.state.selection import Selection, Tool
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import row
from limbwise.app.window.widgets.short_text import ShortText
from limbwise.core.labels import BODY
from limbwise.core.pose import Pose
from limbwise.core.skeleton import display_name

_STEP_BUTTON_WIDTH = 190
"""Enough for any step, so that the button stays under the mouse from one to the next."""
_TOOL_HINTS = {
    Tool.BRUSH: "Click or drag to paint onto the mask. Then track again.",
    Tool.ERASER: "Click or drag to rub out the mask. Then track again.",
    Tool.MOVE: "Drag the pose, or click it and then where it belongs. Shift and an arrow key nudges it.",
    Tool.RULER: "Click both ends of something of known length, on the path that they walk. Esc cancels.",
    Tool.MEASURE: "Click on the picture. A click on a keypoint follows it from frame to frame. Esc cancels.",
    Tool.ADD_PERSON: "Click the new person, or drag a box round them. Esc cancels.",
}
_WORKSPACE_HINTS = {
    Workspace.LABEL: "Drag a point to correct it, and right-click a hidden one. Enter accepts the pose.",
    Workspace.REVIEW: "Check labels here. Drag a point to correct it, and right-click a hidden one.",
    Workspace.LEARN: "Train the model on this project's labels, and see whether it has become better.",
    Workspace.ATTENTION: "Click a keypoint to see where the model looks when it places it. Brighter is more attention.",
    Workspace.MOTION: "Track someone in Label, and their joint angles and gait are measured here.",
}
_EDITING_WORKSPACES = (Workspace.LABEL, Workspace.REVIEW)


class HintBar(Panel):
    """Its height never changes, so the picture never shifts under the mouse. The banner lies over its `hint`."""

    def __init__(self, app: AppContext) -> None:
        super().__init__("bar")
        self._app = app
        self._next_step = app.actions.add(
            "next_step", "Take the next step", app.guide.take_step, tip="The next step from a video to a report"
        )
        app.menus.add(Section.NEXT_STEP, self._next_step)
        self.step_button = ActionButton(self._next_step, "primary")
        self.step_button.setMinimumWidth(_STEP_BUTTON_WIDTH)

        self.hint = ShortText("hint")
        self._options = {ActionButton(action, "small"): tools for action, tools in app.slots.tool_options.items()}
        self._range_text = label()
        self._range_bar = QWidget()
        self._range_bar.setLayout(row(self._range_text, *app.slots.range_edits, *app.slots.range_controls, gap=4))

        layout = row(self.step_button, self.hint, *self._options, self._range_bar, gap=4)
        layout.setStretchFactor(self.hint, 1)
        layout.setContentsMargins(8, 0, 8, 1)
        self.setLayout(layout)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        for signal in (app.selection.changed, app.inference.changed, app.workspaces.changed, app.guide.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        step = self._app.guide.find_step() if self._app.has_frames() else None
        self._next_step.setEnabled(bool(step and step.run))
        self.step_button.setVisible(step is not None)
        if step:
            self._next_step.setIconText(step.text)
        self.hint.show_text(_choose_hint(self._app, step))
        self._show_options()

    def _show_options(self) -> None:
        selection = self._app.selection
        span = selection.span
        # The points tool is in use whenever no other is, so its options are shown only where they are likely wanted.
        is_editing = self._app.workspaces.current in _EDITING_WORKSPACES
        has_options = selection.tool is not Tool.POINTS or (is_editing and not span)
        for button, tools in self._options.items():
            button.setVisible(has_options and selection.tool in tools)
        self._range_bar.setVisible(bool(span) and not has_options)
        if span:
            point = f", {display_name(selection.point).lower()}" if selection.point else ""
            self._range_text.setText(f"Frames {span[0]:,} to {span[-1]:,}{point}: ")


def _choose_hint(app: AppContext, step: GuideStep | None) -> str:
    selection = app.selection
    if app.state.video_error:
        return "Use File > Videos > Find moved videos in a folder, and its labels come back."
    if selection.is_boxing:
        return "Click one corner of the box, and then the opposite one. Esc cancels."
    if selection.tool in _TOOL_HINTS:
        return _TOOL_HINTS[selection.tool]
    pose = selection.pose
    if pose and (hint := _choose_editing_hint(selection, pose)):
        return hint
    if pose and pose.is_empty and app.workspaces.current in _EDITING_WORKSPACES:
        return f"{pose.track.name} is not in this frame. Track them, or outline them here with the Mask tool."
    return step.hint if step else _WORKSPACE_HINTS[app.workspaces.current]


def _choose_editing_hint(selection: Selection, pose: Pose) -> str | None:
    """Explain the next click while a mask is being outlined or a point placed."""
    if selection.tool is Tool.MASK:
        if selection.part != BODY and selection.part not in pose.parts:
            return f"Click the {display_name(selection.part).lower()} prosthesis, or drag a box round it."
        what = "mask" if selection.part == BODY else "prosthesis"
        return f"Left click adds to the {what}, right click removes, a box starts afresh. Then track again."
    if selection.point and selection.is_placing:
        return f"Click where the {display_name(selection.point).lower()} is. Esc cancels."
    return None
