"""The pictures of a gait report: the body diagram, curves over the gait cycle, and measures over visits."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from limbwise.analysis.figures.page_layout import BLUE, GREY, ORANGE
from limbwise.analysis.figures.poses_3d import PURPLE
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.angles import TITLES
from limbwise.analysis.gait.spatiotemporal import MEASURES
from limbwise.core import body_diagram
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import SIDES

SHADES, MARKERS = {"left": BLUE, "right": ORANGE}, {"left": "o", "right": "s"}
STYLES: dict[str, Literal["-", "--"]] = {"left": "-", "right": "--"}
_LEAST_RANGE = 20


def draw_body(axes: Axes, anatomy: Anatomy, worn: Mapping[Limb, bool | None], inches: float) -> None:
    """`inches` is the axes' height."""
    unit, shade = 72 * inches / body_diagram.SIZE[1], "#8fa3b0" if anatomy.declared else "#c5ced4"

    def line(limb: Limb, start: float, stop: float, colour: str, width: float, style: str = "-") -> None:
        places = np.array(body_diagram.limb_polyline(limb, start, stop)).T
        axes.plot(*places, style, color=colour, linewidth=width * unit, solid_capstyle="round")

    axes.add_patch(Ellipse((body_diagram.SIZE[0] / 2, 15.5), 21, 24, color=shade))
    axes.fill(*np.array(body_diagram.TRUNK).T, color=shade, linewidth=9 * unit, joinstyle="round")
    for limb in Limb:
        level = anatomy.level(limb) or Level.INTACT
        end, width = body_diagram.ENDS[level], 9 if limb.is_arm else 12
        if level is not Level.INTACT and worn.get(limb):
            line(limb, end, 3, "k", 3.5)
            line(limb, max(end - 0.12, 0), end + 0.04, "k", width + 4)
        elif level is not Level.INTACT:
            line(limb, end, 3, "0.6", 1.5, ":")
        line(limb, 0, end, shade, width)
        if level in (Level.ABOVE, Level.BELOW):
            axes.plot(
                *body_diagram.point_along_limb(limb, end), "D", color=PURPLE, markersize=8 * unit, mec="w", mew=0.6
            )
    for letter, x in (("R", 14), ("L", body_diagram.SIZE[0] - 14)):
        axes.text(x, 160, letter, ha="center", color=GREY)
    axes.set(xlim=(0, body_diagram.SIZE[0]), ylim=(body_diagram.SIZE[1], 0))
    axes.set_axis_off()


def draw_cycle(axes: Axes, joint: str, study: GaitAnalysis, before: GaitAnalysis | None) -> None:
    """Each side's mean over its own strides, a band of one standard deviation, and a mark at its foot off.

    With no whole stride, the angle is drawn over time instead.
    """
    times = study.paths.times
    for side in SIDES:
        if not study.gait.strides:
            if (angle := study.angles[study.space].get((joint, side))) is not None:
                axes.plot(times, angle, STYLES[side], color=SHADES[side], linewidth=1.2)
            continue
        for one in filter(None, (before, study)):
            angles = one.angles[one.space]
            if (angle := angles.get((joint, side), angles.get((joint, "")))) is None:
                continue
            cycles = np.ma.masked_invalid(one.gait.cycles(side, angle, one.paths.times))
            if len(cycles):
                mean, spread, is_now = cycles.mean(0), cycles.std(0, ddof=len(cycles) > 1), one is study
                axes.plot(
                    mean, STYLES[side], color=SHADES[side], linewidth=1.4 if is_now else 0.7, alpha=1 if is_now else 0.7
                )
                if is_now:
                    axes.fill_between(
                        range(101), mean - spread, mean + spread, color=SHADES[side], alpha=0.16, linewidth=0
                    )
                    axes.axvline(one.gait.mean("stance", side) or 0, linestyle=":", color=SHADES[side], linewidth=0.7)
    if study.gait.strides:
        axes.set(xlim=(0, 100), xticks=range(0, 101, 25), xlabel="% of the gait cycle")
    else:
        if (angle := study.angles[study.space].get((joint, ""))) is not None:
            axes.plot(times, angle, color=GREY)
        axes.set_xlabel("Seconds")
    low, high = axes.get_ylim()
    room = max(_LEAST_RANGE - (high - low), 0) / 2
    axes.axhline(0, color="0.8", linewidth=0.5, zorder=0)
    axes.set_ylim(low - room, high + room)
    _finish(axes, f"{TITLES[joint]}, °")


def draw_trend(axes: Axes, measure: str, visits: Sequence[GaitAnalysis]) -> None:
    for side, shift in zip(SIDES, (-0.04, 0.04), strict=True):
        means, spreads = np.array(
            [(v.gait.mean(measure, side), v.gait.standard_deviation(measure, side)) for v in visits], "f8"
        ).T
        numbers = np.arange(1, len(visits) + 1) + shift
        axes.errorbar(
            numbers,
            means,
            np.nan_to_num(spreads),
            color=SHADES[side],
            linestyle=STYLES[side],
            marker=MARKERS[side],
            elinewidth=0.6,
        )
    axes.set(xlim=(0.5, len(visits) + 0.5), xticks=range(1, len(visits) + 1, len(visits) // 12 + 1), xlabel="Visit")
    middle = float(np.mean(limits := axes.get_ylim()))
    axes.set_ylim(min(limits[0], 0.95 * middle), max(limits[1], 1.05 * middle))
    _finish(axes, "{}, {}".format(*MEASURES[measure]))


def _finish(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", size=8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.labelpad = 1
