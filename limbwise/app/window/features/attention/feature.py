"""Plug the Attention tab into the window."""

from PySide6.QtWidgets import QWidget

from limbwise.app.window.features.attention.actions import AttentionActions
from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace


class AttentionFeature:
    """Adds the Attention tab and its menu, and draws the chosen map on the canvas."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.controller = AttentionController(app)
        self.controller.heatmap_changed.connect(app.canvas.show_heatmap)
        self.page = app.workspaces.add_panel("Attention", self._make_panel, Workspace.ATTENTION)
        self.page.current_changed.connect(self._follow_tab)
        self._actions = AttentionActions(app, self.controller, self.page)
        app.slots.export_figures.append(self._actions.export_figure)

    def _make_panel(self) -> QWidget:
        from limbwise.app.window.features.attention.panel import AttentionPanel  # pyqtgraph is slow to import.

        return AttentionPanel(self._app, self.controller, self._actions)

    def _follow_tab(self, is_shown: bool) -> None:
        self.controller.set_active(is_shown)
        if is_shown:
            self._app.canvas.fit_person()
