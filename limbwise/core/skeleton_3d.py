"""The 17 joints of a pose in 3D, in Human3.6M's order, and what the lifter is given and returns."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from limbwise.arrays import Floats, Indices
from limbwise.core.skeleton import Limb, mirror_name

_SPINE_AND_HEAD = ("spine", "thorax", "nose", "head_top")
JOINTS = (
    "pelvis",
    *Limb.RIGHT_LEG.joints,
    *Limb.LEFT_LEG.joints,
    *_SPINE_AND_HEAD,
    *Limb.LEFT_ARM.joints,
    *Limb.RIGHT_ARM.joints,
)
PARENTS = [0, 0, 1, 2, 0, 4, 5, 0, 7, 8, 9, 8, 11, 12, 8, 14, 15]
"""For each joint, the row of the next one towards the pelvis. The pelvis is its own parent."""
FLIP_INDICES = [JOINTS.index(mirror_name(name)) for name in JOINTS]
"""For each joint, the row of the same joint on the other side."""
LIMB_SLOTS = {limb: [JOINTS.index(name) for name in limb.joints] for limb in Limb}
"""The rows of each limb's root, middle and far joints. A limb's end or a prosthesis's joint may take such a slot."""
PART_SLOTS = {
    **{limb.value: LIMB_SLOTS[limb] for limb in (Limb.LEFT_ARM, Limb.LEFT_LEG, Limb.RIGHT_ARM, Limb.RIGHT_LEG)},
    "trunk": [JOINTS.index(name) for name in ("pelvis", *_SPINE_AND_HEAD)],
}
"""The rows of each node of the lifter's graph of body parts."""
_LEG_LENGTHS = (0.09, 0.405, 0.445)
_SPINE_AND_HEAD_LENGTHS = (0.26, 0.26, 0.14, 0.14)
_ARM_LENGTHS = (0.19, 0.3, 0.275)
MEAN_BONE_LENGTHS = np.array([0, *_LEG_LENGTHS, *_LEG_LENGTHS, *_SPINE_AND_HEAD_LENGTHS, *_ARM_LENGTHS, *_ARM_LENGTHS])
"""From each joint to its parent, in metres: the mean of CMU's subjects, whom the lifter learns from."""
MEAN_HEIGHT = 1.74
"""The height, in metres, that goes with those lengths."""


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
    """Frames x 17: the `JointStatus` of each slot."""
    size: tuple[float, float]
    """The frames' width and height, in pixels."""
    fps: float
    focal: float | None = None
    """The lens's focal length in pixels, if it is known."""


@dataclass(frozen=True)
class TemporalAttention:
    """What the lifter attends to in the window round one frame. A figure's .npz stores these fields by name."""

    weights: Floats
    """Layers x frames x frames: the mean over heads, as a multiple of uniform attention.

    A decoder's token spans several frames.
    """
    encoder_layers: int
    edges: Floats
    """Frames x parts x parts: the weights of the graph of body parts."""
    rate: float
    """Frames a second."""

    def title(self, layer: int) -> str:
        return f"Encoder {layer + 1}" if layer < self.encoder_layers else f"Decoder {layer - self.encoder_layers + 1}"


def propagate_absence(kinds: Indices) -> Indices:
    """Return `kinds` (... x 17) with whatever lies beyond an end or an absent joint absent too, unless prosthetic."""
    kinds = kinds.copy()
    for root, middle, far in LIMB_SLOTS.values():
        for near, beyond in ((root, middle), (middle, far)):
            is_beyond = (kinds[..., near] >= JointStatus.END) & (kinds[..., beyond] != JointStatus.PROSTHETIC)
            kinds[..., beyond] = np.where(is_beyond, JointStatus.ABSENT, kinds[..., beyond])
    return kinds


def slot_names(kinds: Indices) -> list[str]:
    """Return each slot's name over a clip (frames x 17). An end and a prosthetic joint have their own."""
    names = list(JOINTS)
    for limb, (_, *slots) in LIMB_SLOTS.items():
        for slot, end in zip(slots, limb.ends, strict=True):
            if (kinds[:, slot] == JointStatus.PROSTHETIC).any():
                names[slot] = limb.device_joints[JOINTS[slot]]
            elif (kinds[:, slot] == JointStatus.END).any():
                names[slot] = end
    return names
