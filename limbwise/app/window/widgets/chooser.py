"""Pick from a list by typing a part of what is wanted."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QTreeWidgetItem, QWidget

from limbwise.app.window.widgets.controls import ok_or_cancel, table
from limbwise.app.window.widgets.layout import column


class Chooser(QDialog):
    """`options` maps a value to its text and a note. With `several`, `on_chosen` gets a list of the ticked ones."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        options: Mapping[Any, tuple[str, str]],
        on_chosen: Callable[[Any], object],
        several: bool = False,
        ok: str = "OK",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(620, 440)
        self._on_chosen, self._several = on_chosen, several
        self.search, self.list = QLineEdit(placeholderText="Type to search"), table(title, ["", ""])
        self.search.setAccessibleName("Search")
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._filter)
        self.list.setHeaderHidden(True)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.items = {value: QTreeWidgetItem(self.list, list(texts)) for value, texts in options.items()}
        for item in self.items.values() if several else ():
            item.setCheckState(0, Qt.CheckState.Unchecked)
        self.buttons = ok_or_cancel(self, ok)
        if not several:
            self.list.itemDoubleClicked.connect(self.accept)
        self.column = column(self.search, self.list, self.buttons, margin=12)
        self.setLayout(self.column)
        self._filter()

    @property
    def current(self) -> Any:
        return next(
            (value for value, item in self.items.items() if item is self.list.currentItem() and not item.isHidden()),
            None,
        )

    def accept(self) -> None:
        ticked = [value for value, item in self.items.items() if item.checkState(0) == Qt.CheckState.Checked]
        if (chosen := ticked if self._several else self.current) not in (None, []):
            super().accept()
            self._on_chosen(chosen)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Up and Down move in the list while the search is typed."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down)
        ):
            return QCoreApplication.sendEvent(self.list, event)
        return False

    def _filter(self) -> None:
        words = self.search.text().casefold().split()
        for item in self.items.values():
            item.setHidden(not all(word in item.text(0).casefold() for word in words))
        shown = [item for item in self.items.values() if not item.isHidden()]
        for item in sorted(shown, key=lambda item: " ".join(words) not in item.text(0).casefold())[:1]:
            self.list.setCurrentItem(item)
