"""Send labels out: exports, the data set's figures, and releases."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from limbwise.app.jobs.exchange.requests import DatasetStatsRequest, DatasetStatsResult, ExportRequest, ReleaseRequest
from limbwise.app.window.features.exchange.dataset_dialog import DatasetDialog
from limbwise.app.window.features.exchange.export_dialog import ExportDialog
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets.saving import ask_for_file, ask_to_save_tables
from limbwise.io.outputs import write_file
from limbwise.io.writer import ExportSummary


class ExportController:
    def __init__(self, app: AppContext) -> None:
        self._app = app

    def ask_for_coco(self, *, proposals: bool) -> None:
        project, suggested = self._app.state.project, str(Path(self._app.last_folder.get(), "labels.json"))
        if project and (out := ask_for_file(self._app.window, "Export as COCO", suggested, {"COCO": ".json"})):
            self.export(ExportRequest(project.folder, out, proposals))

    def ask_for_export(self) -> None:
        if (project := self._app.state.project) and (video := self._app.state.video):
            ExportDialog(
                self._app.window, project.folder, video.name, Path(self._app.last_folder.get()), self.export
            ).open()

    def export(self, request: ExportRequest) -> None:
        advice = "" if request.proposals else " Accept poses first, or export with proposals."
        out = self._app.last_folder.remember(str(request.out))
        self._app.workers.files.submit(
            JobHandle("Exporting", request, on_done=lambda written: self._tell(written, out, advice))
        )

    def show_dataset(self) -> None:
        def show(counted: DatasetStatsResult) -> None:
            if project and app.state.project is project:
                dialog = DatasetDialog(self._app.window, project, counted.tables, counted.plot, self._release)
                dialog.save_tables.clicked.connect(
                    lambda: ask_to_save_tables(dialog, app.messages, counted.tables, "data set", [project.folder])
                )
                dialog.save_plot.clicked.connect(lambda: self._ask_to_plot(dialog, project.folder))
                dialog.open()

        app, project = self._app, self._app.state.project
        if project:
            self._app.workers.files.submit(
                JobHandle("Counting", DatasetStatsRequest(project.folder, plot="png"), on_done=show)
            )

    def _ask_to_plot(self, parent: QWidget, project: Path) -> None:
        def save(counted: DatasetStatsResult) -> None:
            assert out
            with write_file(out, [project]) as partial:
                partial.write_bytes(counted.plot)
            self._app.messages.show(f"Saved {out}.")

        if out := ask_for_file(parent, "Save the figure", "data set", {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png"}):
            self._app.workers.files.submit(
                JobHandle("Drawing", DatasetStatsRequest(project, plot=out.suffix[1:].lower()), on_done=save)
            )

    def _release(self, request: ReleaseRequest) -> None:
        out = request.project / "releases" / request.name
        self._app.workers.files.submit(
            JobHandle("Releasing", request, on_done=lambda written: self._tell(written, out))
        )

    def _tell(self, written: ExportSummary, out: Path, advice: str = "") -> None:
        self._app.messages.show(written.summary(out) + advice * (not written.poses))
