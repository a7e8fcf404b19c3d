"""Track everyone in all of the project's videos, one after another."""

from PySide6.QtCore import QObject, QTimer, Signal

from limbwise.app import batch_proposals
from limbwise.app.jobs.tracking.requests import TrackPeopleRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobStatus
from limbwise.store import video_state
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video


class TrackingQueue(QObject):
    """Each kept range is a job and an undo step of its own. A video that fails is skipped, and Cancel stops all."""

    changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.videos: list[Video] = []
        """The videos still to do. The first is being tracked."""
        self._failed_names: list[str] = []

    def start(self) -> None:
        if (project := self._app.state.project) and not self.videos:
            self.videos = batch_proposals.list_pending_videos(project)
            self._failed_names = []
            self._run_next(project)

    def _run_next(self, project: Project) -> None:
        if self._app.state.project is not project:
            self.videos = []
            return
        request = self._find_next_request(project)
        self.changed.emit()
        if request is None:
            self._report()
            return
        video = self.videos[0]

        def end(status: JobStatus) -> None:
            if status is JobStatus.DONE:
                batch_proposals.record_done(project, request)
            video_state.record_progress(project, video)
            QTimer.singleShot(0, self, lambda: self._continue_after(status, project))

        self._app.inference.run_recorded(f"Track everyone in {video.name}", video.id, request, on_end=end)

    def _find_next_request(self, project: Project) -> TrackPeopleRequest | None:
        """Drop finished videos from the front of the queue, and return the next piece of work."""
        while self.videos:
            if requests := batch_proposals.list_pending_requests(project, self.videos[0], self._app.inference.settings):
                return requests[0]
            self.videos.pop(0)
        return None

    def _continue_after(self, status: JobStatus, project: Project) -> None:
        if status in (JobStatus.CANCELLED, JobStatus.STOPPED):
            self.videos = []
            self.changed.emit()
            return
        if status is JobStatus.FAILED:
            self._failed_names.append(self.videos.pop(0).name)
        self._run_next(project)

    def _report(self) -> None:
        if failed := ", ".join(self._failed_names):
            self._app.messages.show_error(
                f"All videos have their proposals, but for {failed}. Open one and track it to see why."
            )
        else:
            self._app.messages.show("All videos have their proposals.")
