"""The grid of crops, each with its skeleton, its frame's number and its state."""

import math

import numpy as np
from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    QSizeF,
    Qt,
    Signal,
)
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from limbwise.app.window.canvas.skeleton import draw_skeleton
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.features.overview.controller import OverviewController, Tile
from limbwise.app.window.widgets import theme

_GAP = 2
_SELECTION_WIDTH = 3
_MAX_TILE_HEIGHT = 360
_FITTED = 0.8
"""Tiles are shaped so that this fraction of the crops fill their height."""
_SKELETON_SCALE = 0.7
"""Markers are drawn this much smaller than on the canvas, so that they do not hide a small crop."""
_Index = QModelIndex | QPersistentModelIndex


class Sheet(QListWidget):
    """A whole page is always in view. A click or Space selects a tile or deselects it, and leaves the others alone."""

    open_requested = Signal()

    def __init__(self, overview: OverviewController) -> None:
        super().__init__()
        self._overview = overview
        self.setAccessibleName("Poses")
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_TileDelegate(self, overview))
        self.doubleClicked.connect(self.open_requested)
        overview.page_changed.connect(self._fill)
        overview.tiles_changed.connect(self._describe_tiles)

    @property
    def current_tile(self) -> Tile | None:
        tiles = self._overview.tiles
        return tiles[self.currentRow()] if 0 <= self.currentRow() < len(tiles) else None

    @property
    def selected_tiles(self) -> list[Tile]:
        return [
            tile for row, tile in enumerate(self._overview.tiles) if row < self.count() and self.item(row).isSelected()
        ]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.open_requested.emit()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tiles()
        super().resizeEvent(event)

    def _fill(self) -> None:
        self.clear()
        self.addItems([""] * len(self._overview.tiles))
        self._fit_tiles()
        self._describe_tiles()
        self.setCurrentRow(0, QItemSelectionModel.SelectionFlag.NoUpdate)

    def _describe_tiles(self) -> None:
        for row, tile in enumerate(self._overview.tiles):
            self.item(row).setData(Qt.ItemDataRole.AccessibleTextRole, describe_tile(self._overview, tile))
        self.viewport().update()

    def _fit_tiles(self) -> None:
        """Choose the number of columns at which the people are largest."""
        areas = [tile.area for tile in self._overview.tiles]
        if not areas:
            return
        aspect = float(np.quantile([(right - left) / (bottom - top) for left, top, right, bottom in areas], _FITTED))
        room = self.maximumViewportSize()
        caption_height = self.fontMetrics().height()

        def measure_cell(columns: int) -> QSize:
            height = min(room.height() // math.ceil(len(areas) / columns), _MAX_TILE_HEIGHT)
            return QSize((room.width() - _GAP) // columns, height)

        cells = [measure_cell(columns) for columns in range(1, len(areas) + 1)]
        self.setGridSize(
            max(reversed(cells), key=lambda cell: min(cell.width() / aspect, cell.height() - caption_height))
        )


def describe_tile(overview: OverviewController, tile: Tile) -> str:
    pose = tile.pose
    if doubt := overview.find_doubt(pose):
        state = f"{doubt.reason[0].lower()}{doubt.reason[1:]}"
    else:
        state = "proposed" if pose.has_proposals else "accepted"
    return f"{pose.track.name}, frame {pose.frame:,}: {state}."


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, sheet: Sheet, overview: OverviewController) -> None:
        super().__init__(sheet)
        self._sheet = sheet
        self._overview = overview

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return self._sheet.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        if index.row() >= len(self._overview.tiles):
            return
        tile = self._overview.tiles[index.row()]
        cell = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        picture = cell.adjusted(0, 0, 0, -option.fontMetrics.height())
        caption = cell.adjusted(0, picture.height(), 0, 0)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.fillRect(picture, theme.STAGE)
        _draw_crop(painter, picture, tile)
        mark, colour = self._choose_mark(tile)
        painter.fillRect(caption, theme.colour("accent" if is_selected else "base"))
        painter.setPen(theme.colour("on_accent" if is_selected else colour))
        painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, f"{mark} {tile.pose.frame}".strip())
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if is_selected:
            painter.setPen(QPen(theme.colour("accent"), _SELECTION_WIDTH, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(cell.adjusted(1, 1, -1, -1))
        if index.row() == self._sheet.currentRow():
            painter.setPen(QPen(theme.colour("text"), _GAP, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))
        painter.restore()

    def _choose_mark(self, tile: Tile) -> tuple[str, str]:
        """Return the sign that goes before the frame's number, and the name of its colour."""
        if self._overview.find_doubt(tile.pose):
            return "?", "warning"
        return ("", "muted") if tile.pose.has_proposals else ("✓", "accent")


def _draw_crop(painter: QPainter, target: QRect, tile: Tile) -> None:
    if tile.crop is None:
        return
    left, top, right, bottom = tile.area
    area = QRectF(left - 0.5, top - 0.5, right - left, bottom - top)
    viewport = Viewport()
    viewport.widget = QSizeF(target.size()) / _SKELETON_SCALE
    viewport.look_at(area)
    height, width = tile.crop.shape[:2]
    image = QImage(tile.crop.data, width, height, tile.crop.strides[0], QImage.Format.Format_RGB888)
    painter.save()
    painter.setClipRect(target)
    painter.translate(target.topLeft())
    painter.scale(_SKELETON_SCALE, _SKELETON_SCALE)
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(viewport.transform.mapRect(area), image)
    draw_skeleton(painter, viewport, tile.pose, {}, is_selected=False)
    painter.restore()
