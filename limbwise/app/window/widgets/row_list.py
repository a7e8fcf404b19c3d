"""A list whose rows each have a title, and a note under it."""

from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from limbwise.app.window.widgets import theme

_PADDING = 8
_LINE_GAP = 2
_STRIPE_WIDTH = 4
_TEXT_LEFT_OF_STRIPE = 19
_NOTE_FONT_SCALE = 0.9


@dataclass(frozen=True)
class Row:
    """`note_colour` names a colour of the theme. A `stripe` is drawn down the row's left side."""

    id: int
    title: str
    note: str
    note_colour: str = "muted"
    stripe: QColor | None = None


class RowList(QListWidget):
    """Shows `Row`s. `name` is for screen readers."""

    picked = Signal(int)
    """The id of the row that was clicked, or chosen with Space or Enter."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self.setItemDelegate(_RowDelegate(self))
        self.clicked.connect(lambda index: self.picked.emit(self.rows[index.row()].id))

    def show_rows(self, rows: list[Row], current: int | None) -> None:
        """Show these rows, and highlight the one whose id is `current`. Only those that differ are redrawn."""
        old_rows = self.rows
        self.rows = rows
        is_rebuilt = len(rows) != len(old_rows)
        if is_rebuilt:
            self.clear()
            self.addItems([""] * len(rows))
        for index, row in enumerate(rows):
            if is_rebuilt or (row is not old_rows[index] and row != old_rows[index]):
                self.item(index).setData(Qt.ItemDataRole.AccessibleTextRole, f"{row.title}, {row.note}")
                self.update(self.model().index(index, 0))
        self.setCurrentRow(next((index for index, row in enumerate(rows) if row.id == current), -1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentRow() >= 0:
            self.picked.emit(self.rows[self.currentRow()].id)
        else:
            super().keyPressEvent(event)


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, owner: RowList) -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, 2 * (self._owner.fontMetrics().height() + _PADDING))

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        row = self._owner.rows[index.row()]
        painter.save()
        if row.stripe:
            stripe = option.rect.adjusted(_PADDING - 1, _PADDING, 0, -_PADDING)
            stripe.setWidth(_STRIPE_WIDTH)
            painter.fillRect(stripe, row.stripe)

        line = option.rect.adjusted(_TEXT_LEFT_OF_STRIPE if row.stripe else _PADDING, _PADDING - 1, -_PADDING // 2, 0)
        line.setHeight(self._owner.fontMetrics().height())
        font = QFont(self._owner.font())
        _draw_elided(painter, line, row.title, font, "text")
        font.setPointSizeF(font.pointSizeF() * _NOTE_FONT_SCALE)
        _draw_elided(painter, line.translated(0, line.height() + _LINE_GAP), row.note, font, row.note_colour)
        painter.restore()


def _draw_elided(painter: QPainter, area: QRect, text: str, font: QFont, colour: str) -> None:
    painter.setFont(font)
    painter.setPen(theme.colour(colour))
    painter.drawText(area, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width()))
