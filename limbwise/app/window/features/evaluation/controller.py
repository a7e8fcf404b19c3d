"""Score models or results on the project's labels, and go to the frames behind a figure."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from limbwise.analysis.scoring.report import Fault
from limbwise.app.jobs.messages import Evaluate
from limbwise.app.jobs.scored import Evaluated
from limbwise.app.window.dialogs.results_dataset import ask_for_dataset_or_complain
from limbwise.app.window.dialogs.saving import ask_to_save_tables
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import Running, WorkerLink


class Scoring(QObject):
    """It has a worker of its own, so that the model which answers clicks stays loaded."""

    changed = Signal()

    def __init__(self, session: Session, modelling: Modelling, window: QWidget) -> None:
        super().__init__()
        self._session, self._modelling, self._window = session, modelling, window
        self.link = WorkerLink(lingers=False)
        self.link.failed.connect(session.complain)
        self.split: str | None = None
        self.result: Evaluated | None = None
        self._inputs: list[Path | str] = []
        session.project_closing.connect(self.link.stop)
        session.project_changed.connect(lambda: self._keep(None))

    def score_models(self) -> None:
        """The model in use, beside the usual one if that is another."""
        self._score(tuple(dict.fromkeys((self._modelling.choice.keypoints, self._modelling.usual))))

    def ask_for_results(self) -> None:
        if names := QFileDialog.getOpenFileNames(self._window, "Score results", "", "COCO results (*.json)")[0]:
            self._score(tuple(names))

    def ask_to_save(self) -> None:
        if self.result:
            ask_to_save_tables(self._window, self._session, self.result.report.tables, "scores", self._inputs)

    def go_to(self, fault: Fault) -> None:
        session = self._session
        if self.result and (where := self.result.places[fault.pose]).video in (video.id for video in session.videos):
            if not session.video or session.video.id != where.video:
                session.show_video(where.video, where.frame)
            session.go_to(where.track, where.frame, fault.point)

    def _score(self, results: tuple[str, ...], dataset: Path | None = None) -> None:
        def fail(message: str) -> None:
            retry = partial(self._score, results)
            QTimer.singleShot(0, self, lambda: ask_for_dataset_or_complain(self._window, self._session, message, retry))

        if (project := self._session.project) and not self.link.jobs:
            request = Evaluate(
                project.folder, results, self.split, device=self._modelling.choice.device, dataset=dataset
            )
            self._inputs = [request.truth, *results]
            self.link.submit(Running("Scoring", request, on_done=self._keep, on_failure=fail))

    def _keep(self, result: Evaluated | None) -> None:
        self.result = result
        self.changed.emit()
