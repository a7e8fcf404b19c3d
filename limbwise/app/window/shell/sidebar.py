"""The tabs on the left of the canvas."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from limbwise.app.window.shell.panel_page import PanelPage

NORMAL_WIDTH = 260
_MIN_WIDE_WIDTH = 480
_MIN_HEIGHT = 290
"""The pages ask for more, which would push the status bar off a small screen when the dock is open."""


class SidebarPage(PanelPage):
    """A feature's handle on its panel in the sidebar."""

    current_changed = Signal(bool)
    """Whether it is now the tab on show."""

    def __init__(self, sidebar: QTabWidget, make_panel: Callable[[], QWidget], *, wide: bool) -> None:
        super().__init__(make_panel)
        self._sidebar = sidebar
        self.is_wide = wide

    def open(self) -> None:
        self._sidebar.setCurrentWidget(self)

    def toggle(self) -> None:
        """Show it or, if it is on show, go back to the first tab."""
        if self._sidebar.currentWidget() is self:
            self._sidebar.setCurrentIndex(0)
        else:
            self.open()


class Sidebar(QTabWidget):
    """Holds a `SidebarPage` for each feature that has added one."""

    def __init__(self) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self._current: SidebarPage | None = None
        self.setMinimumHeight(_MIN_HEIGHT)
        self.tabBar().setAccessibleName("Side panel")
        self.currentChanged.connect(self._switch_page)

    def add_panel(self, title: str, make_panel: Callable[[], QWidget], *, wide: bool = False) -> SidebarPage:
        """Add a tab. Its panel is built when it is first shown. The sidebar grows while a `wide` one is on show."""
        page = SidebarPage(self, make_panel, wide=wide)
        self.addTab(page, title)
        return page

    def _switch_page(self) -> None:
        previous = self._current
        page = self.currentWidget()
        if not isinstance(page, SidebarPage):
            return
        self._current = page
        page.build().show()
        if previous and previous.is_wide:
            previous.build().hide()  # Or its minimum width would keep the sidebar wide.
            previous.updateGeometry()
        if page.is_wide or (previous and previous.is_wide):
            page.updateGeometry()
            self._resize_for(page)
        for affected in (previous, page):
            if affected:
                affected.current_changed.emit(affected is page)

    def _resize_for(self, page: SidebarPage) -> None:
        splitter = self.parentWidget()
        if isinstance(splitter, QSplitter):
            self.updateGeometry()
            own, middle, right = splitter.sizes()
            wanted = max(_MIN_WIDE_WIDTH, splitter.width() // 3) if page.is_wide else NORMAL_WIDTH
            splitter.setSizes([wanted, middle + own - wanted, right])
