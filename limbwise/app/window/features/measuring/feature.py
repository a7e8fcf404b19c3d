"""Plug measuring on the picture into the window."""

from PySide6.QtGui import QAction

from limbwise.app.window.features.measuring.actions import MeasuringActions
from limbwise.app.window.features.measuring.controller import MeasuringController
from limbwise.app.window.features.measuring.saving import MeasuredPictureSaver
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.widgets.action_button import ActionButton, MenuButton


class MeasuringFeature:
    """Adds a layer to the canvas, and the measuring tools to the Motion workspace."""

    def __init__(self, app: AppContext) -> None:
        self.controller = MeasuringController(app)
        self.saver = MeasuredPictureSaver(app)
        actions = MeasuringActions(app, self.controller, self.saver)
        app.canvas.add_layer(self.controller.draw)
        app.canvas.gestures.measure_clicked.connect(self.controller.click)
        app.slots.toolbar[Workspace.MOTION] += [
            ActionButton(actions.joint_angles, icon="measure"),
            MenuButton(
                "Measure",
                [*actions.tools, _make_separator(app), *actions.removals, _make_separator(app), *actions.saving],
            ),
        ]


def _make_separator(app: AppContext) -> QAction:
    separator = QAction(app.window)
    separator.setSeparator(True)
    return separator
