"""Read a gait laboratory's .trc file of marker trajectories."""

import csv
import io
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import normalise_name
from limbwise.errors import LimbwiseError
from limbwise.io.formats.marker_table import MarkerChoice, MarkerTable

MAX_SAMPLES = 2_000_000
_SEPARATORS = "\t;, "
_MAX_HEADER_LINES = 30
_LEADING_COLUMNS = 2
"""Frame# and Time."""
_GAPS = ("", "nan", "-nan", "na", "n/a", "#n/a", "null")
_TIME_ROUNDING_SECONDS = 0.0101
_MIN_STEP_SECONDS = 1e-5
_MAX_STEP_SECONDS = 0.25


@dataclass(frozen=True)
class _Table:
    facts: dict[str, str]
    """Such as `units` and `datarate`, by their keys without case or separators."""
    marker_names: list[str]
    rows: Iterator[tuple[int, list[str]]]
    """The line number and cells of each filled row below the markers' names."""


def parse_trc(text: str, choose: MarkerChoice) -> MarkerTable:
    """Return the markers that `choose` picks. A `LimbwiseError` from here does not name the file."""
    try:
        table = _find_table(text)
        positions = choose(table.marker_names)
        columns = [_LEADING_COLUMNS + 3 * position + axis for position in positions for axis in range(3)]
        values = _read_columns(table, [*range(_LEADING_COLUMNS), *columns])
    except csv.Error as error:
        raise LimbwiseError(str(error)) from error
    times = _choose_times(values[:, 0], values[:, 1], table.facts)
    xyz = values[:, _LEADING_COLUMNS:].reshape(len(values), len(positions), 3)
    return MarkerTable.from_coordinates(table.marker_names, positions, xyz, times, table.facts.get("units", ""))


def _find_table(text: str) -> _Table:
    """Try each separator until one gives a line that begins with Frame# and Time."""
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader if any(map(str.strip, row)))
        above: list[list[str]] = []
        for _, cells in itertools.islice(rows, _MAX_HEADER_LINES):
            match [normalise_name(cell) for cell in cells[:3]]:
                case ["frame", time, _] if time.startswith("time"):
                    return _Table(_find_facts(above), list(filter(None, cells[_LEADING_COLUMNS:])), rows)
            above.append(list(filter(None, cells)))
    raise LimbwiseError("not a TRC file: no line near its top begins with Frame# and Time.")


def _find_facts(rows: list[list[str]]) -> dict[str, str]:
    for titles, values in itertools.pairwise(rows):
        keys = list(map(normalise_name, titles))
        if "units" in keys:
            return dict(zip(keys, values, strict=False))
    return {}


def _read_columns(table: _Table, columns: list[int]) -> Floats:
    """Return samples x columns, with NaN in the gaps."""
    marker_count = len(table.marker_names)
    values: list[list[float]] = []
    for line, row in table.rows:
        if not values and all(cell[:1].upper() in "XYZ" for cell in row):  # The axes' titles.
            continue
        if any(row[_LEADING_COLUMNS + 3 * marker_count :]):
            raise LimbwiseError(f"line {line} has more numbers than its {marker_count} markers take.")
        cells = [row[column].lower() if column < len(row) else "" for column in columns]
        try:
            values.append([np.nan if cell in _GAPS else _parse_decimal(cell) for cell in cells])
        except ValueError as error:
            raise LimbwiseError(f"line {line} is not all numbers: {error}.") from error
    if len(values) <= 1:
        raise LimbwiseError("has fewer than two frames.")
    return np.array(values)


def _parse_decimal(cell: str) -> float:
    return float(cell.replace(",", "."))


def _choose_times(frames: Floats, times: Floats, facts: Mapping[str, str]) -> Floats:
    """Return each sample's time in seconds. Time is often rounded, so Frame# and DataRate count where they agree."""
    try:
        fps = _parse_decimal(facts.get("datarate", ""))
    except ValueError:
        fps = 0
    with np.errstate(all="ignore"):
        from_frames = np.nan_to_num(times[0]) + (frames - frames[0]) / fps
        if np.isfinite(from_frames).all() and not (abs(from_frames - times) > _TIME_ROUNDING_SECONDS).any():
            times = from_frames
        steps = np.diff(times)
        if not (np.isfinite(times).all() and (steps > _MIN_STEP_SECONDS).all()):
            raise LimbwiseError("its times do not rise from row to row, and do not follow from its DataRate.")
    step = np.median(steps)
    if (times[-1] - times[0]) / step > MAX_SAMPLES:
        raise LimbwiseError(f"spans more than the limit of {MAX_SAMPLES:,} frames.")
    if step > _MAX_STEP_SECONDS:
        raise LimbwiseError(f"its rows are {step:g} apart in Time. That must be seconds, at 4 rows a second or more.")
    return times
