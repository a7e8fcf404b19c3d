"""Send labels out: exports, the data set's figures, and releases."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from limbwise.annotation.formats.outgoing import Written
from limbwise.annotation.outputs import write_file
from limbwise.app.jobs.answers import Counted
from limbwise.app.jobs.messages import Count, Export, MakeRelease
from limbwise.app.window.dialogs.dataset import DatasetDialog
from limbwise.app.window.dialogs.export import ExportDialog
from limbwise.app.window.dialogs.saving import ask_for_file, ask_to_save_tables
from limbwise.app.window.documents import Documents
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import Running


class Publishing:
    def __init__(self, session: Session, documents: Documents, window: QWidget) -> None:
        self._session, self._documents, self._window = session, documents, window

    def ask_for_coco(self, proposals: bool) -> None:
        project, suggested = self._session.project, str(Path(self._documents.start(), "labels.json"))
        if project and (out := ask_for_file(self._window, "Export as COCO", suggested, {"COCO": ".json"})):
            self.export(Export(project.folder, out, proposals))

    def ask_for_export(self) -> None:
        if (project := self._session.project) and (video := self._session.video):
            ExportDialog(self._window, project.folder, video.name, Path(self._documents.start()), self.export).open()

    def export(self, request: Export) -> None:
        advice = "" if request.proposals else " Accept poses first, or export with proposals."
        out = self._documents.chosen(str(request.out))
        self._documents.link.submit(
            Running("Exporting", request, on_done=lambda written: self._tell(written, out, advice))
        )

    def show_dataset(self) -> None:
        def show(counted: Counted) -> None:
            if project and session.project is project:
                dialog = DatasetDialog(self._window, project, counted.tables, counted.plot, self._release)
                dialog.save_tables.clicked.connect(
                    lambda: ask_to_save_tables(dialog, session, counted.tables, "data set", [project.folder])
                )
                dialog.save_plot.clicked.connect(lambda: self._ask_to_plot(dialog, project.folder))
                dialog.open()

        session, project = self._session, self._session.project
        if project:
            self._documents.link.submit(Running("Counting", Count(project.folder, plot="png"), on_done=show))

    def _ask_to_plot(self, parent: QWidget, project: Path) -> None:
        def save(counted: Counted) -> None:
            assert out
            with write_file(out, [project]) as partial:
                partial.write_bytes(counted.plot)
            self._session.told.emit(f"Saved {out}.", False)

        if out := ask_for_file(parent, "Save the figure", "data set", {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png"}):
            self._documents.link.submit(Running("Drawing", Count(project, plot=out.suffix[1:].lower()), on_done=save))

    def _release(self, request: MakeRelease) -> None:
        out = request.project / "releases" / request.name
        self._documents.link.submit(Running("Releasing", request, on_done=lambda written: self._tell(written, out)))

    def _tell(self, written: Written, out: Path, advice: str = "") -> None:
        self._session.told.emit(written.summary(out) + advice * (not written.poses), False)
