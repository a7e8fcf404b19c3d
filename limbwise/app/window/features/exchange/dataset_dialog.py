"""The dialog that shows the data set's statistics and splits, and makes releases."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QDialog, QLineEdit, QTabWidget, QWidget

from limbwise.analysis.tables import Table
from limbwise.app.jobs.exchange.requests import ReleaseRequest
from limbwise.app.window.widgets.controls import button, frame_step_box, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.table_view import TableView
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import releases
from limbwise.store.project import Project

_PLOT_WIDTH = 760
_ABOUT_RELEASES = "A release freezes the labels and splits in the project's folder, with checksums and a datasheet."


class DatasetDialog(QDialog):
    """Three tabs: the statistics as drawn in `plot_png`, the splits, and the releases."""

    def __init__(
        self,
        parent: QWidget,
        project: Project,
        tables: Sequence[Table],
        plot_png: bytes,
        on_release: Callable[[ReleaseRequest], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("The data set")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._folder = project.folder
        self._on_release = on_release

        by_key = {table.key: table for table in tables}
        self.tabs = QTabWidget(documentMode=True)
        self._add_page("Figures", self._build_plot(plot_png))
        self._add_page("Splits", column(_make_view(by_key["size"]), _make_view(by_key["splits"])))
        self._add_page("Releases", self._build_releases())

        self.save_tables = button("Save the tables…")
        self.save_plot = button("Save the figure…")
        buttons = row(self.save_tables, self.save_plot, STRETCH, button("Close", self.close))
        self.setLayout(column(self.tabs, buttons, margin=14))

    def _add_page(self, title: str, layout: QBoxLayout) -> None:
        page = QWidget()
        page.setLayout(column(4, layout))
        self.tabs.addTab(page, title)

    def _build_plot(self, png: bytes) -> QBoxLayout:
        ratio = self.devicePixelRatio()
        pixmap = QPixmap()
        pixmap.loadFromData(png)
        pixmap = pixmap.scaledToWidth(round(_PLOT_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
        pixmap.setDevicePixelRatio(ratio)
        picture = label()
        picture.setPixmap(pixmap)
        picture.setAccessibleName("The figures, drawn. Save the tables to read them as text")
        return column(picture)

    def _build_releases(self) -> QBoxLayout:
        earlier = releases.list_releases(self._folder)
        rows = [(release.name, release.date, len(release.videos), release.poses) for release in earlier]
        listing = _make_view(Table("releases", "Releases", ["Release", "Date", "Videos", "Poses"], rows))

        self.name = QLineEdit(f"v{len(earlier) + 1}")
        self.name.setAccessibleName("The release's name")
        self.every = frame_step_box()
        self.every.setValue(earlier[-1].every if earlier else 1)
        self.images = QCheckBox("With the pictures")
        self.blur = QCheckBox("Blur faces")
        self.blur.setEnabled(False)
        self.images.toggled.connect(self.blur.setEnabled)
        self.release = button("Release", self._request_release)
        self.problem = label(style="warning", wrap=True)
        controls = row(label("Name"), self.name, self.every, self.images, self.blur, self.release)
        return column(listing, label(_ABOUT_RELEASES, "muted", wrap=True), controls, self.problem)

    def _request_release(self) -> None:
        name = self.name.text().strip()
        try:
            releases.release_folder(self._folder, name)
        except LimbwiseError as error:
            self.problem.setText(str(error))
            return
        images = self.images.isChecked()
        blur_faces = images and self.blur.isChecked()
        self._on_release(
            ReleaseRequest(self._folder, name, every=self.every.value(), seed=0, images=images, blur_faces=blur_faces)
        )
        self.close()


def _make_view(table: Table) -> TableView:
    view = TableView(table.title)
    view.show_table(table)
    return view
