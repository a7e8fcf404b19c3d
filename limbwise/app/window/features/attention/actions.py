"""The actions of the Attention menu."""

from functools import partial

from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.features.attention.figure_dialog import FigureDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section
from limbwise.app.window.shell.workspaces import PanelPage


class AttentionActions:
    """Holds the action that the Attention tab and the Export menu show."""

    def __init__(self, app: AppContext, attention: AttentionController, page: PanelPage) -> None:
        add = partial(app.actions.add, enabled=lambda: app.selection.pose and app.selection.pose.box)
        self.export_figure = add("figure", "Export figure…", lambda: FigureDialog(app, attention).open())
        app.menus.add(
            Section.ATTENTION,
            add("attention", "Show attention", page.toggle, enabled=app.has_video, checked=lambda: attention.is_active),
            add("next_layer", "Next layer", lambda: attention.step_layer(1)),
            add("previous_layer", "Previous layer", lambda: attention.step_layer(-1)),
            SEPARATOR,
            self.export_figure,
        )
