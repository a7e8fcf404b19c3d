"""Compute joint angles, in degrees. Standing upright with straight limbs, all are 0. Flexion is positive."""

import numpy as np

from limbwise.analysis.gait.filtering import differentiate, find_runs
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import Trajectories
from limbwise.core.vectors import UP, dot, finite_median, project_onto_plane, unit_vectors

ANGLE_TITLES = {
    "hip": "Hip flexion",
    "knee": "Knee flexion",
    "ankle": "Ankle dorsiflexion",
    "residual_leg": "Residual limb, leg",
    "thigh": "Thigh, ahead of vertical",
    "hip_abduction": "Hip abduction",
    "trunk": "Trunk, leaning forward",
    "trunk_sway": "Trunk, leaning right",
    "shoulder": "Shoulder flexion",
    "elbow": "Elbow flexion",
    "residual_arm": "Residual limb, arm",
}
"""Every angle, in the order in which tables list them."""
LEG_ANGLES = ("hip", "knee", "ankle", "residual_leg", "thigh", "hip_abduction")
ANGLE_LIMITS = {
    "hip": (-50, 165),
    "knee": (-25, 165),
    "ankle": (-75, 65),
    "residual_leg": (-50, 165),
    "thigh": (-80, 165),
    "hip_abduction": (-45, 90),
    "trunk": (-90, 135),
    "trunk_sway": (-90, 90),
    "shoulder": (-180, 180),
    "elbow": (-20, 165),
    "residual_arm": (-180, 180),
}
"""What a body, or a prosthesis, can do. A sample beyond these comes from a misplaced point."""
Angles = dict[tuple[str, str], Floats]
"""A value for each sample, by joint and side. The trunk's side is empty."""

_NEUTRAL_ANKLE = 90


def find_impossible(joint: str, angle: Floats) -> Bitmap:
    """Return which samples of an angle lie beyond the joint's limits."""
    low, high = ANGLE_LIMITS[joint]
    return (angle < low) | (angle > high)


def differentiate_angle(angle: Floats, fps: float) -> Floats:
    """Return degrees a second. An arm that circles passes from 180° to -180° without a jump in its speed."""
    continuous = angle.copy()
    for run in find_runs(np.isfinite(angle)):
        continuous[run] = np.unwrap(angle[run], period=360)
    return differentiate(continuous, fps)


def compute_joint_angles(paths: Trajectories) -> Angles:
    """Return the angles that have a value in any sample, whether or not a body could make them."""
    body = _Body(paths)
    angles: Angles = {(joint, ""): angle for joint, angle in body.measure_trunk().items()}
    for limb in Limb:
        angles |= {(joint, limb.side): angle for joint, angle in body.measure_limb(limb).items()}
    order = sorted(angles, key=lambda key: (list(ANGLE_TITLES).index(key[0]), key[1]))
    return {key: angles[key] for key in order if np.isfinite(angles[key]).any()}


class _Body:
    """A person's trajectories, with the directions that their angles are measured against."""

    def __init__(self, paths: Trajectories) -> None:
        self._paths = paths
        self._right = np.cross(estimate_heading(paths), UP)
        self._trunk = paths.midpoint("hip") - paths.midpoint("shoulder")

    def measure_trunk(self) -> dict[str, Floats]:
        angles = {"trunk": _measure_rotation(self._trunk, -UP, self._right)}
        if not self._paths.is_2d:
            across_hips = self._paths.trajectory("right_hip") - self._paths.trajectory("left_hip")
            handedness = np.sign(finite_median(dot(across_hips, self._right)))  # It is -1 in a mirror image.
            angles["trunk_sway"] = handedness * np.degrees(np.arcsin(-dot(unit_vectors(self._trunk), self._right)))
        return angles

    def measure_limb(self, limb: Limb) -> dict[str, Floats]:
        root, middle, far = self._paths.limb_chain(limb)
        root_name, middle_name, kind = ("shoulder", "elbow", "arm") if limb.is_arm else ("hip", "knee", "leg")
        angles = {
            root_name: _measure_rotation(self._trunk, middle - root, self._right),
            middle_name: self._measure_hinge(limb, middle - root, far - middle),
        }
        if (residual := self._measure_residual_limb(limb)) is not None:
            angles[f"residual_{kind}"] = residual
        if not limb.is_arm:
            angles |= self._measure_leg(limb)
        return angles

    def _measure_residual_limb(self, limb: Limb) -> Floats | None:
        """Return the flexion at the last joint above the limb's end, if it has one."""
        paths = self._paths
        root, middle, _ = paths.limb_chain(limb)
        above, below = map(paths.first_well_seen, limb.ends)
        if above:
            reference = self._trunk if paths.first_well_seen("left_shoulder", "right_shoulder") else -UP
            return _measure_rotation(reference, paths.trajectory(above) - root, self._right)
        if below:
            return self._measure_hinge(limb, middle - root, paths.trajectory(below) - middle)
        return None

    def _measure_leg(self, leg: Limb) -> dict[str, Floats]:
        paths = self._paths
        hip, knee, ankle = paths.limb_chain(leg)
        sole = paths.trajectory(f"{leg.side}_toe") - paths.trajectory(f"{leg.side}_heel")
        angles = {
            "thigh": _measure_rotation(-UP, knee - hip, self._right),
            "ankle": _measure_rotation(ankle - knee, sole, self._right) - _NEUTRAL_ANKLE,
        }
        if not paths.is_2d:
            outwards = unit_vectors(hip - paths.midpoint("hip"))
            angles["hip_abduction"] = np.degrees(np.arcsin(dot(unit_vectors(knee - hip), outwards).clip(-1, 1)))
        return angles

    def _measure_hinge(self, limb: Limb, upper: Floats, lower: Floats) -> Floats:
        """Return an elbow's or a knee's flexion, from the directions of the segments above and below it."""
        if limb.is_arm and not self._paths.is_2d:  # An arm rotates about itself, so its elbow has no known axis.
            return np.asarray(np.degrees(np.arccos(dot(unit_vectors(upper), unit_vectors(lower)).clip(-1, 1))))
        axis = unit_vectors(project_onto_plane(self._right, unit_vectors(upper)))
        return _measure_rotation(upper, lower, axis if limb.is_arm else -axis)


def _measure_rotation(first: Floats, second: Floats, axis: Floats) -> Floats:
    """Return the degrees, from -180 to 180, from one direction to the other, seen along `axis`. Each is samples x 3."""
    first = project_onto_plane(unit_vectors(first), axis)
    second = project_onto_plane(unit_vectors(second), axis)
    return np.asarray(np.degrees(np.arctan2(dot(np.cross(first, second), axis), dot(first, second))))
