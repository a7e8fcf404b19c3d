"""Choose which of people's fields may leave the project."""

from collections.abc import Callable, Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from limbwise.app.window.widgets.controls import label, ok_or_cancel
from limbwise.app.window.widgets.layout import column

_EXPLANATION = (
    "Ticked fields go into exports, releases, reports and hand-outs. The others stay in this project. "
    "Pseudonyms and anatomies always go, and the data set's figures count people by gender."
)


class SharedFieldsDialog(QDialog):
    """A tick box for each field. `on_done` gets the names that are ticked."""

    def __init__(
        self, parent: QWidget, names: Sequence[str], shared: Collection[str], on_done: Callable[[list[str]], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Fields that may leave the project")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(460, 320)
        self._on_done = on_done
        self.list = QListWidget()
        self.list.setAccessibleName("People's fields")
        self.items = {name: QListWidgetItem(name, self.list) for name in names}
        for name, item in self.items.items():
            item.setCheckState(Qt.CheckState.Checked if name in shared else Qt.CheckState.Unchecked)
        self.list.setCurrentRow(0)
        self.setLayout(column(label(_EXPLANATION, wrap=True), self.list, ok_or_cancel(self), margin=14, gap=10))

    def accept(self) -> None:
        ticked = [name for name, item in self.items.items() if item.checkState() == Qt.CheckState.Checked]
        super().accept()
        self._on_done(ticked)
