"""A label that wraps its text in the room that it is given, and never asks for more."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

_SHORTENING_FACTOR = 0.92
_MAX_CHARACTERS = 1000


class ShortText(QLabel):
    """Text that does not fit ends in an ellipsis."""

    fitted = Signal(bool)
    """Whether the text had to be cut."""

    def __init__(self, style: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setObjectName(style)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.full_text = ""

    def show_text(self, text: str) -> None:
        if text != self.full_text:
            self.full_text = text
            self.setAccessibleName(text)
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        text = self.full_text
        length = min(len(text), _MAX_CHARACTERS)
        while length and not self._fits(text):
            length = int(length * _SHORTENING_FACTOR)
            text = f"{self.full_text[:length].rstrip()}…"
        self.setText(text)
        self.fitted.emit(text != self.full_text)

    def _fits(self, text: str) -> bool:
        room = self.contentsRect()
        needed = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text)
        return needed.width() <= room.width() and needed.height() <= room.height()
