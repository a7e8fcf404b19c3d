"""Two recordings side by side, with one set of controls that plays both."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QSlider, QWidget

from limbwise.app.window.features.watching.comparison import Comparison
from limbwise.app.window.features.watching.controller import SPEEDS, format_speed
from limbwise.app.window.features.watching.recording import Recording, Subject, list_subjects
from limbwise.app.window.features.watching.recording_pane import RecordingPane
from limbwise.app.window.features.watching.recording_view import ViewOptions
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.store.project import Project

_WINDOW_FRACTION = 0.95


class ComparisonDialog(QDialog):
    """It opens on the selected person at the frame on screen, beside the same person in another video."""

    def __init__(self, app: AppContext, project: Project) -> None:
        super().__init__(app.window)
        self.setWindowTitle("Side by side")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(app.window.size() * _WINDOW_FRACTION)
        subjects = list_subjects(project)
        left, right = Recording(app, project), Recording(app, project)
        comparison = self.comparison = Comparison(left, right)
        self._options = ViewOptions()
        self.panes = [
            RecordingPane(comparison, left, subjects, self._options, "left"),
            RecordingPane(comparison, right, subjects, self._options, "right"),
        ]
        self.clock = QSlider(Qt.Orientation.Horizontal)
        self.clock.setToolTip("Move both recordings")
        self.clock.setAccessibleName("Time in both recordings")
        self.clock.valueChanged.connect(lambda frames: comparison.go_to(frames * comparison.frame_seconds))
        # Space plays only from the shared slider, since elsewhere it works the control that has the focus.
        play = self._make_action("Play or pause both", comparison.play_or_pause, "Space", self.clock)
        self._play = ActionButton(play, "flat", "play")
        self._time_text = label()
        self._time_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("+000.00 s"))
        self.angles = self._make_switch("&Joint angles", self._options, "angles")
        self._lay_out()
        comparison.changed.connect(self._show_clock)
        app.state.project_closing.connect(self.reject)

        first = _find_selected(app, subjects)
        left.show(first, app.player.frame if app.state.is_open(first.video.id) else None)
        right.show(_choose_partner(first, subjects))
        comparison.line_up()
        self.clock.setFocus()

    def done(self, result: int) -> None:
        self.comparison.close()
        super().done(result)

    def _lay_out(self) -> None:
        comparison = self.comparison
        speed = QComboBox()
        speed.setAccessibleName("Speed")
        speed.addItems([format_speed(value) for value in SPEEDS])
        speed.currentIndexChanged.connect(lambda position: setattr(comparison, "speed", list(SPEEDS)[position]))
        back = self._make_action("Both one frame back", partial(comparison.step, -1), "A", self)
        on = self._make_action("Both one frame on", partial(comparison.step, 1), "D", self)
        transport = row(
            label("Both together", "heading"),
            ActionButton(back, "flat", "previous"),
            self._play,
            ActionButton(on, "flat", "next"),
            self.clock,
            self._time_text,
            button("Back to the lined-up moment", partial(comparison.go_to, 0)),
        )
        transport.setStretchFactor(self.clock, 1)
        options = row(
            label("Speed"),
            speed,
            self._make_switch("&Loop", comparison, "is_looping"),
            16,
            self._make_switch("&Follow the person", self._options, "follows"),
            self._make_switch("&Skeletons", self._options, "skeletons"),
            self.angles,
            STRETCH,
            button("Close", self.reject),
            gap=10,
        )
        panes = row(*self.panes, gap=12)
        layout = column(panes, 4, transport, options, margin=12)
        layout.setStretchFactor(panes, 1)
        for pane in self.panes:
            panes.setStretchFactor(pane, 1)
        self.setLayout(layout)

    def _make_action(self, text: str, run: Callable[[], None], key: str, scope: QWidget) -> QAction:
        """Make an action whose key works while the focus is within `scope`."""
        action = QAction(text, self, toolTip=f"{text}  ({key})", shortcut=QKeySequence(key))
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.triggered.connect(lambda: run())
        scope.addAction(action)
        return action

    def _make_switch(self, text: str, owner: object, attribute: str) -> QCheckBox:
        def switch(is_on: bool) -> None:
            setattr(owner, attribute, is_on)
            self.update()

        box = QCheckBox(text)
        box.setChecked(getattr(owner, attribute))
        box.toggled.connect(switch)
        return box

    def _show_clock(self) -> None:
        comparison = self.comparison
        start, stop = (round(limit / comparison.frame_seconds) for limit in comparison.limits)
        with QSignalBlocker(self.clock):
            self.clock.setRange(start, stop)
            self.clock.setValue(round(comparison.offset / comparison.frame_seconds))
        self._time_text.setText(f"{comparison.offset:+.2f} s")
        self._play.show_icon("pause" if comparison.is_playing else "play")


def _find_selected(app: AppContext, subjects: Sequence[Subject]) -> Subject:
    def rank(subject: Subject) -> tuple[bool, bool]:
        is_selected = subject.track is not None and subject.track.id == app.selection.track_id
        return is_selected, app.state.is_open(subject.video.id)

    return max(subjects, key=rank)


def _choose_partner(first: Subject, subjects: Sequence[Subject]) -> Subject:
    """Prefer the same person in the nearest other video. With only one video, compare it with itself."""
    person = first.track.person if first.track else None

    def rank(subject: Subject) -> tuple[bool, bool, int]:
        is_same_person = subject.track is not None and subject.track.person == person
        return subject.video != first.video, is_same_person, -abs(subject.video.id - first.video.id)

    return max(subjects, key=rank)
