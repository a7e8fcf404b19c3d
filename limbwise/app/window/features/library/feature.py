"""Plug the model library and the model settings into the window."""

from limbwise.app.window.features.library.actions import add_library_actions
from limbwise.app.window.features.library.controller import LibraryController
from limbwise.app.window.features.library.dialog import ModelLibraryDialog
from limbwise.app.window.shell.context import AppContext


class LibraryFeature:
    """Adds the Models menu and the dialog of keypoint models."""

    def __init__(self, app: AppContext) -> None:
        self.controller = LibraryController(app)
        self.dialog = ModelLibraryDialog(app.window, self.controller)
        add_library_actions(app, self.dialog)
        app.slots.on_close.append(self.dialog.close)
