"""The video with the workspace's panel beside it. Each workspace remembers how wide its panel was."""

from PySide6.QtCore import QSettings, QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QTabBar, QWidget

from limbwise.app.window.shell.workspaces import PanelPage, Workspace, Workspaces
from limbwise.app.window.widgets.controls import Panel
from limbwise.app.window.widgets.layout import column

_DEFAULT_WIDTHS = {
    Workspace.LABEL: 380,
    Workspace.REVIEW: 380,
    Workspace.LEARN: 600,
    Workspace.ATTENTION: 600,
    Workspace.MOTION: 600,
}
"""At 1366 x 768, these leave a 16:9 video 45% of the window for labelling, and 30% for the other jobs."""
_WIDTH_STEP = 60


class SidePanel(Panel):
    """Shows the workspace's page, under a row of tabs if it has several."""

    def __init__(self, workspaces: Workspaces) -> None:
        super().__init__("side")
        self._workspaces = workspaces
        self._shown: PanelPage | None = None
        self.tabs = QTabBar(documentMode=True, usesScrollButtons=False, expanding=False, drawBase=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setAccessibleName("Pages of the panel")
        self.tabs.currentChanged.connect(lambda index: workspaces.pages[index].open())
        self._column = column(self.tabs, gap=0)
        self.setLayout(self._column)

    def show_page(self) -> None:
        """Only the page on show is in the layout, so that no other's size keeps the panel wide."""
        self._show_tabs()
        if self._shown:
            self._shown.hide()
            self._column.removeWidget(self._shown)
        self._shown = self._workspaces.page
        self._shown.build()
        self._column.addWidget(self._shown, stretch=1)
        self._shown.show()
        self._column.activate()

    def _show_tabs(self) -> None:
        pages = self._workspaces.pages
        titles = [page.title for page in pages]
        with QSignalBlocker(self.tabs):
            if titles != [self.tabs.tabText(index) for index in range(self.tabs.count())]:
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for title in titles:
                    self.tabs.addTab(title)
            self.tabs.setCurrentIndex(pages.index(self._workspaces.page))
        self.tabs.setVisible(len(pages) > 1)


class PanelSplitter(QSplitter):
    """The video takes whatever the panel leaves. The panel is resized by its edge, or in steps by actions."""

    def __init__(self, video: QWidget, workspaces: Workspaces, settings: QSettings) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=3)
        self._workspaces = workspaces
        self._settings = settings
        self.panel = SidePanel(workspaces)
        self.addWidget(video)
        self.addWidget(self.panel)
        self.setStretchFactor(0, 1)
        self.splitterMoved.connect(self._save_width)
        workspaces.changed.connect(self._show_workspace)
        self._show_workspace()

    def resize_panel(self, steps: int) -> None:
        """Make the panel wider by so many steps, or narrower if they are negative."""
        self._set_width(self.panel.width() + steps * _WIDTH_STEP)
        self._save_width()

    def reset_widths(self) -> None:
        self._settings.remove("panel_widths")
        self._restore_width()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._restore_width()

    @property
    def _width_key(self) -> str:
        return f"panel_widths/{self._workspaces.current}"

    def _show_workspace(self) -> None:
        self.panel.show_page()
        self._restore_width()

    def _restore_width(self) -> None:
        width = self._settings.value(self._width_key, _DEFAULT_WIDTHS[self._workspaces.current], type=int)
        assert isinstance(width, int)
        self._set_width(width)

    def _set_width(self, width: int) -> None:
        self.setSizes([max(self.width() - self.handleWidth() - width, 1), max(width, 1)])

    def _save_width(self) -> None:
        self._settings.setValue(self._width_key, self.panel.width())
