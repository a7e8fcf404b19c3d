"""Start Qt and show the main window."""

import gc
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from limbwise.app import error_log
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.window.features.projects.feature import ProjectsFeature
from limbwise.app.window.main_window import MainWindow
from limbwise.app.window.widgets import theme

_HEARTBEAT_MS = 250


def launch(path: Path | None, device: ComputeDevice, demo: bool) -> None:
    """Run the window until it closes, on the sample if `demo`, or on `path`, or else on the last project."""
    qt_app = _start_qt()
    window = MainWindow()
    app = window.app
    app.inference.use_settings(replace(app.inference.settings, device=device))

    sys.excepthook = lambda _, error, __: app.messages.show_error(error_log.report_error(error))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    # Python handles a signal only while it runs, which it would never do in an idle window without this timer.
    heartbeat = QTimer(interval=_HEARTBEAT_MS)
    heartbeat.timeout.connect(_collect_garbage)
    heartbeat.start()
    gc.freeze()
    gc.disable()

    window.show()
    projects = app.feature(ProjectsFeature).controller
    if demo:
        projects.open_sample(demo=True)
    elif path:
        projects.open(path)
    else:
        app.opener.open_last()
    qt_app.exec()


def _start_qt() -> QApplication:
    qInstallMessageHandler(_exit_if_fatal)
    qt_app = QApplication(["limbwise"])
    qInstallMessageHandler(None)
    qt_app.setDesktopFileName("limbwise")
    qt_app.setApplicationName("Limbwise")
    theme.apply(qt_app)
    qt_app.styleHints().colorSchemeChanged.connect(lambda: theme.apply(qt_app))
    return qt_app


def _collect_garbage() -> None:
    """Collect on the main thread. Python might do it on the decoding thread, where Qt's objects must not be deleted."""
    counts_and_limits = zip(gc.get_count(), gc.get_threshold(), strict=True)
    due = [generation for generation, (count, limit) in enumerate(counts_and_limits) if count > limit]
    gc.collect(max(due, default=0))


def _exit_if_fatal(kind: QtMsgType, _context: object, _message: str) -> None:
    """Exit with one line of advice. Without a display or one of its libraries, Qt would abort with a page of it."""
    if kind == QtMsgType.QtFatalMsg:
        print(
            "limbwise: The window cannot start. 'limbwise doctor' names what is missing.", file=sys.stderr, flush=True
        )
        os._exit(1)
