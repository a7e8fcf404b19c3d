"""How often reviewers agreed, for each annotator and each keypoint."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidgetItem, QWidget

from limbwise.app.window.widgets.controls import label, table
from limbwise.app.window.widgets.layout import column
from limbwise.core.skeleton import Limb, display_name
from limbwise.store.tables.review import AgreementCount, Review


class AgreementDialog(QDialog):
    def __init__(self, parent: QWidget, review: Review) -> None:
        super().__init__(parent)
        self.setWindowTitle("Agreement")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(560, 560)
        by_name, by_annotator = review.agreement()
        self.annotators = table("Agreement by annotator", ["Annotator", "Keypoints", "Masks"])
        self.points = table("Agreement by keypoint", ["Label", "Agreed"])
        for annotator, tallies in by_annotator.items():
            QTreeWidgetItem(self.annotators, [annotator, *map(_text, tallies)])
        checked = {name: tally for name, tally in by_name.items() if tally.checked}
        for name, tally in sorted(checked.items(), key=lambda item: item[1].agreed / item[1].checked):
            QTreeWidgetItem(self.points, [display_name(name) + " mask" * (name in ("body", *Limb)), _text(tally)])
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        headings = label("By annotator", "heading"), label("By label, the weakest first", "heading")
        layout = column(headings[0], self.annotators, headings[1], self.points, buttons, margin=14)
        layout.setStretchFactor(self.points, 2)
        self.setLayout(layout)


def _text(tally: AgreementCount) -> str:
    return f"{tally}{'' if tally.passes else '  ⚠ under 80%'}"
