"""The models in use: their settings, loading them, and running jobs whose results go into the project."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from limbwise.app.jobs.runtime.recorder import UpdateRecorder
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import FrameProposals, ProjectUpdate, T, TrackCreated
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.requests import LoadModelsRequest
from limbwise.app.library import project_models
from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.project_state import NO_FRAMES, ProjectState, one_frame
from limbwise.app.window.state.worker_client import JobHandle, JobStatus, WorkerClient, do_nothing


class Inference(QObject):
    """What every feature that runs a model shares."""

    changed = Signal()
    """The settings, the device or the model worker's jobs have changed."""
    settings_changed = Signal()

    def __init__(self, state: ProjectState, player: Player, worker: WorkerClient, messages: Messages) -> None:
        super().__init__()
        self._state = state
        self._player = player
        self._worker = worker
        self._messages = messages
        self._settings = ModelSettings()
        self._default_keypoint_model = self._settings.keypoints
        self._device = ""
        worker.changed.connect(self.changed)

    @property
    def settings(self) -> ModelSettings:
        return self._settings

    @property
    def default_keypoint_model(self) -> str:
        """The keypoint model for projects that use none of their own."""
        return self._default_keypoint_model

    @property
    def device(self) -> str:
        """Where the models run, such as "cpu", or "" until they are loaded."""
        return self._device

    def video_target(self) -> VideoTarget | None:
        """Name the open video and the models for a job, or return None if no video can be read."""
        project = self._state.project
        video = self._state.video
        if project and video and self._player.source:
            return VideoTarget(project.folder, video.id, self._settings)
        return None

    def use_settings(self, settings: ModelSettings) -> None:
        """Use these settings for new jobs. Those already queued keep theirs."""
        needs_loading = (settings.keypoints, settings.device) != (self._settings.keypoints, self._settings.device)
        self._settings = settings
        if needs_loading:
            self._device = ""
            if self._player.source:
                self.warm_up()
        self.settings_changed.emit()
        self.changed.emit()

    def set_default_keypoint_model(self, model: str) -> None:
        self._default_keypoint_model = model
        self.use_project_model()

    def use_project_model(self) -> None:
        """Use the keypoint model that the project has adopted, or else the default one."""
        project = self._state.project
        adopted = project_models.active_model(project) if project else None
        model = str(adopted.folder) if adopted else self._default_keypoint_model
        self.use_settings(replace(self._settings, keypoints=model))

    def warm_up(self) -> None:
        """Load the models, so that the first click finds them ready. If that fails, so do the jobs behind it."""

        def note_device(answer: tuple[str, str]) -> None:
            self._device, fallback_reason = answer
            if fallback_reason:
                self._messages.show(fallback_reason)

        def end(status: JobStatus) -> None:
            if status is not JobStatus.DONE:
                self._worker.cancel_all(status)

        request = LoadModelsRequest(self._settings)
        is_loading = any(job.request == request for job in self._worker.jobs)
        is_loaded = self._device and self._worker.process_id
        if not (is_loading or is_loaded):
            self._device = ""
            self._worker.submit(JobHandle("Starting the models", request, urgent=True, on_done=note_device, on_end=end))

    def run_recorded(
        self,
        title: str,
        video_id: int,
        request: Request[T],
        on_done: Callable[[T], None] = do_nothing,
        on_end: Callable[[JobStatus], None] = do_nothing,
    ) -> None:
        """Queue a job whose results are saved as they come, and make one step of the history."""
        state = self._state
        if not state.project or any(job.request == request for job in self._worker.jobs):
            return

        def record(result: ProjectUpdate) -> None:
            frames = one_frame(result.frame) if isinstance(result, TrackCreated | FrameProposals) else None
            with state.edit_or_raise(frames, video_id=video_id):
                recorder.record(result)

        def end(status: JobStatus) -> None:
            with state.edit_or_raise(NO_FRAMES):
                recorder.close()
                on_end(status)

        with self._messages.reporting_errors():
            recorder = UpdateRecorder(state.project, video_id, title)
            self.warm_up()
            self._worker.submit(JobHandle(title, request, on_result=record, on_done=on_done, on_end=end))
