"""Plug reviewing into the window."""

from limbwise.app.window.features.review.actions import ReviewActions
from limbwise.app.window.features.review.controller import ReviewController
from limbwise.app.window.features.review.panel import ReviewPanel
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.workspaces import Workspace


class ReviewFeature:
    """Adds the Review tab and its actions, and opens the tab when a label is to be checked."""

    def __init__(self, app: AppContext) -> None:
        self.controller = ReviewController(app)
        self.panel = ReviewPanel(self.controller, ReviewActions(app, self.controller))
        self.page = app.workspaces.add_panel("Batches", lambda: self.panel, Workspace.REVIEW)
        self.controller.changed.connect(self._open_while_checking)

    def _open_while_checking(self) -> None:
        if self.controller.check:
            self.page.open()
