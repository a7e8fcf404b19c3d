"""A simulated user, who works the real window by mouse and keys."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialog, QToolButton

from limbwise.app.window.features.correction.feature import CorrectionFeature
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.main_window import MainWindow

Key = Qt.Key
LEFT = Qt.MouseButton.LeftButton
RIGHT = Qt.MouseButton.RightButton
CTRL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
MODEL_TIMEOUT_MS = 300_000
"""Milliseconds to wait for a model, which may have to be downloaded first."""

_RULER_Y = 10


class User:
    """`problems` collects the errors that the window shows. Any wait fails as soon as there is one."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.start()

    def start(self):
        """Open a new, empty window of a small laptop's size."""
        self.window = MainWindow()
        self.app = self.window.app
        self.state = self.app.state
        self.selection = self.app.selection
        self.player = self.app.player
        self.problems = []
        self.app.messages.posted.connect(self._note_message)
        with self.qtbot.waitActive(self.window):
            self.window.showNormal()
            self.window.resize(1366, 768)
            self.window.activateWindow()

    def restart(self):
        """Quit, and start again on the last project."""
        self.window.close()
        self.start()
        self.app.opener.open_last()
        self.wait_for_frame()

    def _note_message(self, text, is_error):
        if is_error:
            self.problems.append(text)

    # Looking.

    @property
    def pose(self):
        """The selected person in the frame on screen."""
        return self.selection.pose

    @property
    def message(self):
        """The text in the banner."""
        return self.window.banner.message.full_text

    def read_point(self, frame, name):
        """Return one of the selected person's points, as the project has it in any frame."""
        return self.state.project.poses.for_track(self.pose.track, frame).points[name]

    def dialog(self):
        """Return the one dialog that is open."""
        (dialog,) = self._open_dialogs()
        return dialog

    def _open_dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    # Waiting.

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition() or self.problems), timeout=MODEL_TIMEOUT_MS)
        assert self.problems == [], self.problems

    def wait_for_frame(self):
        self.wait(lambda: self.player.picture is not None and not self.player.is_seeking)

    def wait_for_jobs(self):
        """Wait for the jobs that read and write files, and those that run models."""
        workers = self.app.workers
        self.wait(lambda: not (workers.files.jobs or workers.models.jobs))

    def wait_for_background_jobs(self):
        """Wait for corrections to spread, and for the quality checks."""
        monitor = self.app.feature(CorrectionFeature).monitor
        self.wait(lambda: not (self.app.workers.background.jobs or monitor.is_busy))

    # The keyboard.

    def key(self, key, modifier=NO_MODIFIER):
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifier)

    def run(self, words):
        """Run an action from the palette."""
        self.key(Key.Key_K, CTRL)
        self.choose(words)

    def choose(self, words):
        """Search the list in the open dialog, and take what is found."""
        search = self.dialog().search
        self.qtbot.keyClicks(search, words)
        self.qtbot.keyClick(search, Key.Key_Return)
        self.refocus()

    def refocus(self):
        """Give the keys back to the window after a dialog, as a window manager would."""
        if not self._open_dialogs():
            self.window.activateWindow()
            self.qtbot.waitUntil(self.window.isActiveWindow)

    # The mouse. A `place` is in the frame's pixels.

    def press(self, name):
        """Click the visible button of the action with this name."""
        (button,) = [button for button in self.window.findChildren(QToolButton, name) if button.isVisible()]
        self.qtbot.mouseClick(button, LEFT)

    def on_canvas(self, place):
        """Return a place's position in the canvas."""
        return self.app.canvas.viewport.to_widget(place).toPoint()

    def click(self, place, button=LEFT):
        self.qtbot.mouseClick(self.app.canvas, button, pos=self.on_canvas(place))

    def drag(self, start, stop):
        canvas = self.app.canvas
        stop_position = self.on_canvas(stop)  # Taken first, since the drag may pan the view.
        self.qtbot.mousePress(canvas, LEFT, pos=self.on_canvas(start))
        self.qtbot.mouseMove(canvas, stop_position)
        self.qtbot.mouseRelease(canvas, LEFT, pos=stop_position)

    def scrub(self, frame):
        """Click a frame on the timeline's ruler."""
        timeline = self.app.timeline
        self.qtbot.mouseClick(timeline, LEFT, pos=QPoint(round(timeline.x_of(frame + 0.5)), _RULER_Y))
        self.wait_for_frame()

    def set_limb(self, limb, level):
        """Click the body diagram where a limb ends."""
        diagram = self.app.feature(PeopleFeature).panel.limbs.diagram
        self.qtbot.mouseClick(diagram, LEFT, pos=diagram.spot(limb, level).toPoint())

    def cancel_job(self):
        """Click Cancel beside the first job in the status bar."""
        self.qtbot.mouseClick(self.window.status_bar.rows[0].cancel, LEFT)

    def drop(self, path):
        """Drop a file or a folder on the window."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        self.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, NO_MODIFIER))
