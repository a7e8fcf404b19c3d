"""Plug fine-tuning into the window."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.app.window.features.training.actions import TrainingActions
from limbwise.app.window.features.training.controller import TrainingController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace


class TrainingFeature:
    """Adds the Training panel and its actions."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.controller = TrainingController(app)
        self.page = app.workspaces.add_panel("Training", self._make_panel, Workspace.LEARN)
        self._actions = TrainingActions(app, self.controller, self.page)

    def _make_panel(self) -> QWidget:
        from limbwise.app.window.features.training.panel import TrainingPanel  # pyqtgraph is slow to import.

        refresh = self._app.feature(TrackingFeature).actions.refresh
        return TrainingPanel(self.controller, self._app.inference, self._actions, refresh)
