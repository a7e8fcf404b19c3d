"""Present a gait analysis as text, JSON and CSV."""

import csv
import io
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from limbwise.analysis import tables
from limbwise.analysis.gait import result_tables
from limbwise.analysis.gait.analysis import DISCLAIMER, GaitAnalysis
from limbwise.analysis.gait.angles import differentiate_angle
from limbwise.analysis.gait.measures import MEASURES, TIME_AND_DISTANCE
from limbwise.analysis.gait.omissions import FigureKind, Omission
from limbwise.analysis.gait.opensim_files import format_angles_mot, format_markers_trc
from limbwise.analysis.gait.repetitions import REPETITION_MEASURES
from limbwise.analysis.gait.spatiotemporal import compute_sd
from limbwise.arrays import Floats
from limbwise.core.trajectories import SIDES
from limbwise.progress import format_count

_ANGLE_KEYS = ("Angle", "Side", "Least, °", "Most, °", "Range, °", "Top speed, °/s")
"""The JSON's keys for the columns of the table of angles."""
_MEASURE_COLUMNS = ("measure", "unit", "side", "prosthesis", "count", "mean", "sd", "percent_of_other_side", "left_out")


def describe_provenance(analysis: GaitAnalysis) -> str:
    """Say how many of the points and events a person has set or checked."""
    set_by_hand = sum(event.is_set for event in analysis.gait.events)
    events = f"{format_count(len(analysis.gait.events), 'event')}, {set_by_hand or 'none'} set by a person."
    counts = analysis.trial.point_counts
    if not counts:
        return " ".join(["From a marker file.", *analysis.trial.methods, events])
    total = max(counts.total, 1)
    feet = " The feet's angles come from their pictures, not from the points." if analysis.trial.followed_feet else ""
    return (
        f"Of {total:,} points, a person corrected {counts.placed:,} ({counts.placed / total:.0%}) and accepted "
        f"{counts.accepted:,} ({counts.accepted / total:.0%}). {events}{feet}"
    )


def format_text(analysis: GaitAnalysis) -> str:
    """Return the tables, what is left out of them and the remarks, for a terminal."""
    shown = tables.format_text([*result_tables.list_measure_tables(analysis), result_tables.angle_table(analysis)])
    remarks = [f"Warning: {remark}" for remark in analysis.remarks]
    return "\n".join([shown, describe_provenance(analysis), *map(str, analysis.list_omissions()), *remarks, DISCLAIMER])


def to_json_data(analysis: GaitAnalysis) -> dict[str, Any]:
    """Return what `limbwise gait --json` prints."""
    gait = analysis.gait
    measures = result_tables.list_measured(MEASURES, analysis)
    symmetry_side = result_tables.choose_symmetry_side(analysis)
    data: dict[str, Any] = {
        "events": [{"side": event.side, "kind": event.kind, "time": round(event.time, 4)} for event in gait.events],
        "activity": analysis.activity.value,
        "cadence": gait.cadence,
    }
    for side in SIDES:
        data[side] = {"strides": analysis.stride_count(side)}
        for measure in measures:
            data[side][measure] = {
                "mean": gait.mean(measure, side),
                "sd": gait.standard_deviation(measure, side),
                "count": gait.count(measure, side),
            }
    symmetries = {name: gait.symmetry(name, symmetry_side) for name in measures if name in TIME_AND_DISTANCE}
    return data | {
        "symmetry": {"side": symmetry_side} | symmetries,
        "space": analysis.space,
        "angles": [dict(zip(_ANGLE_KEYS, row, strict=True)) for row in result_tables.angle_table(analysis).rows],
        "repetitions": [{"start": one.start, "end": one.end, **one.values} for one in analysis.repetitions],
        "left_out": [_omission_to_json(omission) for omission in analysis.list_omissions()],
        "warnings": analysis.warnings,
    }


