"""Read labels in the background, ask how to take them, and write them a slice at a time."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QProgressDialog

from limbwise.app.jobs.exchange.requests import ReadImportRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.window.features.exchange.import_dialog import ImportDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.notice import NoticeDialog
from limbwise.app.window.widgets.results_dataset import ask_for_dataset_or_show_error
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.importing.apply import ImportOptions, apply_import, remembered_names
from limbwise.io.importing.archive import discard_unpacked
from limbwise.io.importing.summary import ImportSummary
from limbwise.io.registry import list_import_suffixes
from limbwise.store import video_state
from limbwise.store.project import Project

SUFFIXES = tuple(list_import_suffixes())
_SLICE_SECONDS = 0.05


class ImportController(QObject):
    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self._writing: tuple[Task[ImportSummary], QProgressDialog] | None = None
        app.state.project_closing.connect(self._stop)

    @property
    def is_busy(self) -> bool:
        return self._writing is not None

    def ask_for_file(self) -> None:
        kinds = f"Labels and results ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
        if name := QFileDialog.getOpenFileName(self._app.window, "Import labels", self._app.last_folder.get(), kinds)[
            0
        ]:
            self.read(self._app.last_folder.remember(name))

    def ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self._app.window, "Import a folder of labels", self._app.last_folder.get()
        ):
            self.read(self._app.last_folder.remember(name))

    def read(self, path: Path, dataset: Path | None = None) -> None:
        def fail(message: str) -> None:
            retry = partial(self.read, path)
            QTimer.singleShot(
                0, self, lambda: ask_for_dataset_or_show_error(app.window, app.state, app.messages, message, retry)
            )

        def ask(incoming: ImportBundle) -> None:
            if not project or app.state.project is not project:
                discard_unpacked(incoming.unpacked)
                return
            known, store = remembered_names(project), project
            dialog = ImportDialog(
                self._app.window, incoming, known, app.state.annotator, lambda t: self._take(store, incoming, t)
            )
            dialog.rejected.connect(lambda: discard_unpacked(incoming.unpacked))
            dialog.open()

        app = self._app
        if project := app.state.project or (app.state.project if app.opener.open(app.opener.destination) else None):
            self._app.workers.files.submit(
                JobHandle(
                    f"Reading {path.name}",
                    ReadImportRequest(project.folder, path.absolute(), dataset),
                    on_done=ask,
                    on_failure=fail,
                )
            )

    def _take(self, project: Project, incoming: ImportBundle, terms: ImportOptions) -> None:
        """The window waits, so that nothing is edited between matching a pose and writing it."""
        bar = QProgressDialog(self._app.window, maximum=1000, autoReset=False, autoClose=False)
        bar.setWindowTitle("Import")
        bar.setLabel(label("Importing…"))
        bar.setWindowModality(Qt.WindowModality.WindowModal)
        bar.canceled.connect(self._cancel)
        self._writing = apply_import(project, incoming, terms), bar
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
            self._app.messages.show_error(str(error))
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
        app = self._app
        if self._writing and app.state.project:
            self._stop()
            app.state.reload_videos()
            app.messages.show("The import stopped part way. Undo removes it, and importing again adds the rest.")

    def _show(self, taken: ImportSummary) -> None:
        app, project = self._app, self._app.state.project
        assert project
        if not taken.videos:  # All of it was erased before, so its pictures must not stay either.
            discard_unpacked(taken.incoming.unpacked)
        for video in taken.videos:
            video_state.record_progress(project, project.videos.get(video))
        if not taken.videos or (app.state.video and app.state.video.id in taken.videos):
            app.state.show_video(app.state.video.id if app.state.video else None)
        else:
            app.state.show_video(taken.videos[0], next(iter(project.poses.frames_in_use(taken.videos[0], True)), 0))
        app.messages.show(taken.summary())
        if details := taken.details():
            NoticeDialog(self._app.window, "Imported", taken.summary(), details).show()
