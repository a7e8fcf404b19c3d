"""Read the .npz of 2D joints that `limbwise lift` takes."""

from pathlib import Path
from typing import Any

import numpy as np

from limbwise.arrays import Indices
from limbwise.core.skeleton import normalise_name
from limbwise.core.skeleton_3d import JOINTS, SLOTS, JointStatus, Keypoints2D, propagate_absence
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import open_arrays, parse_errors

MAX_FRAMES, MAX_SECONDS = 2_000_000, 6 * 3600
_WORDS = {kind.name.lower(): kind for kind in JointStatus} | {
    "visible": JointStatus.OBSERVED,
    "occluded": JointStatus.HIDDEN,
    "residual": JointStatus.END,
    "residualend": JointStatus.END,
    "prosthesis": JointStatus.PROSTHETIC,
}
_CAN_END = [slot for _, *slots in SLOTS.values() for slot in slots]


def read_keypoints_2d(path: Path) -> Keypoints2D:
    with open_arrays(path) as saved, parse_errors(path, "a file of 2D joints"):
        arrays = {name.lower(): name for name in saved.files}
        if lacking := [name for name in ("keypoints", "size", "fps") if name not in arrays]:
            raise LimbwiseError(f"{path}: has no {lacking[0]!r}. It needs keypoints, size and fps.")
        places = saved[arrays["keypoints"]]
        if places.shape[1:] != (len(JOINTS), 2) or not 0 < len(places) <= MAX_FRAMES:
            raise LimbwiseError(
                f"{path}: its keypoints are {places.shape}. They must be 1 to {MAX_FRAMES:,} frames x 17 x 2."
            )
        numbers: dict[str, Any] = {}
        for name, count in (("size", 2), ("fps", 1), ("focal", 1)):
            numbers[name] = values = saved[arrays[name]].astype(float).ravel().tolist() if name in arrays else []
            if name in arrays and not (len(values) == count and all(0 < value < 1e6 for value in values)):
                raise LimbwiseError(f"{path}: its {name} must be {('one number', 'two numbers')[count - 1]} above 0.")
        if len(places) / numbers["fps"][0] > MAX_SECONDS:
            raise LimbwiseError(f"{path}: lasts longer than the limit of {MAX_SECONDS // 3600} hours.")
        kinds = _kinds(path, saved[arrays["states"]] if "states" in arrays else np.zeros(len(JOINTS)), len(places))
        places = np.where((abs(places := places.astype(float)) < 1e7).all(-1, keepdims=True), places, np.nan)
        if np.isnan(places[np.isin(kinds, (JointStatus.OBSERVED, JointStatus.PROSTHETIC, JointStatus.END))]).all():
            raise LimbwiseError(f"{path}: no joint has a place in any frame.")
    return Keypoints2D(places, kinds, tuple(numbers["size"]), *numbers["fps"], *numbers["focal"])


def _kinds(path: Path, states: Any, frames: int) -> Indices:
    if states.shape not in ((len(JOINTS),), (frames, len(JOINTS))):
        raise LimbwiseError(f"{path}: its states are {states.shape}. Give 17, or {frames} x 17.")
    known, places = np.unique(states.astype(str) if states.dtype.kind == "S" else states, return_inverse=True)
    kinds = [
        _WORDS.get(normalise_name(one)) if isinstance(one, str) else one if one in list(JointStatus) else None
        for one in known.tolist()
    ]
    if None in kinds:
        choices = ", ".join(f"{kind.name.lower()} ({kind})" for kind in JointStatus)
        raise LimbwiseError(f"{path}: {known[kinds.index(None)]} is no state. They are {choices}.")
    result = np.broadcast_to(np.array(kinds, int)[places.reshape(states.shape)], (frames, len(JOINTS)))
    for slot in np.flatnonzero(np.isin(result, (JointStatus.END, JointStatus.PROSTHETIC)).any(0)):
        if slot not in _CAN_END:
            raise LimbwiseError(
                f"{path}: only an elbow, wrist, knee or ankle can be an end or prosthetic, not the {JOINTS[slot]}."
            )
    return propagate_absence(result)
