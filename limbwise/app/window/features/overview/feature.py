"""Plug the overview of a track into the window."""

from functools import cached_property

from limbwise.app.window.features.overview.controller import OverviewController
from limbwise.app.window.features.overview.dialog import OverviewDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.state.selection import Tool


class OverviewFeature:
    """Adds one action, with a button above the picture."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self.controller = OverviewController(app)
        action = app.actions.add(
            "overview",
            "Overview of this person's frames…",
            lambda: self.dialog.open(),
            enabled=self.controller.can_open,
            short="Overview",
            tip="Check a hundred frames at a glance, and accept or open them",
        )
        app.menus.add(Section.OVERVIEW, action)
        app.slots.tool_options[action] = (Tool.POINTS,)

    @cached_property
    def dialog(self) -> OverviewDialog:
        """It is built when it is first opened, and then keeps its order and page size."""
        return OverviewDialog(self._app, self.controller)
