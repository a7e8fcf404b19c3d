"""Write OpenSim's .trc of markers, and its .mot of angles."""

from collections.abc import Iterable, Mapping

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.trajectories import Trajectories
from limbwise.io.formats.marker_names import marker_name


def format_trc(name: str, paths: Trajectories) -> str:
    count, rate, points = len(paths), f"{paths.fps:.6g}", paths.points
    keys = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames"
    header: list[Iterable[object]] = [
        ["PathFileType", 4, "(X/Y/Z)", " ".join(name.split())],
        keys.split(),
        [rate, rate, count, len(points), "m", rate, 1, count],
        ["Frame#", "Time", *(cell for point in points for cell in (marker_name(point), "", ""))],
        ["", "", *(f"{axis}{number + 1}" for number in range(len(points)) for axis in "XYZ")],
        [],
    ]
    values = np.column_stack([paths.times, *points.values()])
    return _lines([*header, *([number, *_cells(row)] for number, row in enumerate(values, 1))])


def format_mot(times: Floats, columns: Mapping[str, Floats]) -> str:
    header = [
        "limbwise",
        "version=1",
        f"nRows={len(times)}",
        f"nColumns={len(columns) + 1}",
        "inDegrees=yes",
        "endheader",
    ]
    values = np.column_stack([times, *columns.values()])
    return _lines([*([line] for line in header), ["time", *columns], *map(_cells, values)])


def _cells(row: Floats) -> list[str]:
    return ["NaN" if np.isnan(value) else f"{value:.6f}" for value in row]


def _lines(rows: Iterable[Iterable[object]]) -> str:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)
