"""A message, shown in place of the hint. News goes away by itself, and an error stays until it is closed."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel
from limbwise.app.window.widgets.layout import row
from limbwise.app.window.widgets.notice import NoticeDialog
from limbwise.app.window.widgets.short_text import ShortText

_NEWS_MS = 12_000
_MAX_HEIGHT = 56


class Banner(Panel):
    """Shows one message at a time, and never over the picture. A new one replaces the last."""

    def __init__(self) -> None:
        super().__init__("banner")
        self.hide()
        self.message = ShortText()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        read_all = QAction("Read all", self, toolTip="Show the whole message")
        read_all.setObjectName("read_message")
        read_all.triggered.connect(self._show_whole_message)
        read_all_button = ActionButton(read_all, "small")
        self.message.fitted.connect(read_all_button.setVisible, Qt.ConnectionType.QueuedConnection)
        close = QAction("Close the message", self)
        close.triggered.connect(self.hide)
        layout = row(8, self.message, read_all_button, ActionButton(close, "flat", "close"), gap=2)
        layout.setStretchFactor(self.message, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._timer.timeout.connect(self.hide)

    def show_message(self, message: str, is_error: bool) -> None:
        self.setProperty("problem", is_error)
        self.style().polish(self)
        if is_error:
            self._timer.stop()
        else:
            self._timer.start()
        self.show()
        self._place()
        self.message.show_text(message)

    def hide_news(self) -> None:
        """Uncover the hint, unless the message is an error."""
        if self._timer.isActive():
            self.hide()

    def attach_to(self, parent: QWidget) -> None:
        """Lie over the top of a widget rather than beside it, so that nothing shifts under the mouse."""
        was_hidden = self.isHidden()
        self.setParent(parent)
        self.setHidden(was_hidden)
        parent.installEventFilter(self)
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        if parent := self.parentWidget():
            self.setGeometry(0, 0, parent.width(), min(parent.height(), _MAX_HEIGHT))
            self.raise_()

    def _show_whole_message(self) -> None:
        NoticeDialog(self.window(), "Message", "The whole message:", [self.message.full_text]).show()
