"""The dialog that confirms erasing a person, which cannot be undone."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from limbwise.app.remaining_copies import ERASURE_WARNING
from limbwise.app.window.widgets.controls import label, ok_or_cancel
from limbwise.app.window.widgets.layout import column

_CONFIRMING_WORD = "erase"


class EraseDialog(QDialog):
    """Lists the copies that erasing cannot reach. It can be accepted only once a word has been typed."""

    def __init__(self, parent: QWidget, name: str, remaining_copies: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Erase a person")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(720, 420)

        self.remains = QPlainTextEdit(readOnly=True, plainText="\n\n".join(remaining_copies))
        self.remains.setAccessibleName("What is not erased")
        self.word = QLineEdit(placeholderText=f"Type {_CONFIRMING_WORD} to go ahead")
        self.word.setAccessibleName(self.word.placeholderText())
        buttons = ok_or_cancel(self, "Erase for good")
        erase = buttons.button(QDialogButtonBox.StandardButton.Ok)
        erase.setEnabled(False)
        self.word.textChanged.connect(lambda text: erase.setEnabled(text.strip().lower() == _CONFIRMING_WORD))

        self.setLayout(
            column(
                label(f"Erase {name}?", "title", wrap=True),
                label(ERASURE_WARNING, "warning", wrap=True),
                6,
                label("What is not erased"),
                self.remains,
                self.word,
                buttons,
                margin=14,
            )
        )
        self.word.setFocus()
