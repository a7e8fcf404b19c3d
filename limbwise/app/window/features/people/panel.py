"""The panel for the selected person."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QStackedWidget

from limbwise.annotation.definitions import definition
from limbwise.app.window.actions import Actions
from limbwise.app.window.casting import Casting
from limbwise.app.window.editing import Editing
from limbwise.app.window.panels.keypoint_list import KeypointList
from limbwise.app.window.panels.limbs import Limbs
from limbwise.app.window.panels.suggestion import Suggestion
from limbwise.app.window.session import Session
from limbwise.app.window.widgets import STRETCH, ActionButton, Panel, ShortenedLabel, TextField, column, label, row


class PersonPanel(QStackedWidget):
    def __init__(self, session: Session, editing: Editing, casting: Casting, actions: Actions) -> None:
        super().__init__()
        self._session, self._editing = session, editing
        self._named: int | None = None
        self.name = TextField("Pseudonym")
        self.name.setObjectName("name")
        self.name.setToolTip("A pseudonym. Click to change it.")
        self.name.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.name.setMaxLength(100)
        self.name.editingFinished.connect(self._rename)
        self.limbs, self.keypoints = Limbs(session, editing), KeypointList(session)
        self.suggestion = Suggestion(session, casting, actions)
        self.meaning = label(style="muted", wrap=True)
        self._confirmed = ShortenedLabel("muted")
        self._undeclared = QFrame()
        self._undeclared.setLayout(
            row(label("Anatomy not declared", "warning"), STRETCH, ActionButton(actions["intact"]))
        )
        self._confirmed.setFixedHeight(self._undeclared.sizeHint().height())  # So the diagram stays under the mouse.

        states = (ActionButton(actions[name], wide=True) for name in ("visible", "occluded", "outside", "delete"))
        layout = column(
            self.name,
            self._undeclared,
            self._confirmed,
            self.limbs,
            self.suggestion,
            row(label("Keypoints", "heading"), STRETCH, ActionButton(actions["accept"], "primary", "accept")),
            self.keypoints,
            self.meaning,
            row(*states, gap=4),
            margin=12,
        )
        layout.setStretchFactor(self.keypoints, 1)
        page = Panel("side")
        page.setLayout(layout)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(page)

        nobody = label("Nobody is selected.\n\nPeople appear here once they are found or added.", "muted", wrap=True)
        nobody.setAlignment(Qt.AlignmentFlag.AlignCenter)
        nobody.setMargin(24)
        self.addWidget(nobody)
        self.addWidget(scroller)
        self.setFixedWidth(page.minimumSizeHint().width() + 16)
        session.changed.connect(self._show)

    def _show(self) -> None:
        pose, project = self._session.pose, self._session.project
        self.setCurrentIndex(pose is not None)
        if not (pose and project):
            return
        if not self.name.isModified() or self._named != pose.track.id:
            self._named = pose.track.id
            if self.name.text() != pose.track.name:
                self.name.setText(pose.track.name)
        point = self._session.point
        self.meaning.setText(f"{definition(point)}." if point else "")
        self.meaning.setVisible(point is not None)
        person, declared = pose.track.person, pose.track.anatomy.declared
        self._undeclared.setVisible(not declared)
        self._confirmed.setVisible(declared)
        if person and declared:
            self._confirmed.show_text(
                f"Anatomy signed off by {', '.join(project.people.confirmed_by(person.id)) or 'nobody yet'}"
            )

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self._editing.rename(self.name.text())
        self.name.clearFocus()
