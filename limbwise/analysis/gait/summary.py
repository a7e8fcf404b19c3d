"""A study's figures as tables, as words, and as files for other programs."""

import csv
import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from limbwise.analysis import tables
from limbwise.analysis.gait.analysis import DISCLAIMER, GaitAnalysis
from limbwise.analysis.gait.angles import TITLES, compute_angle_range
from limbwise.analysis.gait.filtering import differentiate, lowpass_filter
from limbwise.analysis.gait.heading import UP, estimate_heading, finite_median, unit_vectors
from limbwise.analysis.gait.spatiotemporal import MEASURES
from limbwise.analysis.tables import Cell, Table
from limbwise.arrays import Floats
from limbwise.core.skeleton_3d import USUAL_HEIGHT
from limbwise.core.trajectories import SIDES, Side, opposite_side
from limbwise.io.formats.opensim import format_mot, format_trc
from limbwise.progress import format_count

_COORDINATES = {
    "thigh": ("hip_flexion", 1),
    "hip_abduction": ("hip_adduction", -1),
    "knee": ("knee_angle", 1),
    "ankle": ("ankle_angle", 1),
    "trunk": ("lumbar_extension", -1),
    "trunk_sway": ("lumbar_bending", 1),
    "shoulder": ("arm_flex", 1),
    "elbow": ("elbow_flex", 1),
    "residual_leg": ("residual_leg", 1),
    "residual_arm": ("residual_arm", 1),
}
"""The Rajagopal model's names and signs, with its pelvis level. It has no residual limbs."""
_ANKLE_HEIGHT = 0.08


def gait_table(study: GaitAnalysis) -> Table:
    gait, side, rows = study.gait, study.prosthetic_side or "left", list[list[Cell]]()
    for measure, (title, in_what, _) in MEASURES.items():
        if gait.overall(measure) is not None:
            ratio = gait.symmetry(measure, side)
            rows.append(
                [
                    f"{title}, {in_what}",
                    *(format_measure(study, measure, one) for one in SIDES),
                    ratio and f"{ratio:.0f}%",
                ]
            )
    rows.append(["Strides", *(str(study.stride_count(one)) for one in SIDES), ""])
    whose = "the prosthetic side" if study.prosthetic_side else "the left"
    note = f"Mean ± standard deviation. Symmetry is {whose} as a percentage of the {opposite_side(side)}: 100% is even."
    return Table("gait", "Gait", ["Measure", *map(study.side_title, SIDES), "Symmetry"], rows, note)


def format_measure(study: GaitAnalysis, measure: str, side: Side) -> str | None:
    mean, spread, digits = (
        study.gait.mean(measure, side),
        study.gait.standard_deviation(measure, side),
        MEASURES[measure][2],
    )
    return None if mean is None else f"{mean:.{digits}f}" + ("" if spread is None else f" ± {spread:.{digits}f}")


def angle_table(study: GaitAnalysis, space: str | None = None) -> Table:
    rows, counted_in = list[list[Cell]](), study.in_strides | (not study.gait.strides)
    for (joint, side), angle in study.angles[space or study.space].items():
        span = compute_angle_range(np.where(counted_in, angle, np.nan), study.paths.fps)
        figures = span.minimum, span.maximum, span.maximum - span.minimum, span.peak_speed
        rows.append([TITLES[joint], side.capitalize(), *(round(one) if np.isfinite(one) else None for one in figures)])
    header = ["Angle", "Side", "Least, °", "Most, °", "Range, °", "Top speed, °/s"]
    note = "Over all whole strides." if study.gait.strides else "Over the whole recording."
    return Table("angles", f"Joint angles in {space or study.space}", header, rows, note)


def describe_provenance(study: GaitAnalysis) -> str:
    """Say how much of it a person has seen to."""
    checked, by_hand = study.trial.checked, sum(event.is_set for event in study.gait.events)
    events = f"{format_count(len(study.gait.events), 'event')}, {by_hand or 'none'} set by a person."
    if not checked:
        return f"From a laboratory's markers. {events}"
    total = max(checked.placed + checked.accepted + checked.proposed, 1)
    return (
        f"Of {total:,} points, a person corrected {checked.placed:,} ({checked.placed / total:.0%}) and accepted "
        f"{checked.accepted:,} ({checked.accepted / total:.0%}). {events}"
    )


