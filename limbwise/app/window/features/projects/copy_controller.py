"""Copy a project: out to share it, or onto this computer from a place where it cannot be edited."""

import itertools
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog

from limbwise.app.jobs.backup.requests import CopyProjectRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets.controls import label, ok_or_cancel
from limbwise.app.window.widgets.layout import column
from limbwise.filesystem.atomic import reporting_write_errors
from limbwise.store.db.location import describe_sharing


class CopyController:
    """Asks where a copy of a project is to go, and makes it in the background."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        app.opener.local_copy_needed.connect(self._offer_local_copy)

    def ask_to_copy(self) -> None:
        app = self._app
        project = app.state.project
        if project and (name := QFileDialog.getSaveFileName(app.window, "Name the copy's folder")[0]):
            note = f"Copied the project to {name}. Its videos stay where they are."
            request = CopyProjectRequest(project.folder, Path(name))
            app.workers.files.submit(JobHandle("Copying", request, on_done=lambda _: app.messages.show(note)))

    def _offer_local_copy(self, folder: Path) -> None:
        app = self._app
        out = self._choose_free_folder(folder.name)

        def open_copy(_: None) -> None:
            if app.opener.open(out):
                app.messages.show(f"This is a copy, in {out}. To share your work, choose File > Copy the project to.")

        def copy() -> None:
            app.workers.files.submit(JobHandle("Copying", CopyProjectRequest(folder, out), on_done=open_copy))

        with app.messages.reporting_errors(), reporting_write_errors(out.parent):
            out.parent.mkdir(parents=True, exist_ok=True)
        dialog = QDialog(app.window)
        dialog.setWindowTitle("Edit a copy on this computer?")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setMinimumWidth(520)
        text = (
            f"{folder.name} is {describe_sharing(folder)}, where editing it could lose work.\n\n"
            f"Limbwise can copy it to {out}, and open that. The original and the videos stay as they are."
        )
        dialog.setLayout(column(label(text, wrap=True), ok_or_cancel(dialog, "Copy and open"), margin=14))
        dialog.accepted.connect(copy)
        dialog.open()

    def _choose_free_folder(self, name: str) -> Path:
        opener = self._app.opener
        names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
        folders = (opener.projects_folder / candidate for candidate in names)
        return next(folder for folder in folders if not folder.exists() and folder != opener.sample_folder)
