"""The overview's window: the sheet, its order and pages, and the buttons that accept and open poses."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QDialog

from limbwise.app.window.features.overview.controller import PAGE_SIZES, OverviewController, Tile
from limbwise.app.window.features.overview.sheet import Sheet, describe_tile
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.controls import ElidedLabel, button, label
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.progress import format_count

_WINDOW_FRACTION = 0.97
_LEGEND = "? doubtful     ✓ accepted     Click to select, double-click to open"


class OverviewDialog(QDialog):
    """Opening a pose closes it."""

    def __init__(self, app: AppContext, overview: OverviewController) -> None:
        super().__init__(app.window)
        self._app = app
        self._overview = overview
        self.sheet = Sheet(overview)
        self.order = QComboBox()
        self.order.setAccessibleName("Order")
        self.order.addItems(["Most doubtful first", "In time order"])
        self.order.currentIndexChanged.connect(lambda position: overview.set_order(is_doubtful_first=position == 0))
        size = QComboBox()
        size.setAccessibleName("Poses on a page")
        size.addItems([f"{count} on a page" for count in PAGE_SIZES])
        size.currentIndexChanged.connect(lambda position: overview.set_page_size(PAGE_SIZES[position]))
        self._previous = button("&Previous page", lambda: overview.show_page(overview.page - 1))
        self.next = button("&Next page", lambda: overview.show_page(overview.page + 1))
        self._page_text = label()
        self.status = ElidedLabel()
        self.select_all = button("&Select all", self.sheet.selectAll)
        self._select_none = button("S&elect none", self.sheet.clearSelection)
        self.accept_button = button("", self._accept_selected)
        self.open_button = button("", self._open_current)
        self._undo = button("&Undo accepting", self._undo_accepting)
        self._accepted_steps: list[int] = []

        top = row(self.order, size, 10, label(_LEGEND, "muted"), STRETCH, self._page_text, self._previous, self.next)
        buttons = self.select_all, self._select_none, self.accept_button, self._undo, 10, self.open_button
        bottom = row(self.status, *buttons, button("Close", self.reject))
        bottom.setStretchFactor(self.status, 1)
        self.setLayout(column(top, self.sheet, bottom, margin=8))
        for key, keyed in (("PgUp", self._previous), ("PgDown", self.next), ("Ctrl+Z", self._undo)):
            QShortcut(QKeySequence(key), self).activated.connect(keyed.click)
        self.sheet.open_requested.connect(self._open_current)
        self.sheet.itemSelectionChanged.connect(self._show_state)
        self.sheet.currentRowChanged.connect(self._show_state)
        overview.page_changed.connect(self._show_state)
        overview.tiles_changed.connect(self._show_state)
        app.state.video_closing.connect(self.reject)

    def open(self) -> None:
        self._app.player.pause()
        self._accepted_steps = []
        self.resize(self._app.window.size() * _WINDOW_FRACTION)
        self._overview.open()
        self.setWindowTitle(self._overview.title)
        self.sheet.setFocus(Qt.FocusReason.OtherFocusReason)
        super().open()

    def done(self, result: int) -> None:
        self._overview.close()
        super().done(result)

    def _list_acceptable(self) -> list[Tile]:
        """A pose whose picture has not arrived has not been checked."""
        return [tile for tile in self.sheet.selected_tiles if tile.pose.has_proposals and tile.crop is not None]

    def _accept_selected(self) -> None:
        project = self._app.state.project
        if project and (tiles := self._list_acceptable()):
            before = project.history.latest()
            self._overview.accept(tiles)
            if project.history.latest() != before:
                self._accepted_steps.append(project.history.latest())
            self.sheet.clearSelection()
            self.sheet.setFocus()

    def _can_undo(self) -> bool:
        """Only what was accepted here can be undone here, since no other step would be seen to go."""
        project = self._app.state.project
        return bool(project and self._accepted_steps and self._accepted_steps[-1] == project.history.latest())

    def _undo_accepting(self) -> None:
        if self._can_undo():
            self._accepted_steps.pop()
            with self._app.state.edit() as project:
                project.history.undo()
            self.sheet.setFocus()

    def _open_current(self) -> None:
        if tile := self.sheet.current_tile:
            self._overview.go_to(tile)
            self.accept()

    def _show_state(self) -> None:
        overview = self._overview
        tile = self.sheet.current_tile
        acceptable = len(self._list_acceptable())
        self._page_text.setText(
            f"{format_count(overview.count, 'pose')}, page {overview.page + 1} of {overview.page_count}"
        )
        self._previous.setEnabled(overview.page > 0)
        self.next.setEnabled(overview.page + 1 < overview.page_count)
        self.accept_button.setText(f"&Accept {format_count(acceptable, 'pose')}" if acceptable else "&Accept selected")
        self.accept_button.setEnabled(acceptable > 0)
        self._undo.setEnabled(self._can_undo())
        self.open_button.setText(f"&Open frame {tile.pose.frame:,}" if tile else "&Open")
        self.open_button.setEnabled(tile is not None)
        if overview.error or tile:
            self.status.show_text(overview.error or (describe_tile(overview, tile) if tile else ""))
        else:
            self.status.show_text("Looking for doubtful frames…" if overview.is_ranking else "Nobody is here yet.")
