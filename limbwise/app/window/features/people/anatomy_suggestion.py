"""For an undeclared person, what the model takes their anatomy to be. Nothing changes until someone confirms it."""

from limbwise.app.window.actions import Actions
from limbwise.app.window.casting import Casting
from limbwise.app.window.session import Session
from limbwise.app.window.widgets import ActionButton, Panel, label, row


class Suggestion(Panel):
    def __init__(self, session: Session, casting: Casting, actions: Actions) -> None:
        super().__init__("suggestion")
        self._session, self._casting = session, casting
        self.text, self.confirm = label(wrap=True), ActionButton(actions["confirm"])
        layout = row(self.text, self.confirm, margin=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()
        session.changed.connect(self._show)

    def _show(self) -> None:
        if anatomy := self._casting.suggestion():
            is_imported = self._session.pose and self._session.pose.track.anatomy.is_inferred
            self.text.setText(
                f"{'The imported labels imply' if is_imported else 'The model suggests'}: {anatomy.summary().lower()}."
            )
        self.setVisible(anatomy is not None)
