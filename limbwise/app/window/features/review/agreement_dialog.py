"""The dialog that shows how often reviewers agreed, for each annotator and for each keypoint or mask."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidgetItem, QWidget

from limbwise.app.window.widgets.controls import label, table
from limbwise.app.window.widgets.layout import column
from limbwise.core.labels import BODY
from limbwise.core.skeleton import Limb, display_name
from limbwise.store.tables.review import MIN_AGREEMENT, AgreementCount, Review


class AgreementDialog(QDialog):
    """Two tables of agreement. Any under the pass mark is flagged."""

    def __init__(self, parent: QWidget, review: Review) -> None:
        super().__init__(parent)
        self.setWindowTitle("Agreement")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(560, 560)
        by_label, by_annotator = review.agreement()

        self.annotators = table("Agreement by annotator", ["Annotator", "Keypoints", "Masks"])
        for annotator, counts in by_annotator.items():
            QTreeWidgetItem(self.annotators, [annotator, *map(_describe_count, counts)])

        self.points = table("Agreement by keypoint", ["Label", "Agreed"])
        checked = [name for name, count in by_label.items() if count.checked]
        for name in sorted(checked, key=lambda name: by_label[name].agreed / by_label[name].checked):
            QTreeWidgetItem(self.points, [_describe_label(name), _describe_count(by_label[name])])

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        layout = column(
            label("By annotator", "heading"),
            self.annotators,
            label("By label, the weakest first", "heading"),
            self.points,
            buttons,
            margin=14,
        )
        layout.setStretchFactor(self.points, 2)
        self.setLayout(layout)


def _describe_label(name: str) -> str:
    is_mask = name in (BODY, *Limb)
    return f"{display_name(name)} mask" if is_mask else display_name(name)


def _describe_count(count: AgreementCount) -> str:
    return str(count) if count.passes else f"{count}  ⚠ under {float(MIN_AGREEMENT):.0%}"
