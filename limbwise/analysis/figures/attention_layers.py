"""Keypoints by layers: each one's attention over the crop, and then its output heatmap."""

import math
import textwrap
from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.attention.maps import Attention, apply_affine
from limbwise.analysis.attention.selection import MEAN, describe_head, keypoint_index, layer_index
from limbwise.analysis.figures.page_layout import LINE, PageLayout, truncate_to_width
from limbwise.arrays import Image
from limbwise.core.skeleton import display_name

_GAP, _MARGIN = 0.025, 0.04
_NARROWEST, _TALLEST = 0.45, 2.4


def draw_layers_figure(attentions: Sequence[Attention], settings: FigureSettings) -> Figure:
    """Each keypoint of each picture and model is a group of panels. Groups that are narrow stand side by side."""
    sheet, head, y = PageLayout(WIDTHS[settings.width]), settings.head or MEAN, _MARGIN
    top, room = (
        settings.top or colour_scale.peak_attention(attentions, settings.keypoints, head),
        sheet.width - 2 * _MARGIN,
    )
    for attention in attentions:
        if len(attentions) > 1 or attention.caption:
            names = [attention.name] * (len({one.model for one in attentions}) > 1) + [attention.caption] * bool(
                attention.caption
            )
            sheet.text(truncate_to_width(", ".join(names), room / 1.15), _MARGIN, y, size=8)
            y += 1.3 * LINE
        groups = [_panels(attention, name, settings, top) for name in settings.keypoints]
        aspect, count = attention.crop.shape[0] / attention.crop.shape[1], len(groups[0])
        columns = math.ceil(count / math.ceil(count * (_NARROWEST + _GAP) / (room - LINE * 2)))
        beside = min(len(groups), max(int(room / (columns * (_NARROWEST + 0.2) + 2 * LINE)), 1))
        width = min((room / beside - 2 * LINE - 0.04 * (beside > 1)) / columns - _GAP, _TALLEST / aspect)
        height, rows = width * aspect, math.ceil(count / columns)
        spare = (room / beside - 2 * LINE - columns * (width + _GAP)) / 2
        for number, (name, panels) in enumerate(zip(settings.keypoints, groups, strict=True)):
            is_titled = number < beside or rows > 1
            left, pitch = _MARGIN + spare + number % beside * room / beside, height + _GAP + LINE * is_titled
            words = "\n".join(
                textwrap.wrap(
                    display_name(attention.keypoints[keypoint_index(name, attention.keypoints)]),
                    max(int(rows * height / 0.058), 8),
                )
            )
            middle = y + (rows * pitch + LINE * is_titled) / 2
            sheet.text(
                words, left + 1.8 * LINE, middle, rotation=90, va="center", ha="right", ma="center", linespacing=1
            )
            for index, (title, picture) in enumerate(panels):
                x, at = (
                    left + 2 * LINE + index % columns * (width + _GAP),
                    y + index // columns * pitch + LINE * is_titled,
                )
                axes = sheet.picture(picture, x, at, width, height)
                if is_titled:
                    axes.set_title(title if width > 0.5 else title.replace("Layer ", ""), size=7, pad=2)
                if index == count - 1:
                    _mark(axes, attention, name)
            y += rows * pitch * (number % beside == beside - 1 or number == len(groups) - 1)
        y += 0.05
    left, span = _MARGIN + 2 * LINE, min(room - 2 * LINE - 0.1, 3.1)
    if any(one.layers for one in attentions):
        ticks = {float(n): f"{n}×" for n in _ticks(top)}
        sheet.colour_bar(
            (left, y, span),
            "inferno",
            PowerNorm(0.5, 0, top),
            f"Layers: times even attention ({describe_head(head)})",
            ticks,
        )
        left, y = (left + span + 0.5, y) if settings.width == "two" else (left, y + 3 * LINE)
    remark = "" if all(one.layers for one in attentions) else " (no keypoint tokens)"
    ticks = {0: "0", 0.25: "0.25", 1: "1"}
    sheet.colour_bar(
        (left, y, span), "inferno", PowerNorm(0.5, 0, 1), f"Output: share of its peak, at +{remark}", ticks
    )
    return sheet.finish(y + 3 * LINE)


def _panels(attention: Attention, name: str, settings: FigureSettings, top: float) -> list[tuple[str, Image]]:
    layers = range(1, attention.layers + 1)
    if settings.layer is not None and layers:
        layers = layers[(row := layer_index(settings.layer, attention.layers, attention.name)) : row + 1]
    maps = {
        f"Layer {layer}": colour_scale.scale_sqrt(attention, name, layer, settings.head or MEAN, top)
        for layer in layers
    }
    output = colour_scale.overlay_on_crop(
        attention.crop, attention.heatmap(name).clip(0) ** 0.5, attention.heatmap_to_crop
    )
    return [
        *((t, colour_scale.overlay_on_crop(attention.crop, one, attention.patch_to_crop)) for t, one in maps.items()),
        ("Output", output),
    ]


def _mark(axes: Axes, attention: Attention, name: str) -> None:
    place = attention.places[keypoint_index(name, attention.keypoints)]
    x, y = apply_affine(place, np.asarray(cv2.invertAffineTransform(attention.crop_to_picture), float))
    axes.plot(x, y, "+", color="#56b4e9", markersize=4, markeredgewidth=0.7, scalex=False, scaley=False)


def _ticks(top: float) -> list[int]:
    """Return round values that lie well apart on a square-root scale."""
    ticks = [0]
    for value in (digit * 10**power for power in range(4) for digit in (1, 2, 5)):
        if value <= top and value**0.5 - ticks[-1] ** 0.5 > top**0.5 / 9:
            ticks.append(value)
    return ticks
