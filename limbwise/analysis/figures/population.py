"""The data set's figures, drawn for print."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from limbwise.analysis.figures.fonts import assign_fonts
from limbwise.analysis.figures.page_layout import BLUE, print_style, truncate_to_width
from limbwise.analysis.tables import Table, format_cell

_MOST_BARS = 9
_LABEL_INCHES = 1.5


def draw_population_figure(tables: Sequence[Table]) -> Figure:
    by_key = {table.key: table for table in tables}
    with print_style():
        figure = Figure(figsize=(7.16, 4.4), dpi=200, layout="constrained")
        grid = figure.add_gridspec(2, height_ratios=[2.3, 1])
        top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        sites, together = top.subplots(1, 2)
        _bars(sites, by_key["sites"])
        _matrix(together, by_key["together"])
        for axes, key in zip(bottom.subplots(1, 3), ("extent", "gender", "prosthesis"), strict=True):
            _bars(axes, by_key[key])
        size = by_key["size"]
        figure.suptitle(
            "   ·   ".join(f"{n}: {format_cell(x)}" for n, x in zip(size.header[1:], size.rows[-1][1:], strict=True))
        )
        assign_fonts(figure)
    return figure


def _bars(axes: Axes, table: Table) -> None:
    rows = table.rows[:_MOST_BARS]
    shares = [float(share or 0) for *_, share in rows]
    bars = axes.barh(range(len(rows)), shares, color=BLUE, height=0.65)
    axes.bar_label(
        bars, [f"{count} ({share:.0f}%)" for (_, count, _), share in zip(rows, shares, strict=True)], padding=2
    )
    axes.set_yticks(range(len(rows)), [truncate_to_width(format_cell(name), _LABEL_INCHES) for name, *_ in rows])
    axes.set(xlim=(0, 1.7 * max([*shares, 1])), ylim=(max(len(rows), 4) - 0.5, -0.5), xticks=[])
    axes.set_title(table.title, loc="left")
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _matrix(axes: Axes, table: Table) -> None:
    counts = np.array([row[1:] for row in table.rows], int)
    picture = axes.imshow(counts, cmap="Blues", vmin=0, vmax=max(counts.max(), 1))
    for (row, column), count in np.ndenumerate(counts):
        axes.text(
            column, row, str(count or ""), ha="center", va="center", color="w" if count > counts.max() / 2 else "k"
        )
    axes.set_xticks(range(len(counts)), table.header[1:], rotation=90)
    axes.set_yticks(
        range(len(counts)), [f"{row[0]} ({short})" for row, short in zip(table.rows, table.header[1:], strict=True)]
    )
    axes.set_title(table.title, loc="left")
    axes.tick_params(length=0)
    axes.figure.colorbar(picture, ax=axes, label="People", shrink=0.8, ticks=MaxNLocator(integer=True))
