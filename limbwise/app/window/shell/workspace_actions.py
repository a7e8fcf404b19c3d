"""The actions that switch workspace, and resize its panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section
from limbwise.app.window.shell.side_panel import PanelSplitter
from limbwise.app.window.shell.workspaces import Workspace

_PURPOSES = {
    Workspace.LABEL: "Find and track people, say which limbs they have, and correct their keypoints",
    Workspace.REVIEW: "Check labels, and hand them in",
    Workspace.LEARN: "Teach the model your corrections, and score it",
    Workspace.ATTENTION: "See where the model looks",
    Workspace.MOTION: "Measure joint angles and gait, and make a report",
}


def add_workspace_actions(app: AppContext, splitter: PanelSplitter) -> list[QAction]:
    """Return those that switch workspace, in the order of their tabs."""
    add = partial(app.actions.add, enabled=app.has_video)

    def is_current(workspace: Workspace) -> Callable[[], bool]:
        return lambda: app.workspaces.current is workspace

    switches = [
        add(
            f"{workspace}_workspace",
            workspace.capitalize(),
            partial(app.workspaces.switch_to, workspace),
            checked=is_current(workspace),
            tip=_PURPOSES[workspace],
        )
        for workspace in Workspace
    ]
    app.menus.add(
        Section.WORKSPACES,
        *switches,
        SEPARATOR,
        add("next_page", "Next tab of the panel", app.workspaces.step_page),
        add("wider_panel", "Wider panel", partial(splitter.resize_panel, 1)),
        add("narrower_panel", "Narrower panel", partial(splitter.resize_panel, -1)),
        add("reset_panels", "Panels as wide as they came", splitter.reset_widths),
    )
    return switches
