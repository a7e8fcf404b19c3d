"""Draw the "krope" figure: a model's K-RoPE angles, their alignment, and its LHPPE weights. Sizes are in inches."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.attention.selection import HeadChoice, describe_head
from limbwise.analysis.figures.page_layout import (
    BLUE,
    GREEN,
    GREY,
    HEADING_TYPE,
    LINE,
    MARGIN,
    ORANGE,
    PURPLE,
    PageLayout,
    Rect,
    truncate_to_width,
)
from limbwise.arrays import Floats
from limbwise.core.skeleton import END_SEGMENT, bones_to_draw, short_name

_ROW_HEIGHT = 0.108
_KEYPOINT_NAMES_WIDTH = 0.98
_MODEL_NAME_WIDTH = 1.2
_MATRIX_WIDTHS = {"one": (1.3, 0.14, 1), "two": (2.75, 0.5, 2.75)}
"""The widths of the angles, of the gap, and of the alignment."""
_PLOT_HEIGHT = 1.15
_PLOT_LEFT = 0.45
_PLOT_GAP = 0.5
_PLOT_COUNT = 4
_MAX_DIALS_ACROSS = 24
_DIAL_RADIUS = 0.48
"""In cells."""
_LUMA_WEIGHTS = (0.3, 0.59, 0.11)
_CURVE_STYLES = ((BLUE, "o-"), (ORANGE, "s--"), (GREEN, "^:"))
_BODY_MARKERS = {"Left": ("o", BLUE), "Right": ("s", ORANGE), "Nose": ("o", "k"), "End": ("D", PURPLE)}


def draw_krope_figure(models: Sequence[Positions], settings: FigureSettings) -> Figure:
    """Draw one layer and head of each model, one under the other."""
    page = PageLayout(WIDTHS[settings.width])
    head = settings.head or 1
    y = MARGIN
    for positions in models:
        layer = len(positions.angles) if settings.layer is None else settings.layer
        heading = f"{truncate_to_width(positions.name, _MODEL_NAME_WIDTH)}, layer {layer}, {describe_head(head)}"
        if not positions.angles.any():
            heading += ": it turns no keypoint"
        page.add_text(heading, MARGIN, y, size=HEADING_TYPE)
        y = _draw_matrices(page, positions, layer, head, top=y + 2.6 * LINE, widths=_MATRIX_WIDTHS[settings.width])
        y = _draw_plots(page, positions, layer, head, top=y, columns=_PLOT_COUNT if settings.is_wide else 2)
    return page.finish(y)


def _draw_matrices(
    page: PageLayout, positions: Positions, layer: int, head: HeadChoice, *, top: float, widths: Sequence[float]
) -> float:
    """Draw the angles and their alignment side by side, and return where the next thing can begin."""
    angles_width, gap, alignment_width = widths
    height = _ROW_HEIGHT * len(positions.keypoints)
    bar_top = top + height + 1.8 * LINE
    left = _KEYPOINT_NAMES_WIDTH

    axes = page.add_axes(Rect(left, top, angles_width, height))
    _draw_angles(axes, positions.select_angles(layer, head), positions.keypoints, height / angles_width)
    ticks = {0.0: "0", 1: "π", 2: "2π"}
    page.add_colour_bar(
        left, bar_top, angles_width - 0.1, colour_map="twilight", norm=Normalize(0, 2), title="Angle θ", ticks=ticks
    )

    left += angles_width + gap
    _draw_alignment(page.add_axes(Rect(left, top, alignment_width, height)), positions.alignment(layer, head))
    title = "Mean cos(θa − θb)"
    ticks = {-1: "−1", 0: "0", 1: "1"}
    page.add_colour_bar(
        left, bar_top, alignment_width, colour_map="RdBu_r", norm=Normalize(-1, 1), title=title, ticks=ticks
    )
    return top + height + 6.6 * LINE


def _draw_angles(axes: Axes, angles: Floats, keypoints: Sequence[str], aspect: float) -> None:
    """Draw keypoints x pairs of channels as colours, and also as dials if there is room."""
    rows, columns = angles.shape
    axes.imshow(angles, cmap="twilight", vmin=0, vmax=2 * np.pi, aspect="auto", interpolation="none")
    if columns <= _MAX_DIALS_ACROSS:
        _draw_dials(axes, angles, cell_aspect=aspect * columns / rows)
    axes.set_yticks(range(rows), list(map(short_name, keypoints)))
    axes.set_xticks([0, columns - 1], ["1", str(columns)])
    axes.set_xlabel("Pair of channels", labelpad=-7)
    axes.set(title="K-RoPE angles", xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.tick_params(length=0)


def _draw_dials(axes: Axes, angles: Floats, cell_aspect: float) -> None:
    """Draw a hand in each cell, which points at its angle. It is white on a dark cell, and black on a light one."""
    rows, columns = np.indices(angles.shape).reshape(2, -1)
    angles = angles.ravel()
    centres = np.column_stack([columns, rows])
    directions = np.column_stack([np.cos(angles) * cell_aspect, -np.sin(angles)])
    tips = centres + _DIAL_RADIUS * directions / max(cell_aspect, 1)
    is_dark = matplotlib.colormaps["twilight"](angles / (2 * np.pi))[:, :3] @ _LUMA_WEIGHTS < 0.5
    colours = np.where(is_dark, "w", "k").tolist()
    hands = LineCollection(list(np.stack([centres, tips], 1)), colors=colours, linewidths=0.6)
    axes.add_collection(hands, autolim=False)
    axes.scatter(columns, rows, s=1.6, c=colours, linewidths=0)


def _draw_alignment(axes: Axes, alignment: Floats) -> None:
    axes.imshow(alignment, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    axes.set(title="Alignment", xticks=[], yticks=[])
    axes.set_xlabel("Keypoints, in order", labelpad=2)
    axes.tick_params(length=0)


def _draw_plots(
    page: PageLayout, positions: Positions, layer: int, head: HeadChoice, *, top: float, columns: int
) -> float:
    """Draw the four small plots, and return where their legends end."""
    pitch = (page.width - 0.05) / columns
    plots = []
    for index in range(_PLOT_COUNT):
        row, column = divmod(index, columns)
        plot_top = top + row * (_PLOT_HEIGHT + 7 * LINE)
        plots.append(page.add_axes(Rect(_PLOT_LEFT + column * pitch, plot_top, pitch - _PLOT_GAP, _PLOT_HEIGHT)))
    body, alignment, weights, frequencies = plots
    _draw_body_coordinates(body, positions)
    _draw_by_layer(alignment, "Alignment by layer", positions.alignment_by_layer(head), "Mean cos")
    curves = {"Sine table, λ": positions.absolute, "Turned patches, ρ": positions.rotary}
    _draw_by_layer(weights, "LHPPE weights", curves, "Weight")
    _draw_frequencies(frequencies, positions, layer, head)
    for axes in plots:
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.labelpad = axes.yaxis.labelpad = 1
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return plot_top + _PLOT_HEIGHT + 5.4 * LINE


def _draw_body_coordinates(axes: Axes, positions: Positions) -> None:
    points = dict(zip(positions.keypoints, positions.coordinates.tolist(), strict=True))
    bones = [(points[first], points[second]) for first, second in bones_to_draw(points)]
    axes.add_collection(LineCollection(bones, colors=GREY, linewidths=0.5))
    kinds = {name: "End" if name in END_SEGMENT else name.partition("_")[0].title() for name in points}
    for kind, (marker, colour) in _BODY_MARKERS.items():
        if chosen := [point for name, point in points.items() if kinds[name] == kind]:
            x, y = np.array(chosen).T
            label = "" if kind == "Nose" else kind
            axes.plot(x, y, marker, color=colour, markersize=2.6, markeredgewidth=0, label=label)
    axes.set(title="Body coordinates", xlabel="x", ylabel="y")
    axes.invert_yaxis()
    _draw_legend(axes, columns=2)


def _draw_by_layer(axes: Axes, title: str, curves: Mapping[str, Floats], quantity: str) -> None:
    for (name, values), (colour, style) in zip(curves.items(), _CURVE_STYLES, strict=False):
        axes.plot(np.arange(len(values)) + 1, values, style, color=colour, label=name, markersize=2.2)
    axes.set(title=title, xlabel="Layer", ylabel=quantity)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    _draw_legend(axes, columns=1)


def _draw_frequencies(axes: Axes, positions: Positions, layer: int, head: HeadChoice) -> None:
    """Every layer and head is drawn within the same limits, so that they can be compared."""
    per_column, per_row = positions.select_frequencies(layer, head).T
    axes.plot(per_column, per_row, "o", color=BLUE, markersize=2.2, markeredgewidth=0)
    limit = 1.1 * max(float(np.abs(positions.frequencies).max()), 0.1)
    axes.set(title="Patch frequencies", xlabel="Radians a column", ylabel="Radians a row")
    axes.set(xlim=(-limit, limit), ylim=(limit, -limit))


def _draw_legend(axes: Axes, columns: int) -> None:
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(-0.12, -0.2),
        ncols=columns,
        labelspacing=0.15,
        handletextpad=0.4,
        columnspacing=0.6,
    )
