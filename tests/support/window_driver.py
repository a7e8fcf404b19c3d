"""Work the real window from a script, off screen unless told otherwise."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from limbwise.app.window.features.correction.feature import CorrectionFeature
from limbwise.app.window.features.projects.feature import ProjectsFeature
from limbwise.app.window.main_window import MainWindow
from limbwise.app.window.widgets import theme


class WindowDriver:
    def __init__(self, path: Path, data: Path) -> None:
        os.environ.update(XDG_DATA_HOME=str(data), QT_QPA_PLATFORM=os.environ.get("QT_QPA_PLATFORM", "offscreen"))
        self.qt_app = QApplication()
        theme.apply(self.qt_app)
        self.window, self.inputs = MainWindow(), 0
        self.app, self.player = self.window.app, self.window.app.player
        self.window.showNormal()
        self.window.resize(1366, 768)
        self.window.activateWindow()
        self.window.app.feature(ProjectsFeature).controller.open(path)
        self.settle()

    def wait(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.qt_app.processEvents()
            time.sleep(0.0005)
        self.qt_app.processEvents()

    def rest(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > until)

    def settle(self) -> None:
        links = self.window.app.workers.files, self.window.app.workers.models, self.window.app.workers.background
        self.wait(
            lambda: (
                self.player.picture is not None
                and self.player.frame == self.player.wanted
                and not (self.window.app.feature(CorrectionFeature).monitor.is_busy or any(x.jobs for x in links))
            )
        )

    def key(self, key: Qt.Key, modifier: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier) -> None:
        self.inputs += 1
        QTest.keyClick(self.window.app.canvas, key, modifier)

    def drag(self) -> None:
        assert self.app.selection.pose
        canvas, left = self.window.app.canvas, Qt.MouseButton.LeftButton
        start = canvas.viewport.to_widget(self.app.selection.pose.placed["left_knee"]).toPoint()
        QTest.mousePress(canvas, left, pos=start)
        QTest.mouseRelease(canvas, left, pos=start + QPoint(9, 0))

    def timed(self, action: Callable[[], None]) -> float:
        start = time.perf_counter()
        action()
        self.wait(lambda: self.player.frame == self.player.wanted)
        taken = time.perf_counter() - start
        self.rest(0.08)
        return 1000 * taken
