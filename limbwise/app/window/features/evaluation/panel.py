"""The scores, and for the one that is picked, the poses that did worst."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from limbwise.analysis.scoring.report import PoseError
from limbwise.app.window.features.evaluation.actions import EvaluationActions
from limbwise.app.window.features.evaluation.controller import EvaluationController
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.row_list import Row, RowList
from limbwise.app.window.widgets.table_view import TableView
from limbwise.core.skeleton import display_name

_LABELS = {"On all labels": None, "On the test split": "test", "On the val split": "val", "On the train split": "train"}


class ScoresPanel(Panel):
    def __init__(self, scoring: EvaluationController, actions: EvaluationActions) -> None:
        super().__init__("side")
        self._scoring, self._faults = scoring, list[PoseError]()
        self.labels, self.tables = QComboBox(), QComboBox()
        self.labels.addItems(list(_LABELS))
        self.labels.currentTextChanged.connect(lambda text: setattr(scoring, "split", _LABELS[text]))
        self.tables.currentIndexChanged.connect(self._show_table)
        for box, name in ((self.labels, "Labels to score on"), (self.tables, "Table")):
            box.setAccessibleName(name)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.figures, self.note = TableView("Scores"), label(style="muted", wrap=True)
        self.figures.currentCellChanged.connect(self._show_faults)
        self.worst, self._behind, side = RowList("Worst poses"), label(style="heading"), QWidget()
        self.worst.picked.connect(lambda index: scoring.go_to(self._faults[index]))
        self.worst.activated.connect(lambda index: scoring.go_to(self._faults[index.row()]))
        side.setLayout(column(self._behind, self.worst, gap=2))
        side.setFixedWidth(340)
        score = ActionButton(actions.score, "primary")
        results = ActionButton(actions.score_file)
        save = ActionButton(actions.save)
        left = column(row(score, self.labels, results, STRETCH, self.tables, save), self.figures, self.note, gap=4)
        self.setLayout(row(left, side, margin=10, gap=16))
        scoring.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        result, shown = self._scoring.result, max(self.tables.currentIndex(), 0)
        self.tables.clear()
        self.tables.addItems([table.title for table in result.report.tables] if result else [])
        self.tables.setVisible(result is not None)
        self.tables.setCurrentIndex(shown)
        self._show_table()

    def _show_table(self) -> None:
        result, index = self._scoring.result, self.tables.currentIndex()
        table = result.report.tables[index] if result and index >= 0 else None
        self.figures.show_table(table)
        self.note.setText(
            table.note if table else "Score runs the model in the box of each labelled pose, not told the anatomy."
        )
        self._show_faults()

    def _show_faults(self) -> None:
        result, index, cell = self._scoring.result, self.tables.currentIndex(), self.figures.currentIndex()
        key = result.report.tables[index].key if result and index >= 0 else ""
        faults = result.report.faults.get((key, cell.row(), cell.column())) if result else None
        self._faults = faults or []
        self._behind.setText(
            "Worst first"
            if faults
            else "No pose fell short"
            if faults == []
            else "Pick a score to see its frames" * bool(result)
        )
        rows = [
            Row(
                row,
                result.places[fault.pose].title,
                f"{100 * fault.quality:.0f} of 100, worst at: {display_name(fault.point).lower()}",
            )
            for row, fault in enumerate(self._faults)
            if result
        ]
        self.worst.show_rows(rows, None)
