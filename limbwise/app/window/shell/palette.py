"""The command palette: search for any action, run it, or give it another key."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QKeySequenceEdit, QWidget

from limbwise.app.window.shell.actions import Actions, describe_keys
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.app.window.widgets.controls import button, label
from limbwise.app.window.widgets.layout import row


class CommandPalette(Chooser):
    """Lists every action by its path through the menus, with its keys."""

    def __init__(self, parent: QWidget, actions: Actions, paths: Mapping[QAction, str]) -> None:
        options = {action: (path, describe_keys(action)) for action, path in paths.items()}
        super().__init__(parent, "All actions and keys", options, QAction.trigger, ok="Run")
        self._actions = actions
        self._paths = paths
        for action, item in self.items.items():
            item.setForeground(0, theme.colour("text" if action.isEnabled() else "faint"))
        self.key = QKeySequenceEdit(maximumSequenceLength=1)
        self.key.setAccessibleName("New key for the selected action")
        self.key.editingFinished.connect(self._rebind)
        self.message = label(style="muted", wrap=True)
        self.column.insertLayout(2, row(label("New key for it"), self.key, button("Reset all keys", self._reset_keys)))
        self.column.insertWidget(3, self.message)

    def _rebind(self) -> None:
        key = self.key.keySequence()
        if (action := self.current) and not key.isEmpty():
            previous = self._actions.rebind(action, key)
            self._show_keys(f"{key.toString()} was taken from {self._paths[previous]}." if previous else "")
            self.key.clear()
            self.search.setFocus()

    def _reset_keys(self) -> None:
        self._actions.reset_keys()
        self._show_keys("All keys are as they came.")

    def _show_keys(self, message: str) -> None:
        self.message.setText(message)
        for action, item in self.items.items():
            item.setText(1, describe_keys(action))
