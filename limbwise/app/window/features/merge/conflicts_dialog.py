"""The dialog that shows a merge's conflicts, ours beside theirs, and takes an answer for each."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QBoxLayout, QDialog, QPushButton, QTreeWidgetItem, QWidget

from limbwise.app.window.features.merge.conflict_picture import PICTURE_SIZE, draw_version, read_conflict_frame
from limbwise.app.window.widgets.controls import button, label, table
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.progress import format_count
from limbwise.store.merge import conflict_text
from limbwise.store.merge.differences import Difference
from limbwise.store.merge.plan import MergePlan
from limbwise.store.project import Project

_ANSWER_COLUMN = 1


class ConflictsDialog(QDialog):
    """Nothing is merged until every conflict has an answer. `on_done` then gets, for each, whether to take theirs.

    `texts` and `choose` each hold our side's widget, and then theirs.
    """

    def __init__(
        self, parent: QWidget, project: Project, plan: MergePlan, on_done: Callable[[dict[Difference, bool]], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Merge {plan.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._project = project
        self._conflicts = plan.conflicts
        self._answers: dict[Difference, bool] = {}

        self.list = table("Conflicts", ["Both projects changed", "Answer"])
        self._items = {
            conflict: QTreeWidgetItem(self.list, [conflict_text.describe_subject(conflict), "To decide"])
            for conflict in plan.conflicts
        }
        self.list.currentItemChanged.connect(self._show_current)

        self.texts = [label(wrap=True), label(wrap=True)]
        self.choose = [button("Keep ours"), button("Take theirs")]
        self._pictures = [label(), label()]
        ours = self._build_side("Ours", is_theirs=False)
        theirs = self._build_side(f"Theirs, from {plan.name}", is_theirs=True)

        self.finish = QPushButton("Merge")
        self.finish.setEnabled(False)
        self.finish.clicked.connect(self.accept)
        self.accepted.connect(lambda: on_done(self._answers))
        intro = label(f"{format_count(len(plan.conflicts), 'conflict')}. Nothing is merged until each has an answer.")
        buttons = row(STRETCH, button("Cancel", self.reject), self.finish)
        self.setLayout(column(intro, self.list, row(ours, theirs, gap=16), 6, buttons, margin=14))
        self.list.setCurrentItem(self._items[plan.conflicts[0]])

    @property
    def _current(self) -> Difference:
        return self._conflicts[self.list.currentIndex().row()]

    def _build_side(self, title: str, *, is_theirs: bool) -> QBoxLayout:
        side = int(is_theirs)
        choose = self.choose[side]
        choose.clicked.connect(lambda: self._answer([self._current], take_theirs=is_theirs))
        choose_all = button(
            "The same for all undecided", lambda: self._answer(self._list_undecided(), take_theirs=is_theirs)
        )
        choose_all.setAccessibleName(f"{choose.text()} for all undecided")
        self.texts[side].setFixedWidth(PICTURE_SIZE.width())
        self._pictures[side].setFixedSize(PICTURE_SIZE)
        return column(label(title, "heading"), self.texts[side], STRETCH, self._pictures[side], row(choose, choose_all))

    def _list_undecided(self) -> Sequence[Difference]:
        return [conflict for conflict in self._conflicts if conflict not in self._answers]

    def _answer(self, conflicts: Iterable[Difference], *, take_theirs: bool) -> None:
        for conflict in conflicts:
            self._answers[conflict] = take_theirs
            self._items[conflict].setText(_ANSWER_COLUMN, "✓ Theirs" if take_theirs else "✓ Ours")
        undecided = self._list_undecided()
        self.finish.setEnabled(not undecided)
        if undecided:
            self.list.setCurrentItem(self._items[undecided[0]])
        else:
            self.finish.setFocus()

    def _show_current(self) -> None:
        conflict = self._current
        picture = read_conflict_frame(self._project, conflict)
        for version, text, view in zip((conflict.ours, conflict.theirs), self.texts, self._pictures, strict=True):
            text.setText(conflict_text.describe_version(conflict, version))
            view.setPixmap(QPixmap() if picture is None else draw_version(picture, conflict, version))
