"""Draw the "lifter" figure: the 3D lifter's attention over time, and its graph of body parts. Sizes are in inches."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.figures.page_layout import GREY, LINE, PageLayout, Rect, set_panel_title
from limbwise.analysis.gait.pose_3d import PART_NODE_POSITIONS, list_part_edges
from limbwise.core.skeleton import display_name
from limbwise.core.skeleton_3d import TemporalAttention

_LEFT_MARGIN = 0.48
_GAP = 0.1
_LAYERS_ACROSS_WHEN_NARROW = 3
_BAR_WIDTHS = {"one": 2.85, "two": 2.4}
_GRAPH_WIDTH = 1.5
_GRAPH_HEIGHT = 1.2
_GRAPH_LEFT_WHEN_WIDE = 3.3
_EDGES_OFFSET = 2.6
"""From the graph's left to the plot of its edges, which leaves room for the edges' names."""
_TIME_TICKS = {-0.3: "−0.3", 0: "0", 0.3: "0.3"}


def draw_lifter_figure(attention: TemporalAttention, settings: FigureSettings) -> Figure:
    """Draw each layer's attention, and under them the part graph in the middle frame and its edges over time."""
    page = PageLayout(WIDTHS[settings.width])
    peak = settings.top or float(attention.weights.max())
    norm = PowerNorm(0.5, 0, peak)
    columns = len(attention.weights) if settings.is_wide else _LAYERS_ACROSS_WHEN_NARROW
    y = _draw_layers(page, attention, columns, norm)

    if settings.is_wide:  # Both colour bars stand to the left of the graph.
        attention_bar_top = y + 0.25
        graph_left = _GRAPH_LEFT_WHEN_WIDE
        graph_top = y + LINE
        edge_bar_top = graph_top + 0.75
        bottom = graph_top + _GRAPH_HEIGHT + 1.5 * LINE
    else:  # One stands above it, and the other below.
        attention_bar_top = y
        graph_left = 0
        graph_top = y + 4.5 * LINE
        edge_bar_top = graph_top + _GRAPH_HEIGHT + 0.25
        bottom = edge_bar_top + 3 * LINE

    page.add_colour_bar(
        _LEFT_MARGIN,
        attention_bar_top,
        _BAR_WIDTHS[settings.width],
        colour_map="viridis",
        norm=norm,
        title="Times even attention (mean of the heads)",
        ticks={float(value): f"{value}×" for value in (0, 1, 3, 9, 27) if value <= (peak or 1)},
    )
    _draw_graph(page.add_axes(Rect(graph_left + _GAP, graph_top, _GRAPH_WIDTH, _GRAPH_HEIGHT)), attention)
    edges_left = graph_left + _EDGES_OFFSET
    _draw_edges(page.add_axes(Rect(edges_left, graph_top, page.width - edges_left - _GAP, _GRAPH_HEIGHT)), attention)
    page.add_colour_bar(
        _LEFT_MARGIN,
        edge_bar_top,
        _BAR_WIDTHS[settings.width],
        colour_map="cividis",
        norm=Normalize(0, 1),
        title="Weight of an edge",
        ticks={0: "0", 0.5: "0.5", 1: "1"},
    )
    return page.finish(bottom)


def _measure_reach(attention: TemporalAttention) -> float:
    """Return how many seconds the lifter's window reaches on either side of its frame."""
    return float(attention.weights.shape[1] / 2 / attention.rate)


def _draw_layers(page: PageLayout, attention: TemporalAttention, columns: int, norm: Normalize) -> float:
    """Draw a matrix of frames x frames for each layer, and return where they and their axis title end."""
    reach = _measure_reach(attention)
    side = (page.width - _LEFT_MARGIN) / columns - _GAP
    for layer, weights in enumerate(attention.weights):
        row, column = divmod(layer, columns)
        top = 1.5 * LINE + row * (side + 1.5 * LINE)
        axes = page.add_axes(Rect(_LEFT_MARGIN + column * (side + _GAP), top, side, side))
        axes.imshow(weights, "viridis", norm, interpolation="none", extent=(-reach, reach, reach, -reach))
        axes.set(xticks=[], yticks=[])
        set_panel_title(axes, attention.title(layer))
        if layer >= len(attention.weights) - columns:
            axes.set_xticks(list(_TIME_TICKS), list(_TIME_TICKS.values()))
        if column == 0:
            axes.set_yticks(list(_TIME_TICKS), list(_TIME_TICKS.values()))
            axes.set_ylabel("Attending, s", labelpad=1)
    y = top + side + 1.3 * LINE
    page.add_text("Attended to, in seconds from the frame", (page.width + _LEFT_MARGIN) / 2, y, ha="center")
    return y + 1.6 * LINE


def _draw_graph(axes: Axes, attention: TemporalAttention) -> None:
    nodes = np.array(list(PART_NODE_POSITIONS.values()))
    weights = attention.edges[len(attention.edges) // 2]
    for pair in list_part_edges():
        x, y = nodes[list(pair)].T
        axes.plot(x, y, color=colormaps["cividis"](weights[pair]), linewidth=0.5 + 2.5 * weights[pair])
    box = {"boxstyle": "round,pad=0.2", "facecolor": "w", "edgecolor": GREY, "linewidth": 0.5}
    for part, place in PART_NODE_POSITIONS.items():
        axes.text(*place, display_name(part).replace(" ", "\n"), ha="center", va="center", bbox=box, linespacing=0.9)
    axes.set(xlim=(-1.35, 1.35), ylim=(1.2, -1.35))
    set_panel_title(axes, "Part graph, in the frame")
    axes.set_axis_off()


def _draw_edges(axes: Axes, attention: TemporalAttention) -> None:
    pairs = list_part_edges()
    reach = _measure_reach(attention)
    weights = np.array([attention.edges[:, first, second] for first, second in pairs])
    extent = (-reach, reach, len(pairs) - 0.5, -0.5)
    axes.imshow(weights, "cividis", Normalize(0, 1), aspect="auto", interpolation="none", extent=extent)
    axes.set_yticks(range(len(pairs)), list(pairs.values()))
    *labels, last_label = _TIME_TICKS.values()
    axes.set_xticks(list(_TIME_TICKS), [*labels, f"{last_label} s"])
    set_panel_title(axes, "Edges over time")
