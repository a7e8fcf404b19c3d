"""The Keypoints and Tokens views: each model's attention matrix in the chosen layer."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.maps import Attention, no_tokens_message
from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.features.attention.view_parts import (
    MATRIX_COLOUR_MAP,
    MAX_MODELS,
    make_colour_bar,
    make_readout,
)
from limbwise.app.window.widgets.controls import ElidedLabel
from limbwise.app.window.widgets.layout import column, row
from limbwise.app.window.widgets.plots import MatrixPlot
from limbwise.arrays import Floats
from limbwise.core.skeleton import display_name, short_name

_ADVICE = "Each row attends to the columns, which are in the same order. Hover for a value."
_MIN_SCALE_TOP = 2
"""In multiples of even attention."""


class MatrixView(QWidget):
    """Shows attention among the keypoint tokens or, with `all_tokens`, among the picture's patches too."""

    def __init__(self, controller: AttentionController, *, all_tokens: bool) -> None:
        super().__init__()
        self._controller = controller
        self._all_tokens = all_tokens
        self._attentions: list[Attention] = []
        self._matrices: list[Floats] = []

        self.plots = [MatrixPlot("Attention matrix") for _ in range(MAX_MODELS)]
        self._titles = [ElidedLabel("heading") for _ in range(MAX_MODELS)]
        self._columns = row()
        for index, (title, plot) in enumerate(zip(self._titles, self.plots, strict=True)):
            plot.hovered.connect(partial(self._describe_cell, index))
            plot.clicked.connect(partial(self._choose_row, index))
            plot.setAspectLocked(all_tokens)
            self._columns.addLayout(column(title, plot, gap=2))
        self._colour_bar = make_colour_bar(MATRIX_COLOUR_MAP)
        self.readout = make_readout()
        self.setLayout(column(self._columns, self._colour_bar, self.readout, gap=3))

    def refresh(self) -> None:
        self._attentions = [attention for attention in self._controller.attentions if attention.layers]
        self._matrices = [self._read_matrix(attention) for attention in self._attentions]
        peaks = [
            float(matrix.max()) * attention.tokens
            for attention, matrix in zip(self._attentions, self._matrices, strict=True)
        ]
        top = max([_MIN_SCALE_TOP, *peaks])
        for index, (title, plot) in enumerate(zip(self._titles, self.plots, strict=True)):
            is_shown = index < len(self._attentions)
            plot.setVisible(is_shown)
            title.setVisible(len(self._attentions) > 1)
            if is_shown:
                self._draw_matrix(index, top)
            else:
                self._columns.setStretch(index, 0)
        self._colour_bar.show_scale(
            f"{colour_scale.LOG_SCALE_FLOOR}×", "Times even attention, on a log scale", f"{top:.0f}×"
        )
        without_tokens = [attention.name for attention in self._controller.attentions if not attention.layers]
        self.readout.setText(no_tokens_message(without_tokens[0]) if without_tokens else _ADVICE)

    def _read_matrix(self, attention: Attention) -> Floats:
        """Return the weights among the tokens that are shown, of shape (queries, keys)."""
        count = attention.tokens if self._all_tokens else len(attention.keypoints)
        matrix = attention.matrix(self._controller.layer_for(attention), self._controller.head_for(attention))
        return matrix[:count, :count].astype(np.float32)

    def _draw_matrix(self, index: int, top: float) -> None:
        attention = self._attentions[index]
        repeats_names = index > 0 and attention.keypoints == self._attentions[0].keypoints
        names = [] if self._all_tokens or repeats_names else [short_name(name) for name in attention.keypoints]
        levels = colour_scale.scale_log(self._matrices[index], attention.tokens, top)
        self.plots[index].show_cells(colour_scale.apply_colour_map(levels, MATRIX_COLOUR_MAP), names)
        self._titles[index].show_text(attention.name)
        needs_room_for_names = index == 0 and not self._all_tokens
        self._columns.setStretch(index, 3 if needs_room_for_names else 2)

    def _describe_cell(self, index: int, query: int, key: int) -> None:
        if query < 0 or index >= len(self._attentions):
            self.readout.setText(_ADVICE)
            self._controller.clear_highlights()
            return
        attention = self._attentions[index]
        weight = float(self._matrices[index][query, key])
        tokens = f"{_describe_token(attention, query)} → {_describe_token(attention, key).lower()}"
        self.readout.setText(f"{tokens}: {weight:.2%}, {weight * attention.tokens:.1f} times even.")
        self._controller.highlight_tokens(attention, [query, key])

    def _choose_row(self, index: int, query: int, _key: int) -> None:
        keypoints = self._attentions[index].keypoints
        if 0 <= query < len(keypoints):
            self._controller.choose(keypoint=keypoints[query])


def _describe_token(attention: Attention, token: int) -> str:
    if token < len(attention.keypoints):
        return display_name(attention.keypoints[token])
    patch_row, patch_column = divmod(token - len(attention.keypoints), attention.grid[1])
    return f"Patch in row {patch_row + 1}, column {patch_column + 1}"
