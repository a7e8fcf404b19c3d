"""Poses in 3D, and what the lifter attends to."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.figures.page_layout import BLUE, GREY, LINE, ORANGE, PageLayout, truncate_to_width
from limbwise.analysis.gait.pose_3d import PART_PLACES, Pose3D, part_pairs
from limbwise.core.skeleton import DEVICE_POINTS, END_NAMES, display_name
from limbwise.core.skeleton_3d import TemporalAttention

PURPLE = "#7a3fbf"
_VIEWS = {"Side": (0, 0), "Oblique": (50, 15), "Front": (90, 0)}
_WIDEST, _TALL = 1.15, 1.3


def draw_poses_3d_figure(solids: Sequence[Pose3D], settings: FigureSettings) -> Figure:
    """Each pose from the person's right, obliquely, and from their front."""
    sheet = PageLayout(WIDTHS[settings.width])
    bands = math.ceil(len(solids) / (8 if settings.width == "two" else 4))
    columns = math.ceil(len(solids) / bands) if len(solids) > 1 else len(_VIEWS)
    width = min((sheet.width - 2 * LINE) / columns, _WIDEST)
    views = [(solid, name) for solid in solids for name in _VIEWS]
    left, pitch, is_lone = (sheet.width - columns * width) / 2 + LINE / 2, width * _TALL, len(solids) == 1
    for index, (solid, name) in enumerate(views):
        number, view = divmod(index, len(_VIEWS))
        band, column, row = (0, view, 0) if is_lone else (*divmod(number, columns), view)
        top = 1.4 * LINE + band * (3 * pitch + 1.4 * LINE) + row * pitch
        axes = sheet.axes(left + column * width, top, width, pitch)
        draw_pose_3d(axes, solid.facing_right(), *_VIEWS[name], _TALL)
        if not row:
            axes.set_title(truncate_to_width(name if is_lone else solid.caption, width), size=7, pad=2)
        if not (column or is_lone):
            sheet.text(name, left, top + pitch / 2, rotation=90, va="center", ha="right")
    names = {name for solid in solids for name in solid.points}
    key = [_dot("left", "Left"), _dot("right", "Right")]
    key += [_dot(END_NAMES[0], "Limb end")] * bool(names & {*END_NAMES})
    key += [_dot(DEVICE_POINTS[0], "Prosthesis")] * bool(names & {*DEVICE_POINTS})
    key += [_dot("", "Guessed", True)] * any(solid.guessed for solid in solids)
    sheet.figure.legend(handles=key, loc="lower center", ncols=5, handletextpad=0, columnspacing=0.5, borderaxespad=0)
    return sheet.finish(top + pitch + 1.8 * LINE)


def draw_pose_3d(axes: Axes, solid: Pose3D, turn: float, tilt: float, aspect: float) -> None:
    """The floor's squares are half a metre."""
    for line in solid.floor(turn, tilt):
        axes.plot(*line.T, color="0.82", linewidth=0.5)
    places = solid.project(turn, tilt)
    for first, second in sorted(solid.bones, key=lambda bone: places[bone[0]][2] + places[bone[1]][2]):
        style = "--" if "right" in second else "-"
        axes.plot(
            *np.array([places[first], places[second]])[:, :2].T,
            style,
            color=_shade(second),
            linewidth=1.3,
            dashes=(4, 0.7) if style == "--" else (),
        )
    for name, (x, y, _) in places.items():
        (dot := _dot(name, is_guess=name in solid.guessed)).set_data([x], [y])
        dot.set_markersize(3.2 if name in END_NAMES or name in DEVICE_POINTS else 2.2)
        axes.add_line(dot)
    axes.set(xlim=(-1.1 / aspect, 1.1 / aspect), ylim=(-1.2, 1))
    axes.set_axis_off()


