"""The data set's figures and splits, and its releases."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QTabWidget, QWidget

from limbwise.analysis.tables import Table
from limbwise.app.jobs.exchange.requests import ReleaseRequest
from limbwise.app.window.widgets.controls import button, frame_step_box, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.table_view import TableView
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import releases
from limbwise.store.project import Project

_PLOT_WIDTH = 760


class DatasetDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        project: Project,
        figures: Sequence[Table],
        plot: bytes,
        on_release: Callable[[ReleaseRequest], None],
    ) -> None:
        super().__init__(parent)
        self._project, self._on_release = project, on_release
        self.setWindowTitle("The data set")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picture, pixmap, self.tabs, by_key = (
            label(),
            QPixmap(),
            QTabWidget(documentMode=True),
            {t.key: t for t in figures},
        )
        pixmap.loadFromData(plot)
        pixmap = pixmap.scaledToWidth(
            round(_PLOT_WIDTH * self.devicePixelRatio()), Qt.TransformationMode.SmoothTransformation
        )
        pixmap.setDevicePixelRatio(self.devicePixelRatio())
        picture.setPixmap(pixmap)
        picture.setAccessibleName("The figures, drawn. Save the tables to read them as text")
        earlier = releases.list_releases(project.folder)
        rows = [(one.name, one.date, len(one.videos), one.poses) for one in earlier]
        listed = Table("releases", "Releases", ["Release", "Date", "Videos", "Poses"], rows)

        self.name, self.problem = QLineEdit(f"v{len(earlier) + 1}"), label(style="warning", wrap=True)
        self.name.setAccessibleName("The release's name")
        self.every = frame_step_box()
        self.every.setValue(earlier[-1].every if earlier else 1)
        self.images, self.blur = QCheckBox("With the pictures"), QCheckBox("Blur faces")
        self.blur.setEnabled(False)
        self.images.toggled.connect(self.blur.setEnabled)
        self.release = button("Release", self._release)
        about = "A release freezes the labels and splits in the project's folder, with checksums and a datasheet."
        making = row(label("Name"), self.name, self.every, self.images, self.blur, self.release)
        pages = {
            "Figures": column(picture),
            "Splits": column(_view(by_key["size"]), _view(by_key["splits"])),
            "Releases": column(_view(listed), label(about, "muted", wrap=True), making, self.problem),
        }
        for title, layout in pages.items():
            self.tabs.addTab(page := QWidget(), title)
            page.setLayout(column(4, layout))
        self.save_tables, self.save_plot = button("Save the tables…"), button("Save the figure…")
        self.setLayout(
            column(self.tabs, row(self.save_tables, self.save_plot, STRETCH, button("Close", self.close)), margin=14)
        )

    def _release(self) -> None:
        folder, name, images = self._project.folder, self.name.text().strip(), self.images.isChecked()
        try:
            releases.release_folder(folder, name)
        except LimbwiseError as error:
            self.problem.setText(str(error))
        else:
            self._on_release(
                ReleaseRequest(folder, name, self.every.value(), 0, images, images and self.blur.isChecked())
            )
            self.close()


def _view(table: Table) -> TableView:
    view = TableView(table.title)
    view.show_table(table)
    return view
