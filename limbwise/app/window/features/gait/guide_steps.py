"""The guide's last steps: measure the selected person's motion, and save a report."""

from PySide6.QtGui import QAction

from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStep
from limbwise.app.window.shell.workspaces import PanelPage

_MEASURING_HINT = "Drag a point to correct it, and right-click a hidden one. Enter accepts the pose."
_REPORT_HINT = "Check each foot's contacts (▼) and toe-offs (△) under the timeline, and read what is left out."


class GaitSteps:
    """The first leads from Label to Motion, where the second is offered."""

    def __init__(self, app: AppContext, gait: GaitController, report: QAction, page: PanelPage) -> None:
        self._app = app
        self._gait = gait
        self._report = report
        self._page = page

    def find_measuring_step(self) -> GuideStep | None:
        if self._gait.track and self._app.player.count > 1:
            return GuideStep("Measure their motion", _MEASURING_HINT, self._page.open)
        return None

    def find_report_step(self) -> GuideStep | None:
        if self._gait.analysis:
            return GuideStep("Save the report…", _REPORT_HINT, self._report.trigger)
        if self._gait.track and self._gait.is_busy:
            return GuideStep("Measuring…", _REPORT_HINT)
        return None
