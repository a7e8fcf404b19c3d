"""Joint angles in degrees. Standing upright with straight limbs, all are 0. Flexion is positive."""

from dataclasses import dataclass

import numpy as np

from limbwise.analysis.gait.filtering import differentiate, find_runs
from limbwise.analysis.gait.heading import UP, dot, estimate_heading, finite_median, unit_vectors
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import Trajectories

TITLES = {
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
Angles = dict[tuple[str, str], Floats]
"""By joint and side. The trunk's side is empty."""


@dataclass(frozen=True)
class AngleRange:
    minimum: float
    maximum: float
    peak_speed: float
    """In degrees a second."""


def compute_angle_range(angle: Floats, rate: float) -> AngleRange:
    return AngleRange(
        float(np.fmin.reduce(angle)),
        float(np.fmax.reduce(angle)),
        float(np.fmax.reduce(abs(differentiate(angle, rate)))),
    )


def compute_joint_angles(paths: Trajectories) -> Angles:
    """Return those that have a value somewhere. `paths` are filtered already."""
    ahead = estimate_heading(paths)
    right, down = np.cross(ahead, UP), -UP

    def swing(first: Floats, second: Floats, axis: Floats = right, middle: float = 0) -> Floats:
        """Return the turn from one direction to the other, as it is seen along `axis`."""
        first, second = (one - dot(one, axis)[:, None] * axis for one in (unit_vectors(first), unit_vectors(second)))
        return _unwrapped(np.degrees(np.arctan2(dot(np.cross(first, second), axis), dot(first, second))), middle)

    def hinge(limb: Limb, upper: Floats, lower: Floats) -> Floats:
        if limb.is_arm and not paths.is_2d:  # An arm turns about itself, so that its elbow has no known axis.
            return np.asarray(np.degrees(np.arccos(dot(unit_vectors(upper), unit_vectors(lower)).clip(-1, 1))))
        axis = unit_vectors(right - dot(right, unit_vectors(upper))[:, None] * unit_vectors(upper))
        return swing(upper, lower, axis if limb.is_arm else -axis, 60)

    trunk = paths.midpoint("hip") - paths.midpoint("shoulder")
    found: Angles = {("trunk", ""): swing(trunk, down)}
    for limb in Limb:
        (root, middle, far), side, kind = paths.limb_chain(limb), limb.side, "arm" if limb.is_arm else "leg"
        found["shoulder" if limb.is_arm else "hip", side] = swing(trunk, middle - root, middle=60)
        found["elbow" if limb.is_arm else "knee", side] = hinge(limb, middle - root, far - middle)
        above, below = map(paths.first_well_seen, limb.ends)
        if above:
            found[f"residual_{kind}", side] = swing(
                trunk if paths.first_well_seen("left_shoulder", "right_shoulder") else down,
                paths.trajectory(above) - root,
                middle=60,
            )
        elif below:
            found[f"residual_{kind}", side] = hinge(limb, middle - root, paths.trajectory(below) - middle)
        if not limb.is_arm:
            found["thigh", side] = swing(down, middle - root, middle=30)
            sole = paths.trajectory(f"{side}_toe") - paths.trajectory(f"{side}_heel")
            found["ankle", side] = swing(far - middle, sole, middle=90) - 90
            if not paths.is_2d:
                across = unit_vectors(root - paths.midpoint("hip"))
                found["hip_abduction", side] = np.degrees(
                    np.arcsin(dot(unit_vectors(middle - root), across).clip(-1, 1))
                )
    if not paths.is_2d:
        outward = np.sign(finite_median(dot(paths.trajectory("right_hip") - paths.trajectory("left_hip"), right)))
        found["trunk_sway", ""] = outward * np.degrees(np.arcsin(-dot(unit_vectors(trunk), right)))
    order = sorted(found, key=lambda key: (list(TITLES).index(key[0]), key[1]))
    return {key: found[key] for key in order if np.isfinite(found[key]).any()}


def _unwrapped(angle: Floats, middle: float) -> Floats:
    """Each stretch runs on past half a turn, and has its median within half a turn of `middle`."""
    for run in find_runs(np.isfinite(angle)):
        whole = np.unwrap(angle[run], period=360)
        angle[run] = whole - 360 * np.round((np.median(whole) - middle) / 360)
    return angle
