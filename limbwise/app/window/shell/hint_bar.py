"""The strip above the canvas: the options of the tool in use, and a hint of what to do next."""

import numpy as np

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.selection import Selection, Tool
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import ElidedLabel, Panel
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.labels import BODY
from limbwise.core.pose import Pose
from limbwise.core.skeleton import display_name

_TOOL_HINTS = {
    Tool.BRUSH: "Click or drag to paint onto the mask. Then track again.",
    Tool.ERASER: "Click or drag to rub out the mask. Then track again.",
    Tool.MOVE: "Drag the pose, or click it and then where it belongs. Shift and an arrow key nudges it.",
    Tool.RULER: "Click both ends of something of known length, on the path that they walk. Esc cancels.",
    Tool.ADD_PERSON: "Click the new person, or drag a box round them. Esc cancels.",
}


class HintBar(Panel):
    """Follows the selection and the tool."""

    def __init__(self, app: AppContext) -> None:
        super().__init__("bar")
        self._app = app
        self.hint = ElidedLabel("hint")
        self._buttons = {ActionButton(action, "small"): tools for action, tools in app.slots.tool_options.items()}
        layout = column(row(8, *self._buttons, STRETCH, gap=4), self.hint, gap=0)
        layout.setContentsMargins(0, 5, 0, 0)
        self.setLayout(layout)
        app.selection.changed.connect(self._show_options)
        app.selection.changed.connect(self._show_hint)
        app.inference.changed.connect(self._show_hint)
        self._show_options()

    def _show_options(self) -> None:
        for button, tools in self._buttons.items():
            button.setVisible(self._app.selection.tool in tools)

    def _show_hint(self) -> None:
        self.hint.show_text(_choose_hint(self._app))


def _choose_hint(app: AppContext) -> str:
    selection = app.selection
    if app.state.video_error:
        return "Use Videos > Find moved videos in a folder, and its labels come back."
    if selection.is_boxing:
        return "Click one corner of the box, and then the opposite one. Esc cancels."
    if selection.tool in _TOOL_HINTS:
        return _TOOL_HINTS[selection.tool]
    if pose := selection.pose:
        return _choose_editing_hint(selection, pose) or _choose_next_step(app, pose)
    if app.workers.models.jobs:
        return "Looking for people. You can play the video meanwhile."
    return "Nobody here yet. Use Find people, Track everyone, or Add person."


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


def _choose_next_step(app: AppContext, pose: Pose) -> str:
    track = pose.track
    if track.anatomy.is_inferred:
        return f"{track.name}'s anatomy was inferred from imported labels. Confirm it, or correct the diagram."
    if not track.anatomy.declared:
        return f"Say which limbs {track.name} has: click the body diagram where a limb ends."
    if pose.is_empty:
        return f"{track.name} is not in this frame. Track them, or outline them here with the Mask tool."
    if not track.loose and app.player.count > 1 and np.count_nonzero(app.state.coverage[track.id]) == 1:
        return f"Next, track {track.name} through the video."
    return "Drag a point to correct it, and right-click a hidden one. Enter accepts the pose."
