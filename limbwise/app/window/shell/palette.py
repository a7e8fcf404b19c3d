"""Every action, to search for, to run, and to give another key."""

from PySide6.QtWidgets import QDialogButtonBox, QKeySequenceEdit, QPushButton, QWidget

from limbwise.app.window import theme
from limbwise.app.window.actions import Actions
from limbwise.app.window.dialogs.chooser import Chooser
from limbwise.app.window.widgets import label, row


class Palette(Chooser):
    def __init__(self, parent: QWidget, actions: Actions) -> None:
        options = {name: (path, actions.keys_of(name)) for name, path in actions.paths.items()}
        super().__init__(parent, "All actions and keys", options, lambda name: actions[name].trigger())
        self._actions = actions
        for name, item in self.items.items():
            item.setForeground(0, theme.colour("text" if actions[name].isEnabled() else "faint"))
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Run")
        self.key, self.message = QKeySequenceEdit(maximumSequenceLength=1), label(style="muted", wrap=True)
        self.key.setAccessibleName("New key for the selected action")
        self.key.editingFinished.connect(self._rebind)
        reset = QPushButton("Reset all keys", autoDefault=False)
        reset.clicked.connect(actions.reset_keys)
        reset.clicked.connect(lambda: self._show_keys("All keys are as they came."))
        self.column.insertLayout(2, row(label("New key for it"), self.key, reset))
        self.column.insertWidget(3, self.message)

    def _rebind(self) -> None:
        key = self.key.keySequence()
        if (name := self.current) and not key.isEmpty():
            loser = self._actions.rebind(name, key)
            self._show_keys(f"{key.toString()} was taken from {self._actions.paths[loser]}." if loser else "")
            self.key.clear()
            self.search.setFocus()

    def _show_keys(self, message: str) -> None:
        self.message.setText(message)
        for name, item in self.items.items():
            item.setText(1, self._actions.keys_of(name))
