"""The keypoints' attention on each other, beside that of all tokens: a row for each model, and pictures across."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from limbwise.analysis.attention.colour_scale import FLOOR
from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.selection import MEAN, describe_head
from limbwise.analysis.figures.page_layout import LINE, PageLayout, truncate_to_width
from limbwise.core.skeleton import short_name

_THUMBNAIL, _NAMES = 0.7, 0.95
_PARTS = {"Face": (0, 5), "Arms": (5, 11), "Legs": (11, 17), "Ends": (17, 25)}


def draw_matrix_figure(attentions: Sequence[Attention], settings: FigureSettings) -> Figure:
    """One picture at full width has room for every keypoint's name. Otherwise the parts of the body are named."""
    sheet, head, y = PageLayout(WIDTHS[settings.width]), settings.head or MEAN, 0.04
    models = len({one.model for one in attentions})
    pictures = [attentions[first : first + models] for first in range(0, len(attentions), models)]
    across = min(len(pictures), 2 if settings.width == "two" else 1)
    is_named = across == 1 and settings.width == "two"
    margin = (_NAMES if is_named else 0.4) + LINE
    side = (sheet.width - margin - 0.04 - 0.15 * (across - 1)) / (2 * across) - 0.03 - 0.15 * is_named
    values = {one: np.asarray(one.matrix(settings.layer, head), np.float32) * one.tokens for one in attentions}
    norm = LogNorm(FLOOR, settings.top or max(max(float(one.max()) for one in values.values()), 2), clip=True)
    for first in range(0, len(pictures), across):
        band = pictures[first : first + across]
        lefts = [margin + column * (2 * side + 0.21) for column in range(across)]
        for left, (one, *_) in zip(lefts * (len(pictures) > 1), band, strict=False):
            width = _THUMBNAIL * one.crop.shape[1] / one.crop.shape[0]
            sheet.picture(one.crop, left, y, width, _THUMBNAIL)
            sheet.text(
                truncate_to_width(one.caption, 2 * side - width), left + width + 0.06, y + _THUMBNAIL, va="bottom"
            )
        y += _THUMBNAIL * (len(pictures) > 1) + 1.3 * LINE
        for row in range(models):
            sheet.text(
                truncate_to_width(band[0][row].name, side / 1.15), 0.02, y + side / 2, rotation=90, va="center", size=8
            )
            for left, one in zip(lefts, (picture[row] for picture in band), strict=False):
                count = len(one.keypoints)
                block, whole = (
                    sheet.axes(x, y, side, side) for x in (left, left + side + (0.33 if is_named else 0.06))
                )
                for axes, part, title in (
                    (block, values[one][:count, :count], "Keypoints"),
                    (whole, values[one], f"All {one.tokens} tokens"),
                ):
                    axes.imshow(part, cmap="viridis", norm=norm, interpolation="none")
                    axes.set(xticks=[], yticks=[])
                    axes.set_title(title, size=7, pad=2)
                _name(block, one.keypoints, is_named, left == margin, row == models - 1)
                _divide(whole, count, one.tokens, is_named)
            y += side + 1.5 * LINE
        y += 0 if is_named else LINE / 2
    ticks = {10.0**power: f"{10.0**power:g}×" for power in range(-1, math.floor(math.log10(norm.vmax or 1)) + 1)}
    layer = f"layer {settings.layer}" if settings.layer else "last layer"
    left = margin + (side + 0.33) * is_named
    if len(pictures) == 1:
        crop = attentions[0].crop
        width = min(_THUMBNAIL * crop.shape[1] / crop.shape[0], _THUMBNAIL)
        sheet.picture(crop, left, y, width, _THUMBNAIL)
        left, y = left + width + 0.15, y + _THUMBNAIL - 4 * LINE
    title = f"Row on column, times even attention\n({layer}, {describe_head(head)})"
    sheet.colour_bar((left, y, min(sheet.width - left - 0.15, 3.2)), "viridis", norm, title, ticks)
    return sheet.finish(y + 4.2 * LINE)


def _name(axes: Axes, names: Sequence[str], is_named: bool, has_rows: bool, has_columns: bool) -> None:
    parts = {title: span for title, span in _PARTS.items() if span[0] < len(names)}
    ticks = (
        dict(enumerate(map(short_name, names)))
        if is_named
        else {(a + min(b, len(names)) - 1) / 2: t for t, (a, b) in parts.items()}
    )
    for (start, _), line in itertools.product(list(parts.values())[1:], (axes.axhline, axes.axvline)):
        line(start - 0.5, color="w", linewidth=0.4)
    if has_rows:
        axes.set_yticks(list(ticks), list(ticks.values()))
    if has_columns:
        axes.set_xticks(list(ticks), list(ticks.values()), rotation=90 * is_named)
    axes.tick_params(length=0)


def _divide(axes: Axes, keypoints: int, tokens: int, is_named: bool) -> None:
    for line in (axes.axhline, axes.axvline):
        line(keypoints - 0.5, color="w", linewidth=0.4)
    if is_named:
        axes.set_yticks([(keypoints + tokens) / 2], ["Keypoints, then patches row by row"], rotation=90, va="center")
        axes.tick_params(length=0)
