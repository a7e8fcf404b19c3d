"""The window's worker processes. Each starts when it is first given a job."""

from PySide6.QtCore import QObject, Signal

from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.worker_client import WorkerClient


class Workers(QObject):
    """Three workers are shared, so that no kind of work waits for another kind.

    Attributes:
        files: Opens, imports and exports.
        models: Has the models loaded.
        background: Spreads corrections, and looks for doubts and cuts. The status bar does not show its jobs.
        listed: The workers whose jobs the status bar shows.
    """

    changed = Signal()
    """The jobs of a listed worker have changed."""

    def __init__(self, messages: Messages) -> None:
        super().__init__()
        self._messages = messages
        self.listed: list[WorkerClient] = []
        self.files = self.add(WorkerClient())
        self.models = self.add(WorkerClient())
        self.background = WorkerClient()
        self.background.failed.connect(messages.show_error)

    def add(self, worker: WorkerClient) -> WorkerClient:
        """Show a worker's jobs in the status bar, and its failures to the user."""
        self.listed.append(worker)
        worker.changed.connect(self.changed)
        worker.failed.connect(self._messages.show_error)
        return worker

    def stop_shared(self) -> None:
        for worker in (self.files, self.models, self.background):
            worker.stop()
