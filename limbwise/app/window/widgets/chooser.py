"""A dialog for picking from a list, by typing a part of what is wanted."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QTreeWidgetItem, QWidget

from limbwise.app.window.widgets.controls import ok_or_cancel, table
from limbwise.app.window.widgets.layout import column


class Chooser(QDialog):
    """A searchable list with OK and Cancel.

    Args:
        parent: The window that it belongs to.
        title: The dialog's title.
        options: For each value, its text and a note.
        on_chosen: Gets the chosen value or, with `several`, a list of the ticked ones.
        several: Whether the options have tick boxes.
        ok: The text of the OK button.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        options: Mapping[Any, tuple[str, str]],
        on_chosen: Callable[[Any], object],
        *,
        several: bool = False,
        ok: str = "OK",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(620, 440)
        self._on_chosen = on_chosen
        self._several = several

        self.search = QLineEdit(placeholderText="Type to search")
        self.search.setAccessibleName("Search")
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._filter)

        self.list = table(title, ["", ""])
        self.list.setHeaderHidden(True)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.items = {value: QTreeWidgetItem(self.list, list(texts)) for value, texts in options.items()}
        if several:
            for item in self.items.values():
                item.setCheckState(0, Qt.CheckState.Unchecked)
        else:
            self.list.itemDoubleClicked.connect(self.accept)

        self.buttons = ok_or_cancel(self, ok)
        self.column = column(self.search, self.list, self.buttons, margin=12)
        self.setLayout(self.column)
        self._filter()

    @property
    def current(self) -> Any:
        """The highlighted value, or None if the search hides it."""
        for value, item in self.items.items():
            if item is self.list.currentItem() and not item.isHidden():
                return value
        return None

    def accept(self) -> None:
        """Close and report the choice. With nothing chosen, stay open."""
        chosen = self.current
        if self._several:
            ticked = [value for value, item in self.items.items() if item.checkState(0) == Qt.CheckState.Checked]
            chosen = ticked or None
        if chosen is not None:
            super().accept()
            self._on_chosen(chosen)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Let Up and Down move in the list while the search is being typed."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        return event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and QCoreApplication.sendEvent(self.list, event)

    def _filter(self) -> None:
        """Show the options that hold every typed word. Highlight the first that holds them as a phrase, if any does."""
        words = self.search.text().casefold().split()
        for item in self.items.values():
            item.setHidden(not all(word in item.text(0).casefold() for word in words))
        shown = [item for item in self.items.values() if not item.isHidden()]
        with_phrase = [item for item in shown if " ".join(words) in item.text(0).casefold()]
        if shown:
            self.list.setCurrentItem((with_phrase or shown)[0])
