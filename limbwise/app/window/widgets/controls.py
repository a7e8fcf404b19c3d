"""Labels, buttons and fields, set up as the whole window uses them. A `style` is a name in `style.qss`."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QTreeWidget,
)

_MAX_FRAME_STEP = 100_000


def label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """Make a label that shows its text as it is, even if that looks like markup."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setObjectName(style)
    return widget


def button(text: str, on_click: Callable[[], object] | None = None) -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    if on_click:
        widget.clicked.connect(lambda: on_click())  # Qt would pass it the button's checked state.
    return widget


def ok_or_cancel(dialog: QDialog, ok: str = "OK") -> QDialogButtonBox:
    """Make the buttons that accept and reject a dialog."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.button(QDialogButtonBox.StandardButton.Ok).setText(ok)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def frame_step_box() -> QSpinBox:
    """Make a box for choosing every frame, or one frame in so many."""
    widget = QSpinBox(minimum=1, maximum=_MAX_FRAME_STEP, prefix="One frame in ")
    widget.setSpecialValueText("Every frame")
    widget.setAccessibleName("Frames")
    return widget


def table(name: str, header: list[str]) -> QTreeWidget:
    """Make a list with columns. `name` is for screen readers."""
    widget = QTreeWidget()
    widget.setAccessibleName(name)
    widget.setRootIsDecorated(False)
    widget.setHeaderLabels(header)
    widget.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return widget


class Panel(QFrame):
    """A frame with a style."""

    def __init__(self, style: str) -> None:
        super().__init__()
        self.setObjectName(style)


class TextField(QLineEdit):
    """A line of text in which no key is a shortcut: Enter ends the text, and accepts no pose."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clearFocus()
        else:
            super().keyPressEvent(event)


class ElidedLabel(QLabel):
    """One line of plain text, cut to the room there is, so that it never widens the window."""

    def __init__(self, style: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setObjectName(style)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._full_text = ""

    def show_text(self, text: str) -> None:
        self._full_text = text
        self.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.contentsRect().width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_text(self._full_text)
