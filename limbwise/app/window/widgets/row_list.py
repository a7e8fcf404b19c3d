"""A list whose rows have a title, and a note under it."""

from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from limbwise.app.window.widgets import theme


@dataclass(frozen=True)
class Row:
    id: int
    title: str
    note: str
    note_colour: str = "muted"
    stripe: QColor | None = None


class _TwoLines(QStyledItemDelegate):
    def __init__(self, owner: "RowList") -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, 2 * self._owner.fontMetrics().height() + 16)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        entry, rect, metrics = self._owner.rows[index.row()], option.rect, self._owner.fontMetrics()
        painter.save()
        if entry.stripe:
            painter.fillRect(QRect(rect.left() + 7, rect.top() + 8, 4, rect.height() - 16), entry.stripe)
        left = 19 if entry.stripe else 8
        for line, (text, shade) in enumerate(((entry.title, "text"), (entry.note, entry.note_colour))):
            area = QRect(
                rect.left() + left,
                rect.top() + 7 + line * (metrics.height() + 2),
                rect.width() - left - 4,
                metrics.height(),
            )
            font = QFont(self._owner.font())
            font.setPointSizeF(font.pointSizeF() * (0.9 if line else 1))
            painter.setFont(font)
            painter.setPen(theme.colour(shade))
            painter.drawText(area, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width()))
        painter.restore()


class RowList(QListWidget):
    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows: list[Row] = []
        self.setUniformItemSizes(True)
        self.setItemDelegate(_TwoLines(self))
        self.clicked.connect(lambda index: self.picked.emit(self.rows[index.row()].id))

    def show_rows(self, rows: list[Row], current: int | None) -> None:
        """Only rows that differ are touched, so that a long list costs little."""
        old, self.rows = self.rows, rows
        if len(rows) != len(old):
            self.clear()
            self.addItems([""] * len(rows))
        for index, entry in enumerate(rows):
            if len(rows) != len(old) or (entry is not old[index] and entry != old[index]):
                self.item(index).setData(Qt.ItemDataRole.AccessibleTextRole, f"{entry.title}, {entry.note}")
                self.update(self.model().index(index, 0))
        self.setCurrentRow(next((index for index, entry in enumerate(rows) if entry.id == current), -1))
