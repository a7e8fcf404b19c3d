"""Read the .npz of 2D joints that `limbwise lift` takes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Floats, Indices
from limbwise.core.skeleton import normalise_name
from limbwise.core.skeleton_3d import JOINTS, LIMB_SLOTS, JointStatus, Keypoints2D, propagate_absence
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import open_arrays

MAX_FRAMES = 2_000_000
MAX_HOURS = 6
_REQUIRED = ("keypoints", "size", "fps")
_OPTIONAL = ("focal", "states")
_MAX_SETTING = 1e6
_MAX_COORDINATE = 1e7
_STATUS_WORDS = {status.name.lower(): status for status in JointStatus} | {
    "visible": JointStatus.OBSERVED,
    "occluded": JointStatus.HIDDEN,
    "residual": JointStatus.END,
    "residualend": JointStatus.END,
    "prosthesis": JointStatus.PROSTHETIC,
}
_JOINTS_THAT_CAN_END = [slot for _, *slots in LIMB_SLOTS.values() for slot in slots]

_Arrays = Mapping[str, NDArray[Any]]


def read_keypoints_2d(path: Path) -> Keypoints2D:
    """Return frames x 17 joints in pixels, with each one's status. The arrays' names may be in any letter case."""
    with open_arrays(path) as saved:
        arrays = {name.lower(): saved[name] for name in saved.files if name.lower() in (*_REQUIRED, *_OPTIONAL)}
    for name in _REQUIRED:
        if name not in arrays:
            raise LimbwiseError(f"{path}: has no {name!r}. It needs keypoints, size and fps.")
    points = _read_points(path, arrays)
    width, height = _read_setting(path, arrays, "size", 2)
    (fps,) = _read_setting(path, arrays, "fps", 1)
    focal = _read_setting(path, arrays, "focal", 1) if "focal" in arrays else []
    if len(points) / fps > MAX_HOURS * 3600:
        raise LimbwiseError(f"{path}: lasts longer than the limit of {MAX_HOURS} hours.")
    statuses = _read_statuses(path, arrays.get("states", np.zeros(len(JOINTS))), len(points))
    has_place = np.isin(statuses, (JointStatus.OBSERVED, JointStatus.PROSTHETIC, JointStatus.END))
    if np.isnan(points[has_place]).all():
        raise LimbwiseError(f"{path}: no joint has a place in any frame.")
    return Keypoints2D(points, statuses, (width, height), fps, *focal)


def _read_numbers(path: Path, arrays: _Arrays, name: str) -> Floats:
    try:
        return arrays[name].astype(float)
    except (ValueError, TypeError) as error:
        raise LimbwiseError(f"{path}: its {name} must be numbers: {error}.") from error


def _read_points(path: Path, arrays: _Arrays) -> Floats:
    """Return frames x 17 x 2, with NaN for both coordinates where either is unusable."""
    shape = arrays["keypoints"].shape
    if shape[1:] != (len(JOINTS), 2) or not 0 < shape[0] <= MAX_FRAMES:
        raise LimbwiseError(f"{path}: its keypoints are {shape}. They must be 1 to {MAX_FRAMES:,} frames x 17 x 2.")
    points = _read_numbers(path, arrays, "keypoints")
    return np.where((abs(points) < _MAX_COORDINATE).all(-1, keepdims=True), points, np.nan)


def _read_setting(path: Path, arrays: _Arrays, name: str, count: int) -> list[Any]:
    values = _read_numbers(path, arrays, name).ravel()
    if len(values) != count or not ((values > 0) & (values < _MAX_SETTING)).all():
        raise LimbwiseError(f"{path}: its {name} must be {'one number' if count == 1 else 'two numbers'} above 0.")
    return list(values.tolist())


def _read_statuses(path: Path, states: NDArray[Any], frame_count: int) -> Indices:
    """Return frames x 17 values of `JointStatus`, from words or numbers for each joint or for each frame and joint."""
    shape = frame_count, len(JOINTS)
    if states.shape not in ((len(JOINTS),), shape):
        raise LimbwiseError(f"{path}: its states are {states.shape}. Give 17, or {frame_count} x 17.")
    distinct, positions = np.unique(states, return_inverse=True)
    parsed = np.array([_parse_status(path, state) for state in distinct.tolist()], int)
    statuses = np.broadcast_to(parsed[positions.reshape(states.shape)], shape)
    for joint in np.flatnonzero(np.isin(statuses, (JointStatus.END, JointStatus.PROSTHETIC)).any(0)):
        if joint not in _JOINTS_THAT_CAN_END:
            raise LimbwiseError(
                f"{path}: only an elbow, wrist, knee or ankle can be an end or prosthetic, not the {JOINTS[joint]}."
            )
    return propagate_absence(statuses)


def _parse_status(path: Path, state: object) -> JointStatus:
    if isinstance(state, bytes):
        state = state.decode(errors="replace")
    meant = _STATUS_WORDS.get(normalise_name(state)) if isinstance(state, str) else state
    for status in JointStatus:
        if status == meant:
            return status
    choices = ", ".join(f"{status.name.lower()} ({status})" for status in JointStatus)
    raise LimbwiseError(f"{path}: {state} is no state. They are {choices}.")
