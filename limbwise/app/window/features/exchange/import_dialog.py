"""What a file holds, and how to take it in."""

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


class ImportDialog(QDialog):
    """`known` has what unknown names were taken for the last time."""

    def __init__(
        self,
        parent: QWidget,
        incoming: ImportBundle,
        known: Mapping[str, str | None],
        annotator: str,
        on_done: Callable[[ImportOptions], None],
    ) -> None:
        super().__init__(parent)
        self._incoming, self._annotator, self._on_done = incoming, annotator, on_done
        self.setWindowTitle(f"Import {incoming.path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        poses, pictures = sum(map(len, incoming.parts)), len({figure.image for figure in incoming.poses})
        layout = column(
            label(f"{incoming.kind}: {format_count(poses, 'pose')} in {format_count(pictures, 'picture')}.", "heading"),
            margin=14,
        )
        for note in incoming.notes[:5]:
            layout.addWidget(label(note, "warning", wrap=True))
        self.names, page, rows = dict[str, QComboBox](), QWidget(), QFormLayout()
        for name in incoming.unknown_names():
            box = self.names[name] = QComboBox(maxVisibleItems=20)
            box.setAccessibleName(name)
            box.addItems(["Leave it out", *map(display_name, FULL_SKELETON)])
            guess = known.get(name, suggest_keypoint_name(name))
            box.setCurrentIndex(FULL_SKELETON.names.index(guess) + 1 if guess in FULL_SKELETON else 0)
            rows.addRow(label(name), box)
        page.setLayout(rows)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(page)
        if self.names:
            layout.addWidget(label("Limbwise does not know these names. Say what each point is:", wrap=True))
            layout.addWidget(scroller, 1)
        self.overwrite = QCheckBox("Replace the project's labels where the file differs")
        self.proposals, self.problem = QCheckBox("Take its labels as proposals"), label(style="warning", wrap=True)
        for widget in (self.overwrite, self.proposals, self.problem, ok_or_cancel(self, "Import")):
            layout.addWidget(widget)
        self.setLayout(layout)

    def accept(self) -> None:
        names = {name: (None, *FULL_SKELETON)[box.currentIndex()] for name, box in self.names.items()}
        try:
            resolve_keypoint_names(self._incoming, names)
        except LimbwiseError as error:
            self.problem.setText(
                str(error).removeprefix(f"{self._incoming.path}: ").partition(" If it")[0].capitalize()
            )
        else:
            terms = ImportOptions(self._annotator, names, self.overwrite.isChecked(), self.proposals.isChecked())
            super().accept()
            self._on_done(terms)
