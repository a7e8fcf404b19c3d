"""The row of buttons at the top of the window."""

from limbwise.app.window.shell.slots import Slots
from limbwise.app.window.widgets.action_button import MenuButton
from limbwise.app.window.widgets.controls import Panel
from limbwise.app.window.widgets.layout import STRETCH, row


class ToolBar(Panel):
    """Lays out the toolbar's slots."""

    def __init__(self, slots: Slots) -> None:
        super().__init__("bar")
        exports = [*slots.export_labels, *slots.export_figures, *slots.export_dataset]
        layout = row(
            *slots.toolbar_file,
            STRETCH,
            *slots.toolbar_tools,
            STRETCH,
            *slots.toolbar_models,
            10,
            *slots.toolbar_panels,
            MenuButton("Export", exports, "export"),
            margin=8,
        )
        self.setLayout(layout)
