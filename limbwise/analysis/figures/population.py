"""Draw a data set's population tables as one figure: bars for the counts, and a matrix of the sites that coincide."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from limbwise.analysis.figures.fonts import assign_fonts
from limbwise.analysis.figures.page_layout import BLUE, print_style, truncate_to_width
from limbwise.analysis.tables import Table, format_cell

_SIZE_INCHES = (7.16, 4.4)
_LABEL_INCHES = 1.5
_MAX_BARS = 9
_MIN_BAR_SLOTS = 4
"""So that a chart with few bars does not draw them thicker."""
_ROOM_FOR_COUNTS = 1.7
"""The axis reaches this many times the longest bar, which leaves room for its count."""


def draw_population_figure(tables: Sequence[Table]) -> Figure:
    """Draw what `population_tables` returns."""
    by_key = {table.key: table for table in tables}
    with print_style():
        figure = Figure(figsize=_SIZE_INCHES, dpi=200, layout="constrained")
        grid = figure.add_gridspec(2, height_ratios=[2.3, 1])
        top = figure.add_subfigure(grid[0])
        bottom = figure.add_subfigure(grid[1])
        sites, site_pairs = top.subplots(1, 2)
        _draw_bars(sites, by_key["sites"])
        _draw_site_pairs(site_pairs, by_key["together"])
        for axes, key in zip(bottom.subplots(1, 3), ("extent", "gender", "prosthesis"), strict=True):
            _draw_bars(axes, by_key[key])
        size = by_key["size"]
        totals = zip(size.header[1:], size.rows[-1][1:], strict=True)
        figure.suptitle("   ·   ".join(f"{title}: {format_cell(total)}" for title, total in totals))
        assign_fonts(figure)
    return figure


def _draw_bars(axes: Axes, table: Table) -> None:
    """Draw a table whose rows are a name, a count and a percentage."""
    rows = table.rows[:_MAX_BARS]
    names = [truncate_to_width(format_cell(name), _LABEL_INCHES) for name, _, _ in rows]
    percentages = [float(percentage or 0) for _, _, percentage in rows]
    labels = [f"{count} ({percentage or 0:.0f}%)" for _, count, percentage in rows]
    bars = axes.barh(range(len(rows)), percentages, color=BLUE, height=0.65)
    axes.bar_label(bars, labels, padding=2)
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlim=(0, _ROOM_FOR_COUNTS * max([*percentages, 1])), xticks=[])
    axes.set_ylim(max(len(rows), _MIN_BAR_SLOTS) - 0.5, -0.5)
    axes.set_title(table.title, loc="left")
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _draw_site_pairs(axes: Axes, table: Table) -> None:
    counts = np.array([row[1:] for row in table.rows], int)
    initials = table.header[1:]
    image = axes.imshow(counts, cmap="Blues", vmin=0, vmax=max(counts.max(), 1))
    for (row, column), count in np.ndenumerate(counts):
        colour = "w" if count > counts.max() / 2 else "k"
        axes.text(column, row, str(count or ""), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(counts)), initials, rotation=90)
    axes.set_yticks(
        range(len(counts)), [f"{row[0]} ({short})" for row, short in zip(table.rows, initials, strict=True)]
    )
    axes.set_title(table.title, loc="left")
    axes.tick_params(length=0)
    axes.figure.colorbar(image, ax=axes, label="People", shrink=0.8, ticks=MaxNLocator(integer=True))
