"""Plug motion and gait into the window."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.features.gait.actions import GaitActions
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.features.gait.event_lanes import EventLanes
from limbwise.app.window.features.gait.report_controller import GaitReportController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton


class GaitFeature:
    """Adds the Motion panel, the lanes of gait events and the Motion menu."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.controller = GaitController(app)
        self.reports = GaitReportController(app, self.controller)
        self.page = app.dock.add_panel("Motion", self._make_panel)
        self._actions = GaitActions(app, self.controller, self.reports, self.page)
        self.lanes = EventLanes(app, self.controller, self._actions)
        app.slots.below_timeline.append(self.lanes)
        app.slots.toolbar_panels.append(ActionButton(self._actions.toggle_panel, icon="motion"))
        app.slots.export_figures.append(self._actions.report)

    def _make_panel(self) -> QWidget:
        from limbwise.app.window.features.gait.panel import MotionPanel  # pyqtgraph is slow to import.

        return MotionPanel(self._app, self.controller, self._actions)