def draw_lifter_figure(attention: TemporalAttention, settings: FigureSettings) -> Figure:
    """Each layer's attention over time, and then the part graph's edges in the middle frame and over the window."""
    sheet, columns = PageLayout(WIDTHS[settings.width]), len(attention.weights) if settings.width == "two" else 3
    margin, gap, reach = 0.48, 0.1, attention.weights.shape[1] / 2 / attention.rate
    side, norm = (sheet.width - margin) / columns - gap, PowerNorm(0.5, 0, settings.top or attention.weights.max())
    for layer, weights in enumerate(attention.weights):
        row, column = divmod(layer, columns)
        top = 1.5 * LINE + row * (side + 1.5 * LINE)
        axes = sheet.axes(margin + column * (side + gap), top, side, side)
        axes.imshow(weights, "viridis", norm, interpolation="none", extent=(-reach, reach, reach, -reach))
        axes.set_title(attention.title(layer), size=7, pad=2)
        ticks, is_last = [-0.3, 0, 0.3], layer >= len(attention.weights) - columns
        axes.set_xticks(ticks * is_last, ["−0.3", "0", "0.3"] * is_last)
        axes.set_yticks(ticks * (not column), ["−0.3", "0", "0.3"] * (not column))
        axes.set_ylabel("" if column else "Attending, s", labelpad=1)
    y = top + side + 1.3 * LINE
    sheet.text("Attended to, in seconds from the frame", (sheet.width + margin) / 2, y, ha="center")
    levels = {float(n): f"{n}×" for n in (0, 1, 3, 9, 27) if n <= (norm.vmax or 1)}
    y += 1.6 * LINE
    is_wide = settings.width == "two"
    sheet.colour_bar(
        (margin, y + 0.25 * is_wide, 2.4 + 0.45 * (not is_wide)),
        "viridis",
        norm,
        "Times even attention (mean of the heads)",
        levels,
    )
    left, y = (3.3, y + LINE) if is_wide else (0, y + 4.5 * LINE)
    _graph(sheet.axes(left + 0.1, y, 1.5, 1.2), attention)
    axes, pairs = sheet.axes(left + 2.6, y, sheet.width - left - 2.7, 1.2), part_pairs()
    edges = np.array([attention.edges[:, first, second] for first, second in pairs])
    axes.imshow(
        edges,
        "cividis",
        Normalize(0, 1),
        aspect="auto",
        interpolation="none",
        extent=(-reach, reach, len(pairs) - 0.5, -0.5),
    )
    axes.set_yticks(range(len(pairs)), list(pairs.values()))
    axes.set_xticks([-0.3, 0, 0.3], ["−0.3", "0", "0.3 s"])
    axes.set_title("Edges over time", size=7, pad=2)
    at, end = (
        ((margin, y + 0.75, 2.4), y + 1.2 + 1.5 * LINE) if is_wide else ((margin, y + 1.45, 2.85), y + 1.45 + 3 * LINE)
    )
    sheet.colour_bar(at, "cividis", Normalize(0, 1), "Weight of an edge", {0: "0", 0.5: "0.5", 1: "1"})
    return sheet.finish(end)


def _graph(axes: Axes, attention: TemporalAttention) -> None:
    places, edges = np.array(list(PART_PLACES.values())), attention.edges[len(attention.edges) // 2]
    for pair in part_pairs():
        axes.plot(*places[list(pair)].T, color=colormaps["cividis"](edges[pair]), linewidth=0.5 + 2.5 * edges[pair])
    for name, place in PART_PLACES.items():
        box = {"boxstyle": "round,pad=0.2", "facecolor": "w", "edgecolor": GREY, "linewidth": 0.5}
        axes.text(*place, display_name(name).replace(" ", "\n"), ha="center", va="center", bbox=box, linespacing=0.9)
    axes.set(xlim=(-1.35, 1.35), ylim=(1.2, -1.35))
    axes.set_title("Part graph, in the frame", size=7, pad=2)
    axes.set_axis_off()


def _dot(name: str, title: str = "", is_guess: bool = False) -> Line2D:
    marker, shade = "D" if name in END_NAMES else "s" if name in DEVICE_POINTS else "o", _shade(name)
    return Line2D(
        [], [], marker=marker, linestyle="", mfc="w" if is_guess else shade, mec=shade, mew=0.6, ms=4, label=title
    )


def _shade(name: str) -> str:
    if name in END_NAMES or name in DEVICE_POINTS:
        return PURPLE if name in END_NAMES else "k"
    return BLUE if "left" in name else ORANGE if "right" in name else GREY
