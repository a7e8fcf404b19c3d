"""Back the project up in the background, check it, restore it, and erase a person from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from limbwise.app.jobs.backup.requests import BackupRequest, IntegrityCheckRequest, IntegrityReport
from limbwise.app.remaining_copies import list_remaining_copies
from limbwise.app.window.features.backup.erase_dialog import EraseDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle, WorkerClient
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.notice import NoticeDialog
from limbwise.core.pose import Person
from limbwise.errors import DamagedProject
from limbwise.store.db import backups
from limbwise.store.db.backups import Backup
from limbwise.store.project import Project

FIRST_SECONDS = 20
"""From opening a project to its first backup, if one is due. By then the models have loaded."""
_POLL_INTERVAL = timedelta(minutes=1)
_RESTORE_ADVICE = "Restoring takes it back to the time that you choose. What is there now is kept among the backups."


class BackupController(QObject):
    """Backs up and checks in a worker of the lowest priority. Restoring and erasing close the project meanwhile."""

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self._damaged_folder: Path | None = None
        self.worker = app.workers.add(WorkerClient(idle=True, lingers=False))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._back_up_if_due)
        app.state.project_closing.connect(self.worker.stop)
        app.state.project_changed.connect(self._follow_project)
        app.opener.damage_found.connect(self._offer_backups)

    @property
    def folder(self) -> Path | None:
        """The project to check or restore: one that has just failed to open, or else the open one."""
        project = self._app.state.project
        return self._damaged_folder or (project.folder if project else None)

    def back_up(self) -> None:
        self._submit_backup(announce=True)

    def check(self) -> None:
        if folder := self.folder:
            on_done = partial(self._show_report, folder)
            self.worker.submit(JobHandle("Checking the project", IntegrityCheckRequest(folder), on_done=on_done))

    def ask_to_restore(self) -> None:
        folder = self.folder
        if not folder:
            return
        available = backups.list_backups(folder)
        if not available:
            cause = "is damaged, and is left as it is. It has no backup" if self._damaged_folder else "has no backup"
            self._app.messages.show_error(f"{folder}: {cause}. Put back a copy of your own.")
            return
        options = {backup: (backup.title, f"{backup.path.stat().st_size / 1e6:,.1f} MB") for backup in available}
        dialog = Chooser(self._app.window, "Restore a backup", options, partial(self._restore, folder), ok="Restore")
        advice = f"{folder.name} is damaged. {_RESTORE_ADVICE}" if self._damaged_folder else _RESTORE_ADVICE
        dialog.column.insertWidget(0, label(advice, wrap=True))
        dialog.search.hide()
        dialog.list.setFocus()
        dialog.open()

    def ask_to_erase(self) -> None:
        """Offer everyone whom the project has ever held, with those who were removed last."""
        if project := self._app.state.project:
            present = project.people.everyone()
            options = {
                person: (person.name, person.anatomy.summary() if person in present else "Removed")
                for person in sorted(project.people.ever_known(), key=lambda person: person not in present)
            }
            Chooser(self._app.window, "Erase whom?", options, partial(self._confirm_erasure, project), ok="Next").open()

    def _follow_project(self) -> None:
        self._damaged_folder = None
        if self._app.state.project:
            self._look_again_after(timedelta(seconds=FIRST_SECONDS))
        else:
            self._timer.stop()

    def _look_again_after(self, delay: timedelta) -> None:
        self._timer.start(delay // timedelta(milliseconds=1))

    def _back_up_if_due(self) -> None:
        project = self._app.state.project
        if project and project.is_usable and backups.is_due(project.folder):
            self._submit_backup(announce=False)
            self._look_again_after(backups.INTERVAL)
        else:
            self._look_again_after(_POLL_INTERVAL)

    def _submit_backup(self, *, announce: bool) -> None:
        def finish(report: IntegrityReport) -> None:
            if announce and not report.damage:
                self._app.messages.show("The project is backed up, in its own folder.")
            self._stop_edits_if_damaged(report)

        if project := self._app.state.project:
            self.worker.submit(JobHandle("Backing up", BackupRequest(project.folder), on_done=finish))

    def _show_report(self, folder: Path, report: IntegrityReport) -> None:
        backup_lines = [f"Backup of {backup.title}" for backup in backups.list_backups(folder)]
        lines = [*report.problems, *report.notes, *backup_lines]
        NoticeDialog(self._app.window, "Check the project", report.verdict, lines).show()
        self._stop_edits_if_damaged(report)

    def _stop_edits_if_damaged(self, report: IntegrityReport) -> None:
        if report.damage:
            project = self._app.state.project
            if project and project.folder == report.damage.path.parent:
                project.note_damage(report.damage)
            self._app.messages.show_error(str(report.damage))

    def _offer_backups(self, damage: DamagedProject) -> None:
        self._damaged_folder = damage.path.parent
        self._app.actions.update()
        self.ask_to_restore()

    def _restore(self, folder: Path, backup: Backup) -> None:
        project = self._app.state.project
        should_open = project is not None and project.folder == folder
        with self._project_closed():
            try:
                message = backups.restore_backup(folder, backup)
                should_open = True
            finally:
                if should_open:
                    self._app.opener.open(folder)
            self._app.messages.show(message)

    def _confirm_erasure(self, project: Project, person: Person) -> None:
        remaining_copies = list_remaining_copies(project, person)
        dialog = EraseDialog(self._app.window, person.name, remaining_copies)
        dialog.accepted.connect(lambda: self._erase(project.folder, person, remaining_copies))
        dialog.open()

    def _erase(self, folder: Path, person: Person, remaining_copies: Sequence[str]) -> None:
        with self._project_closed():
            try:
                with Project(folder, writable=True) as project:
                    project.erasure.erase(person)
            finally:
                self._app.opener.open(folder)
            summary = f"{person.name} is erased. See to these yourself:"
            NoticeDialog(self._app.window, "Erased", summary, remaining_copies).show()

    @contextmanager
    def _project_closed(self) -> Iterator[None]:
        """Close the project in the window and in every worker, and show a wait cursor until the block ends."""
        QGuiApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            with self._app.messages.reporting_errors():
                self._app.workers.stop_shared()
                self._app.state.use_project(None)
                yield
        finally:
            QGuiApplication.restoreOverrideCursor()