def format_series_csv(analysis: GaitAnalysis) -> str:
    """Return a row for each sample: its events, and each angle with its speed.

    If any column is left out, its cells are empty, and the first rows of a last column say why.
    """
    paths = analysis.paths
    gaps = np.full(len(paths), np.nan)
    columns: dict[str, Floats] = {}
    reasons = [f"Speeds: {analysis.speed_doubt}"] if analysis.speed_doubt else []
    for space, angles in analysis.angles.items():
        for (joint, side), angle in angles.items():
            name = "_".join(filter(None, (side, joint, space.lower())))
            columns[name] = angle
            columns[f"{name}_speed"] = gaps if analysis.speed_doubt else differentiate_angle(angle, paths.fps)
        for omission in analysis.list_omissions(space):
            own = [figure for figure in omission.figures if figure.kind is FigureKind.of_angles(space)]
            if empty := tuple(figure for figure in own if np.isnan(angles.get((figure.name, figure.side), 0)).all()):
                reasons.append(f"{Omission(empty, omission.cause).title} in {space}: {omission.cause}")
    events = defaultdict(list)
    for event in analysis.gait.events:
        events[paths.sample_at(event.time)].append(f"{event.side}_{event.kind}")
    rows = [
        [f"{time:.4f}", " ".join(events[sample]), *("" if np.isnan(value) else f"{value:.2f}" for value in values)]
        for sample, (time, *values) in enumerate(np.column_stack([paths.times, *columns.values()]))
    ]
    if not reasons:
        return _format_csv(["time", "event", *columns], rows)
    explained = (
        [*row, reason] for row, reason in zip(rows, itertools.chain(reasons, itertools.repeat("")), strict=False)
    )
    return _format_csv(["time", "event", *columns, "left_out"], explained)


def format_measures_csv(analysis: GaitAnalysis) -> str:
    """Return a row for each measure and side. One that is left out has no numbers, and says why."""
    gait = analysis.gait
    causes = {
        (figure.kind, figure.name, figure.side): str(omission.cause)
        for omission in analysis.list_omissions()
        for figure in omission.figures
    }
    rows: list[list[object]] = []
    for measure, side in itertools.product(MEASURES, SIDES):
        values = gait.values.get((measure, side), [])
        cause = causes.get((FigureKind.MEASURE, measure, side), "")
        if values or cause:
            symmetry = gait.symmetry(measure, side) if measure in TIME_AND_DISTANCE else None
            start = [measure, MEASURES[measure].unit, side, analysis.wears_prosthesis(side)]
            rows.append([*start, *_summarise(values), symmetry and round(symmetry, 4), cause])
    repeated = result_tables.collect_repetition_values(analysis)
    for name in REPETITION_MEASURES if analysis.repetitions else ():
        start = [f"repetition_{name.removeprefix('repetition_')}", REPETITION_MEASURES[name].unit, "", ""]
        rows.append([*start, *_summarise(repeated.get(name, [])), None, causes.get((FigureKind.REPETITION, name, ""))])
    return _format_csv(_MEASURE_COLUMNS, rows)


WRITERS: dict[str, Callable[[GaitAnalysis, Path], str]] = {
    ".csv": lambda analysis, _: format_series_csv(analysis),
    ".mot": lambda analysis, _: format_angles_mot(analysis),
    ".trc": lambda analysis, path: format_markers_trc(analysis, path.name),
}
"""By suffix: what gives the text of an output file."""


def _omission_to_json(omission: Omission) -> dict[str, Any]:
    figures = [{"kind": figure.kind.value, "name": figure.name, "side": figure.side} for figure in omission.figures]
    return {"figures": figures, "reason": omission.cause.reason, "advice": omission.cause.advice}


def _summarise(values: Sequence[float]) -> list[float | None]:
    """Return the count, the mean and the SD."""
    sd = compute_sd(values)
    return [len(values), round(float(np.mean(values)), 4) if values else None, sd and round(sd, 4)]


def _format_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return file.getvalue()
