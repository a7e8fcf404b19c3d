"""A message over the foot of the picture. News goes away by itself, and an error stays until it is closed."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import row

_NEWS_MS = 12_000


class Banner(Panel):
    """Shows one message at a time. A new one replaces the last."""

    def __init__(self) -> None:
        super().__init__("banner")
        self.hide()
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setMinimumWidth(1)
        close = QAction("Close the message", self)
        close.triggered.connect(self.hide)
        layout = row(8, self.message, ActionButton(close, "flat", "close"), margin=4)
        layout.setStretchFactor(self.message, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._timer.timeout.connect(self.hide)

    def show_message(self, message: str, is_error: bool) -> None:
        self.message.setText(message)
        self.setProperty("problem", is_error)
        self.style().polish(self)
        if is_error:
            self._timer.stop()
        else:
            self._timer.start()
        self.show()
        self._place()

    def attach_to(self, parent: QWidget) -> None:
        """Lie over a widget rather than beside it, so that the picture never shifts under the mouse."""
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
            height = self.heightForWidth(parent.width())
            self.setGeometry(0, parent.height() - height, parent.width(), height)
            self.raise_()
