"""A dialog with a few lines of text to fill in."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from limbwise.app.window.widgets.controls import label, ok_or_cancel
from limbwise.app.window.widgets.layout import column
from limbwise.errors import LimbwiseError


class FormDialog(QDialog):
    """Named text fields with OK and Cancel.

    Args:
        parent: The window that it belongs to.
        title: The dialog's title.
        fields: For each name, its present value and a hint.
        on_done: Gets the values by name. If it raises a `LimbwiseError`, the form stays open and shows the error.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        fields: Mapping[str, tuple[str, str]],
        on_done: Callable[[dict[str, str]], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self._on_done = on_done
        self.problem = label(style="warning", wrap=True)
        self.fields = {name: QLineEdit(value, placeholderText=hint) for name, (value, hint) in fields.items()}
        rows = QFormLayout()
        for name, field in self.fields.items():
            field.setAccessibleName(name.capitalize())
            rows.addRow(label(name.capitalize()), field)
        self.setLayout(column(rows, self.problem, ok_or_cancel(self), margin=14))

    def accept(self) -> None:
        try:
            self._on_done({name: field.text().strip() for name, field in self.fields.items()})
        except LimbwiseError as error:
            self.problem.setText(str(error))
        else:
            super().accept()
