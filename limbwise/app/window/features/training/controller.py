"""Fine-tune on the project's labels in the background, and adopt the new model if it is better."""

from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.library import project_models
from limbwise.app.library.project_models import FineTunedModel
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle, JobStatus, WorkerClient
from limbwise.progress import TrainingProgress

_OPTIONS_SETTING = "training"
_NEW_POSES_SETTING = "poses since training"


@dataclass(frozen=True)
class TrainingOptions:
    """The choices in the Training panel. They are stored with the project, under these names."""

    every: int = 0
    """Start a run unasked after this many poses are labelled. 0 means never."""
    minutes: int = 5
    by_time: bool = False
    """Whether to hold out stretches of time, and not whole people."""


class TrainingController(QObject):
    """Runs one fine-tuning job at a time, in a worker of the lowest priority.

    Attributes:
        curves: The losses and errors of the current run, or of the last one.
        models: The project's fine-tuned models, the oldest first.
        new_pose_count: How many poses have been labelled since the last run began.
    """

    changed = Signal()
    models_changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.options = TrainingOptions()
        self.curves: TrainingProgress | None = None
        self.models: list[FineTunedModel] = []
        self.new_pose_count = 0
        self._counted_poses: set[tuple[int, int]] = set()
        self.worker = app.workers.add(WorkerClient(idle=True, lingers=False))
        self.worker.changed.connect(self._follow_progress)
        app.state.project_closing.connect(self.worker.stop)
        app.state.project_changed.connect(self._load_project)
        app.state.poses_labelled.connect(self._count_poses)

    @property
    def job(self) -> JobHandle[FineTunedModel] | None:
        return next(iter(self.worker.jobs), None)

    @property
    def is_unfinished(self) -> bool:
        """Whether the project holds a run that has begun and not ended."""
        project = self._app.state.project
        return bool(project and project_models.has_unfinished_run(project.folder))

    def set_options(self, options: TrainingOptions) -> None:
        self.options = options
        self._save_setting(_OPTIONS_SETTING, asdict(options))

    def start(self) -> None:
        """Resume a run that was cut short, or else begin one."""
        project = self._app.state.project
        if not project or self.job:
            return
        if not self.is_unfinished:
            self._set_new_pose_count(0)
            self._counted_poses.clear()
        settings = self._app.inference.settings
        request = FineTuneRequest(
            project.folder,
            settings.keypoints,
            minutes=self.options.minutes,
            by_time=bool(self.options.by_time),
            device=settings.device,
        )
        self.curves = None
        on_end = partial(self._end_run, project.folder)
        with self._app.messages.reporting_errors():
            self.worker.submit(JobHandle("Starting to train", request, on_done=self._adopt_if_better, on_end=on_end))

    def toggle_pause(self) -> None:
        if job := self.job:
            self.worker.pause(job, paused=not job.paused)

    def cancel(self) -> None:
        """Drop the run, whether it is going on or was cut short."""
        if job := self.job:
            self.worker.cancel(job)
        elif project := self._app.state.project:
            project_models.discard_unfinished_run(project.folder)
        self.changed.emit()

    def use_model(self, model: FineTunedModel | None) -> None:
        """Make a model the project's. None goes back to the model that all projects start with."""
        if project := self._app.state.project:
            with self._app.messages.reporting_errors():
                project_models.activate_model(project, model)
            self._reload_models()

    def _load_project(self) -> None:
        project = self._app.state.project
        stored = (project and project.setting(_OPTIONS_SETTING)) or {}
        known = {field.name: stored[field.name] for field in fields(TrainingOptions) if field.name in stored}
        self.options = TrainingOptions(**known)
        self.new_pose_count = (project and project.setting(_NEW_POSES_SETTING)) or 0
        self.curves = None
        self._counted_poses = set()
        self._reload_models()
        if self.is_unfinished:
            self.start()

    def _reload_models(self) -> None:
        project = self._app.state.project
        self.models = project_models.list_models(project.folder) if project else []
        self._app.inference.use_project_model()
        self.models_changed.emit()
        self.changed.emit()

    def _follow_progress(self) -> None:
        if (job := self.job) and isinstance(job.progress, TrainingProgress):
            self.curves = job.progress
        self.changed.emit()

    def _adopt_if_better(self, model: FineTunedModel) -> None:
        project = self._app.state.project
        assert project, "Closing a project stops its training."
        is_adopted = project_models.adopt_if_better(project, model)
        self._reload_models()
        verdict = model.comparison.verdict if model.comparison else ""
        outcome = "It now makes the proposals: use Learn > Refresh proposals." if is_adopted else "Nothing has changed."
        self._app.messages.show(f"{verdict} {outcome}")

    def _end_run(self, folder: Path, status: JobStatus) -> None:
        if status is JobStatus.CANCELLED:
            self.worker.stop()
            project_models.discard_unfinished_run(folder)
        elif status is JobStatus.DONE:
            QTimer.singleShot(0, self, self._start_if_due)

    def _count_poses(self, poses: list[tuple[int, int]]) -> None:
        """Count each (track id, frame) once, however often it is edited."""
        if new_poses := set(poses) - self._counted_poses:
            self._counted_poses |= new_poses
            self._set_new_pose_count(self.new_pose_count + len(new_poses))
            self._start_if_due()

    def _start_if_due(self) -> None:
        if 0 < self.options.every <= self.new_pose_count:
            self.start()

    def _set_new_pose_count(self, count: int) -> None:
        self.new_pose_count = count
        self._save_setting(_NEW_POSES_SETTING, count)

    def _save_setting(self, name: str, value: object) -> None:
        if project := self._app.state.project:
            with self._app.messages.reporting_errors():
                project.set_setting(name, value)
        self.changed.emit()
