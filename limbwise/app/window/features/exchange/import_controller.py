"""Import labels: read the file in a worker, ask how to take it, and write it while the window shows progress."""

import time
from dataclasses import dataclass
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
from limbwise.io.bundle import ASK_FOR_VIDEO, ImportBundle
from limbwise.io.importing.apply import ImportOptions, apply_import, read_remembered_names
from limbwise.io.importing.archive import discard_unpacked
from limbwise.io.importing.summary import ImportSummary
from limbwise.io.registry import list_import_suffixes
from limbwise.store import video_state
from limbwise.store.project import Project

SUFFIXES = tuple(list_import_suffixes())
_SLICE_SECONDS = 0.05
"""How long the import writes before the window gets a turn."""
_PROGRESS_STEPS = 1000


@dataclass(frozen=True)
class _RunningImport:
    project: Project
    task: Task[ImportSummary]
    progress_dialog: QProgressDialog


class ImportController(QObject):
    """Only the window may write to its project, so the writing is done here, a slice at a time."""

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self._running: _RunningImport | None = None
        app.state.project_closing.connect(self._stop)

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def ask_for_file(self) -> None:
        app = self._app
        patterns = " ".join(f"*{suffix}" for suffix in SUFFIXES)
        file_filter = f"Labels and results ({patterns});;All files (*)"
        path, _ = QFileDialog.getOpenFileName(app.window, "Import labels", app.last_folder.get(), file_filter)
        if path:
            self.read(app.last_folder.remember(path))

    def ask_for_folder(self) -> None:
        app = self._app
        if path := QFileDialog.getExistingDirectory(app.window, "Import a folder of labels", app.last_folder.get()):
            self.read(app.last_folder.remember(path))

    def read(self, path: Path, dataset: Path | None = None, video: Path | None = None) -> None:
        """Start importing a file or folder.

        `dataset` is the COCO file that a model's results were made for, and `video` has the pictures as its frames.
        """
        app = self._app
        if not app.state.project:
            app.opener.open(app.opener.destination)
        if project := app.state.project:
            request = ReadImportRequest(project.folder, path.absolute(), dataset, video, with_previews=True)
            job = JobHandle(
                f"Reading {path.name}",
                request,
                on_done=partial(self._ask_for_options, project, request),
                on_failure=partial(self._handle_failure, request),
            )
            app.workers.files.submit(job)

    def _handle_failure(self, request: ReadImportRequest, message: str) -> None:
        app = self._app
        if message.endswith(ASK_FOR_VIDEO):
            ask = partial(self._ask_for_missing_video, request, message.removesuffix(ASK_FOR_VIDEO))
        else:
            retry = partial(self.read, request.path, video=request.video)
            ask = partial(ask_for_dataset_or_show_error, app.window, app.state, app.messages, message, retry)
        QTimer.singleShot(0, self, ask)  # The failed job must end before a dialog blocks the window.

    def _ask_for_missing_video(self, request: ReadImportRequest, cause: str) -> None:
        if video := self._choose_video("The labels have no pictures. Choose the video that they are of"):
            self.read(request.path, request.dataset, video)
        else:
            self._app.messages.show_error(f"{cause}Put the pictures beside the labels, or choose their video.")

    def _choose_video(self, title: str) -> Path | None:
        """Ask for a video, starting at the open one. Return None if the project has been closed meanwhile."""
        app = self._app
        project = app.state.project
        start = app.last_folder.get()
        if project and app.state.video:
            start = str(project.videos.candidate_sources(app.state.video.id)[0].path)
        name, _ = QFileDialog.getOpenFileName(app.window, title, start, "All files (*)")
        return Path(name) if name and app.state.project is project else None

    def _ask_for_options(self, project: Project, request: ReadImportRequest, bundle: ImportBundle) -> None:
        app = self._app
        if app.state.project is not project:
            discard_unpacked(bundle.unpacked)
            return
        start = partial(self._start_writing, project, bundle)
        dialog = ImportDialog(app.window, bundle, read_remembered_names(project), app.state.annotator, start)
        dialog.rejected.connect(lambda: discard_unpacked(bundle.unpacked))
        dialog.video_wanted.connect(lambda: self._read_as_frames(dialog, request))
        dialog.open()

    def _read_as_frames(self, dialog: ImportDialog, request: ReadImportRequest) -> None:
        if video := self._choose_video("Choose the video that the pictures were taken from"):
            dialog.reject()
            self.read(request.path, request.dataset, video)

    def _start_writing(self, project: Project, bundle: ImportBundle, options: ImportOptions) -> None:
        """Block the window, so that nothing is edited between matching a pose and writing it."""
        dialog = QProgressDialog(self._app.window, maximum=_PROGRESS_STEPS, autoReset=False, autoClose=False)
        dialog.setWindowTitle("Import")
        dialog.setLabel(label("Importing…"))
        dialog.setWindowModality(Qt.WindowModality.WindowModal)
        dialog.canceled.connect(self._cancel)
        self._running = _RunningImport(project, apply_import(project, bundle, options), dialog)
        self._write_slice()

    def _write_slice(self) -> None:
        running = self._running
        if not running:
            return
        deadline = time.monotonic() + _SLICE_SECONDS
        try:
            progress = next(running.task)
            while time.monotonic() < deadline:
                progress = next(running.task)
        except StopIteration as finished:
            self._stop()
            self._show_summary(running.project, finished.value)
        except LimbwiseError as error:
            self._cancel()
            self._app.messages.show_error(str(error))
        except BaseException:
            self._cancel()
            raise
        else:
            fraction = progress.done / progress.total if progress.total else 1
            running.progress_dialog.show()
            running.progress_dialog.setValue(round(fraction * (_PROGRESS_STEPS - 1)))
            QTimer.singleShot(0, self, self._write_slice)

    def _stop(self) -> None:
        if running := self._running:
            self._running = None
            running.task.close()
            running.progress_dialog.hide()
            running.progress_dialog.deleteLater()

    def _cancel(self) -> None:
        if self._running:
            self._stop()
            self._app.state.reload_videos()
            self._app.messages.show("The import stopped part way. Undo removes it, and importing again adds the rest.")

    def _show_summary(self, project: Project, summary: ImportSummary) -> None:
        if not summary.videos:  # All of it was erased before, so its pictures must not stay either.
            discard_unpacked(summary.bundle.unpacked)
        for video_id in summary.videos:
            video_state.record_progress(project, project.videos.get(video_id))
        self._show_imported_video(project, summary.videos)
        self._app.messages.show(summary.summary())
        if details := summary.details():
            NoticeDialog(self._app.window, "Imported", summary.summary(), details).show()

    def _show_imported_video(self, project: Project, video_ids: list[int]) -> None:
        """Stay on the open video if the import touched it, or touched none. Otherwise go to the first new pose."""
        state = self._app.state
        open_id = state.video.id if state.video else None
        if not video_ids or open_id in video_ids:
            state.show_video(open_id)
        else:
            frames = project.poses.frames_in_use(video_ids[0], proposals=True)
            state.show_video(video_ids[0], next(iter(frames), 0))
