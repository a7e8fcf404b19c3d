"""The status bar: whether the work is saved, which models run where, and each job with its Cancel button."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QStatusBar

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle, WorkerClient
from limbwise.app.window.widgets.controls import ElidedLabel, label
from limbwise.app.window.widgets.layout import row

_MAX_JOBS_SHOWN = 3
_PROGRESS_STEPS = 1000


class JobRow(QFrame):
    """One job's progress bar, text and Cancel button."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[WorkerClient, JobHandle[Any]] | None = None
        self._text = ElidedLabel()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(90)
        self.cancel = QPushButton("Cancel")
        self.cancel.setStyleSheet("padding: 1px 8px")
        self.cancel.clicked.connect(self._cancel)
        layout = row(self._bar, self._text, self.cancel, 6)
        layout.setStretchFactor(self._text, 1)
        self.setLayout(layout)
        self.setMaximumWidth(460)

    def show_job(self, worker: WorkerClient, job: JobHandle[Any]) -> None:
        self._shown = worker, job
        self.show()
        self._text.show_text(_describe(job))
        self._bar.setAccessibleName(job.title)
        self.cancel.setAccessibleName(f"Cancel {job.title}")
        progress = job.progress
        if progress and progress.total > 0:
            self._bar.setRange(0, _PROGRESS_STEPS)
            self._bar.setValue(round(_PROGRESS_STEPS * progress.done / progress.total))
        else:
            self._bar.setRange(0, 0 if job.started else _PROGRESS_STEPS)  # Qt animates a bar with an empty range.
            self._bar.setValue(0)

    def clear(self) -> None:
        self._shown = None
        self.hide()

    def _cancel(self) -> None:
        if self._shown:
            worker, job = self._shown
            worker.cancel(job)


def _describe(job: JobHandle[Any]) -> str:
    if job.paused:
        return "Paused"
    if job.progress:
        return job.progress.text
    return job.title if job.started else f"Next: {job.title}"


class StatusBar(QStatusBar):
    """Shows a summary on the left, and the first few jobs on the right."""

    def __init__(self, app: AppContext) -> None:
        super().__init__(sizeGripEnabled=False)
        self._app = app
        self._summary = label(style="muted")
        self._summary.setContentsMargins(8, 4, 16, 4)
        self.addWidget(self._summary)
        self.rows = [JobRow() for _ in range(_MAX_JOBS_SHOWN)]
        for job_row in self.rows:
            self.addPermanentWidget(job_row, 1)
        for signal in (app.state.lists_changed, app.inference.settings_changed, app.workers.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._summary.setText(self._summarise())
        jobs = [(worker, job) for worker in self._app.workers.listed for job in worker.jobs]
        for index, job_row in enumerate(self.rows):
            if index < len(jobs):
                job_row.show_job(*jobs[index])
            else:
                job_row.clear()

    def _summarise(self) -> str:
        state = self._app.state
        if not (state.project and state.video):
            return ""
        inference = self._app.inference
        saved = "✓ Saved" if state.project.is_usable else "⚠ Edits are refused"
        models = f"Keypoints: {Path(inference.settings.keypoints).name}, masks: SAM 2.1 {inference.settings.sam}"
        if inference.device:
            models += f" on {inference.device.upper()}"
        return f"{saved}   ·   {state.annotator}   ·   {models}"
