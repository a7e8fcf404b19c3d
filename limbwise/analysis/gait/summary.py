"""Present a gait analysis: as tables, as text and JSON, and as CSV and OpenSim files."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from limbwise.analysis import tables
from limbwise.analysis.gait.analysis import DISCLAIMER, GaitAnalysis
from limbwise.analysis.gait.angles import ANGLE_TITLES, compute_angle_range
from limbwise.analysis.gait.filtering import differentiate
from limbwise.analysis.gait.opensim_files import format_angles_mot, format_markers_trc
from limbwise.analysis.gait.spatiotemporal import MEASURES
from limbwise.analysis.tables import Cell, Table
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES, Side, opposite_side
from limbwise.progress import format_count


def gait_table(analysis: GaitAnalysis) -> Table:
    """Return each spatiotemporal measure for both sides, with its symmetry."""
    symmetry_side = analysis.prosthetic_side or "left"
    rows: list[list[Cell]] = []
    for measure in _list_measured(analysis):
        title, unit, _ = MEASURES[measure]
        symmetry = analysis.gait.symmetry(measure, symmetry_side)
        values = [format_measure(analysis, measure, side) for side in SIDES]
        rows.append([f"{title}, {unit}", *values, symmetry and f"{symmetry:.0f}%"])
    rows.append(["Strides", *(str(analysis.stride_count(side)) for side in SIDES), ""])
    numerator = "the prosthetic side" if analysis.prosthetic_side else "the left"
    note = (
        f"Mean ± standard deviation. Symmetry is {numerator} as a percentage of the {opposite_side(symmetry_side)}: "
        "100% is even."
    )
    return Table("gait", "Gait", ["Measure", *map(analysis.side_title, SIDES), "Symmetry"], rows, note)


def format_measure(analysis: GaitAnalysis, measure: str, side: Side) -> str | None:
    """Return such as "1.10 ± 0.02", or only the mean if there are too few values for a standard deviation."""
    mean = analysis.gait.mean(measure, side)
    if mean is None:
        return None
    sd = analysis.gait.standard_deviation(measure, side)
    decimals = MEASURES[measure].decimals
    return f"{mean:.{decimals}f}" if sd is None else f"{mean:.{decimals}f} ± {sd:.{decimals}f}"


def angle_table(analysis: GaitAnalysis, space: str | None = None) -> Table:
    """Return each angle's range and peak speed, in "2D" or "3D". By default it is in the analysis's own space."""
    space = space or analysis.space
    has_strides = bool(analysis.gait.strides)
    rows: list[list[Cell]] = []
    for (joint, side), angle in analysis.angles[space].items():
        counted = np.where(analysis.in_strides, angle, np.nan) if has_strides else angle
        extremes = compute_angle_range(counted, analysis.paths.fps)
        values = extremes.minimum, extremes.maximum, extremes.maximum - extremes.minimum, extremes.peak_speed
        rows.append([ANGLE_TITLES[joint], side.capitalize(), *(round(x) if np.isfinite(x) else None for x in values)])
    header = ["Angle", "Side", "Least, °", "Most, °", "Range, °", "Top speed, °/s"]
    note = "Over all whole strides." if has_strides else "Over the whole recording."
    return Table("angles", f"Joint angles in {space}", header, rows, note)


def describe_provenance(analysis: GaitAnalysis) -> str:
    """Say how many of the points and events a person has set or checked."""
    set_by_hand = sum(event.is_set for event in analysis.gait.events)
    events = f"{format_count(len(analysis.gait.events), 'event')}, {set_by_hand or 'none'} set by a person."
    counts = analysis.trial.point_counts
    if not counts:
        return f"From a laboratory's markers. {events}"
    total = max(counts.total, 1)
    return (
        f"Of {total:,} points, a person corrected {counts.placed:,} ({counts.placed / total:.0%}) and accepted "
        f"{counts.accepted:,} ({counts.accepted / total:.0%}). {events}"
    )


def format_text(analysis: GaitAnalysis) -> str:
    """Return both tables and the warnings, for a terminal."""
    both_tables = tables.format_text([gait_table(analysis), angle_table(analysis)])
    warnings = [f"Warning: {warning}" for warning in analysis.warnings]
    return "\n".join([both_tables, describe_provenance(analysis), *warnings, DISCLAIMER])


def to_json_data(analysis: GaitAnalysis) -> dict[str, Any]:
    """Return what `limbwise gait --json` prints."""
    gait = analysis.gait
    measures = _list_measured(analysis)
    symmetry_side = analysis.prosthetic_side or "left"
    data: dict[str, Any] = {
        "events": [{"side": event.side, "kind": event.kind, "time": round(event.time, 4)} for event in gait.events],
        "cadence": gait.cadence,
    }
    for side in SIDES:
        data[side] = {"strides": analysis.stride_count(side)}
        for measure in measures:
            data[side][measure] = {"mean": gait.mean(measure, side), "sd": gait.standard_deviation(measure, side)}
    return data | {
        "symmetry": {"side": symmetry_side} | {measure: gait.symmetry(measure, symmetry_side) for measure in measures},
        "space": analysis.space,
        "angles": tables.to_json_data([angle_table(analysis)])["angles"]["rows"],
        "warnings": analysis.warnings,
    }


def format_series_csv(analysis: GaitAnalysis) -> str:
    """Return a row for each sample: its events, and each angle with its speed."""
    paths = analysis.paths
    columns: dict[str, Floats] = {}
    for space, angles in analysis.angles.items():
        for (joint, side), angle in angles.items():
            name = "_".join(filter(None, (side, joint, space.lower())))
            columns[name] = angle
            columns[f"{name}_speed"] = differentiate(angle, paths.fps)
    events = defaultdict(list)
    for event in analysis.gait.events:
        events[paths.sample_at(event.time)].append(f"{event.side}_{event.kind}")
    rows = (
        [f"{time:.4f}", " ".join(events[sample]), *("" if np.isnan(value) else f"{value:.2f}" for value in values)]
        for sample, (time, *values) in enumerate(np.column_stack([paths.times, *columns.values()]))
    )
    return _format_csv(["time", "event", *columns], rows)


def format_measures_csv(analysis: GaitAnalysis) -> str:
    """Return a row for each measure and side."""
    gait = analysis.gait
    rows = []
    for measure, side in sorted(gait.values, key=lambda key: list(MEASURES).index(key[0])):
        values = gait.mean(measure, side), gait.standard_deviation(measure, side), gait.symmetry(measure, side)
        rounded = [value and round(value, 4) for value in values]
        count = len(gait.values[measure, side])
        rows.append([measure, MEASURES[measure].unit, side, analysis.wears_prosthesis(side), count, *rounded])
    return _format_csv(["measure", "unit", "side", "prosthesis", "count", "mean", "sd", "percent_of_other_side"], rows)


WRITERS: dict[str, Callable[[GaitAnalysis, Path], str]] = {
    ".csv": lambda analysis, _: format_series_csv(analysis),
    ".mot": lambda analysis, _: format_angles_mot(analysis),
    ".trc": lambda analysis, path: format_markers_trc(analysis, path.name),
}
"""By suffix: what gives the text of an output file."""


def _list_measured(analysis: GaitAnalysis) -> list[str]:
    return [measure for measure in MEASURES if analysis.gait.overall(measure) is not None]


def _format_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return file.getvalue()
