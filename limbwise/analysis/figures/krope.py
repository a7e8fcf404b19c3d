"""K-RoPE and LHPPE: the angles that turn each keypoint, what they keep aligned, and the weights of each layer."""

from collections.abc import Sequence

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
from limbwise.analysis.figures.page_layout import BLUE, GREEN, GREY, LINE, ORANGE, PageLayout, truncate_to_width
from limbwise.arrays import Floats
from limbwise.core.skeleton import END_NAMES, bones_to_draw, short_name

_ROW, _NAMES, _SMALL = 0.108, 0.98, 1.15
_MOST_DIALS = 24
_STYLES = ((BLUE, "o-"), (ORANGE, "s--"), (GREEN, "^:"))


def draw_krope_figure(models: Sequence[Positions], settings: FigureSettings) -> Figure:
    sheet, head, y = PageLayout(WIDTHS[settings.width]), settings.head or 1, 0.04
    for positions in models:
        layer, height = settings.layer or len(positions.angles), _ROW * len(positions.keypoints)
        positions.turns(settings.layer, head)
        is_wide, remark = settings.width == "two", "" if positions.angles.any() else ": it turns no keypoint"
        sheet.text(
            f"{truncate_to_width(positions.name, 1.2)}, layer {layer}, {describe_head(head)}{remark}", 0.04, y, size=8
        )
        y += 2.6 * LINE
        width, gap, other = (2.75, 0.5, 2.75) if is_wide else (1.3, 0.14, 1)
        below, left = y + height + 1.8 * LINE, _NAMES + width + gap
        _dials(sheet.axes(_NAMES, y, width, height), positions, layer, head, height / width)
        sheet.colour_bar(
            (_NAMES, below, width - 0.1), "twilight", Normalize(0, 2), "Angle θ", {0: "0", 1: "π", 2: "2π"}
        )
        _alignment(sheet.axes(left, y, other, height), positions, layer, head)
        sheet.colour_bar(
            (left, below, other), "RdBu_r", Normalize(-1, 1), "Mean cos(θa − θb)", {-1: "−1", 0: "0", 1: "1"}
        )
        y += height + 6.6 * LINE
        columns = 4 if is_wide else 2
        pitch = (sheet.width - 0.05) / columns
        places = [(0.45 + n % columns * pitch, y + n // columns * (_SMALL + 7 * LINE)) for n in range(4)]
        body, change, weights, frequencies = (sheet.axes(*place, pitch - 0.5, _SMALL) for place in places)
        _body(body, positions)
        _lines(change, "Alignment by layer", positions.through_layers(head), "Mean cos")
        _lines(
            weights,
            "LHPPE weights",
            {"Sine table, λ": positions.absolute, "Turned patches, ρ": positions.rotary},
            "Weight",
        )
        frequencies.plot(
            *positions.patch_frequencies(layer, head).T, "o", color=BLUE, markersize=2.2, markeredgewidth=0
        )
        reach = 1.1 * max(float(np.abs(positions.frequencies).max()), 0.1)
        frequencies.set(
            title="Patch frequencies",
            xlabel="Radians a column",
            ylabel="Radians a row",
            xlim=(-reach, reach),
            ylim=(reach, -reach),
        )
        for axes in (body, change, weights, frequencies):
            axes.spines[["top", "right"]].set_visible(False)
            axes.xaxis.labelpad = axes.yaxis.labelpad = 1
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        y = places[-1][1] + _SMALL + 5.4 * LINE
    return sheet.finish(y)


def _dials(axes: Axes, positions: Positions, layer: int, head: HeadChoice, aspect: float) -> None:
    """Each cell's hand says what its colour does."""
    turns = positions.turns(layer, head)
    axes.imshow(turns, cmap="twilight", vmin=0, vmax=2 * np.pi, aspect="auto", interpolation="none")
    if turns.shape[1] <= _MOST_DIALS:
        rows, columns = np.indices(turns.shape).reshape(2, -1)
        stretch = aspect * turns.shape[1] / len(turns)
        centres, angles = np.column_stack([columns, rows]), turns.ravel()
        tips = centres + 0.48 * np.column_stack([np.cos(angles) * stretch, -np.sin(angles)]) / max(stretch, 1)
        is_dark = matplotlib.colormaps["twilight"](angles / (2 * np.pi))[:, :3] @ (0.3, 0.59, 0.11) < 0.5
        shades = np.where(is_dark, "w", "k").tolist()
        axes.add_collection(
            LineCollection(list(np.stack([centres, tips], 1)), colors=shades, linewidths=0.6), autolim=False
        )
        axes.scatter(columns, rows, s=1.6, c=shades, linewidths=0)
    axes.set_yticks(range(len(turns)), list(map(short_name, positions.keypoints)))
    axes.set_xticks([0, turns.shape[1] - 1], ["1", str(turns.shape[1])])
    axes.set_xlabel("Pair of channels", labelpad=-7)
    axes.set(title="K-RoPE angles", xlim=(-0.5, turns.shape[1] - 0.5), ylim=(len(turns) - 0.5, -0.5))
    axes.tick_params(length=0)


def _alignment(axes: Axes, positions: Positions, layer: int, head: HeadChoice) -> None:
    axes.imshow(positions.alignment(layer, head), cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    axes.set(title="Alignment", xticks=[], yticks=[])
    axes.set_xlabel("Keypoints, in order", labelpad=2)
    axes.tick_params(length=0)


def _body(axes: Axes, positions: Positions) -> None:
    places = dict(zip(positions.keypoints, positions.coordinates.tolist(), strict=True))
    axes.add_collection(
        LineCollection([(places[a], places[b]) for a, b in bones_to_draw(places)], colors=GREY, linewidths=0.5)
    )
    sides = {"Left": ("o", BLUE), "Right": ("s", ORANGE), "Nose": ("o", "k"), "End": ("D", "#7b3fbf")}
    for side, (marker, colour) in sides.items():
        some = [
            at for name, at in places.items() if ("End" if name in END_NAMES else name.split("_")[0].title()) == side
        ]
        if some:
            axes.plot(
                *np.array(some).T,
                marker,
                color=colour,
                markersize=2.6,
                markeredgewidth=0,
                label=side * (side != "Nose"),
            )
    axes.set(title="Body coordinates", xlabel="x", ylabel="y")
    axes.invert_yaxis()
    _legend(axes, 2)


def _lines(axes: Axes, title: str, curves: dict[str, Floats], measure: str) -> None:
    for (name, values), (colour, style) in zip(curves.items(), _STYLES, strict=False):
        axes.plot(np.arange(len(values)) + 1, values, style, color=colour, label=name, markersize=2.2)
    axes.set(title=title, xlabel="Layer", ylabel=measure)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    _legend(axes, 1)


def _legend(axes: Axes, columns: int) -> None:
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(-0.12, -0.2),
        ncols=columns,
        labelspacing=0.15,
        handletextpad=0.4,
        columnspacing=0.6,
    )
