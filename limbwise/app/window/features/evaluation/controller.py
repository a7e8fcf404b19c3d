"""Score models or files of results on the project's labels, and go to the poses behind a score."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog

from limbwise.analysis.scoring.report import PoseError
from limbwise.app.jobs.evaluation.requests import EvaluateRequest, EvaluateResult
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle, WorkerClient
from limbwise.app.window.widgets.results_dataset import ask_for_dataset_or_show_error
from limbwise.app.window.widgets.saving import ask_to_save_tables


class EvaluationController(QObject):
    """Scores in a worker of its own, so that the model which answers clicks stays loaded.

    Attributes:
        split: The split to score on, or None for all labels.
        result: The latest scores.
    """

    changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.split: str | None = None
        self.result: EvaluateResult | None = None
        self._inputs: list[Path | str] = []
        self.worker = app.workers.add(WorkerClient(lingers=False))
        app.state.project_closing.connect(self.worker.stop)
        app.state.project_changed.connect(lambda: self._set_result(None))

    def score_models(self) -> None:
        """Score the model in use, beside the default one if that is another."""
        inference = self._app.inference
        models = dict.fromkeys((inference.settings.keypoints, inference.default_keypoint_model))
        self._score(tuple(models))

    def ask_for_results(self) -> None:
        files, _ = QFileDialog.getOpenFileNames(self._app.window, "Score results", "", "COCO results (*.json)")
        if files:
            self._score(tuple(files))

    def ask_to_save(self) -> None:
        if self.result:
            ask_to_save_tables(self._app.window, self._app.messages, self.result.report.tables, "scores", self._inputs)

    def go_to(self, error: PoseError) -> None:
        """Show a badly predicted pose, with its worst point selected, if its video is still in the project."""
        if not self.result:
            return
        state = self._app.state
        location = self.result.places[error.pose]
        if any(video.id == location.video for video in state.videos):
            if not state.is_open(location.video):
                state.show_video(location.video, location.frame)
            self._app.selection.go_to(location.track, location.frame, error.point)

    def _score(self, results: tuple[str, ...], dataset: Path | None = None) -> None:
        """Score models and files of results. `dataset` is the COCO file that those files were made for."""
        project = self._app.state.project
        if not project or self.worker.jobs:
            return
        device = self._app.inference.settings.device
        request = EvaluateRequest(project.folder, results, self.split, device=device, dataset=dataset)
        self._inputs = [project.folder, *results, *filter(None, [dataset])]
        on_failure = partial(self._handle_failure, results)
        self.worker.submit(JobHandle("Scoring", request, on_done=self._set_result, on_failure=on_failure))

    def _handle_failure(self, results: tuple[str, ...], message: str) -> None:
        app = self._app
        retry = partial(self._score, results)
        ask = partial(ask_for_dataset_or_show_error, app.window, app.state, app.messages, message, retry)
        QTimer.singleShot(0, self, ask)  # The failed job must end before another can start.

    def _set_result(self, result: EvaluateResult | None) -> None:
        self.result = result
        self.changed.emit()
