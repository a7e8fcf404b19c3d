"""Draw the "layers" figure: for each keypoint, its attention over the crop in every layer, and then its heatmap.

Each keypoint of each picture and model is a group of panels. Narrow groups stand side by side. Sizes are in inches.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.attention.maps import Attention, apply_affine
from limbwise.analysis.attention.selection import MEAN, describe_head, keypoint_index, layer_index
from limbwise.analysis.figures.page_layout import LINE, MARGIN, PageLayout, Rect, set_panel_title
from limbwise.arrays import Image
from limbwise.core.skeleton import display_name

_PANEL_GAP = 0.025
_MODEL_GAP = 0.05
_MIN_PANEL_WIDTH = 0.45
_MIN_PANEL_WIDTH_SIDE_BY_SIDE = _MIN_PANEL_WIDTH + 0.2
_MAX_PANEL_HEIGHT = 2.4
_MIN_WIDTH_FOR_WHOLE_TITLE = 0.5
_NAME_WIDTH = 2 * LINE
"""The room on a group's left for its keypoint's name, which runs upwards on up to two lines."""
_NAME_LETTER_WIDTH = 0.058
_MIN_NAME_LETTERS = 8
_MAX_BAR_WIDTH = 3.1
_BAR_GAP = 0.5
_PEAK_COLOUR = "#56b4e9"
_MAX_TICK_INTERVALS = 9


@dataclass(frozen=True)
class _Grid:
    """How the groups of one picture and model are arranged."""

    groups_across: int
    group_width: float
    rows: int
    columns: int
    panel_width: float
    panel_height: float

    @property
    def indent(self) -> float:
        """What centres a group in its share of the page's width."""
        return (self.group_width - _NAME_WIDTH - self.columns * (self.panel_width + _PANEL_GAP)) / 2


def draw_layers_figure(attentions: Sequence[Attention], settings: FigureSettings) -> Figure:
    """Draw the chosen keypoints of each picture and model, on one colour scale."""
    page = PageLayout(WIDTHS[settings.width])
    room = page.width - 2 * MARGIN
    peak = settings.top or colour_scale.peak_attention(attentions, settings.keypoints, settings.head or MEAN)
    has_several_models = len({attention.model for attention in attentions}) > 1
    y = MARGIN
    for attention in attentions:
        if len(attentions) > 1 or attention.caption:
            names = [attention.name if has_several_models else "", attention.caption]
            page.add_heading(", ".join(filter(None, names)), MARGIN, y, room)
            y += 1.3 * LINE
        y = _draw_groups(page, attention, settings, peak, y) + _MODEL_GAP
    return page.finish(_draw_colour_bars(page, attentions, settings, peak, y))


def _draw_groups(page: PageLayout, attention: Attention, settings: FigureSettings, peak: float, y: float) -> float:
    """Draw a group for each keypoint from `y` down, and return where they end."""
    groups = [(keypoint, _render_panels(attention, keypoint, settings, peak)) for keypoint in settings.keypoints]
    aspect = attention.crop.shape[0] / attention.crop.shape[1]
    grid = _plan_grid(page.width - 2 * MARGIN, len(groups), len(groups[0][1]), aspect)
    for first in range(0, len(groups), grid.groups_across):
        has_titles = first == 0 or grid.rows > 1
        title_height = LINE if has_titles else 0
        pitch = grid.panel_height + _PANEL_GAP + title_height
        for place, (keypoint, panels) in enumerate(groups[first : first + grid.groups_across]):
            left = MARGIN + grid.indent + place * grid.group_width
            name = display_name(attention.keypoints[keypoint_index(keypoint, attention.keypoints)])
            _draw_name(page, name, left, y + (grid.rows * pitch + title_height) / 2, grid.rows * grid.panel_height)
            for index, (title, picture) in enumerate(panels):
                row, column = divmod(index, grid.columns)
                x = left + _NAME_WIDTH + column * (grid.panel_width + _PANEL_GAP)
                rect = Rect(x, y + row * pitch + title_height, grid.panel_width, grid.panel_height)
                axes = page.add_picture(picture, rect)
                if has_titles:
                    is_roomy = grid.panel_width > _MIN_WIDTH_FOR_WHOLE_TITLE
                    set_panel_title(axes, title if is_roomy else title.removeprefix("Layer "))
            _mark_prediction(axes, attention, keypoint)
        y += grid.rows * pitch
    return y


