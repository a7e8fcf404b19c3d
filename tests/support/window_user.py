"""Drives the real window by mouse and keys."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialog, QToolButton

from limbwise.app.window.features.correction.feature import CorrectionFeature
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.main_window import MainWindow

LEFT, RIGHT, Key, CTRL = (
    Qt.MouseButton.LeftButton,
    Qt.MouseButton.RightButton,
    Qt.Key,
    Qt.KeyboardModifier.ControlModifier,
)
LONG = 300_000
"""Milliseconds to wait for a model, which may have to be downloaded first."""


class User:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.start()

    def start(self):
        self.window = MainWindow()
        self.app = self.window.app
        self.player = self.app.player
        self.problems = []
        self.app.messages.posted.connect(lambda text, problem: self.problems.append(text) if problem else None)
        with self.qtbot.waitActive(self.window):
            self.window.showNormal()
            self.window.resize(1366, 768)
            self.window.activateWindow()

    def restart(self):
        self.window.close()
        self.start()
        self.window.app.opener.open_last()
        self.wait_for_frame()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition() or self.problems), timeout=LONG)
        assert self.problems == [], self.problems

    def wait_for_frame(self):
        self.wait(lambda: self.player.picture is not None and self.player.frame == self.player.wanted)

    def wait_for_jobs(self):
        self.wait(lambda: not (self.window.app.workers.files.jobs or self.window.app.workers.models.jobs))

    def wait_for_chores(self):
        self.wait(
            lambda: (
                not (
                    self.window.app.workers.background.jobs
                    or self.window.app.feature(CorrectionFeature).monitor.is_busy
                )
            )
        )

    def dialog(self):
        (dialog,) = [one for one in self.window.findChildren(QDialog) if one.isVisible()]
        return dialog

    def run(self, words):
        """Run an action from the palette, by keys alone."""
        self.key(Key.Key_K, CTRL)
        self.choose(words)

    def choose(self, words):
        search = self.dialog().search
        self.qtbot.keyClicks(search, words)
        self.qtbot.keyClick(search, Key.Key_Return)
        self.refocus()

    def refocus(self):
        if not any(one.isVisible() for one in self.window.findChildren(QDialog)):
            self.window.activateWindow()
            self.qtbot.waitUntil(self.window.isActiveWindow)

    def press(self, name):
        (button,) = [button for button in self.window.findChildren(QToolButton, name) if button.isVisible()]
        self.qtbot.mouseClick(button, LEFT)

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifier)

    def on_canvas(self, place):
        return self.window.app.canvas.viewport.to_widget(place).toPoint()

    def click(self, place, button=LEFT):
        self.qtbot.mouseClick(self.window.app.canvas, button, pos=self.on_canvas(place))

    def drag(self, start, stop):
        canvas, start, stop = self.window.app.canvas, self.on_canvas(start), self.on_canvas(stop)
        self.qtbot.mousePress(canvas, LEFT, pos=start)
        self.qtbot.mouseMove(canvas, stop)
        self.qtbot.mouseRelease(canvas, LEFT, pos=stop)

    def scrub(self, frame):
        timeline = self.window.app.timeline
        self.qtbot.mouseClick(timeline, LEFT, pos=QPoint(round(timeline.x_of(frame + 0.5)), 10))
        self.wait_for_frame()

    def set_limb(self, limb, level):
        diagram = self.window.app.feature(PeopleFeature).panel.limbs.diagram
        self.qtbot.mouseClick(diagram, LEFT, pos=diagram.spot(limb, level).toPoint())

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        self.window.dropEvent(
            QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        )
