"""Estimate our keypoints from a laboratory's markers on the skin. All is in metres, in the file's own axes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import FULL_SKELETON
from limbwise.core.trajectories import LEGS, SIDES, Side
from limbwise.core.vectors import finite_median, unit_vectors
from limbwise.io.formats.marker_names import Landmarks

_HALF_WIDTHS = {"knee": 0.07, "ankle": 0.05}
"""From a marker on a joint's outer side to its centre, in leg lengths, the marker's radius included."""
_MIN_FILLING_SAMPLES = 3


@dataclass
class JointCentres:
    """Our keypoints' trajectories, each samples x 3, with sentences on how any were estimated."""

    points: dict[str, Floats] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def estimate_joint_centres(landmarks: Landmarks) -> JointCentres:
    """Return each keypoint that the markers give. A user's choice stands, unless it is a hip on the skin."""
    centres = JointCentres()
    is_on_skin = _add_hips(centres, landmarks)
    for side in SIDES:
        for joint in ("knee", "ankle"):
            _add_leg_joint(centres, landmarks, side, joint, is_on_skin=is_on_skin)
    for name in FULL_SKELETON:
        is_leg_joint = any(name in leg.joints for leg in LEGS.values())
        if not is_leg_joint and (path := _find_other_point(landmarks, name)) is not None:
            centres.points[name] = path
    centres.points = {name: centres.points[name] for name in FULL_SKELETON if name in centres.points}
    return centres


def _add_hips(centres: JointCentres, landmarks: Landmarks) -> bool:
    """Add the best hips that there are, and say whether the file's markers lie on the skin."""
    plain, stated, trochanters = (
        {side: landmarks.find(f"{side}_{part}") for side in SIDES} for part in ("hip", "hip_centre", "trochanter")
    )
    pelvis = _find_pelvis(landmarks)
    regressed = _regress_hips(pelvis, landmarks) if pelvis else {}
    if pelvis and _are_on_skin(plain["left"], plain["right"], pelvis.width):
        plain = dict.fromkeys(SIDES)
    sources: dict[str, Mapping[Side, Floats | None]] = {
        "stated": stated,
        "plain": plain,
        "regressed": regressed,
        "trochanter": trochanters,
    }
    used = set()
    for side in SIDES:
        name = f"{side}_hip"
        if landmarks.given.get(name) == "":
            continue
        order = ("plain", "regressed") if name in landmarks.given else tuple(sources)
        paths = {source: path for source in order if (path := sources[source].get(side)) is not None}
        if best := _choose_well_seen(landmarks, paths):
            centres.points[name] = paths[best]
            used.add(best)
    if "regressed" in used:
        centres.remarks.append("The hip centres are estimated from the pelvis's markers (Harrington et al., 2007).")
    if "trochanter" in used:
        centres.remarks.append("Markers on the greater trochanters stand in for the hip centres.")
    return "regressed" in used or ("stated" in used and pelvis is not None)


def _choose_well_seen(landmarks: Landmarks, paths: dict[str, Floats]) -> str | None:
    """Return the first that is well seen, or else the first."""
    return next((name for name, path in paths.items() if landmarks.is_well_seen(path)), next(iter(paths), None))


def _are_on_skin(left_hip: Floats | None, right_hip: Floats | None, pelvis_width: float) -> bool:
    """Hip centres are closer together than the pelvis's front markers. Markers on the thighs or the pelvis are not."""
    return left_hip is not None and right_hip is not None and _median_length(right_hip - left_hip) > 0.99 * pelvis_width


@dataclass(frozen=True)
class _Pelvis:
    """The anterior superior iliac spines, and the middle of the posterior ones."""

    left: Floats
    right: Floats
    back: Floats

    @property
    def width(self) -> float:
        return _median_length(self.right - self.left)


def _find_pelvis(landmarks: Landmarks) -> _Pelvis | None:
    names = ("left_asis", "right_asis", "left_psis", "right_psis", "sacrum")
    markers = _fill_rigid_body({name: path for name in names if (path := landmarks.find(name)) is not None})
    backs: dict[str, Floats] = {}
    if "left_psis" in markers and "right_psis" in markers:
        backs["spines"] = (markers["left_psis"] + markers["right_psis"]) / 2
    if "sacrum" in markers:
        backs["sacrum"] = markers["sacrum"]
    best = _choose_well_seen(landmarks, backs)
    if not best or "left_asis" not in markers or "right_asis" not in markers:
        return None
    return _Pelvis(markers["left_asis"], markers["right_asis"], backs[best])


