"""The row at the top of the window: the workspaces' tabs, and the buttons of the one in use."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QWidget

from limbwise.app.window.shell.slots import Slots
from limbwise.app.window.shell.workspaces import Workspaces
from limbwise.app.window.widgets.action_button import ActionButton, MenuButton
from limbwise.app.window.widgets.controls import Panel
from limbwise.app.window.widgets.layout import STRETCH, row

_MIN_WIDTH = 860


class ToolBar(Panel):
    """Lays out the toolbar's slots. In a window too narrow for their text, buttons show only their icons."""

    def __init__(self, slots: Slots, workspaces: Workspaces, switches: Sequence[QAction]) -> None:
        super().__init__("bar")
        self._workspaces = workspaces
        self._groups = {workspace: QWidget() for workspace in slots.toolbar}
        for workspace, group in self._groups.items():
            group.setLayout(row(*slots.toolbar[workspace], gap=4))
        tabs = row(*(ActionButton(switch, "tab") for switch in switches), gap=0)
        export = MenuButton("Export", [*slots.export_labels, *slots.export_figures, *slots.export_dataset], "export")
        layout = row(tabs, STRETCH, *self._groups.values(), STRETCH, *slots.toolbar_file, export, gap=2)
        layout.setContentsMargins(4, 1, 8, 1)
        self.setLayout(layout)
        workspaces.changed.connect(self._show_group)
        self._show_group()

    def minimumSizeHint(self) -> QSize:
        return QSize(_MIN_WIDTH, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_buttons()

    def _show_group(self) -> None:
        for workspace, group in self._groups.items():
            group.setVisible(workspace is self._workspaces.current)
        self._fit_buttons()

    def _fit_buttons(self) -> None:
        group = self._groups[self._workspaces.current]
        buttons = group.findChildren(ActionButton)
        for is_compact in (False, True):
            for button in buttons:
                button.set_compact(is_compact=is_compact)
            group.updateGeometry()
            if self.sizeHint().width() <= self.width():
                break
