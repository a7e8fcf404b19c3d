"""The dialog that says what a file of labels holds, and asks how to import it."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QScrollArea, QWidget

from limbwise.app.window.widgets.controls import label, ok_or_cancel
from limbwise.app.window.widgets.layout import column
from limbwise.core.skeleton import FULL_SKELETON, display_name
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.importing.apply import ImportOptions, resolve_keypoint_names
from limbwise.io.keypoint_names import suggest_keypoint_name
from limbwise.progress import format_count

_MAX_NOTES = 5


class ImportDialog(QDialog):
    """Asks what each unknown keypoint name means. `read_remembered_names` holds the answers given for earlier files."""

    def __init__(
        self,
        parent: QWidget,
        bundle: ImportBundle,
        remembered_names: Mapping[str, str | None],
        annotator: str,
        on_done: Callable[[ImportOptions], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {bundle.path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self._bundle = bundle
        self._annotator = annotator
        self._on_done = on_done

        self.names = {
            name: _make_keypoint_box(name, remembered_names.get(name, suggest_keypoint_name(name)))
            for name in bundle.unknown_names()
        }
        self.overwrite = QCheckBox("Replace the project's labels where the file differs")
        self.proposals = QCheckBox("Take its labels as proposals")
        self.problem = label(style="warning", wrap=True)

        notes = [label(note, "warning", wrap=True) for note in bundle.notes[:_MAX_NOTES]]
        layout = column(label(_describe(bundle), "heading"), *notes, margin=14)
        if self.names:
            layout.addWidget(label("Limbwise does not know these names. Say what each point is:", wrap=True))
            layout.addWidget(self._build_name_list(), stretch=1)
        for widget in (self.overwrite, self.proposals, self.problem, ok_or_cancel(self, "Import")):
            layout.addWidget(widget)
        self.setLayout(layout)

    def accept(self) -> None:
        names = {name: box.currentData() for name, box in self.names.items()}
        try:
            resolve_keypoint_names(self._bundle, names)
        except LimbwiseError as error:
            # The message begins with the file's path, and ends with advice for the command line.
            cause, _, _ = str(error).removeprefix(f"{self._bundle.path}: ").partition(" If it")
            self.problem.setText(cause.capitalize())
            return
        options = ImportOptions(
            self._annotator, names, overwrite=self.overwrite.isChecked(), as_proposals=self.proposals.isChecked()
        )
        super().accept()
        self._on_done(options)

    def _build_name_list(self) -> QScrollArea:
        form = QFormLayout()
        for name, box in self.names.items():
            form.addRow(label(name), box)
        page = QWidget()
        page.setLayout(form)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(page)
        return scroller


def _describe(bundle: ImportBundle) -> str:
    poses = format_count(sum(map(len, bundle.parts)), "pose")
    pictures = format_count(len({pose.image for pose in bundle.poses}), "picture")
    return f"{bundle.kind}: {poses} in {pictures}."


def _make_keypoint_box(name: str, suggested: str | None) -> QComboBox:
    box = QComboBox(maxVisibleItems=20)
    box.setAccessibleName(name)
    box.addItem("Leave it out", None)
    for keypoint in FULL_SKELETON:
        box.addItem(display_name(keypoint), keypoint)
    box.setCurrentIndex(max(box.findData(suggested), 0))
    return box
