"""A table of figures."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from limbwise.analysis.tables import Table

_Align = Qt.AlignmentFlag


class TableView(QTableWidget):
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
        header, *rows = table.texts if table else [[]]
        self.clear()
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        for column, (title, is_text) in enumerate(zip(header, table.is_text if table else (), strict=True)):
            items = [QTableWidgetItem(text) for text in (title, *(row[column] for row in rows))]
            for row, item in enumerate(items, -1):
                item.setTextAlignment(_Align.AlignVCenter | (_Align.AlignLeft if is_text else _Align.AlignRight))
                self.setItem(row, column, item) if row >= 0 else self.setHorizontalHeaderItem(column, item)
