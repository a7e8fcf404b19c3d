"""The status bar: that the work is saved, which models run where, and each job with its Cancel."""

from pathlib import Path

from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QStatusBar

from limbwise.app.window.modelling import Modelling
from limbwise.app.window.session import Session
from limbwise.app.window.widgets import ShortenedLabel, label, row
from limbwise.app.window.worker_link import Running, WorkerLink

_MOST_JOBS = 3


class JobRow(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.running: tuple[WorkerLink, Running] | None = None
        self._text, self._bar = ShortenedLabel(), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(90)
        self.cancel = QPushButton("Cancel")
        self.cancel.setStyleSheet("padding: 1px 8px")
        self.cancel.clicked.connect(self._cancel)
        layout = row(self._bar, self._text, self.cancel, 6)
        layout.setStretchFactor(self._text, 1)
        self.setLayout(layout)
        self.setMaximumWidth(460)

    def show_job(self, running: tuple[WorkerLink, Running] | None) -> None:
        self.running = running
        self.setVisible(running is not None)
        if running:
            job, progress = running[1], running[1].progress
            self._text.show_text(progress.text if progress else job.title if job.started else f"Next: {job.title}")
            if job.paused:
                self._text.show_text("Paused")
            measured = progress is not None and progress.total > 0
            self._bar.setRange(0, 1000 if measured or not job.started else 0)
            self._bar.setValue(round(1000 * progress.done / progress.total) if progress and measured else 0)
            self._bar.setAccessibleName(job.title)
            self.cancel.setAccessibleName(f"Cancel {job.title}")

    def _cancel(self) -> None:
        if self.running:
            link, job = self.running
            link.cancel(job)


class Status(QStatusBar):
    def __init__(self, session: Session, modelling: Modelling, links: list[WorkerLink]) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._modelling, self._links = session, modelling, links
        self._summary = label(style="muted")
        self._summary.setContentsMargins(8, 4, 16, 4)
        self.addWidget(self._summary)
        self.rows = [JobRow() for _ in range(_MOST_JOBS)]
        for job_row in self.rows:
            self.addPermanentWidget(job_row, 1)
        for signal in (session.lists_changed, modelling.changed, *(link.changed for link in links)):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        choice, device = self._modelling.choice, self._modelling.device
        models = f"Keypoints: {Path(choice.keypoints).name}, masks: SAM 2.1 {choice.sam}" + (
            f" on {device.upper()}" if device else ""
        )
        saved = "✓ Saved" if not self._session.project or self._session.project.is_usable else "⚠ Edits are refused"
        self._summary.setText(f"{saved}   ·   {self._session.annotator}   ·   {models}" if self._session.video else "")
        jobs = [(link, job) for link in self._links for job in link.jobs]
        for index, job_row in enumerate(self.rows):
            job_row.show_job(jobs[index] if index < len(jobs) else None)
