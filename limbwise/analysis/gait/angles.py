"""Compute joint angles, in degrees. Standing upright with straight limbs, all are 0. Flexion is positive."""

from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.filtering import differentiate, find_runs
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.analysis.gait.vectors import UP, dot, finite_median, project_onto_plane, unit_vectors
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import Trajectories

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
Angles = dict[tuple[str, str], Floats]
"""A value for each sample, by joint and side. The trunk's side is empty."""

# The middle of an angle's usual range. It decides which way round a stretch of that angle is read.
_FLEXION_CENTRE = 60
_THIGH_CENTRE = 30
_NEUTRAL_ANKLE = 90


@dataclass(frozen=True)
class AngleRange:
    """An angle's extremes in degrees, and its peak speed in degrees a second."""

    minimum: float
    maximum: float
    peak_speed: float


def compute_angle_range(angle: Floats, fps: float) -> AngleRange:
    """Return the range of an angle over time, passing over its gaps."""
    speed = abs(differentiate(angle, fps))
    return AngleRange(float(np.fmin.reduce(angle)), float(np.fmax.reduce(angle)), float(np.fmax.reduce(speed)))


def compute_joint_angles(paths: Trajectories) -> Angles:
    """Return the angles that have a value in any sample. `paths` must be filtered already."""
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
        angles = {"trunk": _measure_rotation(self._trunk, -UP, self._right, centre=0)}
        if not self._paths.is_2d:
            across_hips = self._paths.trajectory("right_hip") - self._paths.trajectory("left_hip")
            handedness = np.sign(finite_median(dot(across_hips, self._right)))  # It is -1 in a mirror image.
            angles["trunk_sway"] = handedness * np.degrees(np.arcsin(-dot(unit_vectors(self._trunk), self._right)))
        return angles

    def measure_limb(self, limb: Limb) -> dict[str, Floats]:
        root, middle, far = self._paths.limb_chain(limb)
        root_name, middle_name, kind = ("shoulder", "elbow", "arm") if limb.is_arm else ("hip", "knee", "leg")
        angles = {
            root_name: _measure_rotation(self._trunk, middle - root, self._right, _FLEXION_CENTRE),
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
            return _measure_rotation(reference, paths.trajectory(above) - root, self._right, _FLEXION_CENTRE)
        if below:
            return self._measure_hinge(limb, middle - root, paths.trajectory(below) - middle)
        return None

    def _measure_leg(self, leg: Limb) -> dict[str, Floats]:
        paths = self._paths
        hip, knee, ankle = paths.limb_chain(leg)
        sole = paths.trajectory(f"{leg.side}_toe") - paths.trajectory(f"{leg.side}_heel")
        angles = {
            "thigh": _measure_rotation(-UP, knee - hip, self._right, _THIGH_CENTRE),
            "ankle": _measure_rotation(ankle - knee, sole, self._right, _NEUTRAL_ANKLE) - _NEUTRAL_ANKLE,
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
        return _measure_rotation(upper, lower, axis if limb.is_arm else -axis, _FLEXION_CENTRE)


def _measure_rotation(first: Floats, second: Floats, axis: Floats, centre: float) -> Floats:
    """Return the signed degrees from one direction to the other, seen along `axis`. Each is samples x 3."""
    first = project_onto_plane(unit_vectors(first), axis)
    second = project_onto_plane(unit_vectors(second), axis)
    return _unwrap(np.degrees(np.arctan2(dot(np.cross(first, second), axis), dot(first, second))), centre)


def _unwrap(angle: Floats, centre: float) -> Floats:
    """Let each stretch run on past half a turn, with its median within half a turn of `centre`."""
    for run in find_runs(np.isfinite(angle)):
        continuous = np.unwrap(angle[run], period=360)
        angle[run] = continuous - 360 * np.round((np.median(continuous) - centre) / 360)
    return angle
