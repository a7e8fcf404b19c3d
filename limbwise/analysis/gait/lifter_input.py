"""Put a person's own keypoints in the 17 slots that the 3D lifter takes, and name the joints that it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import JOINTS, JointStatus, Keypoints2D
from limbwise.core.trajectories import SIDES, Trajectories

_HEAD_TOP_REACH = 0.4
"""How far the top of the head lies beyond the ears, as a fraction of their distance from the thorax."""


@dataclass(frozen=True)
class _Occupant:
    """A keypoint's slot, what it is to the lifter, and the samples in which it fills that slot."""

    slot: int
    status: JointStatus
    samples: Bitmap


@dataclass(frozen=True)
class LifterInput:
    """The lifter's 2D keypoints, with a record of which of the person's points fills each slot."""

    keypoints: Keypoints2D
    occupants: dict[str, _Occupant]

    def name_joints(self, like: Trajectories, joints: Floats, guessed: bool) -> Trajectories:
        """Name the lifted joints (samples x 17 x 3, in metres), and turn them so that y is up and z is nearer.

        The result has the timing of `like`. Joints that were hidden in 2D are left out, unless `guessed`.
        """
        is_kept = np.isfinite(self.keypoints.places[..., 0]) | guessed
        points = {}
        for name, occupant in self.occupants.items():
            if occupant.samples.any():
                has_value = occupant.samples & is_kept[:, occupant.slot]
                points[name] = np.where(has_value[:, None], joints[:, occupant.slot] * [1, -1, -1], np.nan)
        return replace(like, points=points, is_2d=False)


def build_lifter_input(
    paths: Trajectories, anatomy: Anatomy, worn: Mapping[Limb, Bitmap], size: tuple[int, int]
) -> LifterInput:
    """`paths` are in 2D, `worn` says in which samples each limb wears a prosthesis, and `size` is the picture's."""
    derived = _derive_midline(paths)
    always = np.ones(len(paths), bool)
    occupants = {
        name: _Occupant(slot, JointStatus.OBSERVED, always)
        for slot, name in enumerate(JOINTS)
        if name in derived or name in anatomy.present
    }
    for limb in Limb:
        occupants |= _find_stand_ins(paths, anatomy, limb, worn[limb])
    statuses = np.full((len(paths), len(JOINTS)), JointStatus.ABSENT)
    places = np.full((len(paths), len(JOINTS), 2), np.nan)
    for name, occupant in occupants.items():
        path = derived.get(name, paths.trajectory(name))
        statuses[occupant.samples, occupant.slot] = occupant.status
        places[occupant.samples, occupant.slot] = path[occupant.samples, :2] * [1, -1]
    return LifterInput(Keypoints2D(places, statuses, size, paths.fps), occupants)


def _derive_midline(paths: Trajectories) -> dict[str, Floats]:
    """Return Human3.6M's joints that COCO lacks."""
    pelvis = paths.midpoint("hip")
    thorax = paths.midpoint("shoulder")
    pairs = np.array([[paths.trajectory(f"{side}_{part}") for side in SIDES] for part in ("ear", "eye")])
    ears, eyes = np.where(np.isnan(pairs), pairs[:, ::-1], pairs).mean(1)
    head = np.where(np.isnan(ears), eyes, ears)
    return {
        "pelvis": pelvis,
        "spine": (pelvis + thorax) / 2,
        "thorax": thorax,
        "head_top": head + _HEAD_TOP_REACH * (head - thorax),
    }


def _find_stand_ins(paths: Trajectories, anatomy: Anatomy, limb: Limb, worn: Bitmap) -> dict[str, _Occupant]:
    """A prosthesis's joint takes a missing joint's slot while it is worn. Otherwise the limb's end does."""
    _, middle, far = limb.joints
    candidates = {middle: [limb.device_joints[middle]], far: [limb.device_joints[far], limb.device_tip]}
    stand_ins = {}
    for (joint, device_points), end in zip(candidates.items(), limb.ends, strict=True):
        if joint in anatomy.present:
            continue
        slot = JOINTS.index(joint)
        device_point = paths.first_well_seen(*device_points)
        is_worn = worn & bool(device_point)
        if device_point:
            stand_ins[device_point] = _Occupant(slot, JointStatus.PROSTHETIC, is_worn)
        if end in anatomy.present:
            stand_ins[end] = _Occupant(slot, JointStatus.END, ~is_worn)
    return stand_ins
