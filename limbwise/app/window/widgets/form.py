"""A few lines of text to fill in."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from limbwise.app.window.widgets.controls import label, ok_or_cancel
from limbwise.app.window.widgets.layout import column
from limbwise.errors import LimbwiseError


class FormDialog(QDialog):
    """`fields` maps each name to its present value and a hint. If `on_done` refuses, the form stays and says why."""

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
        self._on_done, self.problem, rows = on_done, label(style="warning", wrap=True), QFormLayout()
        self.fields = {name: QLineEdit(value, placeholderText=hint) for name, (value, hint) in fields.items()}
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
