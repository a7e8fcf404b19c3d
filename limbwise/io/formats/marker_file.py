"""Read a gait laboratory's .trc or .c3d file as the trajectories of our keypoints."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, Trajectories
from limbwise.errors import LimbwiseError
from limbwise.io.formats.c3d import is_c3d, parse_c3d
from limbwise.io.formats.joint_centres import estimate_joint_centres
from limbwise.io.formats.marker_names import Landmarks, advise_naming, choose_markers, list_markers, marker_name
from limbwise.io.formats.trc import parse_trc
from limbwise.io.safe_read import read_bytes, read_text

MAX_BYTES = 512 << 20
# How far the hips may lie above a leg's other markers on average, in metres, and a leg's length over that distance.
_MIN_RISE = 0.08
_MAX_RISE = 2
_LEG_LENGTH_PER_RISE = 1.3


@dataclass(frozen=True)
class MarkerRecording:
    """What a laboratory's file says of one person."""

    paths: Trajectories
    """In metres, with y up, at the file's own times."""
    unmarked: frozenset[str]
    """The knees and ankles that no marker shows, on legs that have markers further down."""
    remarks: list[str]
    """Sentences on how the joints were found."""


def read_marker_file(path: Path, markers: Mapping[str, str]) -> MarkerRecording:
    """`markers` has the user's choice of marker for some keypoints, or "" where there is none."""
    data = read_bytes(path, MAX_BYTES)
    is_binary = is_c3d(data) or path.suffix.lower() == ".c3d"
    text = "" if is_binary else read_text(path, MAX_BYTES)
    choose = partial(choose_markers, markers)
    try:
        table = parse_c3d(data, choose) if is_binary else parse_trc(text, choose)
        landmarks = Landmarks(table, markers)
        centres = estimate_joint_centres(landmarks)
        unmarked = [joint for leg in LEGS.values() for joint in _check_leg(leg, centres.points, landmarks)]
        points = _turn_y_up(centres.points, table.unit)
    except LimbwiseError as error:
        raise LimbwiseError(f"{path}: {error}") from error
    return MarkerRecording(Trajectories.from_samples(points, table.times), frozenset(unmarked), centres.remarks)


def _check_leg(leg: Limb, found: Mapping[str, Floats], landmarks: Landmarks) -> list[str]:
    """Return the leg's unmarked joints. It must have a hip, and a marker that shows where it ends."""
    hip, knee, ankle = leg.joints
    if hip not in found and hip not in landmarks.given:
        raise LimbwiseError(
            f"has no marker that is known as {marker_name(hip)}. {advise_naming(hip)} Or name the pelvis's markers, "
            f"as LASIS, RASIS, and Sacrum or both LPSIS and RPSIS. {list_markers(landmarks.names)}"
        )
    stand_ins = {
        knee: (leg.device_joints[knee], leg.ends[0]),
        ankle: (leg.device_joints[ankle], *leg.ends, leg.device_tip),
    }
    further_down = {knee: (ankle, *leg.foot_points), ankle: leg.foot_points}
    unmarked = []
    for joint, others in stand_ins.items():
        if any(name in found for name in (joint, *others)):
            continue
        if landmarks.is_listed(joint) or any(name in found for name in further_down[joint]):
            unmarked.append(joint)
        elif joint not in landmarks.given:
            raise LimbwiseError(
                f"has no marker that is known as {marker_name(joint)}. {advise_naming(joint)} "
                f"{list_markers(landmarks.names)}"
            )
    return unmarked


def _turn_y_up(points: dict[str, Floats], unit: str) -> dict[str, Floats]:
    """Rotate samples x 3 trajectories so that y is the axis along which the hips lie above the rest of the legs."""
    rises = [np.zeros((0, 3))]
    for leg in LEGS.values():
        hip, *lower = (*leg.joints, *leg.ends, *leg.extra_points)
        if hip in points:
            rises += [points[hip] - points[name] for name in lower if name in points]
    known = np.concatenate(rises)
    known = known[np.isfinite(known[:, 0])]
    if not len(known):
        raise LimbwiseError("no frame has both a hip and another marker of that leg.")
    rise = known.mean(0)
    distance = np.linalg.norm(rise)
    if not _MIN_RISE < distance < _MAX_RISE:
        leg_length = _LEG_LENGTH_PER_RISE * distance
        raise LimbwiseError(f"its Units are {unit}, but then its legs would be about {leg_length:.3g} m long.")
    up = int(abs(rise).argmax())
    sign = np.sign(rise[up])
    # Rolling the axes, and negating two of them at once, both keep left and right as they are.
    return {name: np.roll(trajectory, 1 - up, axis=1) * [1, sign, sign] for name, trajectory in points.items()}
