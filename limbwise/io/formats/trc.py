"""Read a gait laboratory's .trc file of marker paths."""

import csv
import io
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.lengths import UNITS
from limbwise.core.skeleton import normalise_name
from limbwise.core.trajectories import LEGS, Trajectories
from limbwise.errors import LimbwiseError
from limbwise.io.formats.marker_names import match_markers
from limbwise.io.safe_read import read_text

MAX_BYTES, MAX_SAMPLES = 512 << 20, 2_000_000
_HEADER_LINES = 30
_GAPS = ("", "nan", "-nan", "na", "n/a", "#n/a", "null")
_UNIT_WORDS = {"meters": "m", "metres": "m", "millimeters": "mm", "millimetres": "mm"}
Rows = Iterator[tuple[int, list[str]]]


def read_trc(path: Path, markers: Mapping[str, str]) -> Trajectories:
    """Return our points' paths in metres, with y up. Times are the file's own."""
    text = read_text(path, MAX_BYTES)
    try:
        facts, names, rows = _header(text)
        if (unit := _UNIT_WORDS.get(word := facts.get("units", "").lower(), word)) not in UNITS:
            raise LimbwiseError(f"its Units are {word!r}. They must be mm, cm or m.")
        columns = match_markers(names, markers)
        table = _numbers(
            rows, [0, 1, *(2 + 3 * place + axis for place in columns.values() for axis in range(3))], len(names)
        )
        times, places = _times(table[:, 0], table[:, 1], facts), table[:, 2:].reshape(len(table), -1, 3)
        places[~np.isfinite(places).all(-1) | ~places.any(-1) | (abs(places) > 1e6).any(-1)] = np.nan
        points = dict(zip(columns, places.swapaxes(0, 1) * UNITS[unit], strict=True))
        return Trajectories.from_samples(_upright(points, unit), times)
    except (LimbwiseError, csv.Error) as error:
        raise LimbwiseError(f"{path}: {error}") from error


def _header(text: str) -> tuple[dict[str, str], list[str], Rows]:
    """Return the facts by their keys, the markers' names, and the rows after those."""
    for separator in "\t;, ":
        reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader if any(map(str.strip, row)))
        above: list[list[str]] = []
        for _, row in itertools.islice(rows, _HEADER_LINES):
            if len(row) > 2 and normalise_name(row[0]) == "frame" and normalise_name(row[1]).startswith("time"):
                facts = next(
                    (pair for pair in itertools.pairwise(above) if "units" in map(normalise_name, pair[0])), ([], [])
                )
                return (
                    dict(zip(map(normalise_name, facts[0]), facts[1], strict=False)),
                    list(filter(None, row[2:])),
                    rows,
                )
            above.append(list(filter(None, row)))
    raise LimbwiseError("not a TRC file: no line near its top begins with Frame# and Time.")


def _numbers(rows: Rows, columns: list[int], markers: int) -> Floats:
    table: list[list[float]] = []
    for line, row in rows:
        if not table and all(cell[:1].upper() in "XYZ" for cell in row):
            continue
        if any(row[2 + 3 * markers :]):
            raise LimbwiseError(f"line {line} has more numbers than its {markers} markers take.")
        cells = [row[column].lower() if column < len(row) else "" for column in columns]
        try:
            table.append([np.nan if cell in _GAPS else float(cell.replace(",", ".")) for cell in cells])
        except ValueError as error:
            raise LimbwiseError(f"line {line} is not all numbers: {error}.") from error
    if len(table) < 2:
        raise LimbwiseError("has fewer than two frames.")
    return np.array(table)


def _times(frames: Floats, times: Floats, facts: Mapping[str, str]) -> Floats:
    """The Time column is often rounded, so where the frame numbers and the rate agree with it, they count."""
    try:
        rate = float(facts.get("datarate", "").replace(",", "."))
    except ValueError:
        rate = 0
    with np.errstate(all="ignore"):
        counted = np.nan_to_num(times[0]) + (frames - frames[0]) / rate
        if np.isfinite(counted).all() and not (abs(counted - times) > 0.0101).any():
            times = counted
        if not (np.isfinite(times).all() and ((steps := np.diff(times)) > 1e-5).all()):
            raise LimbwiseError("its times do not rise from row to row, and do not follow from its DataRate.")
    if (times[-1] - times[0]) / np.median(steps) > MAX_SAMPLES:
        raise LimbwiseError(f"spans more than the limit of {MAX_SAMPLES:,} frames.")
    if np.median(steps) > 0.25:
        raise LimbwiseError(
            f"its rows are {np.median(steps):g} apart in Time. That must be seconds, at 4 rows a second or more."
        )
    return times


def _upright(points: dict[str, Floats], unit: str) -> dict[str, Floats]:
    """Up is the axis along which the hips lie above the rest of the legs."""
    rises = [
        points[leg.joints[0]] - points[name]
        for leg in LEGS.values()
        for name in (*leg.joints[1:], *leg.ends, *leg.device_points)
        if {leg.joints[0], name} <= points.keys()
    ]
    known = np.concatenate([np.zeros((0, 3)), *rises])
    if not len(known := known[np.isfinite(known[:, 0])]):
        raise LimbwiseError("no frame has both a hip and another marker of that leg.")
    rise = known.mean(0)
    if not 0.08 < np.linalg.norm(rise) < 2:
        raise LimbwiseError(
            f"its Units are {unit}, but then its legs would be about {1.3 * np.linalg.norm(rise):.3g} m long."
        )
    up = int(abs(rise).argmax())
    signs = [1, np.sign(rise[up]), np.sign(rise[up])]
    return {name: np.roll(path, 1 - up, 1) * signs for name, path in points.items()}
