"""Write OpenSim's files: a .trc of marker positions, and a .mot of joint angles."""

from collections.abc import Iterable, Mapping

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.trajectories import Trajectories
from limbwise.io.formats.marker_names import marker_name


def format_trc(name: str, trajectories: Trajectories, more_markers: Mapping[str, Floats] | None = None) -> str:
    """Return the text of a .trc file called `name`, in metres and seconds. `more_markers` keep their own names."""
    fps = f"{trajectories.fps:.6g}"
    points = {marker_name(point): path for point, path in trajectories.points.items()} | dict(more_markers or {})
    facts = {
        "DataRate": fps,
        "CameraRate": fps,
        "NumFrames": len(trajectories),
        "NumMarkers": len(points),
        "Units": "m",
        "OrigDataRate": fps,
        "OrigDataStartFrame": 1,
        "OrigNumFrames": len(trajectories),
    }
    header: list[Iterable[object]] = [
        ["PathFileType", 4, "(X/Y/Z)", " ".join(name.split())],
        facts.keys(),
        facts.values(),
        ["Frame#", "Time", *(cell for point in points for cell in (point, "", ""))],
        ["", "", *(f"{axis}{number}" for number in range(1, len(points) + 1) for axis in "XYZ")],
        [],
    ]
    table = np.column_stack([trajectories.times, *points.values()])
    return _join_rows([*header, *([frame, *_format_cells(row)] for frame, row in enumerate(table, 1))])


def format_mot(times: Floats, columns: Mapping[str, Floats]) -> str:
    """Return the text of a .mot file. `times` are in seconds, and each column has an angle in degrees for each."""
    # With version 1, OpenSim stops reading at the first NaN.
    header = f"limbwise\nversion=2\nnRows={len(times)}\nnColumns={len(columns) + 1}\ninDegrees=yes\nendheader\n"
    table = np.column_stack([times, *columns.values()])
    return header + _join_rows([["time", *columns], *map(_format_cells, table)])


def _format_cells(row: Floats) -> list[str]:
    return ["NaN" if np.isnan(value) else f"{value:.6f}" for value in row]


def _join_rows(rows: Iterable[Iterable[object]]) -> str:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)
