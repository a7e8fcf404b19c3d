"""Read labels in the background, ask how to take them, and write them a slice at a time."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QProgressDialog, QWidget

from limbwise.annotation.formats.incoming import Incoming
from limbwise.annotation.importing.taking import Taken, Terms, remembered_names, take
from limbwise.annotation.store.project import Project
from limbwise.app.jobs import overnight
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.importing import discard
from limbwise.app.jobs.messages import ReadImport
from limbwise.app.window.dialogs.importer import ImportDialog
from limbwise.app.window.dialogs.notice import Notice
from limbwise.app.window.dialogs.results_dataset import ask_for_dataset_or_complain
from limbwise.app.window.documents import Documents
from limbwise.app.window.session import Session
from limbwise.app.window.widgets import label
from limbwise.app.window.worker_link import Running
from limbwise.errors import LimbwiseError

SUFFIXES = (".json", ".zip", ".yaml", ".yml", ".txt")
_SLICE_SECONDS = 0.05


class Importing(QObject):
    def __init__(self, session: Session, documents: Documents, window: QWidget) -> None:
        super().__init__()
        self._session, self._documents, self._window = session, documents, window
        self._writing: tuple[Task[Taken], QProgressDialog] | None = None
        session.project_closing.connect(self._stop)

    @property
    def is_busy(self) -> bool:
        return self._writing is not None

    def ask_for_file(self) -> None:
        kinds = f"Labels and results ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
        if name := QFileDialog.getOpenFileName(self._window, "Import labels", self._documents.start(), kinds)[0]:
            self.read(self._documents.chosen(name))

    def ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Import a folder of labels", self._documents.start()):
            self.read(self._documents.chosen(name))

    def read(self, path: Path, dataset: Path | None = None) -> None:
        def fail(message: str) -> None:
            retry = partial(self.read, path)
            QTimer.singleShot(0, self, lambda: ask_for_dataset_or_complain(self._window, session, message, retry))

        def ask(incoming: Incoming) -> None:
            if not project or session.project is not project:
                discard(incoming.unpacked)
                return
            known, store = remembered_names(project), project
            dialog = ImportDialog(
                self._window, incoming, known, session.annotator, lambda t: self._take(store, incoming, t)
            )
            dialog.rejected.connect(lambda: discard(incoming.unpacked))
            dialog.open()

        session = self._session
        if project := session.project or (session.project if self._documents.use_own() else None):
            self._documents.link.submit(
                Running(
                    f"Reading {path.name}",
                    ReadImport(project.folder, path.absolute(), dataset),
                    on_done=ask,
                    on_failure=fail,
                )
            )

    def _take(self, project: Project, incoming: Incoming, terms: Terms) -> None:
        """The window waits, so that nothing is edited between matching a pose and writing it."""
        bar = QProgressDialog(self._window, maximum=1000, autoReset=False, autoClose=False)
        bar.setWindowTitle("Import")
        bar.setLabel(label("Importing…"))
        bar.setWindowModality(Qt.WindowModality.WindowModal)
        bar.canceled.connect(self._cancel)
        self._writing = take(project, incoming, terms), bar
        self._go_on()

    def _go_on(self) -> None:
        if not self._writing:
            return
        (job, bar), stop = self._writing, time.monotonic() + _SLICE_SECONDS
        try:
            progress = next(job)
            while time.monotonic() < stop:
                progress = next(job)
        except StopIteration as end:
            self._stop()
            self._show(end.value)
        except BaseException as error:
            self._cancel()
            if not isinstance(error, LimbwiseError):
                raise
            self._session.complain(str(error))
        else:
            bar.show()
            bar.setValue(round(999 * progress.done / progress.total) if progress.total else 999)
            QTimer.singleShot(0, self, self._go_on)

    def _stop(self) -> None:
        if writing := self._writing:
            self._writing = None
            writing[0].close()
            writing[1].deleteLater()

    def _cancel(self) -> None:
        session = self._session
        if self._writing and session.project:
            self._stop()
            session.show_video(
                session.video.id if session.video else next((v.id for v in session.project.videos.all()), None)
            )
            session.told.emit("The import stopped part way. Undo removes it, and importing again adds the rest.", False)

    def _show(self, taken: Taken) -> None:
        session, project = self._session, self._session.project
        assert project
        if not taken.videos:  # All of it was erased before, so its pictures must not stay either.
            discard(taken.incoming.unpacked)
        for video in taken.videos:
            overnight.note_progress(project, project.videos.get(video))
        if not taken.videos or (session.video and session.video.id in taken.videos):
            session.show_video(session.video.id if session.video else None)
        else:
            session.show_video(taken.videos[0], next(iter(project.poses.frames_in_use(taken.videos[0], True)), 0))
        session.told.emit(taken.summary(), False)
        if details := taken.details():
            Notice(self._window, "Imported", taken.summary(), details).show()
