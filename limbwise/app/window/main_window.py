"""The main window: it registers the features, and lays out the shell that they have filled."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from limbwise import user
from limbwise.app.window.features.registry import FEATURES
from limbwise.app.window.shell.banner import Banner
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.control_keys import ControlKeys
from limbwise.app.window.shell.hint_bar import HintBar
from limbwise.app.window.shell.inspector import Inspector
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.shell.palette import CommandPalette
from limbwise.app.window.shell.side_panel import PanelSplitter
from limbwise.app.window.shell.status_bar import StatusBar
from limbwise.app.window.shell.toolbar import ToolBar
from limbwise.app.window.shell.transport_bar import TransportBar
from limbwise.app.window.shell.welcome import WelcomePage
from limbwise.app.window.shell.workspace_actions import add_workspace_actions
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.layout import column, row

_PREFERRED_SIZE = QSize(1500, 940)
_MAX_SCREEN_FRACTION = 0.9


class MainWindow(QMainWindow):
    """Limbwise's window. `app` reaches its state and its features."""

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(theme.icon("limbwise"))
        settings = QSettings(str(user.data_folder() / "window.ini"), QSettings.Format.IniFormat)
        app = self.app = AppContext(self, settings)
        person_page = app.workspaces.add_panel(
            "Person", lambda: Inspector(app.selection, app.slots.inspector), Workspace.LABEL
        )
        for feature in FEATURES:
            app.register(feature)
        app.workspaces.add_page(person_page, Workspace.REVIEW)

        self.banner = Banner()
        self.hint_bar = HintBar(app)
        self.status_bar = StatusBar(app)
        self.splitter = PanelSplitter(self._build_video_column(), app.workspaces, settings)
        self.toolbar = ToolBar(app.slots, app.workspaces, add_workspace_actions(app, self.splitter))
        self._build_menus()

        self._welcome_page = WelcomePage(app.slots)
        self._video_page = _stack(self.toolbar, self.hint_bar, self.splitter, stretching=self.splitter)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome_page)
        self._pages.addWidget(self._video_page)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status_bar)
        ControlKeys(self, home=app.canvas)

        app.messages.posted.connect(self.banner.show_message)
        app.selection.click_awaited.connect(self.banner.hide_news)
        app.workspaces.changed.connect(self.banner.hide_news)
        app.workspaces.changed.connect(self._focus_canvas)
        app.state.video_changed.connect(self._show_page)
        self._show_page()
        self._restore_size()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        openers = self.app.slots.openers
        for url in event.mimeData().urls():
            if url.isLocalFile():
                path = Path(url.toLocalFile())
                open_path = openers.get(path.suffix.lower(), openers[None])
                open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        app = self.app
        app.settings.setValue("geometry", self.saveGeometry())
        app.settings.sync()
        for callback in app.slots.on_close:
            callback()
        app.workers.stop_shared()
        app.state.use_project(None)

    def _build_menus(self) -> None:
        app = self.app
        app.menus.add(Section.QUIT, app.actions.add("quit", "Quit", self.close))
        app.menus.add(Section.HELP, app.actions.add("palette", "All actions and keys…", self._open_palette))
        app.menus.build(self.menuBar(), app.actions)
        app.actions.check_default_keys()
        app.selection.changed.connect(app.actions.update)
        app.inference.settings_changed.connect(app.actions.update)
        app.workspaces.changed.connect(app.actions.update)
        app.actions.update()

    def _open_palette(self) -> None:
        CommandPalette(self, self.app.actions, self.app.menus.paths).open()

    def _build_video_column(self) -> QWidget:
        app = self.app
        layout = row(gap=2)
        for view in (app.canvas, *app.slots.beside_video):
            layout.addWidget(view, stretch=1)
        pictures = QWidget()
        pictures.setLayout(layout)
        return _stack(pictures, TransportBar(app), *app.slots.below_timeline, stretching=pictures)

    def _focus_canvas(self) -> None:
        """Take the keys from a control that has gone from view. Someone who is stepping through the tabs keeps them."""
        if not self.splitter.panel.tabs.hasFocus():
            self.app.canvas.setFocus()

    def _restore_size(self) -> None:
        """Take the size of the last time. The first time, fill a screen that is too small for the preferred size."""
        geometry = self.app.settings.value("geometry")
        if isinstance(geometry, QByteArray) and self.restoreGeometry(geometry):
            return
        self.resize(_PREFERRED_SIZE.boundedTo(self.screen().availableSize() * _MAX_SCREEN_FRACTION))
        if self.size() != _PREFERRED_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _show_page(self) -> None:
        app = self.app
        if app.state.project and app.state.video:
            self.setWindowTitle(f"{app.state.video.name} — {app.state.project.folder.name} — Limbwise")
            self._pages.setCurrentWidget(self._video_page)
            self.banner.attach_to(self.hint_bar.hint)
        else:
            self.setWindowTitle("Limbwise")
            self._pages.setCurrentWidget(self._welcome_page)
            self.banner.attach_to(self._welcome_page)
        if app.state.video and not app.state.tracks:
            app.workspaces.switch_to(Workspace.LABEL)  # Every other job needs someone to have been found.
        if app.has_frames():
            app.canvas.setFocus()
            app.inference.warm_up()


def _stack(*widgets: QWidget, stretching: QWidget) -> QWidget:
    """Put widgets one above another, with no gaps. `stretching` takes the spare height."""
    layout = column(*widgets, gap=0)
    layout.setStretchFactor(stretching, 1)
    container = QWidget()
    container.setLayout(layout)
    return container
