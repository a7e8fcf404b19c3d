"""The Scores panel: tables of scores and, for the score that is picked, the poses that did worst."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from limbwise.analysis.scoring.report import PoseError
from limbwise.analysis.tables import Table
from limbwise.app.jobs.evaluation.requests import EvaluateResult
from limbwise.app.window.features.evaluation.actions import EvaluationActions
from limbwise.app.window.features.evaluation.controller import EvaluationController
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.row_list import Row, RowList
from limbwise.app.window.widgets.table_view import TableView
from limbwise.core.skeleton import display_name

_SPLITS = {"On all labels": None, "On the test split": "test", "On the val split": "val", "On the train split": "train"}
_ADVICE = (
    "Score compares the model with your labels. The model is given each labelled person's box, and is not told their "
    "anatomy."
)


class ScoresPanel(Panel):
    """Shows the `EvaluationController`'s result, one table at a time."""

    def __init__(self, evaluation: EvaluationController, actions: EvaluationActions) -> None:
        super().__init__("side")
        self._evaluation = evaluation
        self._errors: list[PoseError] = []

        self.split = _make_combo_box("Labels to score on")
        self.split.addItems(list(_SPLITS))
        self.split.currentTextChanged.connect(self._set_split)
        self.tables = _make_combo_box("Table")
        self.tables.currentIndexChanged.connect(self._show_table)
        self.scores = TableView("Scores")
        self.scores.currentCellChanged.connect(self._show_worst_poses)
        self.note = label(style="muted", wrap=True)

        self._worst_heading = label(style="heading")
        self.worst = RowList("Worst poses")
        self.worst.picked.connect(lambda index: evaluation.go_to(self._errors[index]))

        self._lay_out(actions)
        evaluation.changed.connect(self._show_result)
        self._show_result()

    def _lay_out(self, actions: EvaluationActions) -> None:
        controls = row(
            ActionButton(actions.score, "primary"),
            self.split,
            ActionButton(actions.score_file),
            STRETCH,
            ActionButton(actions.save),
        )
        layout = column(controls, self.tables, self.scores, self.note, self._worst_heading, self.worst, margin=10)
        layout.setStretchFactor(self.scores, 3)
        layout.setStretchFactor(self.worst, 2)
        self.setLayout(layout)

    @property
    def _table(self) -> Table | None:
        result = self._evaluation.result
        index = self.tables.currentIndex()
        return result.report.tables[index] if result and index >= 0 else None

    def _set_split(self, text: str) -> None:
        self._evaluation.split = _SPLITS[text]

    def _show_result(self) -> None:
        result = self._evaluation.result
        index = max(self.tables.currentIndex(), 0)
        self.tables.clear()
        self.tables.addItems([table.title for table in result.report.tables] if result else [])
        self.tables.setVisible(result is not None)
        self.tables.setCurrentIndex(index)
        self._show_table()

    def _show_table(self) -> None:
        table = self._table
        self.scores.show_table(table)
        self.scores.setVisible(table is not None)
        self.note.setText(table.note if table else _ADVICE)
        self._show_worst_poses()

    def _show_worst_poses(self) -> None:
        result = self._evaluation.result
        table = self._table
        cell = self.scores.currentIndex()
        errors = result.report.pose_errors.get((table.key, cell.row(), cell.column())) if result and table else None
        self._errors = errors or []
        if errors is None:
            self._worst_heading.setText("Pick a score to see its frames" if result else "")
        else:
            self._worst_heading.setText("Worst first" if errors else "No pose fell short")
        rows = [_make_row(index, error, result) for index, error in enumerate(self._errors)] if result else []
        self.worst.show_rows(rows, None)


def _make_combo_box(name: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    return box


def _make_row(index: int, error: PoseError, result: EvaluateResult) -> Row:
    note = f"{100 * error.quality:.0f} of 100, worst at: {display_name(error.point).lower()}"
    return Row(index, result.places[error.pose].title, note)
