"""Fine-tune on the project's labels in the background, and adopt a new model if it is better."""

from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.library import project_models
from limbwise.app.library.project_models import FineTunedModel
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle, JobStatus, WorkerClient
from limbwise.progress import TrainingProgress as Curves

_OPTIONS, _FRESH = "training", "poses since training"
_USUAL = {"every": 0, "minutes": 5, "by_time": False}


class TrainingController(QObject):
    changed = Signal()
    models_changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.worker = app.workers.add(WorkerClient(idle=True, lingers=False))
        self.worker.changed.connect(self._hear)
        self.options = dict(_USUAL)
        self.curves: Curves | None = None
        self.models: list[FineTunedModel] = []
        self.fresh = 0
        """How many poses have been labelled since the last run began."""
        self._counted: set[tuple[int, int]] = set()
        app.state.project_closing.connect(self.worker.stop)
        app.state.project_changed.connect(self._open)
        app.state.poses_labelled.connect(self._count)

    @property
    def job(self) -> JobHandle[Any] | None:
        return next(iter(self.worker.jobs), None)

    @property
    def is_unfinished(self) -> bool:
        return bool(self._app.state.project and project_models.has_unfinished_run(self._app.state.project.folder))

    def set_option(self, name: str, value: int) -> None:
        self.options[name] = value
        if project := self._app.state.project:
            with self._app.messages.reporting_errors():
                project.set_setting(_OPTIONS, self.options)
        self.changed.emit()

    def start(self) -> None:
        """Go on with a run that was cut short, or else begin one."""
        app, project, choice = self._app, self._app.state.project, self._app.inference.settings
        if not project or self.job:
            return
        if not self.is_unfinished:
            self._set_fresh(0)
            self._counted.clear()
        request = FineTuneRequest(
            project.folder, choice.keypoints, self.options["minutes"], bool(self.options["by_time"]), choice.device
        )

        def end(how: JobStatus) -> None:
            if how is JobStatus.CANCELLED:
                self.worker.stop()
                project_models.discard_unfinished_run(project.folder)
            elif how is JobStatus.DONE:
                QTimer.singleShot(0, self, self._start_if_due)

        self.curves = None
        with app.messages.reporting_errors():
            self.worker.submit(JobHandle("Starting to train", request, on_done=self._settle, on_end=end))

    def toggle_pause(self) -> None:
        if job := self.job:
            self.worker.pause(job, not job.paused)

    def cancel(self) -> None:
        if job := self.job:
            self.worker.cancel(job)
        elif project := self._app.state.project:
            project_models.discard_unfinished_run(project.folder)
        self.changed.emit()

    def use(self, model: FineTunedModel | None) -> None:
        """None goes back to the model that all projects start with."""
        if project := self._app.state.project:
            with self._app.messages.reporting_errors():
                project_models.activate_model(project, model)
            self._list()

    def _open(self) -> None:
        project = self._app.state.project
        self.options = _USUAL | ((project and project.setting(_OPTIONS)) or {})
        self.fresh, self.curves, self._counted = (project and project.setting(_FRESH)) or 0, None, set()
        self._list()
        if self.is_unfinished:
            self.start()

    def _list(self) -> None:
        self.models = project_models.list_models(self._app.state.project.folder) if self._app.state.project else []
        self._app.inference.use_project_model()
        self.models_changed.emit()
        self.changed.emit()

    def _settle(self, learned: FineTunedModel) -> None:
        app, project = self._app, self._app.state.project
        assert project
        is_adopted = project_models.adopt_if_better(project, learned)
        self._list()
        advice = (
            " It now makes the proposals: use Learn > Refresh proposals." if is_adopted else " Nothing has changed."
        )
        app.messages.show(f"{learned.comparison.verdict if learned.comparison else ''}{advice}")

    def _count(self, poses: list[tuple[int, int]]) -> None:
        if new := set(poses) - self._counted:
            self._counted |= new
            self._set_fresh(self.fresh + len(new))
            self._start_if_due()

    def _start_if_due(self) -> None:
        if 0 < self.options["every"] <= self.fresh:
            self.start()

    def _set_fresh(self, count: int) -> None:
        self.fresh = count
        if project := self._app.state.project:
            with self._app.messages.reporting_errors():
                project.set_setting(_FRESH, count)
        self.changed.emit()

    def _hear(self) -> None:
        if (job := self.job) and isinstance(job.progress, Curves):
            self.curves = job.progress
        self.changed.emit()
