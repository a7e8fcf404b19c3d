"""The workspaces, one for each job. Each has its own pages in the panel beside the video."""

from collections.abc import Callable, Sequence
from enum import StrEnum

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from limbwise.app.window.widgets.layout import column


class Workspace(StrEnum):
    """In the order of their tabs."""

    LABEL = "label"
    REVIEW = "review"
    LEARN = "learn"
    ATTENTION = "attention"
    MOTION = "motion"


class PanelPage(QWidget):
    """A feature's handle on its panel. The panel is built when it is first shown, so that the window starts quickly."""

    current_changed = Signal(bool)
    """Whether it is now the page on show."""

    def __init__(self, workspaces: "Workspaces", title: str, make_panel: Callable[[], QWidget]) -> None:
        super().__init__()
        self._workspaces = workspaces
        self._make_panel = make_panel
        self.title = title
        self.panel: QWidget | None = None

    def build(self) -> None:
        if self.panel is None:
            self.panel = self._make_panel()
            self.setLayout(column(self.panel))

    def open(self) -> None:
        """Show it, in this workspace if it belongs here, and else in its own."""
        self._workspaces.open_page(self)

    def toggle(self) -> None:
        """Show it or, if it is on show, go back to labelling."""
        if self._workspaces.page is self:
            self._workspaces.switch_to(Workspace.LABEL)
        else:
            self.open()


class Workspaces(QObject):
    """Knows which workspace is in use, and which page each was left on."""

    changed = Signal()
    """The workspace or its page has changed."""

    def __init__(self) -> None:
        super().__init__()
        self._current = Workspace.LABEL
        self._pages: dict[Workspace, list[PanelPage]] = {workspace: [] for workspace in Workspace}
        self._last_pages: dict[Workspace, PanelPage] = {}

    @property
    def current(self) -> Workspace:
        return self._current

    @property
    def pages(self) -> Sequence[PanelPage]:
        """The pages of the workspace in use."""
        return self._pages[self._current]

    @property
    def page(self) -> PanelPage:
        """The page on show."""
        return self._last_pages[self._current]

    def add_panel(self, title: str, make_panel: Callable[[], QWidget], workspace: Workspace) -> PanelPage:
        """Give a workspace another page. It starts on the first that it was given."""
        page = PanelPage(self, title, make_panel)
        self.add_page(page, workspace)
        return page

    def add_page(self, page: PanelPage, workspace: Workspace) -> None:
        """Let a workspace show a page, which may be another's too."""
        self._pages[workspace].append(page)
        self._last_pages.setdefault(workspace, page)

    def switch_to(self, workspace: Workspace) -> None:
        self._show(workspace, self._last_pages[workspace])

    def open_page(self, page: PanelPage) -> None:
        workspace = next(workspace for workspace in (self._current, *Workspace) if page in self._pages[workspace])
        self._show(workspace, page)

    def step_page(self) -> None:
        """Show the workspace's next page, or after the last, its first."""
        pages = self.pages
        self.open_page(pages[(pages.index(self.page) + 1) % len(pages)])

    def _show(self, workspace: Workspace, page: PanelPage) -> None:
        previous = self.page
        if workspace is self._current and page is previous:
            return
        self._current = workspace
        self._last_pages[workspace] = page
        self.changed.emit()
        for affected in (previous, page):
            affected.current_changed.emit(affected is page)
