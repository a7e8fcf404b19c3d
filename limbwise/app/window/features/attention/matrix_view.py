"""Each token's attention on each other: the keypoints alone, or all tokens."""

from functools import partial

import cv2
import numpy as np
from PySide6.QtWidgets import QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.maps import Attention, no_tokens_message
from limbwise.app.window.features.attention.controller import AttentionController
from limbwise.app.window.widgets.controls import ElidedLabel, label
from limbwise.app.window.widgets.layout import column, row
from limbwise.app.window.widgets.plots import Cells, ColourBar
from limbwise.arrays import Floats
from limbwise.core.skeleton import display_name, short_name

_ADVICE = "Each row attends to the columns, which are in the same order. Hover for a value."


class MatrixView(QWidget):
    def __init__(self, looking: AttentionController, is_whole: bool) -> None:
        super().__init__()
        self._looking, self._is_whole = looking, is_whole
        self.plots, self._titles = (
            [Cells("Attention matrix") for _ in range(2)],
            [ElidedLabel("heading") for _ in range(2)],
        )
        self._shown: list[tuple[Attention, Floats]] = []
        for side, plot in enumerate(self.plots):
            plot.hovered.connect(partial(self._hover, side))
            plot.clicked.connect(partial(self._pick, side))
            plot.setAspectLocked(is_whole)
        self.value, self._bar = (
            label(style="muted", wrap=True),
            ColourBar(colour_scale.apply_colour_map(np.linspace(0, 1, 256), cv2.COLORMAP_VIRIDIS)),
        )
        self.value.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        self._sides = row(*(column(title, plot, gap=2) for title, plot in zip(self._titles, self.plots, strict=True)))
        self.setLayout(column(self._sides, self._bar, self.value, gap=3))

    def show_choice(self) -> None:
        looking, self._shown = self._looking, []
        for one in (one for one in looking.attentions if one.layers):
            count = one.tokens if self._is_whole else len(one.keypoints)
            self._shown.append(
                (one, one.matrix(looking.layer_in(one), looking.head_in(one))[:count, :count].astype(np.float32))
            )
        top = max([2, *(float(matrix.max()) * one.tokens for one, matrix in self._shown)])
        for side, (title, plot) in enumerate(zip(self._titles, self.plots, strict=True)):
            plot.setVisible(side < len(self._shown))
            title.setVisible(len(self._shown) > 1)
            self._sides.setStretch(side, 0 if plot.isHidden() else 2 if side or self._is_whole else 3)
            if not plot.isHidden():
                one, matrix = self._shown[side]
                is_named = not self._is_whole and (not side or one.keypoints != self._shown[0][0].keypoints)
                colours = colour_scale.apply_colour_map(
                    colour_scale.scale_log(matrix, one.tokens, top), cv2.COLORMAP_VIRIDIS
                )
                plot.show_cells(colours, list(map(short_name, one.keypoints * is_named)))
                title.show_text(one.name)
        self._bar.show_scale(f"{colour_scale.FLOOR}×", "Times even attention, on a log scale", f"{top:.0f}×")
        self.value.setText(next((no_tokens_message(one.name) for one in looking.attentions if not one.layers), _ADVICE))

    def _hover(self, side: int, token: int, other: int) -> None:
        if token < 0 or side >= len(self._shown):
            self.value.setText(_ADVICE)
            self._looking.light()
            return
        one, matrix = self._shown[side]
        weight = float(matrix[token, other])
        self.value.setText(
            f"{_title(one, token)} → {_title(one, other).lower()}: {weight:.2%}, {weight * one.tokens:.1f} times even."
        )
        self._looking.light(one, token, other)

    def _pick(self, side: int, token: int, _: int) -> None:
        if 0 <= token < len(names := self._shown[side][0].keypoints):
            self._looking.choose(keypoint=names[token])


def _title(attention: Attention, token: int) -> str:
    if token < len(attention.keypoints):
        return display_name(attention.keypoints[token])
    down, across = divmod(token - len(attention.keypoints), attention.grid[1])
    return f"Patch in row {down + 1}, column {across + 1}"
