"""Show the limbs and prostheses that a person seems to have. Nothing is declared until the user confirms it."""

from PySide6.QtGui import QAction

from limbwise.app.window.features.people.anatomy_controller import AnatomyController
from limbwise.app.window.state.selection import Selection
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import row


class AnatomySuggestion(Panel):
    """A line of text and a Confirm button, hidden while there is nothing to suggest."""

    def __init__(self, selection: Selection, anatomy: AnatomyController, confirm: QAction) -> None:
        super().__init__("suggestion")
        self._selection = selection
        self._anatomy = anatomy
        self.text = label(wrap=True)
        self.confirm = ActionButton(confirm)
        layout = row(self.text, self.confirm, margin=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()
        selection.changed.connect(self._refresh)

    def _refresh(self) -> None:
        pose = self._selection.pose
        suggested = self._anatomy.suggest()
        if pose and suggested:
            is_imported = pose.track.stated_anatomy.is_inferred and not pose.track.suggestions
            source = "The imported labels imply" if is_imported else "The model suggests"
            self.text.setText(f"{source}: {suggested.summary().lower()}.")
        self.setVisible(suggested is not None)
