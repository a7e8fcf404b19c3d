"""Export labels, show and save the data set's statistics, and make releases."""

from functools import partial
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
from limbwise.store.project import Project

_PLOT_FORMATS = {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png"}


class ExportController:
    """Asks what to write and where, and leaves the writing to the file worker."""

    def __init__(self, app: AppContext) -> None:
        self._app = app

    def ask_for_coco(self, *, proposals: bool) -> None:
        app = self._app
        suggested = Path(app.last_folder.get(), "labels.json")
        project = app.state.project
        if project and (out := ask_for_file(app.window, "Export as COCO", str(suggested), {"COCO": ".json"})):
            self.export(ExportRequest(project.folder, out, proposals=proposals))

    def ask_for_export(self) -> None:
        app = self._app
        if (project := app.state.project) and (video := app.state.video):
            ExportDialog(app.window, project.folder, video.name, Path(app.last_folder.get()), self.export).open()

    def export(self, request: ExportRequest) -> None:
        def announce(summary: ExportSummary) -> None:
            message = summary.summary(request.out)
            if not (summary.poses or request.proposals):
                message += " Accept poses first, or export with proposals."
            self._app.messages.show(message)

        self._app.last_folder.remember(request.out)
        self._app.workers.files.submit(JobHandle("Exporting", request, on_done=announce))

    def show_dataset(self) -> None:
        if project := self._app.state.project:
            request = DatasetStatsRequest(project.folder, plot="png")
            on_done = partial(self._open_dataset_dialog, project)
            self._app.workers.files.submit(JobHandle("Counting", request, on_done=on_done))

    def _open_dataset_dialog(self, project: Project, statistics: DatasetStatsResult) -> None:
        app = self._app
        if app.state.project is not project:
            return
        dialog = DatasetDialog(app.window, project, statistics.tables, statistics.plot, self._release)
        dialog.save_tables.clicked.connect(
            lambda: ask_to_save_tables(dialog, app.messages, statistics.tables, "data set", [project.folder])
        )
        dialog.save_plot.clicked.connect(lambda: self._ask_to_save_plot(dialog, project.folder))
        dialog.open()

    def _ask_to_save_plot(self, parent: QWidget, folder: Path) -> None:
        if out := ask_for_file(parent, "Save the figure", "data set", _PLOT_FORMATS):
            request = DatasetStatsRequest(folder, plot=out.suffix.removeprefix(".").lower())
            self._app.workers.files.submit(JobHandle("Drawing", request, on_done=partial(self._save_plot, folder, out)))

    def _save_plot(self, folder: Path, out: Path, statistics: DatasetStatsResult) -> None:
        with write_file(out, [folder]) as temporary:
            temporary.write_bytes(statistics.plot)
        self._app.messages.show(f"Saved {out}.")

    def _release(self, request: ReleaseRequest) -> None:
        def announce(summary: ExportSummary) -> None:
            self._app.messages.show(summary.summary(request.project / "releases" / request.name))

        self._app.workers.files.submit(JobHandle("Releasing", request, on_done=announce))
