"""The Person page of the panel, for the selected person. Features supply its sections."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QStackedWidget, QWidget

from limbwise.app.window.state.selection import Selection
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import column

_SCROLL_BAR_WIDTH = 16


class Inspector(QStackedWidget):
    """Shows the sections while someone is selected, and a note otherwise."""

    def __init__(self, selection: Selection, sections: Sequence[QWidget]) -> None:
        super().__init__()
        self._selection = selection

        self._empty_page = label(
            "Nobody is selected.\n\nPeople appear here once they are found or added.", "muted", wrap=True
        )
        self._empty_page.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty_page.setMargin(24)

        layout = column(*sections, margin=10)
        layout.setStretchFactor(sections[-1], 1)
        content = Panel("side")
        content.setLayout(layout)
        self._person_page = QScrollArea(widgetResizable=True)
        self._person_page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._person_page.setWidget(content)

        self.addWidget(self._empty_page)
        self.addWidget(self._person_page)
        self.setMinimumWidth(content.minimumSizeHint().width() + _SCROLL_BAR_WIDTH)
        selection.changed.connect(self._show_page)
        self._show_page()

    def _show_page(self) -> None:
        self.setCurrentWidget(self._person_page if self._selection.pose else self._empty_page)
