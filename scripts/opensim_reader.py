"""Read our .mot and .trc with OpenSim itself, and run its inverse kinematics on the Rajagopal model.

`check_opensim.py` runs this in a process of its own, in which nothing of Limbwise is imported.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import opensim

_COMPARED = ("hip_flexion", "knee_angle")
_MAX_DIFFERENCE_DEGREES = 5
_SOLVED_SECONDS = 1
"""About a stride."""
_ACCURACY = 1e-4
_LIMB_SEGMENTS = {
    "femur": ("HJC", "KJC"),
    "tibia": ("KJC", "AJC"),
    "calcn": ("CAL", "TOE"),
    "humerus": ("SJC", "EJC"),
    "ulna": ("EJC", "FAulna"),
    "radius": ("EJC", "FAulna"),
}
_SEGMENTS = {"pelvis": ("LASI", "RPSI"), "torso": ("RHJC", "RSJC")} | {
    f"{body}_{side.lower()}": (side + upper, side + lower)
    for side in "LR"
    for body, (upper, lower) in _LIMB_SEGMENTS.items()
}
"""The model's bodies that are scaled, each by the distance between two markers."""


def read_mot(path: Path) -> dict[str, Any]:
    """Return the columns, as `Storage` reads them. It is the reader that stopped at a gap."""
    storage = opensim.Storage(str(path))
    rows = len(path.read_text().partition("endheader")[2].strip().splitlines()) - 1
    assert storage.getSize() == opensim.TimeSeriesTable(str(path)).getNumRows() == rows, (storage.getSize(), rows)
    assert storage.isInDegrees()
    labels = storage.getColumnLabels()
    columns = {"time": np.array([storage.getStateVector(row).getTime() for row in range(rows)])}
    for index in range(1, labels.getSize()):
        values = opensim.ArrayDouble()
        storage.getDataColumn(labels.get(index), values)
        columns[labels.get(index)] = np.array([values.get(row) for row in range(rows)])
    return columns


def scale_model(model: Any, trc: Path) -> None:
    """Give the model's bodies the lengths that the file has, as OpenSim's scale tool would."""
    table = opensim.TimeSeriesTableVec3(str(trc))
    state = model.initSystem()
    scales = opensim.ScaleSet()
    for body, ends in _SEGMENTS.items():
        if not all(map(table.hasColumn, ends)):
            continue
        measured = [table.getDependentColumn(name).getElt(0, 0).to_numpy() for name in ends]
        unscaled = [model.getMarkerSet().get(name).getLocationInGround(state).to_numpy() for name in ends]
        scale = opensim.Scale()
        scale.setSegmentName(body)
        scale.setScaleFactors(
            opensim.Vec3(float(np.linalg.norm(np.subtract(*measured)) / np.linalg.norm(np.subtract(*unscaled))))
        )
        scale.setApply(True)
        scales.cloneAndAppend(scale)
    model.scale(state, scales, True)  # noqa: FBT003


def solve_inverse_kinematics(model_file: Path, trc: Path, start: float) -> dict[str, Any]:
    model = opensim.Model(str(model_file))
    model.updForceSet().clearAndDestroy()  # The muscles play no part, and take most of the time.
    scale_model(model, trc)
    model.initSystem()
    tool = opensim.InverseKinematicsTool()
    tool.setModel(model)
    tool.setMarkerDataFileName(str(trc))
    tool.setStartTime(start)
    tool.setEndTime(start + _SOLVED_SECONDS)
    tool.set_accuracy(_ACCURACY)
    tool.setResultsDir(str(trc.parent))
    tool.setOutputMotionFileName(str(trc.with_suffix(".ik.mot")))
    assert tool.run()
    return read_mot(trc.with_suffix(".ik.mot"))


def main(model_file: Path, folder: Path) -> None:
    opensim.Logger.removeFileSink()
    opensim.Logger.setLevelString("error")
    for trc in sorted(folder.glob("*.trc")):
        ours = read_mot(trc.with_suffix(".mot"))
        theirs = solve_inverse_kinematics(model_file, trc, ours["time"][0])
        assert np.ptp(theirs["time"]) > 0.9 * _SOLVED_SECONDS
        differences = {}
        for name in (f"{coordinate}_{side}" for coordinate in _COMPARED for side in "lr"):
            solved = np.interp(ours["time"], theirs["time"], theirs[name], right=np.nan)
            differences[name] = round(float(np.nanmean(abs(solved - ours[name]))), 1)
        gaps = sum(int(np.isnan(column).sum()) for column in ours.values())
        print(f"OpenSim read {trc.stem} whole, with {gaps} gaps. Its inverse kinematics differs by {differences}°.")
        assert max(differences.values()) < _MAX_DIFFERENCE_DEGREES


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
