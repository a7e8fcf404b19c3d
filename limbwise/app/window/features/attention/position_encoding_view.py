"""The K-RoPE view: a model's learned position encodings, for keypoints (K-RoPE) and for patches (LHPPE)."""

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QWidget

from limbwise.analysis.attention.maps import no_tokens_message
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.attention.selection import MEAN, HeadChoice
from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.features.attention.position_encoding_pages import AlignmentPage, AnglesPage, OverviewPage
from limbwise.app.window.features.attention.view_parts import make_combo_box
from limbwise.app.window.widgets.controls import ElidedLabel
from limbwise.app.window.widgets.layout import column, row
from limbwise.core.skeleton import display_name


class PositionEncodingView(QWidget):
    """Shows one page for one model at a time, and the value under the mouse."""

    def __init__(self, controller: AttentionController) -> None:
        super().__init__()
        self._controller = controller
        self._positions: Positions | None = None
        self._layer = 1
        self._head: HeadChoice = MEAN

        self.angles = AnglesPage()
        self.angles.cells.hovered.connect(self._describe_angle)
        self.alignment = AlignmentPage()
        self.alignment.cells.hovered.connect(self._describe_alignment)
        self.overview = OverviewPage()
        self._pages: dict[str, AnglesPage | AlignmentPage | OverviewPage] = {
            "Angles": self.angles,
            "Alignment": self.alignment,
            "Body, layers and patches": self.overview,
        }
        self._stack = QStackedWidget()
        for page in self._pages.values():
            self._stack.addWidget(page)

        self.page = make_combo_box("What to show")
        self.page.addItems(list(self._pages))
        self.page.currentIndexChanged.connect(self._turn_page)
        self.model = make_combo_box("Whose")
        self.model.activated.connect(self.refresh)
        self.readout = ElidedLabel("muted")
        self.setLayout(column(row(self.page, self.model), self._stack, self.readout, gap=3))

    def refresh(self) -> None:
        controller = self._controller
        self._list_models()
        index = self.model.currentIndex()
        self._positions = controller.answer.positions[index] if controller.answer else None
        self._stack.setVisible(self._positions is not None)
        if not self._positions:
            self.readout.show_text(no_tokens_message(self.model.currentText()) if controller.attentions else "")
            return
        attention = controller.attentions[index]
        head = controller.head_for(attention)
        self._layer = controller.layer_for(attention)
        self._head = head if isinstance(head, int) else MEAN  # Encodings have no rollout.
        self._pages[self.page.currentText()].draw(self._positions, self._layer, self._head)
        if not self._positions.angles.any():
            self.readout.show_text("This model turns no keypoint.")
        elif self._head == MEAN:
            self.readout.show_text("Pick one head to see its angles as dials.")
        else:
            self.readout.show_text("None of this depends on the picture.")

    def _list_models(self) -> None:
        names = [attention.name for attention in self._controller.attentions]
        if names != [self.model.itemText(index) for index in range(self.model.count())]:
            self.model.clear()
            self.model.addItems(names)
        self.model.setVisible(len(names) > 1)

    def _turn_page(self, index: int) -> None:
        self._stack.setCurrentIndex(index)
        self.refresh()

    def _describe_angle(self, token: int, pair: int) -> None:
        if not self._positions or token < 0:
            self._controller.clear_highlights()
            return
        degrees = np.degrees(self._positions.select_angles(self._layer, self._head)[token, pair])
        self.readout.show_text(f"{display_name(self._positions.keypoints[token])}, pair {pair + 1}: {degrees:.0f}°")
        self._highlight([token])

    def _describe_alignment(self, first: int, second: int) -> None:
        if not self._positions or first < 0:
            self._controller.clear_highlights()
            return
        names = self._positions.keypoints
        alignment = self._positions.alignment(self._layer, self._head)[first, second]
        pair = f"{display_name(names[first])} and {display_name(names[second]).lower()}"
        self.readout.show_text(f"{pair}: {alignment:.2f}")
        self._highlight([first, second])

    def _highlight(self, tokens: list[int]) -> None:
        self._controller.highlight_tokens(self._controller.attentions[self.model.currentIndex()], tokens)
