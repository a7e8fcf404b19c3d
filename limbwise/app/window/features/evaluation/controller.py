"""Score models or results on the project's labels, and go to the frames behind a figure."""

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
    """It has a worker of its own, so that the model which answers clicks stays loaded."""

    changed = Signal()

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.worker = app.workers.add(WorkerClient(lingers=False))
        self.split: str | None = None
        self.result: EvaluateResult | None = None
        self._inputs: list[Path | str] = []
        app.state.project_closing.connect(self.worker.stop)
        app.state.project_changed.connect(lambda: self._keep(None))

    def score_models(self) -> None:
        """The model in use, beside the usual one if that is another."""
        self._score(
            tuple(dict.fromkeys((self._app.inference.settings.keypoints, self._app.inference.default_keypoint_model)))
        )

    def ask_for_results(self) -> None:
        if names := QFileDialog.getOpenFileNames(self._app.window, "Score results", "", "COCO results (*.json)")[0]:
            self._score(tuple(names))

    def ask_to_save(self) -> None:
        if self.result:
            ask_to_save_tables(self._app.window, self._app.messages, self.result.report.tables, "scores", self._inputs)

    def go_to(self, fault: PoseError) -> None:
        app = self._app
        if self.result and (where := self.result.places[fault.pose]).video in (video.id for video in app.state.videos):
            if not app.state.video or app.state.video.id != where.video:
                app.state.show_video(where.video, where.frame)
            app.selection.go_to(where.track, where.frame, fault.point)

    def _score(self, results: tuple[str, ...], dataset: Path | None = None) -> None:
        def fail(message: str) -> None:
            retry = partial(self._score, results)
            app = self._app
            QTimer.singleShot(
                0, self, lambda: ask_for_dataset_or_show_error(app.window, app.state, app.messages, message, retry)
            )

        if (project := self._app.state.project) and not self.worker.jobs:
            request = EvaluateRequest(
                project.folder, results, self.split, device=self._app.inference.settings.device, dataset=dataset
            )
            self._inputs = [request.truth, *results]
            self.worker.submit(JobHandle("Scoring", request, on_done=self._keep, on_failure=fail))

    def _keep(self, result: EvaluateResult | None) -> None:
        self.result = result
        self.changed.emit()
