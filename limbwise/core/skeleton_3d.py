"""The 17 joints of a pose in 3D, in Human3.6M's order, and what can be the matter with each."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from limbwise.arrays import Floats, Indices
from limbwise.core.skeleton import Limb, mirror_name

JOINTS = (
    "pelvis",
    *Limb.RIGHT_LEG.joints,
    *Limb.LEFT_LEG.joints,
    *("spine", "thorax", "nose", "head_top"),
    *Limb.LEFT_ARM.joints,
    *Limb.RIGHT_ARM.joints,
)
PARENTS = [0, 0, 1, 2, 0, 4, 5, 0, 7, 8, 9, 8, 11, 12, 8, 14, 15]
"""The pelvis is its own."""
MIRROR = [JOINTS.index(mirror_name(name)) for name in JOINTS]
SLOTS = {limb: [JOINTS.index(name) for name in limb.joints] for limb in Limb}
PARTS = {
    **{limb.value: SLOTS[limb] for limb in (Limb.LEFT_ARM, Limb.LEFT_LEG, Limb.RIGHT_ARM, Limb.RIGHT_LEG)},
    "trunk": [0, 7, 8, 9, 10],
}
USUAL_LENGTHS = np.array([0, *[0.09, 0.405, 0.445] * 2, 0.26, 0.26, 0.14, 0.14, *[0.19, 0.3, 0.275] * 2])
"""From each joint to its parent, in metres: the mean of the people that the lifter learns from."""
USUAL_HEIGHT = 1.74


class JointStatus(IntEnum):
    """What stands in a joint's slot."""

    OBSERVED = 0
    HIDDEN = 1
    PROSTHETIC = 2
    END = 3
    ABSENT = 4


@dataclass(frozen=True)
class Keypoints2D:
    """One person in a clip, as the lifter is given them."""

    places: Floats
    """Frames x 17 x 2, in pixels. NaN where hidden."""
    kinds: Indices
    size: tuple[float, float]
    fps: float
    focal: float | None = None
    """The lens's focal length in pixels, if it is known."""


@dataclass(frozen=True)
class TemporalAttention:
    """What the lifter attends to in the window round one frame."""

    weights: Floats
    """Layers x frames x frames: the heads' mean, in times even attention. A decoder's token spans several frames."""
    encoder_layers: int
    edges: Floats
    """Frames x parts x parts."""
    rate: float

    def title(self, layer: int) -> str:
        return f"Encoder {layer + 1}" if layer < self.encoder_layers else f"Decoder {layer - self.encoder_layers + 1}"


def propagate_absence(kinds: Indices) -> Indices:
    """Return `kinds` (... x 17) with whatever lies beyond an end or an absent joint absent too, unless prosthetic."""
    kinds = kinds.copy()
    for root, middle, far in SLOTS.values():
        for near, next_one in ((root, middle), (middle, far)):
            is_beyond = (kinds[..., near] >= JointStatus.END) & (kinds[..., next_one] != JointStatus.PROSTHETIC)
            kinds[..., next_one] = np.where(is_beyond, JointStatus.ABSENT, kinds[..., next_one])
    return kinds


def slot_names(kinds: Indices) -> list[str]:
    """Return each slot's name over a clip (frames x 17). An end and a prosthetic joint have their own."""
    names = list(JOINTS)
    for limb, (_, *slots) in SLOTS.items():
        for slot, end in zip(slots, limb.ends, strict=True):
            if (kinds[:, slot] == JointStatus.PROSTHETIC).any():
                names[slot] = limb.device_joints[JOINTS[slot]]
            elif (kinds[:, slot] == JointStatus.END).any():
                names[slot] = end
    return names