def _plan_grid(room: float, groups: int, panels: int, aspect: float) -> _Grid:
    """Wrap a group's panels onto as few rows as will fit, and then see how many groups fit side by side."""
    columns = math.ceil(panels / math.ceil(panels * (_MIN_PANEL_WIDTH + _PANEL_GAP) / (room - _NAME_WIDTH)))
    across = min(groups, max(int(room / (columns * _MIN_PANEL_WIDTH_SIDE_BY_SIDE + _NAME_WIDTH)), 1))
    group_gap = MARGIN if across > 1 else 0
    width = min((room / across - _NAME_WIDTH - group_gap) / columns - _PANEL_GAP, _MAX_PANEL_HEIGHT / aspect)
    return _Grid(
        groups_across=across,
        group_width=room / across,
        rows=math.ceil(panels / columns),
        columns=columns,
        panel_width=width,
        panel_height=width * aspect,
    )


def _render_panels(
    attention: Attention, keypoint: str, settings: FigureSettings, peak: float
) -> list[tuple[str, Image]]:
    """Return the title and picture of each chosen layer, and last those of the output."""
    layers: Sequence[int] = range(1, attention.layers + 1)
    if settings.layer is not None and layers:
        layers = [layer_index(settings.layer, attention.layers, attention.name) + 1]
    panels = []
    for layer in layers:
        values = colour_scale.scale_sqrt(attention, keypoint, layer, settings.head or MEAN, peak)
        panels.append((f"Layer {layer}", colour_scale.overlay_on_crop(attention.crop, values, attention.patch_to_crop)))
    output = attention.heatmap(keypoint).clip(0) ** 0.5
    panels.append(("Output", colour_scale.overlay_on_crop(attention.crop, output, attention.heatmap_to_crop)))
    return panels


def _draw_name(page: PageLayout, name: str, left: float, middle: float, length: float) -> None:
    text = textwrap.fill(name, max(int(length / _NAME_LETTER_WIDTH), _MIN_NAME_LETTERS))
    page.add_text(text, left + 1.8 * LINE, middle, rotation=90, va="center", ha="right", ma="center", linespacing=1)


def _mark_prediction(axes: Axes, attention: Attention, keypoint: str) -> None:
    picture_to_crop = np.asarray(cv2.invertAffineTransform(attention.crop_to_picture), float)
    x, y = apply_affine(attention.places[keypoint_index(keypoint, attention.keypoints)], picture_to_crop)
    axes.plot(x, y, "+", color=_PEAK_COLOUR, markersize=4, markeredgewidth=0.7, scalex=False, scaley=False)


def _draw_colour_bars(
    page: PageLayout, attentions: Sequence[Attention], settings: FigureSettings, peak: float, y: float
) -> float:
    """Draw the scales of the layers and of the output from `y` down, and return where they end."""
    left = MARGIN + _NAME_WIDTH
    width = min(page.width - 2 * MARGIN - _NAME_WIDTH - 0.1, _MAX_BAR_WIDTH)
    if any(attention.layers for attention in attentions):
        title = f"Layers: times even attention ({describe_head(settings.head or MEAN)})"
        ticks = {float(value): f"{value}×" for value in _choose_ticks(peak)}
        page.add_colour_bar(
            left, y, width, colour_map="inferno", norm=PowerNorm(0.5, 0, peak), title=title, ticks=ticks
        )
        if settings.is_wide:
            left += width + _BAR_GAP
        else:
            y += 3 * LINE
    title = "Output: share of its peak, at +"
    if not all(attention.layers for attention in attentions):
        title += " (no keypoint tokens)"
    ticks = {0: "0", 0.25: "0.25", 1: "1"}
    page.add_colour_bar(left, y, width, colour_map="inferno", norm=PowerNorm(0.5, 0, 1), title=title, ticks=ticks)
    return y + 3 * LINE


def _choose_ticks(peak: float) -> list[int]:
    """Return round values that lie well apart on a square-root scale."""
    ticks = [0]
    for value in (digit * 10**power for power in range(4) for digit in (1, 2, 5)):
        if value <= peak and value**0.5 - ticks[-1] ** 0.5 > peak**0.5 / _MAX_TICK_INTERVALS:
            ticks.append(value)
    return ticks
