"""Draw the plots of a gait report: the body diagram, angles over the gait cycle, and measures across visits."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from limbwise.analysis.figures.page_layout import BLUE, GREY, HEADING_TYPE, ORANGE, PURPLE
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.angles import ANGLE_TITLES
from limbwise.analysis.gait.measures import MEASURES
from limbwise.analysis.gait.reference import ReferenceCurve
from limbwise.analysis.gait.strides import CYCLE_POINTS
from limbwise.core import body_diagram
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import SIDES, Side

SIDE_COLOURS = {"left": BLUE, "right": ORANGE}
SIDE_LINE_STYLES: dict[str, Literal["-", "--"]] = {"left": "-", "right": "--"}
REFERENCE_COLOUR = "0.86"
CURRENT_LINE_WIDTH = 1.4
EARLIER_LINE_WIDTH = 0.7
_SIDE_MARKERS = {"left": "o", "right": "s"}
_SIDE_SHIFTS = {"left": -0.04, "right": 0.04}
"""In visits, so that the two sides' error bars do not hide each other."""
_MAX_VISIT_TICKS = 12

# An axis covers at least this much, so that noise is not blown up into a pattern.
_MIN_ANGLE_RANGE_DEGREES = 20
_MIN_TREND_REACH = 0.05

_DECLARED_BODY_COLOUR = "#8fa3b0"
_UNDECLARED_BODY_COLOUR = "#c5ced4"
_POINTS_PER_INCH = 72

# In the body diagram's own units.
_HEAD_CENTRE_Y = 15.5
_HEAD_SIZE = (21, 24)
_ARM_WIDTH = 9
_LEG_WIDTH = 12
_PYLON_WIDTH = 3.5
_SOCKET_EXTRA_WIDTH = 4
_SIDE_LETTER_PLACE = (14, 160)


def draw_body(axes: Axes, anatomy: Anatomy, worn: Mapping[Limb, bool | None], inches: float) -> None:
    """Draw the body from the front, with its limb ends and prostheses. `inches` is the axes' height."""
    width, height = body_diagram.SIZE
    points_per_unit = _POINTS_PER_INCH * inches / height
    body_colour = _DECLARED_BODY_COLOUR if anatomy.declared else _UNDECLARED_BODY_COLOUR
    limb_tip = body_diagram.LEVEL_LENGTHS[Level.INTACT]

    def draw_stretch(limb: Limb, span: tuple[float, float], colour: str, thickness: float, style: str = "-") -> None:
        x, y = np.array(body_diagram.limb_polyline(limb, *span)).T
        axes.plot(x, y, style, color=colour, linewidth=thickness * points_per_unit, solid_capstyle="round")

    axes.add_patch(Ellipse((width / 2, _HEAD_CENTRE_Y), *_HEAD_SIZE, color=body_colour))
    trunk_x, trunk_y = np.array(body_diagram.TRUNK).T
    axes.fill(trunk_x, trunk_y, color=body_colour, linewidth=_ARM_WIDTH * points_per_unit, joinstyle="round")
    for limb in Limb:
        level = anatomy.level(limb) or Level.INTACT
        end = body_diagram.LEVEL_LENGTHS[level]
        limb_width = _ARM_WIDTH if limb.is_arm else _LEG_WIDTH
        if level is not Level.INTACT and worn.get(limb):
            socket = (max(end - 0.12, 0), end + 0.04)
            draw_stretch(limb, (end, limb_tip), "k", _PYLON_WIDTH)
            draw_stretch(limb, socket, "k", limb_width + _SOCKET_EXTRA_WIDTH)
        elif level is not Level.INTACT:
            draw_stretch(limb, (end, limb_tip), "0.6", 1.5, ":")
        draw_stretch(limb, (0, end), body_colour, limb_width)
        if level in (Level.ABOVE, Level.BELOW):
            axes.plot(
                *body_diagram.point_along_limb(limb, end),
                "D",
                color=PURPLE,
                markersize=8 * points_per_unit,
                mec="w",
                mew=0.6,
            )
    inset, letter_y = _SIDE_LETTER_PLACE
    axes.text(inset, letter_y, "R", ha="center", color=GREY)
    axes.text(width - inset, letter_y, "L", ha="center", color=GREY)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()


