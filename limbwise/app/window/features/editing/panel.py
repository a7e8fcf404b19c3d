"""The inspector's section for the selected person's keypoints."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.features.editing.actions import PointActions
from limbwise.app.window.features.editing.keypoint_list import KeypointList
from limbwise.app.window.state.selection import Selection
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.definitions import describe_point

_LEGEND = "○ proposed    ● set    ◆ limb end    ■ device point\nBlue is their left, and orange their right."


class KeypointPanel(QWidget):
    """The list of keypoints, the selected one's definition or else the legend, and the buttons that set its state."""

    def __init__(self, selection: Selection, actions: PointActions) -> None:
        super().__init__()
        self._selection = selection
        self.keypoints = KeypointList(selection)
        self.definition = label(_LEGEND, "muted", wrap=True)
        heading = row(label("Keypoints", "heading"), STRETCH, ActionButton(actions.accept, "primary", "accept"))
        buttons = [ActionButton(action, wide=True) for action in (*actions.states, actions.delete)]
        layout = column(heading, self.keypoints, self.definition, row(*buttons, gap=4))
        layout.setStretchFactor(self.keypoints, 1)
        self.setLayout(layout)
        selection.changed.connect(self._show_definition)

    def _show_definition(self) -> None:
        point = self._selection.point
        self.definition.setText(f"{describe_point(point)}." if point else _LEGEND)
