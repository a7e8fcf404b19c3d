"""Plug scoring into the window."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.features.evaluation.actions import EvaluationActions
from limbwise.app.window.features.evaluation.controller import EvaluationController
from limbwise.app.window.features.evaluation.panel import ScoresPanel
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace


class EvaluationFeature:
    """Adds the Scores panel and its actions."""

    def __init__(self, app: AppContext) -> None:
        self.controller = EvaluationController(app)
        self.page = app.workspaces.add_panel("Scores", self._make_panel, Workspace.LEARN)
        self._actions = EvaluationActions(app, self.controller, self.page)

    def _make_panel(self) -> QWidget:
        return ScoresPanel(self.controller, self._actions)
