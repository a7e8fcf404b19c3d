"""Read the markers of a gait laboratory's .c3d file."""

import io
import itertools
import struct
import warnings

import c3d
import numpy as np

from limbwise.errors import LimbwiseError
from limbwise.io.formats.marker_table import MarkerChoice, MarkerTable

_MAGIC_BYTE = b"\x50"
"""A C3D file's second."""
_RESIDUAL_COLUMN = 3
"""It is negative where the cameras lost a marker."""
_MIN_FPS = 4
_MAX_FPS = 100_000
_LIBRARY_ERRORS = (AssertionError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error)
"""The library has no error of its own."""


def is_c3d(data: bytes) -> bool:
    """Say whether a file starts as a C3D does: with a small block number, which is no character of a text."""
    return data[1:2] == _MAGIC_BYTE and 0 < data[0] < ord("\t")


def parse_c3d(data: bytes, choose: MarkerChoice) -> MarkerTable:
    """Return the markers that `choose` picks. A `LimbwiseError` from here does not name the file.

    Time 0 is the capture's first frame, as it is for the file's own events, even if the file starts later.
    """
    try:
        # The library warns of a file without force plates, and of one that is cut short, which is refused below.
        with warnings.catch_warnings(action="ignore"):
            reader = c3d.Reader(io.BytesIO(data))
            names = _read_labels(reader)
            positions = choose(names)
            frames = [points[positions] for _, points, _ in reader.read_frames(copy=False)] if positions else []
            fps = float(reader.point_rate)
            first_frame = int(reader.first_frame)
            frame_count = int(reader.frame_count)
            units = reader.get("POINT:UNITS")
            unit = units.string_value.strip(" \0") if units else ""
    except _LIBRARY_ERRORS as error:
        raise LimbwiseError(f"is a damaged C3D file ({error}). Export it again.") from error
    if len(frames) < frame_count:
        raise LimbwiseError(f"is cut short: it has {len(frames):,} of its {frame_count:,} frames. Copy it again.")
    if len(frames) <= 1:
        raise LimbwiseError("has fewer than two frames.")
    if not _MIN_FPS <= fps <= _MAX_FPS:
        raise LimbwiseError(f"its rate is {fps:g} frames a second. That must be from {_MIN_FPS} to {_MAX_FPS:,}.")
    values = np.array(frames, float)
    xyz = np.where(values[..., _RESIDUAL_COLUMN, None] < 0, np.nan, values[..., :3])
    times = (max(first_frame - 1, 0) + np.arange(len(frames))) / fps
    return MarkerTable.from_coordinates(names, positions, xyz, times, unit or "mm")


def _read_labels(reader: c3d.Reader) -> list[str]:
    """One parameter holds 255 labels at most. LABELS2 and so on hold the rest."""
    labels: list[str] = []
    for number in itertools.count(1):
        parameter = reader.get(f"POINT:LABELS{number if number > 1 else ''}")
        if parameter is None:
            break
        labels += [str(label).strip(" \0") for label in parameter.string_array]
    return labels[: reader.point_used]
