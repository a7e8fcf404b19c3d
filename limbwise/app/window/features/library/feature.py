"""Plug the model library and the model settings into the window."""

from limbwise.app.window.features.library.actions import add_library_actions
from limbwise.app.window.features.library.dialog import ModelLibraryDialog
from limbwise.app.window.shell.context import AppContext


class LibraryFeature:
    def __init__(self, app: AppContext) -> None:
        self.dialog = ModelLibraryDialog(app)
        add_library_actions(app, self.dialog)
        app.slots.on_close.append(self.dialog.close)
