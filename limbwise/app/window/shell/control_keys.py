"""Let a control that was reached with Tab have the keys that work it, which are otherwise the window's shortcuts."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

_Key = Qt.Key
_TAB_KEYS = {_Key.Key_Tab, _Key.Key_Backtab}
_ENTER_KEYS = {_Key.Key_Return, _Key.Key_Enter}
_BUTTON_KEYS = {_Key.Key_Space, _Key.Key_Escape, *_ENTER_KEYS}
_ARROW_KEYS = {_Key.Key_Left, _Key.Key_Right, _Key.Key_Up, _Key.Key_Down}
_LIST_KEYS = {*_BUTTON_KEYS, *_ARROW_KEYS, _Key.Key_Home, _Key.Key_End, _Key.Key_PageUp, _Key.Key_PageDown}
_PASSING_REASONS = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)


class ControlKeys(QObject):
    """Esc gives the keys back to `home`. A clicked control takes none, so that Space still plays after a click."""

    def __init__(self, window: QWidget, home: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._home = home
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._window:
            if isinstance(event, QKeyEvent) and _is_tab_release(event):
                self._watch_focused_control()
        elif isinstance(event, QKeyEvent):
            return self._handle_key(watched, event)
        elif isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING_REASONS:
            watched.removeEventFilter(self)
        return False

    def _watch_focused_control(self) -> None:
        control = self._window.focusWidget()
        if control and control is not self._home:
            control.installEventFilter(self)

    def _handle_key(self, control: QObject, event: QKeyEvent) -> bool:
        """Return whether the event has been dealt with."""
        keys = _BUTTON_KEYS if isinstance(control, QAbstractButton) else _LIST_KEYS
        if event.key() not in keys or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        if event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == _Key.Key_Escape:
            self._home.setFocus()
            return True
        if event.key() in _ENTER_KEYS and isinstance(control, QAbstractButton):
            control.click()
            return True
        return False


def _is_tab_release(event: QKeyEvent) -> bool:
    """The release goes to the control that the press has reached, and from there up to the window."""
    is_switching_windows = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
    return event.type() == QEvent.Type.KeyRelease and event.key() in _TAB_KEYS and not is_switching_windows
