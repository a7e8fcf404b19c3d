"""The inspector's section for the selected person's name and anatomy."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from limbwise.app.window.features.people.actions import PeopleActions
from limbwise.app.window.features.people.anatomy_controller import AnatomyController
from limbwise.app.window.features.people.anatomy_editor import AnatomyEditor
from limbwise.app.window.features.people.anatomy_suggestion import AnatomySuggestion
from limbwise.app.window.features.people.controller import PeopleController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import ElidedLabel, TextField, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.core.pose import Track

_MAX_NAME_LENGTH = 100


class PersonPanel(QWidget):
    """The pseudonym, who signed the anatomy off, the anatomy editor and the suggestion."""

    def __init__(
        self, app: AppContext, people: PeopleController, anatomy: AnatomyController, actions: PeopleActions
    ) -> None:
        super().__init__()
        self._state = app.state
        self._selection = app.selection
        self._people = people
        self._named_track_id: int | None = None

        self.name = TextField("Pseudonym")
        self.name.setObjectName("name")
        self.name.setToolTip("A pseudonym. Click to change it.")
        self.name.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.name.setMaxLength(_MAX_NAME_LENGTH)
        self.name.editingFinished.connect(self._rename)

        self._undeclared = QFrame()
        warning = label("Anatomy not declared", "warning")
        self._undeclared.setLayout(row(warning, STRETCH, ActionButton(actions.declare_intact)))
        self._signed_off = ElidedLabel("muted")
        # One replaces the other, and the diagram below must stay under the mouse when it does.
        self._signed_off.setFixedHeight(self._undeclared.sizeHint().height())

        self.limbs = AnatomyEditor(app.selection, anatomy)
        self.suggestion = AnatomySuggestion(app.selection, anatomy, actions.confirm)
        self.setLayout(column(self.name, self._undeclared, self._signed_off, self.limbs, self.suggestion))
        app.selection.changed.connect(self._refresh)

    def _refresh(self) -> None:
        project = self._state.project
        pose = self._selection.pose
        if not (project and pose):
            return
        track = pose.track
        self._show_name(track)
        self._undeclared.setVisible(not track.anatomy.declared)
        self._signed_off.setVisible(track.anatomy.declared)
        if track.person and track.anatomy.declared:
            names = ", ".join(project.people.confirmed_by(track.person.id))
            self._signed_off.show_text(f"Anatomy signed off by {names or 'nobody yet'}")

    def _show_name(self, track: Track) -> None:
        is_being_typed = self.name.isModified() and self._named_track_id == track.id
        self._named_track_id = track.id
        if not is_being_typed and self.name.text() != track.name:
            self.name.setText(track.name)

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self._people.rename(self.name.text())
        self.name.clearFocus()
