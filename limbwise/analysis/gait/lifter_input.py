"""Between a person's own points and the lifter's 17 slots."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import JOINTS, SLOTS, JointStatus, Keypoints2D
from limbwise.core.trajectories import Trajectories


@dataclass(frozen=True)
class LifterInput:
    keypoints: Keypoints2D
    holders: dict[str, tuple[int, Bitmap]]
    """For each point: its slot, and the samples in which it holds that."""

    def paths(self, like: Trajectories, joints: Floats, guessed: bool) -> Trajectories:
        """Name the lifted joints, with y up and z towards the camera. Hidden ones are left out unless `guessed`."""
        seen = np.isfinite(self.keypoints.places[..., 0]) | guessed
        points = {
            name: np.where((holds & seen[:, slot])[:, None], joints[:, slot] * [1, -1, -1], np.nan)
            for name, (slot, holds) in self.holders.items()
            if holds.any()
        }
        return replace(like, points=points, is_2d=False)


def build_lifter_input(
    paths: Trajectories, anatomy: Anatomy, worn: Mapping[Limb, Bitmap], size: tuple[int, int]
) -> LifterInput:
    """A prosthesis's joint takes the missing one's slot while it is worn. Otherwise the limb's end does."""
    always = np.ones(len(paths), bool)
    pelvis, thorax = paths.midpoint("hip"), paths.midpoint("shoulder")
    sides = np.array([[paths.trajectory(f"{side}_{part}") for side in ("left", "right")] for part in ("ear", "eye")])
    ears, eyes = np.where(np.isnan(sides), sides[:, ::-1], sides).mean(1)
    head = np.where(np.isnan(ears), eyes, ears)
    made = {
        "pelvis": pelvis,
        "spine": (pelvis + thorax) / 2,
        "thorax": thorax,
        "head_top": head + 0.4 * (head - thorax),
    }
    holders = {name: (slot, always) for slot, name in enumerate(JOINTS) if name in made or name in anatomy.present}
    kinds = np.tile(
        [JointStatus.OBSERVED if name in holders else JointStatus.ABSENT for name in JOINTS], (len(paths), 1)
    )
    for limb, (_, *slots) in SLOTS.items():
        for slot, end, tip in zip(slots, limb.ends, ((), (limb.device_tip,)), strict=True):
            if JOINTS[slot] not in holders:
                device = paths.first_well_seen(limb.device_joints[JOINTS[slot]], *tip)
                is_worn = worn[limb] & bool(device)
                if device:
                    holders[device], kinds[is_worn, slot] = (slot, is_worn), JointStatus.PROSTHETIC
                if end in anatomy.present:
                    holders[end], kinds[~is_worn, slot] = (slot, ~is_worn), JointStatus.END
    places = np.full((len(paths), len(JOINTS), 2), np.nan)
    for name, (slot, holds) in holders.items():
        places[holds, slot] = made.get(name, paths.trajectory(name))[holds, :2] * [1, -1]
    return LifterInput(Keypoints2D(places, kinds, size, paths.fps), holders)
