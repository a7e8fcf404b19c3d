"""The chosen keypoint in every layer, and its output, for each model."""

import math
from functools import partial

import cv2
import numpy as np
import pyqtgraph
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.maps import Attention, compose_affine, grid_to_pixels, no_tokens_message
from limbwise.app.window.features.attention.controller import OUTPUT, AttentionController
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column
from limbwise.app.window.widgets.plots import Cells, ColourBar
from limbwise.core.skeleton import display_name

_GAP, _MOST_PIXELS = 3, 300_000


class LayersView(QWidget):
    def __init__(self, looking: AttentionController) -> None:
        super().__init__()
        self._looking = looking
        self.sheets, self.titles = (
            [_Sheet(looking) for _ in range(2)],
            [label(style="heading", wrap=True) for _ in range(2)],
        )
        self._bar = ColourBar(colour_scale.apply_colour_map(np.linspace(0, 1, 256)))
        self.setLayout(
            column(*(one for pair in zip(self.titles, self.sheets, strict=True) for one in pair), self._bar, gap=3)
        )

    def show_choice(self) -> None:
        looking, top = self._looking, self._looking.top
        for row, (title, sheet) in enumerate(zip(self.titles, self.sheets, strict=True)):
            one = looking.attentions[row] if row < len(looking.attentions) else None
            is_known = one is not None and looking.keypoint in one.keypoints
            title.setVisible(one is not None and (len(looking.attentions) > 1 or not (is_known and one.layers)))
            sheet.setVisible(is_known)
            if one:
                lacks = f"{one.name} has no {display_name(looking.keypoint).lower()}."
                title.setText(lacks if not is_known else one.name if one.layers else no_tokens_message(one.name))
            if one and is_known:
                sheet.show_layers(one, top)
        self._bar.show_scale("0", "Times even attention, on a square-root scale", f"{top:.0f}×")


class _Sheet(Cells):
    def __init__(self, looking: AttentionController) -> None:
        super().__init__("Attention by layer")
        self._looking, self._layout = looking, (0, 1, 1, 1)
        """The panels, how many are in a row, and each one's width and height."""
        self._words: list[pyqtgraph.TextItem] = []
        self._frame = QGraphicsRectItem()
        self._frame.setPen(pyqtgraph.mkPen(theme.colour("accent"), width=4))
        self.addItem(self._frame)
        self.setAspectLocked()
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.clicked.connect(self._pick)

    def show_layers(self, one: Attention, top: float) -> None:
        looking, count, (height, width) = self._looking, one.layers + 1, one.crop.shape[:2]
        columns = max(
            range(1, count + 1),
            key=lambda n: min(self.width() / (n * width), self.height() / (math.ceil(count / n) * height)),
        )
        shrink = min(1, math.sqrt(_MOST_PIXELS / (count * width * height)))
        crop = np.asarray(cv2.resize(one.crop, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), np.uint8)
        shrunk, (height, width) = (
            partial(compose_affine, second=grid_to_pixels(one.crop.shape[:2], crop.shape[:2])),
            crop.shape[:2],
        )
        maps = [
            (colour_scale.scale_sqrt(one, looking.keypoint, n, looking.head_in(one), top), one.patch_to_crop)
            for n in range(1, count)
        ]
        maps.append((one.heatmap(looking.keypoint).clip(0) ** 0.5, one.heatmap_to_crop))
        across, down = width + _GAP, height + _GAP
        shade, shape = theme.colour("window"), (math.ceil(count / columns) * down, columns * across, 3)
        mosaic = np.full(shape, (shade.red(), shade.green(), shade.blue()), np.uint8)
        corners = [(index % columns * across, index // columns * down) for index in range(count)]
        for (x, y), (levels, matrix) in zip(corners, maps, strict=True):
            mosaic[y : y + height, x : x + width] = colour_scale.overlay_on_crop(crop, levels, shrunk(matrix))
        self.show_cells(mosaic)
        if self._layout != (count, columns, across, down):
            self._layout = count, columns, across, down
            for item in self._words:
                self.removeItem(item)
            self._words = [pyqtgraph.TextItem(text, "w") for text in (*map(str, range(1, count)), "Output")]
            for item, corner in zip(self._words, corners, strict=True):
                item.setPos(*corner)
                self.addItem(item, ignoreBounds=True)
        self._frame.setRect(*corners[-1 if looking.layer == OUTPUT else looking.layer_in(one) - 1], width, height)

    def _pick(self, y: int, x: int) -> None:
        count, columns, across, down = self._layout
        if 0 <= (index := y // down * columns + x // across) < count:
            self._looking.choose(layer=(index + 1) % count)
