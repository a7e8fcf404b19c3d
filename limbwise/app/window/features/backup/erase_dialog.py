"""Ask before a person is erased for good."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from limbwise.app.remaining_copies import ERASURE_WARNING
from limbwise.app.window.widgets.controls import label, ok_or_cancel
from limbwise.app.window.widgets.layout import column

_WORD = "erase"


class EraseDialog(QDialog):
    def __init__(self, parent: QWidget, name: str, remains: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Erase a person")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(720, 420)
        self.remains = QPlainTextEdit(readOnly=True, plainText="\n\n".join(remains))
        self.remains.setAccessibleName("What is not erased")
        self.word, buttons = QLineEdit(), ok_or_cancel(self, "Erase for good")
        self.word.setPlaceholderText(f"Type {_WORD} to go ahead")
        self.word.setAccessibleName(self.word.placeholderText())
        (go := buttons.button(QDialogButtonBox.StandardButton.Ok)).setEnabled(False)
        self.word.textChanged.connect(lambda text: go.setEnabled(text.strip().lower() == _WORD))
        texts = label(f"Erase {name}?", "title", wrap=True), label(ERASURE_WARNING, "warning", wrap=True)
        self.setLayout(column(*texts, 6, label("What is not erased"), self.remains, self.word, buttons, margin=14))
        self.word.setFocus()
