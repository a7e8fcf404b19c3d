"""Keep a view's job up to date without piling jobs up: the latest request wins."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from limbwise.app.window.state.worker_client import JobHandle, JobStatus, WorkerClient


class LatestRequest(QObject):
    """Runs one job at a time. All requests made while it runs are served by a single job after it.

    Args:
        worker: Runs the jobs.
        make_job: Called just before a job is submitted, so that it asks for what is wanted by then. It returns None
            if there is nothing to do.
        rest_ms: A pause between one job and the next, which leaves the worker time for other jobs.
    """

    ended = Signal()
    """A job has ended, for whatever reason."""

    def __init__(self, worker: WorkerClient, make_job: Callable[[], JobHandle[Any] | None], rest_ms: int = 0) -> None:
        super().__init__()
        self._worker = worker
        self._make_job = make_job
        self._rest_ms = rest_ms
        self._job: JobHandle[Any] | None = None
        self._is_pending = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.request)

    @property
    def is_busy(self) -> bool:
        """Whether a job is running, or is about to."""
        return self._job is not None or self._timer.isActive()

    def request(self) -> None:
        """Run the job now, or else when the running one has ended."""
        self._timer.stop()
        self._is_pending = self._job is not None
        if not self._job and (job := self._make_job()):
            self._submit(job)

    def request_later(self, delay_ms: int) -> None:
        """Request the job once this long has passed without another request."""
        self._timer.start(delay_ms)

    def cancel(self) -> None:
        """Drop the running job and any waiting request. The job's answer is never delivered."""
        self._timer.stop()
        self._is_pending = False
        if self._job:
            self._worker.cancel(self._job)

    def _submit(self, job: JobHandle[Any]) -> None:
        on_end = job.on_end

        def end(status: JobStatus) -> None:
            self._job = None
            on_end(status)
            self._serve_pending(status)
            self.ended.emit()

        job.on_end = end
        self._job = job
        self._worker.submit(job)

    def _serve_pending(self, status: JobStatus) -> None:
        is_pending = self._is_pending
        self._is_pending = False
        if not is_pending or self._timer.isActive():
            return
        if status is JobStatus.DONE and not self._rest_ms:
            self.request()
        else:  # The worker may be in the middle of stopping, and cannot take a job yet.
            self.request_later(self._rest_ms)
