"""The tabs under the timeline. They are hidden until one is opened."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QWidget

from limbwise.app.window.shell.panel_page import PanelPage
from limbwise.app.window.widgets.action_button import ActionButton


class DockPage(PanelPage):
    """A feature's handle on its panel in the dock."""

    def __init__(self, dock: "BottomDock", make_panel: Callable[[], QWidget]) -> None:
        super().__init__(make_panel)
        self._dock = dock

    def open(self) -> None:
        self._dock.open(self)

    def toggle(self) -> None:
        if self.isVisible():
            self._dock.hide()
        else:
            self.open()


class BottomDock(QTabWidget):
    """Holds a `DockPage` for each feature that has added one."""

    opened = Signal()

    def __init__(self) -> None:
        super().__init__(documentMode=True)
        self.tabBar().setAccessibleName("Lower panel")
        close = QAction("Close the panel", self)
        close.triggered.connect(self.hide)
        self.setCornerWidget(ActionButton(close, "flat", "close"), Qt.Corner.TopRightCorner)
        self.currentChanged.connect(self._build_current)
        self.hide()

    def add_panel(self, title: str, make_panel: Callable[[], QWidget]) -> DockPage:
        """Add a tab. Its panel is built when it is first opened."""
        page = DockPage(self, make_panel)
        self.addTab(page, title)
        return page

    def open(self, page: DockPage) -> None:
        was_hidden = self.isHidden()
        page.build()
        self.setCurrentWidget(page)
        self.show()
        if was_hidden:
            self.opened.emit()

    def _build_current(self) -> None:
        page = self.currentWidget()
        if isinstance(page, DockPage) and not self.isHidden():
            page.build()
