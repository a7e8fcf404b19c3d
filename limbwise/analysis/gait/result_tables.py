"""The tables of a gait analysis, which the window, the terminal and the report all show."""

from collections.abc import Iterable, Sequence

import numpy as np

from limbwise.analysis.gait import measures
from limbwise.analysis.gait.activity import Activity
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.angles import ANGLE_TITLES
from limbwise.analysis.gait.repetitions import REPETITION_MEASURES
from limbwise.analysis.gait.spatiotemporal import compute_sd
from limbwise.analysis.tables import Cell, Table
from limbwise.core.trajectories import SIDES, Side, opposite_side


def gait_table(analysis: GaitAnalysis) -> Table:
    """Return each time and distance for both sides, with its symmetry."""
    side = choose_symmetry_side(analysis)
    rows: list[list[Cell]] = [
        [*_format_row(analysis, measure), format_symmetry(analysis, measure, side)]
        for measure in list_measured(measures.TIME_AND_DISTANCE, analysis)
    ]
    rows.append(["Strides", *(str(analysis.stride_count(side)) for side in SIDES), ""])
    numerator = "the prosthetic side" if analysis.prosthetic_side else "the left"
    note = f"Mean ± SD (count). Symmetry is {numerator} as a percentage of the {opposite_side(side)}: 100% is even."
    title = "Running" if analysis.activity is Activity.RUNNING else "Gait"
    return Table("gait", title, ["Measure", *map(analysis.side_title, SIDES), "Symmetry"], rows, note)


def deviation_table(analysis: GaitAnalysis) -> Table:
    """Return the knee's, foot's, pelvis's and trunk's measures for both sides."""
    names = list_measured([*measures.FROM_THE_SIDE, *measures.FROM_THE_FRONT], analysis)
    rows = [_format_row(analysis, measure) for measure in names]
    return Table("deviations", "Knee, foot and pelvis", ["Measure", *map(analysis.side_title, SIDES)], rows)


def repetition_table(analysis: GaitAnalysis) -> Table:
    """Return the count of squats or rises from a seat, and each of their measures."""
    rows: list[list[Cell]] = [["Repetitions", str(len(analysis.repetitions)), "", ""]]
    for name, values in collect_repetition_values(analysis).items():
        title, unit, decimals, _ = REPETITION_MEASURES[name]
        extremes = [f"{value:z.{decimals}f}" for value in (min(values), max(values))]
        rows.append([f"{title}, {unit}", _format_values(values, decimals), *extremes])
    return Table("repetitions", "Sit-to-stand or squats", ["Measure", "Mean ± SD (count)", "Min", "Max"], rows)


def angle_table(analysis: GaitAnalysis, space: str | None = None) -> Table:
    """Return each angle's range and peak speed, in "2D" or "3D". By default it is in the analysis's own space."""
    space = space or analysis.space
    rows: list[list[Cell]] = []
    for (joint, side), extremes in analysis.ranges[space].items():
        if extremes:
            low, high = round(extremes.minimum), round(extremes.maximum)
            has_speed = np.isfinite(extremes.peak_speed) and not analysis.speed_doubt
            speed = round(extremes.peak_speed) if has_speed else None
            rows.append([ANGLE_TITLES[joint], side.capitalize(), low, high, high - low, speed])
    header = ["Angle", "Side", "Min, °", "Max, °", "ROM, °", "Peak speed, °/s"]
    note = "Means of each whole stride's extremes." if analysis.gait.strides else "Over the whole recording."
    return Table("angles", f"Joint angles in {space}", header, rows, note)


def list_measure_tables(analysis: GaitAnalysis) -> list[Table]:
    """Return those of the gait, deviation and repetition tables that have something to show."""
    tables = [gait_table(analysis)] if analysis.gait.values or not analysis.repetitions else []
    if (deviations := deviation_table(analysis)).rows:
        tables.append(deviations)
    if analysis.repetitions:
        tables.append(repetition_table(analysis))
    return tables


def list_measured(names: Iterable[str], *analyses: GaitAnalysis) -> list[str]:
    """Return those of these measures that any of the analyses has, on either side."""
    return [name for name in names if any(analysis.gait.overall(name) is not None for analysis in analyses)]


def collect_repetition_values(analysis: GaitAnalysis) -> dict[str, list[float]]:
    """Return the values of each measure that any repetition has."""
    return {
        name: values
        for name in REPETITION_MEASURES
        if (values := [repetition.values[name] for repetition in analysis.repetitions if name in repetition.values])
    }


def choose_symmetry_side(analysis: GaitAnalysis) -> Side:
    """Return the side that is given as a percentage of the other."""
    return analysis.prosthetic_side or "left"


def format_symmetry(analysis: GaitAnalysis, measure: str, side: Side) -> str | None:
    """Return such as "97%". Double support belongs to both feet, so it has none."""
    symmetry = analysis.gait.symmetry(measure, side)
    return None if symmetry is None or measure == "double_support" else f"{symmetry:.0f}%"


def format_measure(analysis: GaitAnalysis, measure: str, side: Side) -> str | None:
    """Return such as "1.10 ± 0.02 (5)", without the SD if there are too few values for one."""
    values = analysis.gait.values.get((measure, side))
    return _format_values(values, measures.MEASURES[measure].decimals) if values else None


def format_measure_title(measure: str) -> str:
    """Return such as "Speed, m/s"."""
    return f"{measures.MEASURES[measure].title}, {measures.MEASURES[measure].unit}"


def _format_row(analysis: GaitAnalysis, measure: str) -> list[Cell]:
    return [format_measure_title(measure), *(format_measure(analysis, measure, side) for side in SIDES)]


def _format_values(values: Sequence[float], decimals: int) -> str:
    sd = compute_sd(values)
    spread = "" if sd is None else f" ± {sd:.{decimals}f}"
    return f"{np.mean(values):z.{decimals}f}{spread} ({len(values)})"
