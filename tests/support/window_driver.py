"""Work the real window from a benchmark or a script, off screen unless told otherwise."""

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

_POLL_SECONDS = 0.0005
_SECONDS_BETWEEN_INPUTS = 0.08


class WindowDriver:
    """Opens a project or a video at 1366 x 768. `data` stands in for the user's data folder.

    Inputs are timed by `clock`. Unless `loads_models`, the models are not started when the project opens.
    """

    def __init__(
        self, path: Path, data: Path, *, clock: Callable[[], float] = time.perf_counter, loads_models: bool = True
    ) -> None:
        self._clock = clock
        os.environ["XDG_DATA_HOME"] = str(data)
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        self.qt_app = QApplication()
        theme.apply(self.qt_app)
        self.window = MainWindow()
        self.app = self.window.app
        self.player = self.app.player
        self.inputs = 0
        self.window.showNormal()
        self.window.resize(1366, 768)
        self.window.activateWindow()
        self.app.feature(ProjectsFeature).controller.open(path)
        if not loads_models:
            self.app.workers.models.stop()
        self.wait_until_idle()

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.qt_app.processEvents()
            time.sleep(_POLL_SECONDS)
        self.qt_app.processEvents()

    def pause(self, seconds: float) -> None:
        """Let the window run for this long."""
        until = time.perf_counter() + seconds
        self.wait_until(lambda: time.perf_counter() > until)

    def wait_until_idle(self) -> None:
        """Wait until the wanted frame is shown, and no job or quality check is running."""
        workers = (self.app.workers.files, self.app.workers.models, self.app.workers.background)
        monitor = self.app.feature(CorrectionFeature).monitor

        def is_idle() -> bool:
            is_shown = self.player.picture is not None and self.player.frame == self.player.wanted
            return is_shown and not monitor.is_busy and not any(worker.jobs for worker in workers)

        self.wait_until(is_idle)

    def trigger(self, *actions: str) -> None:
        """Run these actions by name, and wait for each."""
        for name in actions:
            self.app.actions[name].trigger()
            self.wait_until_idle()

    def press(self, key: Qt.Key, modifier: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier) -> None:
        self.inputs += 1
        QTest.keyClick(self.app.canvas, key, modifier)

    def drag_knee(self) -> None:
        """Drag the selected person's left knee a little to the right."""
        assert self.app.selection.pose
        canvas = self.app.canvas
        start = canvas.viewport.to_widget(self.app.selection.pose.placed["left_knee"]).toPoint()
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=start + QPoint(9, 0))

    def time_input(self, give_input: Callable[[], None]) -> float:
        """Return the milliseconds from an input until the window has been drawn again."""
        start = self._clock()
        give_input()
        self.wait_until(lambda: self.player.frame == self.player.wanted)
        seconds = self._clock() - start
        self.pause(_SECONDS_BETWEEN_INPUTS)
        return 1000 * seconds
