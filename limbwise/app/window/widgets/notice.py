"""A report that is too long for the banner. It does not block the window."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from limbwise.app.window.widgets.controls import button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row


class NoticeDialog(QDialog):
    """A summary, with lines of detail that can be scrolled and copied."""

    def __init__(self, parent: QWidget, title: str, summary: str, lines: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(680, 320)
        self.text = QPlainTextEdit(readOnly=True, plainText="\n".join(lines))
        self.text.setAccessibleName(title)
        self.setLayout(
            column(label(summary, wrap=True), self.text, row(STRETCH, button("Close", self.close)), margin=14)
        )
