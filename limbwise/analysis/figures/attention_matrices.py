"""Draw the "matrix" figure: the keypoints' attention on each other, beside that of all the tokens.

Each model has a row, and pictures stand side by side in bands. Sizes are in inches.
"""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from limbwise.analysis.attention.colour_scale import LOG_SCALE_FLOOR
from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.selection import MEAN, describe_head
from limbwise.analysis.figures.page_layout import LINE, MARGIN, PageLayout, Rect, set_panel_title, truncate_to_width
from limbwise.arrays import Floats
from limbwise.core.skeleton import DEVICE_POINTS, END_SEGMENT, FOOT_POINTS, limb_of, short_name

_THUMBNAIL_HEIGHT = 0.7
_KEYPOINT_NAMES_WIDTH = 0.95
_PART_NAMES_WIDTH = 0.4
_PICTURE_GAP = 0.15
_MATRIX_GAP = 0.06
_MATRIX_GAP_WITH_TITLE = 0.33
_MAX_BAR_WIDTH = 3.2
_MIN_PEAK = 2


def draw_matrix_figure(attentions: Sequence[Attention], settings: FigureSettings) -> Figure:
    """Draw one layer and head of each picture and model, on one colour scale."""
    return _MatrixFigure(attentions, settings).draw()


class _MatrixFigure:
    def __init__(self, attentions: Sequence[Attention], settings: FigureSettings) -> None:
        self._settings = settings
        self._page = PageLayout(WIDTHS[settings.width])
        self._model_count = len({attention.model for attention in attentions})
        self._pictures = [
            attentions[first : first + self._model_count] for first in range(0, len(attentions), self._model_count)
        ]
        self._across = min(len(self._pictures), 2 if settings.is_wide else 1)
        # One picture at full width has room for every keypoint's name. Otherwise the parts of the body are named.
        self._names_keypoints = self._across == 1 and settings.is_wide
        self._margin = (_KEYPOINT_NAMES_WIDTH if self._names_keypoints else _PART_NAMES_WIDTH) + LINE
        self._matrix_gap = _MATRIX_GAP_WITH_TITLE if self._names_keypoints else _MATRIX_GAP
        room = self._page.width - self._margin - MARGIN - _PICTURE_GAP * (self._across - 1)
        self._side = room / (2 * self._across) - (0.18 if self._names_keypoints else _MATRIX_GAP / 2)
        self._values = {
            attention: np.asarray(attention.matrix(settings.layer, settings.head or MEAN), np.float32)
            * attention.tokens
            for attention in attentions
        }
        self._peak = settings.top or max(_MIN_PEAK, *(float(values.max()) for values in self._values.values()))
        self._norm = LogNorm(LOG_SCALE_FLOOR, self._peak, clip=True)

    def draw(self) -> Figure:
        y = MARGIN
        for first in range(0, len(self._pictures), self._across):
            y = self._draw_band(self._pictures[first : first + self._across], y)
        return self._page.finish(self._draw_key(y))

    def _draw_band(self, band: Sequence[Sequence[Attention]], y: float) -> float:
        """Draw pictures that stand side by side from `y` down, and return where they end."""
        side = self._side
        lefts = [self._margin + column * (2 * side + _MATRIX_GAP + _PICTURE_GAP) for column in range(len(band))]
        if len(self._pictures) > 1:
            for left, models in zip(lefts, band, strict=True):
                self._draw_thumbnail(models[0], left, y)
            y += _THUMBNAIL_HEIGHT
        y += 1.3 * LINE
        for row in range(self._model_count):
            self._page.add_heading(band[0][row].name, MARGIN / 2, y + side / 2, side, rotation=90, va="center")
            for column, (left, models) in enumerate(zip(lefts, band, strict=True)):
                axes = self._draw_pair(models[row], left, y)
                is_last_row = row == self._model_count - 1
                self._name_keypoints(axes, models[row].keypoints, on_rows=column == 0, on_columns=is_last_row)
            y += side + 1.5 * LINE
        return y if self._names_keypoints else y + LINE / 2

    def _draw_thumbnail(self, attention: Attention, left: float, top: float) -> None:
        width = _THUMBNAIL_HEIGHT * attention.crop.shape[1] / attention.crop.shape[0]
        self._page.add_picture(attention.crop, Rect(left, top, width, _THUMBNAIL_HEIGHT))
        caption = truncate_to_width(attention.caption, 2 * self._side - width)
        self._page.add_text(caption, left + width + _MATRIX_GAP, top + _THUMBNAIL_HEIGHT, va="bottom")

    def _draw_pair(self, attention: Attention, left: float, top: float) -> Axes:
        """Draw the keypoints' block and the whole matrix. Return the block's axes."""
        count = len(attention.keypoints)
        values = self._values[attention]
        block = self._draw_matrix(values[:count, :count], "Keypoints", left, top)
        whole = self._draw_matrix(values, f"All {attention.tokens} tokens", left + self._side + self._matrix_gap, top)
        _draw_dividers(whole, count)
        if self._names_keypoints:
            middle = (count + attention.tokens) / 2
            whole.set_yticks([middle], ["Keypoints, then patches row by row"], rotation=90, va="center")
            whole.tick_params(length=0)
        return block

    def _draw_matrix(self, values: Floats, title: str, left: float, top: float) -> Axes:
        axes = self._page.add_axes(Rect(left, top, self._side, self._side))
        axes.imshow(values, cmap="viridis", norm=self._norm, interpolation="none")
        axes.set(xticks=[], yticks=[])
        set_panel_title(axes, title)
        return axes

    def _name_keypoints(self, axes: Axes, names: Sequence[str], *, on_rows: bool, on_columns: bool) -> None:
        parts = _group_rows_by_part(names)
        for _, rows in parts[1:]:
            _draw_dividers(axes, rows.start)
        if self._names_keypoints:
            ticks: dict[float, str] = {row: short_name(name) for row, name in enumerate(names)}
        else:
            ticks = {(rows[0] + rows[-1]) / 2: title for title, rows in parts}
        if on_rows:
            axes.set_yticks(list(ticks), list(ticks.values()))
        if on_columns:
            axes.set_xticks(list(ticks), list(ticks.values()), rotation=90 if self._names_keypoints else 0)
        axes.tick_params(length=0)

    def _draw_key(self, y: float) -> float:
        """Draw the colour bar, and a lone picture's thumbnail, from `y` down. Return where they end."""
        left = self._margin
        if self._names_keypoints:
            left += self._side + self._matrix_gap
        if len(self._pictures) == 1:
            crop = self._pictures[0][0].crop
            width = _THUMBNAIL_HEIGHT * min(crop.shape[1] / crop.shape[0], 1)
            self._page.add_picture(crop, Rect(left, y, width, _THUMBNAIL_HEIGHT))
            left += width + _PICTURE_GAP
            y += _THUMBNAIL_HEIGHT - 4 * LINE
        layer = f"layer {self._settings.layer}" if self._settings.layer else "last layer"
        title = f"Row on column, times even attention\n({layer}, {describe_head(self._settings.head or MEAN)})"
        ticks = {10.0**power: f"{10.0**power:g}×" for power in range(-1, math.floor(math.log10(self._peak)) + 1)}
        width = min(self._page.width - left - _PICTURE_GAP, _MAX_BAR_WIDTH)
        self._page.add_colour_bar(left, y, width, colour_map="viridis", norm=self._norm, title=title, ticks=ticks)
        return y + 4.2 * LINE


def _group_rows_by_part(names: Sequence[str]) -> list[tuple[str, range]]:
    """Return each run of keypoints that belong to one part of the body, with that part's name."""
    parts = [_name_part(name) for name in names]
    starts = [row for row, part in enumerate(parts) if row == 0 or part != parts[row - 1]]
    return [(parts[start], range(start, stop)) for start, stop in zip(starts, [*starts[1:], len(names)], strict=True)]


def _name_part(keypoint: str) -> str:
    if keypoint in END_SEGMENT:
        return "Ends"
    if keypoint in DEVICE_POINTS or keypoint in FOOT_POINTS:
        return "Extra"
    limb = limb_of(keypoint)
    if limb is None:
        return "Face"
    return "Arms" if limb.is_arm else "Legs"


def _draw_dividers(axes: Axes, row: int) -> None:
    """Draw a line before this row, and one before the column of the same number."""
    axes.axhline(row - 0.5, color="w", linewidth=0.4)
    axes.axvline(row - 0.5, color="w", linewidth=0.4)
