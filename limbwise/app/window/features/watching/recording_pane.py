"""One half of the comparison: the choice of recording, its picture, and the controls that line it up."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QWidget

from limbwise.app.window.features.watching.comparison import Comparison
from limbwise.app.window.features.watching.recording import Recording, Subject
from limbwise.app.window.features.watching.recording_view import RecordingView, ViewOptions
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column, row

_MIN_CHOICE_LETTERS = 16


class RecordingPane(QWidget):
    """`side` is "left" or "right", and goes into the names of its controls."""

    def __init__(
        self, comparison: Comparison, recording: Recording, subjects: Sequence[Subject], options: ViewOptions, side: str
    ) -> None:
        super().__init__()
        self._comparison = comparison
        self._recording = recording
        self._subjects = subjects
        self.choice = _make_choice(f"Recording on the {side}")
        self.choice.addItems([subject.title for subject in subjects])
        self.choice.activated.connect(self._choose_subject)
        self.view = RecordingView(recording, options, f"Picture on the {side}")
        mirror = QCheckBox("Mirror")
        mirror.setToolTip("Flip this picture, for someone who walks the other way")
        mirror.setAccessibleName(f"Mirror the picture on the {side}")
        mirror.toggled.connect(self.view.set_mirrored)

        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(f"Frame on the {side}")
        self.slider.setToolTip("Move only this recording, until both show the same moment")
        self.slider.valueChanged.connect(lambda frame: comparison.move_one(recording, frame))
        self._frame_text = label()
        self._frame_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("Frame 00,000"))
        self.contacts = _make_choice(f"Foot contact on the {side}")
        self.contacts.activated.connect(lambda at: comparison.line_up_on_contact(recording, recording.contacts[at]))

        moving = row(
            label("Line up by hand", "muted"),
            self._make_step_button(f"Only the {side} one frame back", "previous", -1),
            self.slider,
            self._make_step_button(f"Only the {side} one frame on", "next", 1),
            self._frame_text,
        )
        heading = row(self.choice, mirror)
        heading.setStretchFactor(self.choice, 1)
        self.setLayout(column(heading, self.view, moving, self.contacts))
        moving.setStretchFactor(self.slider, 1)
        recording.changed.connect(self._show_recording)
        recording.player.moved.connect(self._show_frame)

    def _make_step_button(self, text: str, icon: str, step: int) -> ActionButton:
        action = QAction(text, self)
        action.triggered.connect(lambda: self.slider.setValue(self.slider.value() + step))
        return ActionButton(action, "flat", icon)

    def _choose_subject(self, position: int) -> None:
        self._recording.show(self._subjects[position])
        self._comparison.line_up()

    def _show_recording(self) -> None:
        recording = self._recording
        if recording.subject:
            self.choice.setCurrentIndex(self._subjects.index(recording.subject))
        self.contacts.clear()
        self.contacts.setPlaceholderText(recording.remark or "Or line up on a foot contact")
        self.contacts.setToolTip(recording.remark or "The other side goes to the same foot's nearest contact")
        self.contacts.addItems(
            [f"{contact.side.capitalize()} foot contact, frame {contact.frame:,}" for contact in recording.contacts]
        )
        self.contacts.setEnabled(bool(recording.contacts))
        self._show_frame()

    def _show_frame(self) -> None:
        player = self._recording.player
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(player.count - 1, 0))
            self.slider.setValue(player.wanted)
        self._frame_text.setText(f"Frame {player.wanted:,}")
        frames = [contact.frame for contact in self._recording.contacts]
        self.contacts.setCurrentIndex(frames.index(player.wanted) if player.wanted in frames else -1)


def _make_choice(name: str) -> QComboBox:
    """Make a list to choose from, which a long entry does not widen."""
    choice = QComboBox(minimumContentsLength=_MIN_CHOICE_LETTERS)
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choice.setAccessibleName(name)
    return choice
