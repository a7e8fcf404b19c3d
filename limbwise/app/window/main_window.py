"""The main window: it registers the features, and lays out the shell that they have filled."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from limbwise import user
from limbwise.app.window.features.registry import FEATURES
from limbwise.app.window.shell import sidebar
from limbwise.app.window.shell.banner import Banner
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.hint_bar import HintBar
from limbwise.app.window.shell.inspector import Inspector
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.shell.palette import CommandPalette
from limbwise.app.window.shell.status_bar import StatusBar
from limbwise.app.window.shell.toolbar import ToolBar
from limbwise.app.window.shell.transport_bar import TransportBar
from limbwise.app.window.shell.welcome import WelcomePage
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.layout import column

_PREFERRED_SIZE = QSize(1500, 940)
_MAX_SCREEN_FRACTION = 0.9
_CANVAS_WIDTH = 760
_INSPECTOR_WIDTH = 340


class MainWindow(QMainWindow):
    """Limbwise's window. `app` reaches its state and its features."""

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(theme.icon("limbwise"))
        settings = QSettings(str(user.data_folder() / "window.ini"), QSettings.Format.IniFormat)
        app = self.app = AppContext(self, settings)
        for feature in FEATURES:
            app.register(feature)
        self._build_menus()

        self.banner = Banner()
        self.hint_bar = HintBar(app)
        self.status_bar = StatusBar(app)
        self._welcome_page = WelcomePage(app.slots)
        self._video_page = self._build_video_page()
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome_page)
        self._pages.addWidget(self._video_page)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status_bar)

        app.messages.posted.connect(self.banner.show_message)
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
        app.actions.update()

    def _open_palette(self) -> None:
        CommandPalette(self, self.app.actions, self.app.menus.paths).open()

    def _build_video_page(self) -> QWidget:
        app = self.app
        panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        panes.addWidget(app.sidebar)
        panes.addWidget(_stack(self.hint_bar, app.canvas, stretching=app.canvas))
        panes.addWidget(Inspector(app.selection, app.slots.inspector))
        panes.setStretchFactor(1, 1)
        panes.setSizes([sidebar.NORMAL_WIDTH, _CANVAS_WIDTH, _INSPECTOR_WIDTH])

        page = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=3)
        page.addWidget(
            _stack(ToolBar(app.slots), panes, TransportBar(app), *app.slots.below_timeline, stretching=panes)
        )
        page.addWidget(app.dock)
        page.setStretchFactor(0, 1)
        app.dock.opened.connect(lambda: page.setSizes([2 * page.height() // 3, page.height() // 3]))
        return page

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
            self.banner.attach_to(app.canvas)
        else:
            self.setWindowTitle("Limbwise")
            self._pages.setCurrentWidget(self._welcome_page)
            self.banner.attach_to(self._welcome_page)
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
