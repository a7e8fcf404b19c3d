"""A read-only view of a `Table` of results."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from limbwise.analysis.tables import Table


class TableView(QTableWidget):
    """A grid with one selectable cell. `name` is for screen readers."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setHighlightSections(False)

    def show_table(self, table: Table | None) -> None:
        """Show a table, with text on the left of its columns and numbers on the right. None empties the view."""
        self.clear()
        header, *rows = table.texts if table else [[]]
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        if not table:
            return
        for column, (title, is_text) in enumerate(zip(header, table.is_text, strict=True)):
            side = Qt.AlignmentFlag.AlignLeft if is_text else Qt.AlignmentFlag.AlignRight
            self.setHorizontalHeaderItem(column, _make_item(title, side))
            for row, texts in enumerate(rows):
                self.setItem(row, column, _make_item(texts[column], side))


def _make_item(text: str, side: Qt.AlignmentFlag) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setTextAlignment(Qt.AlignmentFlag.AlignVCenter | side)
    return item