def draw_cycle(
    axes: Axes, joint: str, analysis: GaitAnalysis, before: GaitAnalysis | None, reference: ReferenceCurve | None
) -> None:
    """Draw an angle over the gait cycle, with an earlier recording's under it. Without strides, draw it over time."""
    if analysis.gait.strides:
        if reference:
            mean, sd = np.array([reference.mean, reference.sd])
            axes.fill_between(range(CYCLE_POINTS), mean - sd, mean + sd, color=REFERENCE_COLOUR, linewidth=0, zorder=0)
        for side in SIDES:
            if before:
                _draw_earlier_cycle(axes, before, joint, side)
            _draw_current_cycle(axes, analysis, joint, side)
        axes.set(xlim=(0, 100), xticks=range(0, 101, 25), xlabel="% of the gait cycle")
    else:
        _draw_over_time(axes, analysis, joint)
    low, high = axes.get_ylim()
    padding = max(_MIN_ANGLE_RANGE_DEGREES - (high - low), 0) / 2
    axes.axhline(0, color="0.8", linewidth=0.5, zorder=0)
    axes.set_ylim(low - padding, high + padding)
    _style_plot(axes, f"{ANGLE_TITLES[joint]}, °")


def draw_trend(axes: Axes, measure: str, visits: Sequence[GaitAnalysis]) -> None:
    """Draw each side's mean and standard deviation of one measure, at each visit."""
    for side in SIDES:
        means = np.array([visit.gait.mean(measure, side) for visit in visits], float)
        deviations = np.array([visit.gait.standard_deviation(measure, side) for visit in visits], float)
        axes.errorbar(
            np.arange(1, len(visits) + 1) + _SIDE_SHIFTS[side],
            means,
            np.nan_to_num(deviations),
            color=SIDE_COLOURS[side],
            linestyle=SIDE_LINE_STYLES[side],
            marker=_SIDE_MARKERS[side],
            elinewidth=0.6,
        )
    tick_step = len(visits) // _MAX_VISIT_TICKS + 1
    axes.set(xlim=(0.5, len(visits) + 0.5), xticks=range(1, len(visits) + 1, tick_step), xlabel="Visit")
    low, high = axes.get_ylim()
    middle = (low + high) / 2
    axes.set_ylim(min(low, (1 - _MIN_TREND_REACH) * middle), max(high, (1 + _MIN_TREND_REACH) * middle))
    _style_plot(axes, f"{MEASURES[measure].title}, {MEASURES[measure].unit}")


def _resample_cycles(analysis: GaitAnalysis, joint: str, side: Side) -> np.ma.MaskedArray:
    """Return strides x 101, with gaps masked. The trunk has no side, so it is cut by each side's strides."""
    angles = analysis.angles[analysis.space]
    key = (joint, side) if (joint, side) in angles else (joint, "")
    if not analysis.ranges[analysis.space].get(key):
        return np.ma.masked_invalid(np.empty((0, CYCLE_POINTS)))
    return np.ma.masked_invalid(analysis.gait.cycles(side, angles[key], analysis.paths.times))


def _draw_earlier_cycle(axes: Axes, analysis: GaitAnalysis, joint: str, side: Side) -> None:
    cycles = _resample_cycles(analysis, joint, side)
    if len(cycles):
        style = SIDE_LINE_STYLES[side]
        axes.plot(cycles.mean(0), style, color=SIDE_COLOURS[side], linewidth=EARLIER_LINE_WIDTH, alpha=0.7)


def _draw_current_cycle(axes: Axes, analysis: GaitAnalysis, joint: str, side: Side) -> None:
    """Draw a side's mean, a band of one standard deviation, and a line at its toe-off."""
    cycles = _resample_cycles(analysis, joint, side)
    if not len(cycles):
        return
    colour = SIDE_COLOURS[side]
    mean = cycles.mean(0)
    sd = cycles.std(0, ddof=1 if len(cycles) > 1 else 0)
    axes.plot(mean, SIDE_LINE_STYLES[side], color=colour, linewidth=CURRENT_LINE_WIDTH)
    axes.fill_between(range(CYCLE_POINTS), mean - sd, mean + sd, color=colour, alpha=0.16, linewidth=0)
    if stance := analysis.gait.mean("stance", side):
        axes.axvline(stance, linestyle=":", color=colour, linewidth=0.7)


def _draw_over_time(axes: Axes, analysis: GaitAnalysis, joint: str) -> None:
    angles = analysis.angles[analysis.space]
    times = analysis.paths.times
    for side in SIDES:
        if analysis.ranges[analysis.space].get((joint, side)):
            axes.plot(times, angles[joint, side], SIDE_LINE_STYLES[side], color=SIDE_COLOURS[side], linewidth=1.2)
    if (joint, "") in angles:
        axes.plot(times, angles[joint, ""], color=GREY)
    axes.set_xlabel("Seconds, as it plays" if analysis.rate_doubt else "Seconds")


def _style_plot(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", size=HEADING_TYPE)
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.labelpad = 1
