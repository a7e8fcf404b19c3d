"""Buttons that run actions, and follow their text and state."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton

from limbwise.app.window.widgets import theme

ButtonLook = Literal["plain", "primary", "small", "flat", "tab"]
"""Styles in `style.qss`. A flat button shows only its icon."""


class ActionButton(QToolButton):
    """`icon` names a file in `resources/icons`. A `wide` button fills its row."""

    def __init__(self, action: QAction, look: ButtonLook = "plain", icon: str = "", *, wide: bool = False) -> None:
        super().__init__()
        self._action = action
        self._look = look
        self._icon = icon
        self.setProperty("look", look)
        self.setObjectName(action.objectName())
        self.setIconSize(QSize(18, 18))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_compact(is_compact=False)
        if wide:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.clicked.connect(self._trigger)
        action.changed.connect(self._refresh)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._refresh)
        self._refresh()

    def show_icon(self, icon: str) -> None:
        self._icon = icon
        self._refresh()

    def set_compact(self, *, is_compact: bool) -> None:
        """Leave out the text of a button that has an icon."""
        if not self._icon:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        elif is_compact or self._look == "flat":
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        else:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def _trigger(self) -> None:
        self._action.trigger()
        self._refresh()

    def _refresh(self) -> None:
        action = self._action
        self.setText(action.iconText())
        self.setAccessibleName(action.iconText())
        self.setToolTip(action.toolTip())
        self.setEnabled(action.isEnabled())
        self.setCheckable(action.isCheckable())
        self.setChecked(action.isChecked())
        if self._icon:
            self.setIcon(theme.icon(self._icon, "on_accent" if self._look == "primary" else "text"))


class MenuButton(ActionButton):
    """A button that opens a menu of actions."""

    def __init__(self, title: str, actions: Sequence[QAction], icon: str = "") -> None:
        open_menu = QAction(title if icon else f"{title} ▾", toolTip=title)
        open_menu.setObjectName(title.lower())
        super().__init__(open_menu, icon=icon)
        menu = QMenu(self)
        menu.addActions(actions)
        open_menu.triggered.connect(lambda: menu.popup(self.mapToGlobal(self.rect().bottomLeft())))

    def show_title(self, title: str) -> None:
        """Change the button's text, such as to the choice that was made. Its tooltip stays."""
        self._action.setText(f"{title} ▾")
