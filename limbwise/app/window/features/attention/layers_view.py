"""The Layers view: the chosen keypoint's attention in every layer, and its output heatmap, for each model."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import pyqtgraph
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.maps import Attention, compose_affine, grid_to_pixels, no_tokens_message
from limbwise.app.window.features.attention.controller import OUTPUT_LAYER, AttentionController, scale_heatmap
from limbwise.app.window.features.attention.view_parts import MAX_MODELS, make_colour_bar
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import label
from limbwise.app.window.widgets.layout import column
from limbwise.app.window.widgets.plots import MatrixPlot
from limbwise.arrays import Image
from limbwise.core.skeleton import display_name

_GAP_PIXELS = 3
_MAX_MOSAIC_PIXELS = 300_000
"""Larger mosaics are shrunk, so that stepping through frames stays quick."""


class LayersView(QWidget):
    """A mosaic for each model, above one colour bar."""

    def __init__(self, controller: AttentionController) -> None:
        super().__init__()
        self._controller = controller
        self.titles = [label(style="heading", wrap=True) for _ in range(MAX_MODELS)]
        self.mosaics = [_Mosaic(controller) for _ in range(MAX_MODELS)]
        self._colour_bar = make_colour_bar()
        layout = column(gap=3)
        for title, mosaic in zip(self.titles, self.mosaics, strict=True):
            layout.addWidget(title)
            layout.addWidget(mosaic)
        layout.addWidget(self._colour_bar)
        self.setLayout(layout)

    def refresh(self) -> None:
        attentions = self._controller.attentions
        keypoint = self._controller.keypoint
        top = self._controller.scale_top
        for index, (title, mosaic) in enumerate(zip(self.titles, self.mosaics, strict=True)):
            if index >= len(attentions):
                title.hide()
                mosaic.hide()
                continue
            attention = attentions[index]
            problem = _describe_problem(attention, keypoint)
            title.setText(problem or attention.name)
            title.setVisible(bool(problem) or len(attentions) > 1)
            mosaic.setVisible(keypoint in attention.keypoints)
            if keypoint in attention.keypoints:
                mosaic.show_layers(attention, top)
        self._colour_bar.setVisible(bool(attentions))
        self._colour_bar.show_scale("0", "Times even attention, on a square-root scale", f"{top:.0f}×")


def _describe_problem(attention: Attention, keypoint: str) -> str:
    if keypoint not in attention.keypoints:
        return f"{attention.name} has no {display_name(keypoint).lower()}."
    return "" if attention.layers else no_tokens_message(attention.name)


@dataclass(frozen=True)
class _Grid:
    """The arrangement of a mosaic's tiles. The steps from one tile to the next are in pixels."""

    count: int = 0
    columns: int = 1
    step_x: int = 1
    step_y: int = 1

    @property
    def shape(self) -> tuple[int, int]:
        return math.ceil(self.count / self.columns) * self.step_y, self.columns * self.step_x

    def corner_of(self, index: int) -> tuple[int, int]:
        return index % self.columns * self.step_x, index // self.columns * self.step_y

    def index_at(self, x: int, y: int) -> int:
        return y // self.step_y * self.columns + x // self.step_x


class _Mosaic(MatrixPlot):
    """A tile for each layer, and a last one for the output. A click on one chooses it."""

    def __init__(self, controller: AttentionController) -> None:
        super().__init__("Attention by layer")
        self._controller = controller
        self._grid = _Grid()
        self._captions: list[pyqtgraph.TextItem] = []
        self._outline = QGraphicsRectItem()
        self._outline.setPen(pyqtgraph.mkPen(theme.colour("accent"), width=4))
        self.addItem(self._outline)
        self.setAspectLocked()
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.clicked.connect(self._choose_tile)

    def show_layers(self, attention: Attention, top: float) -> None:
        tiles = self._draw_tiles(attention, top)
        height, width = tiles[0].shape[:2]
        columns = self._choose_columns(len(tiles), attention.crop)
        grid = _Grid(len(tiles), columns, width + _GAP_PIXELS, height + _GAP_PIXELS)
        background = theme.colour("window")
        mosaic = np.full((*grid.shape, 3), (background.red(), background.green(), background.blue()), np.uint8)
        for index, tile in enumerate(tiles):
            x, y = grid.corner_of(index)
            mosaic[y : y + height, x : x + width] = tile
        self.show_cells(mosaic)
        if grid != self._grid:
            self._grid = grid
            self._place_captions()
        is_output = self._controller.layer == OUTPUT_LAYER or not attention.layers
        chosen = grid.count - 1 if is_output else self._controller.layer_for(attention) - 1
        self._outline.setRect(*grid.corner_of(chosen), width, height)

    def _choose_columns(self, count: int, tile: Image) -> int:
        """Return the number of columns at which the tiles are shown largest."""
        height, width = tile.shape[:2]

        def measure_scale(columns: int) -> float:
            rows = math.ceil(count / columns)
            return float(min(self.width() / (columns * width), self.height() / (rows * height)))

        return max(range(1, count + 1), key=measure_scale)

    def _draw_tiles(self, attention: Attention, top: float) -> list[Image]:
        """Return the model's crop under each layer's map, and then under its output heatmap."""
        keypoint = self._controller.keypoint
        head = self._controller.head_for(attention)
        maps = [
            (colour_scale.scale_sqrt(attention, keypoint, layer, head, top), attention.patch_to_crop)
            for layer in range(1, attention.layers + 1)
        ]
        maps.append((scale_heatmap(attention, keypoint), attention.heatmap_to_crop))
        height, width = attention.crop.shape[:2]
        scale = min(1, math.sqrt(_MAX_MOSAIC_PIXELS / (len(maps) * width * height)))
        crop = np.asarray(cv2.resize(attention.crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
        to_tile = grid_to_pixels(attention.crop.shape[:2], crop.shape[:2])
        return [
            colour_scale.overlay_on_crop(crop, levels, compose_affine(to_crop, to_tile)) for levels, to_crop in maps
        ]

    def _place_captions(self) -> None:
        for caption in self._captions:
            self.removeItem(caption)
        texts = [*map(str, range(1, self._grid.count)), "Output"]
        self._captions = [pyqtgraph.TextItem(text, "w") for text in texts]
        for index, caption in enumerate(self._captions):
            caption.setPos(*self._grid.corner_of(index))
            self.addItem(caption, ignoreBounds=True)

    def _choose_tile(self, y: int, x: int) -> None:
        index = self._grid.index_at(x, y)
        if 0 <= index < self._grid.count:
            self._controller.choose(layer=OUTPUT_LAYER if index == self._grid.count - 1 else index + 1)
