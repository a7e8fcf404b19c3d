"""Plug motion and gait into the window."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.features.gait.actions import GaitActions
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.features.gait.event_lanes import EventLanes
from limbwise.app.window.features.gait.guide_steps import GaitSteps
from limbwise.app.window.features.gait.report_controller import GaitReportController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStage
from limbwise.app.window.shell.workspaces import Workspace


class GaitFeature:
    """Adds the Motion panel, the lanes of gait events and the Motion menu."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.controller = GaitController(app)
        self.reports = GaitReportController(app, self.controller)
        self.page = app.workspaces.add_panel("Motion", self._make_panel, Workspace.MOTION)
        self._actions = GaitActions(app, self.controller, self.reports, self.page)
        self.lanes = EventLanes(app, self.controller, self._actions)
        app.slots.below_timeline.append(self.lanes)
        app.slots.export_figures.append(self._actions.report)

        steps = GaitSteps(app, self.controller, self._actions.report, self.page)
        app.guide.add_stage(GuideStage.REPORT, steps.find_measuring_step)
        app.guide.add_stage(GuideStage.REPORT, steps.find_report_step, Workspace.MOTION)
        self.controller.changed.connect(app.guide.changed)

    def _make_panel(self) -> QWidget:
        from limbwise.app.window.features.gait.panel import MotionPanel  # pyqtgraph is slow to import.

        return MotionPanel(self._app, self.controller, self._actions)
