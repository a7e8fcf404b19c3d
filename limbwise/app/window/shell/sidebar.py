"""The tabs on the left. Attention's is built when it is first opened, and takes more room while it is shown."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from limbwise.app.window.widgets import column

_NARROW, _WIDE = 260, 480
_LOWEST = 290
"""Its pages ask for more, which with the drawer open would push the status bar off a small screen."""


class Side(QTabWidget):
    attending = Signal(bool)

    def __init__(self, library: QWidget, review: QWidget, make_attention: Callable[[], QWidget]) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self._make, self._page = make_attention, QWidget()
        self.attention: QWidget | None = None
        for title, page in (("Project", library), ("Review", review), ("Attention", self._page)):
            self.addTab(page, title)
        self.setMinimumHeight(_LOWEST)
        self.tabBar().setAccessibleName("Side panel")
        self.currentChanged.connect(self._turn)

    def toggle_attention(self) -> None:
        self.setCurrentIndex(0) if self.currentWidget() is self._page else self.setCurrentWidget(self._page)

    def _turn(self) -> None:
        is_on = self.currentWidget() is self._page
        if is_on and not self.attention:
            self.attention = self._make()
            self._page.setLayout(column(self.attention))
        if is_on or (self.attention and not self.attention.isHidden()):
            self._widen(is_on)
        self.attending.emit(is_on)

    def _widen(self, is_on: bool) -> None:
        if self.attention and isinstance(panes := self.parentWidget(), QSplitter):
            self.attention.setVisible(is_on)
            self._page.updateGeometry()
            self.updateGeometry()
            own, middle, right = panes.sizes()
            wanted = max(_WIDE, panes.width() // 3) if is_on else _NARROW
            panes.setSizes([wanted, middle + own - wanted, right])
