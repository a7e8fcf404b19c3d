"""The panels under the timeline. Each is built when it is first opened, so that the window starts quickly."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QWidget

from limbwise.app.window.widgets import ActionButton, column


class Drawer(QTabWidget):
    opened = Signal()

    def __init__(self, pages: Mapping[str, Callable[[], QWidget]]) -> None:
        super().__init__(documentMode=True)
        self._makers, self.panels = pages, dict[str, QWidget]()
        for title in pages:
            self.addTab(QWidget(), title)
        self.tabBar().setAccessibleName("Lower panel")
        close = QAction("Close the panel", self)
        close.triggered.connect(self.hide)
        self.setCornerWidget(ActionButton(close, "flat", "close"), Qt.Corner.TopRightCorner)
        self.currentChanged.connect(lambda index: self.open(self.tabText(index)))
        self.hide()

    def open(self, title: str) -> None:
        index, was_hidden = list(self._makers).index(title), self.isHidden()
        if title not in self.panels and (page := self.widget(index)):
            self.panels[title] = self._makers[title]()
            page.setLayout(column(self.panels[title]))
        self.setCurrentIndex(index)
        self.show()
        if was_hidden:
            self.opened.emit()

    def toggle(self, title: str) -> None:
        self.hide() if self.isVisible() and self.tabText(self.currentIndex()) == title else self.open(title)