def format_text(study: GaitAnalysis) -> str:
    warnings = [f"Warning: {warning}" for warning in study.warnings]
    return "\n".join(
        [tables.format_text([gait_table(study), angle_table(study)]), describe_provenance(study), *warnings, DISCLAIMER]
    )


def to_json_data(study: GaitAnalysis) -> dict[str, Any]:
    gait, side = study.gait, study.prosthetic_side or "left"
    measures = [measure for measure in MEASURES if gait.overall(measure) is not None]
    return {
        "events": [{"side": e.side, "kind": e.kind, "time": round(e.time, 4)} for e in gait.events],
        "cadence": gait.cadence,
        **{
            one: {"strides": study.stride_count(one)}
            | {
                measure: {"mean": gait.mean(measure, one), "sd": gait.standard_deviation(measure, one)}
                for measure in measures
            }
            for one in SIDES
        },
        "symmetry": {"side": side} | {measure: gait.symmetry(measure, side) for measure in measures},
        "space": study.space,
        "angles": tables.to_json_data([angle_table(study)])["angles"]["rows"],
        "warnings": study.warnings,
    }


def format_series_csv(study: GaitAnalysis) -> str:
    """A row for each sample: its events, and each angle with its speed."""
    paths, columns, events = study.paths, dict[str, Floats](), dict[int, list[str]]()
    for space, angles in study.angles.items():
        for (joint, side), angle in angles.items():
            name = "_".join(filter(None, (side, joint, space.lower())))
            columns |= {name: angle, f"{name}_speed": differentiate(angle, paths.fps)}
    for event in study.gait.events:
        events.setdefault(paths.sample_at(event.time), []).append(f"{event.side}_{event.kind}")
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(["time", "event", *columns])
    for sample, (time, *row) in enumerate(np.column_stack([paths.times, *columns.values()])):
        writer.writerow(
            [f"{time:.4f}", " ".join(events.get(sample, ())), *("" if np.isnan(v) else f"{v:.2f}" for v in row)]
        )
    return file.getvalue()


def format_measures_csv(study: GaitAnalysis) -> str:
    gait, writer = study.gait, csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(["measure", "unit", "side", "prosthesis", "count", "mean", "sd", "percent_of_other_side"])
    for (measure, side), values in sorted(gait.values.items(), key=lambda item: list(MEASURES).index(item[0][0])):
        figures = gait.mean(measure, side), gait.standard_deviation(measure, side), gait.symmetry(measure, side)
        is_worn = study.side_title(side) != side.capitalize()
        writer.writerow(
            [measure, MEASURES[measure][1], side, is_worn, len(values), *(one and round(one, 4) for one in figures)]
        )
    return file.getvalue()


def format_angles_mot(study: GaitAnalysis) -> str:
    columns = {}
    for (joint, side), angle in study.angles[study.space].items():
        if joint in _COORDINATES:
            name, sign = _COORDINATES[joint]
            columns[f"{name}_{side[0]}" if side else name] = sign * angle
    return format_mot(study.paths.times, columns)


def format_markers_trc(study: GaitAnalysis, name: str) -> str:
    """Turn them to face along x. A video's poses are made the person's size, and stood on the floor."""
    paths = lowpass_filter(study.trial.paths_3d)
    headings = estimate_heading(paths)[np.isfinite(paths.midpoint("hip")[:, 0])]
    ahead = unit_vectors(np.nansum(headings, 0) + np.array([1e-9, 0, 0]))
    points = {name: path @ np.stack([ahead, UP, np.cross(ahead, UP)], 1) for name, path in paths.points.items()}
    if study.trial.paths_2d:
        scale = (study.trial.height or USUAL_HEIGHT) / USUAL_HEIGHT
        lowest = np.fmin.reduce([path[:, 1] for path in points.values()]) * scale
        points = {name: path * scale + UP * (_ANKLE_HEIGHT - finite_median(lowest)) for name, path in points.items()}
    return format_trc(name, replace(paths, points={n: path for n, path in points.items() if np.isfinite(path).any()}))


WRITERS: dict[str, Callable[[GaitAnalysis, Path], str]] = {
    ".csv": lambda study, _: format_series_csv(study),
    ".mot": lambda study, _: format_angles_mot(study),
    ".trc": lambda study, path: format_markers_trc(study, path.name),
}
