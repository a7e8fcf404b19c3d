"""Back the project up in the background, check it, restore it, and erase a person from it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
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
_LATER_SECONDS = 60


class BackupController(QObject):
    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self._damaged: Path | None = None
        self.worker = app.workers.add(WorkerClient(idle=True, lingers=False))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._back_up_if_due)
        app.state.project_closing.connect(self.worker.stop)
        app.state.project_changed.connect(self._watch)
        app.opener.damage_found.connect(self._offer_backups)

    @property
    def folder(self) -> Path | None:
        """The project that last failed to open, or else the open one."""
        return self._damaged or (self._app.state.project.folder if self._app.state.project else None)

    def back_up(self) -> None:
        self._submit_backup(tell=True)

    def check(self) -> None:
        def show(found: IntegrityReport) -> None:
            lines = [f"Backup of {backup.title}" for backup in backups.list_backups(folder)] if folder else []
            NoticeDialog(
                self._app.window, "Check the project", found.verdict, [*found.problems, *found.notes, *lines]
            ).show()
            self._heed(found)

        if folder := self.folder:
            self.worker.submit(JobHandle("Checking the project", IntegrityCheckRequest(folder), on_done=show))

    def ask_to_restore(self) -> None:
        if not (folder := self.folder):
            return
        if not (listed := backups.list_backups(folder)):
            state = "is damaged, and is left as it is. It has" if self._damaged else "has"
            self._app.messages.show_error(f"{folder}: {state} no backup. Put back a copy of your own.")
            return
        options = {backup: (backup.title, f"{backup.path.stat().st_size / 1e6:,.1f} MB") for backup in listed}
        dialog = Chooser(
            self._app.window, "Restore a backup", options, lambda backup: self._restore(folder, backup), ok="Restore"
        )
        state = f"{folder.name} is damaged. " * bool(self._damaged)
        advice = (
            f"{state}Restoring takes it back to the time that you choose. What is there now is kept among the backups."
        )
        dialog.column.insertWidget(0, label(advice, wrap=True))
        dialog.search.hide()
        dialog.list.setFocus()
        dialog.open()

    def ask_to_erase(self) -> None:
        def confirm(person: Person) -> None:
            assert project
            dialog = EraseDialog(self._app.window, person.name, remains := list_remaining_copies(project, person))
            dialog.accepted.connect(lambda: self._erase(person, remains))
            dialog.open()

        if project := self._app.state.project:
            present = project.people.everyone()
            options = {
                one: (one.name, one.anatomy.summary() if one in present else "Removed")
                for one in sorted(project.people.ever_known(), key=lambda one: one not in present)
            }
            Chooser(self._app.window, "Erase whom?", options, confirm, ok="Next").open()

    def _watch(self) -> None:
        self._damaged = None
        self._timer.start(1000 * FIRST_SECONDS) if self._app.state.project else self._timer.stop()

    def _back_up_if_due(self) -> None:
        project = self._app.state.project
        if project and project.is_usable and backups.is_due(project.folder):
            self._submit_backup(tell=False)
            self._timer.start(round(1000 * backups.INTERVAL.total_seconds()))
        else:
            self._timer.start(1000 * _LATER_SECONDS)

    def _submit_backup(self, tell: bool) -> None:
        def done(found: IntegrityReport) -> None:
            if tell and not found.damage:
                self._app.messages.show("The project is backed up, in its own folder.")
            self._heed(found)

        if project := self._app.state.project:
            self.worker.submit(JobHandle("Backing up", BackupRequest(project.folder), on_done=done))

    def _heed(self, found: IntegrityReport) -> None:
        if found.damage:
            if (project := self._app.state.project) and project.folder == found.damage.path.parent:
                project.note_damage(found.damage)
            self._app.messages.show_error(str(found.damage))

    def _offer_backups(self, damage: DamagedProject) -> None:
        self._damaged = damage.path.parent
        self._app.actions.update()
        self.ask_to_restore()

    def _restore(self, folder: Path, backup: Backup) -> None:
        was_open = self._app.state.project and self._app.state.project.folder == folder
        with self._alone():
            try:
                message = backups.restore_backup(folder, backup)
                was_open = True
            finally:
                if was_open:
                    self._app.opener.open(folder)
            self._app.messages.show(message)

    def _erase(self, person: Person, remains: Sequence[str]) -> None:
        if not (project := self._app.state.project):
            return
        folder = project.folder
        with self._alone():
            try:
                with Project(folder, writable=True) as alone:
                    alone.erasure.erase(person)
            finally:
                self._app.opener.open(folder)
            NoticeDialog(self._app.window, "Erased", f"{person.name} is erased. See to these yourself:", remains).show()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Nothing of ours has a project open in the block, and the window waits for it."""
        QGuiApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        with ExitStack() as stack, self._app.messages.reporting_errors():
            stack.callback(QGuiApplication.restoreOverrideCursor)
            self._app.workers.stop_shared()
            self._app.state.use_project(None)
            yield
