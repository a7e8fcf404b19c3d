"""Chosen frames, with their masks and skeletons."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings, FramePanel
from limbwise.analysis.figures.page_layout import LINE, PageLayout, truncate_to_width
from limbwise.core import colours
from limbwise.core.head import FACE
from limbwise.core.skeleton import DEVICE_POINTS, END_NAMES, bones_to_draw

_GAP, _NARROWEST, _TALLEST, _TINT = 0.04, 0.95, 2.6, 0.22
_KEY = {
    "left_knee": "Left",
    "right_knee": "Right",
    "below_left_knee_end": "Limb end",
    "left_device_ankle": "On a prosthesis",
}


def draw_panels_figure(plates: Sequence[FramePanel], settings: FigureSettings) -> Figure:
    sheet = PageLayout(WIDTHS[settings.width])
    aspect = max(plate.picture.shape[0] / plate.picture.shape[1] for plate in plates)
    rows = math.ceil(len(plates) / max(int(sheet.width / (_NARROWEST * max(1, 1 / aspect))), 1))
    columns = math.ceil(len(plates) / rows)
    width = min((sheet.width - _GAP) / columns - _GAP, _TALLEST / aspect)
    pitch, left = width * aspect + LINE + _GAP, (sheet.width - columns * (width + _GAP) + _GAP) / 2
    for number, plate in enumerate(plates):
        x, y = left + number % columns * (width + _GAP), LINE + _GAP + number // columns * pitch
        draw_frame_panel(sheet, plate, x, y, width, width * aspect)
    shown = {(_marker(name), _shade(name)) for plate in plates for points in plate.people for name in points}
    key = [_dot(name, True, title) for name, title in _KEY.items() if (_marker(name), _shade(name)) in shown]
    if not all(is_label for plate in plates for points in plate.people for *_, is_label in points.values()):
        key.append(
            Line2D(
                [],
                [],
                marker="o",
                linestyle="",
                markerfacecolor="0.15",
                markeredgecolor="0.7",
                markersize=4,
                label="Proposed",
            )
        )
    per_row = len(key) if settings.width == "two" else 3
    sheet.figure.legend(
        handles=key, loc="lower center", ncols=max(per_row, 1), handletextpad=0, columnspacing=0.8, borderaxespad=0
    )
    return sheet.finish(rows * pitch + LINE * (0.8 + 1.15 * math.ceil(len(key) / max(per_row, 1))))


def draw_frame_panel(
    sheet: PageLayout, plate: FramePanel, left: float, top: float, width: float, height: float
) -> None:
    tinted, parts = plate.picture.astype(float), list(filter(None, np.unique(plate.parts).tolist()))
    for part in parts:
        shade = colours.DEVICE if part == 255 else colours.person_colour(part)
        tinted[plate.parts == part] += _TINT * (shade - tinted[plate.parts == part])
    axes = sheet.picture(tinted.astype(np.uint8), left, top, width, height)
    axes.set_autoscale_on(False)
    axes.set_title(truncate_to_width(plate.caption, width), size=7, pad=2)
    for part in parts:
        outline = _shade("left_device_ankle") if part == 255 else "w"
        axes.contour(plate.parts == part, [0.5], colors=[outline], linewidths=0.4)
    for points in plate.people:
        _skeleton(axes, points)


def _skeleton(axes: Axes, points: dict[str, tuple[float, float, bool]]) -> None:
    bones = bones_to_draw(points)
    lines = [(points[first][:2], points[second][:2]) for first, second in bones]
    widths = np.array([0.4 if second in FACE else 0.9 for _, second in bones])
    shades = ["w" if {_shade(a), _shade(b)} == {_shade("left"), _shade("right")} else _shade(b) for a, b in bones]
    axes.add_collection(LineCollection(lines, colors="k", linewidths=widths + 0.6, alpha=0.5))
    axes.add_collection(LineCollection(lines, colors=shades, linewidths=widths))
    for name, (x, y, is_label) in points.items():
        (dot := _dot(name, is_label)).set_data([x], [y])
        axes.add_line(dot)


def _dot(name: str, is_label: bool, title: str = "") -> Line2D:
    inside, edge = (_shade(name), "0.15") if is_label else ("0.15", _shade(name))
    size = 4 if title else 1.5 if name in FACE else 3
    return Line2D(
        [],
        [],
        marker=_marker(name),
        linestyle="",
        mfc=inside,
        mec=edge,
        mew=0.4 if is_label else size / 4,
        ms=size,
        label=title,
    )


def _marker(name: str) -> str:
    return "D" if name in END_NAMES else "s" if name in DEVICE_POINTS else "o"


def _shade(name: str) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colours.point_colour(name))