def _fill_rigid_body(markers: dict[str, Floats]) -> dict[str, Floats]:
    """Fill each marker's gaps from three others on the same bone. A swinging arm often hides one of the pelvis's."""
    filled = dict(markers)
    for name, path in markers.items():
        others = [other for other_name, other in markers.items() if other_name != name][:3]
        if len(others) < 3:
            break
        origin = others[0]
        first = unit_vectors(others[1] - origin)
        second = unit_vectors(np.cross(first, others[2] - origin))
        axes = np.stack([first, second, np.cross(first, second)], 1)
        local = np.einsum("sij,sj->si", axes, path - origin)
        local = local[np.isfinite(local[:, 0])]
        if len(local) >= _MIN_FILLING_SAMPLES:
            filled[name] = np.where(np.isnan(path), origin + np.median(local, 0) @ axes, path)
    return filled


def _regress_hips(pelvis: _Pelvis, landmarks: Landmarks) -> dict[Side, Floats]:
    """Harrington et al. (2007), J. Biomech. 40, 595-602: the equations from the pelvis's width and depth alone."""
    front = (pelvis.left + pelvis.right) / 2
    right = unit_vectors(pelvis.right - pelvis.left)
    up = unit_vectors(np.cross(right, front - pelvis.back))
    ahead = np.cross(up, right)
    below = (landmarks.find(f"{side}_{part}") for part in ("heel", "ankle", "ankle_lateral") for side in SIDES)
    foot = next((path for path in below if path is not None), None)
    if foot is not None and np.nansum((foot - front) * up) > 0:  # The file's axes are left-handed.
        up = -up
    width = pelvis.width
    depth = _median_length(front - pelvis.back)
    middle = front - (0.24 * depth + 0.0099) * ahead - (0.30 * width + 0.0109) * up
    outwards = (0.33 * width + 0.0073) * right
    hips: dict[Side, Floats] = {"left": middle - outwards, "right": middle + outwards}
    return hips if np.isfinite(middle).any() else {}


def _add_leg_joint(centres: JointCentres, landmarks: Landmarks, side: Side, joint: str, *, is_on_skin: bool) -> None:
    """Take a stated centre, the middle of two markers, or a marker on the outer side moved inwards, in that order."""
    name = f"{side}_{joint}"
    plain = landmarks.find(name)
    if name in landmarks.given:
        if plain is not None:
            centres.points[name] = plain
        return
    if plain is None and landmarks.is_listed(LEGS[side].device_joints[name]):
        return  # Our own files give a prosthesis's joint a second time, as a joint centre.
    lateral = landmarks.find(f"{name}_lateral")
    medial = landmarks.find(f"{name}_medial")
    if lateral is None and (is_on_skin or landmarks.is_listed(f"{name}_medial")):
        lateral, plain = plain, None
    options = {
        "stated": landmarks.find(f"{name}_centre"),
        "middle": None if lateral is None or medial is None else (lateral + medial) / 2,
        "plain": plain,
        "lateral": None if lateral is None else _move_inwards(lateral, centres, side, joint),
    }
    paths = {source: path for source, path in options.items() if path is not None}
    if best := _choose_well_seen(landmarks, paths):
        centres.points[name] = paths[best]


def _move_inwards(marker: Floats, centres: JointCentres, side: Side, joint: str) -> Floats:
    """Move a marker by half of a usual joint's width, along the line between the hips."""
    left, right = (centres.points.get(f"{either}_hip") for either in SIDES)
    if left is None or right is None:
        return marker
    everywhere = np.concatenate([marker, left, right])
    if (np.fmax.reduce(everywhere) == np.fmin.reduce(everywhere)).any():  # A flat recording has no inwards.
        return marker
    hip, inwards = (left, right - left) if side == "left" else (right, left - right)
    leg_length = _median_length(marker - hip) * (2 if joint == "knee" else 1)
    return np.asarray(marker + np.nan_to_num(_HALF_WIDTHS[joint] * leg_length * unit_vectors(inwards)))


def _find_other_point(landmarks: Landmarks, name: str) -> Floats | None:
    """Return a point's own marker, or else the middle of those on either side of a wrist or a forefoot."""
    own = landmarks.find(name)
    if name in landmarks.given or landmarks.is_well_seen(own):
        return own
    beside = [landmarks.find(f"{name}_{edge}") for edge in ("lateral", "medial")]
    seen = [path for path in beside if path is not None and landmarks.is_well_seen(path)]
    return np.mean(seen, 0) if seen else own


def _median_length(vectors: Floats) -> float:
    return finite_median(np.linalg.norm(vectors, axis=-1))
