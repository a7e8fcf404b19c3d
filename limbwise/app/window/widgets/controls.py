"""Small things that the panels are built from."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QToolButton,
    QTreeWidget,
    QWidget,
)

from limbwise.app.window import theme

STRETCH = None
Item = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or STRETCH."""


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """A label that shows its text as it is, even if that looks like markup."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setObjectName(style)
    return result


def button(text: str, on_click: Callable[[], object] | None = None) -> QPushButton:
    result = QPushButton(text, autoDefault=False)
    if on_click:
        result.clicked.connect(lambda: on_click())
    return result


def ok_or_cancel(dialog: QDialog, ok: str = "OK") -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.button(QDialogButtonBox.StandardButton.Ok).setText(ok)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def every_nth() -> QSpinBox:
    result = QSpinBox(minimum=1, maximum=100_000, prefix="One frame in ")
    result.setSpecialValueText("Every frame")
    result.setAccessibleName("Frames")
    return result


def table(name: str, header: list[str]) -> QTreeWidget:
    result = QTreeWidget()
    result.setAccessibleName(name)
    result.setRootIsDecorated(False)
    result.setHeaderLabels(header)
    result.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return result


def row(*items: Item, margin: int = 0, gap: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, margin, gap)


def column(*items: Item, margin: int = 0, gap: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, margin, gap)


def _box(direction: QBoxLayout.Direction, items: tuple[Item, ...], margin: int, gap: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item is STRETCH:
            layout.addStretch(1)
        else:
            layout.addSpacing(item)
    return layout


class Panel(QFrame):
    """A frame that the style sheet knows by `style`."""

    def __init__(self, style: str) -> None:
        super().__init__()
        self.setObjectName(style)


class TextField(QLineEdit):
    """While it is typed in, no key is a shortcut: Enter ends the text, and accepts no pose."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.clearFocus() if event.key() == Qt.Key.Key_Escape else super().keyPressEvent(event)


class ActionButton(QToolButton):
    """A button for an action. `look` is "plain", "primary", or "flat" for the icon alone."""

    def __init__(self, action: QAction, look: str = "plain", icon: str = "", wide: bool = False) -> None:
        super().__init__()
        self._action, self._look, self._icon = action, look, icon
        self.setProperty("look", look)
        self.setObjectName(action.objectName())
        self.setIconSize(QSize(18, 18))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        style = Qt.ToolButtonStyle
        with_text = style.ToolButtonTextBesideIcon if icon else style.ToolButtonTextOnly
        self.setToolButtonStyle(style.ToolButtonIconOnly if look == "flat" else with_text)
        if wide:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.clicked.connect(self._trigger)
        action.changed.connect(self._follow)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow)
        self._follow()

    def show_icon(self, icon: str) -> None:
        self._icon = icon
        self._follow()

    def _trigger(self) -> None:
        self._action.trigger()
        self._follow()

    def _follow(self) -> None:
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
    def __init__(self, title: str, actions: list[QAction], icon: str = "") -> None:
        offer = QAction(title if icon else f"{title} ▾", toolTip=title)
        offer.setObjectName(title.lower())
        super().__init__(offer, icon=icon)
        (menu := QMenu(self)).addActions(actions)
        offer.triggered.connect(lambda: menu.popup(self.mapToGlobal(self.rect().bottomLeft())))


class ShortenedLabel(QLabel):
    """One line of plain text, cut to the room there is, so that it never widens the window."""

    def __init__(self, style: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setObjectName(style)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._whole = ""

    def show_text(self, text: str) -> None:
        self._whole = text
        self.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.contentsRect().width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_text(self._whole)
