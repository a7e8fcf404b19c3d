"""Give CMU's motion capture the skeleton that keypoints and gait laboratories have.

CMU's knees are always more bent than a laboratory finds them, so a lifter that learned them as they are would never
straighten a leg. Its hips are also narrower, and its noses lower, than COCO's.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import JOINTS, LIMB_SLOTS, PARENTS

_THIGH_EXCESS = np.radians(7)
_SHANK_EXCESS = np.radians(6)
"""Against 15 laboratory walks, CMU's thighs point this much further forwards, and its shanks further back.

That is as if the knee lay 5 cm in front of the thigh, which turns the shank less as the knee bends.
"""
_STRAIGHT_KNEE_SHARE = 0.25
_FULL_EXCESS_FLEXION = np.radians(16)
"""CMU's fit stops a knee at 0°, so below this flexion the excess fades to that share."""
_LENGTH_FACTORS = {"hip": 1.3, "ankle": 0.93, "spine": 1.05, "thorax": 1.05, "shoulder": 0.93, "wrist": 0.95}
"""From the proportions of COCO's upright people. A bone is named by the joint at its far end."""
_NOSE_RISE = 0.14
"""In lengths of the trunk."""
_HINGE_PRIOR = 0.15
"""A nearly straight knee has no plane of its own, so the line through the hips counts this much for its axis."""


def straighten_knees(joints: Floats) -> Floats:
    """Return frames x 17 x 3 joints without CMU's excess of knee flexion. Each segment keeps its length."""
    straightened = joints.copy()
    to_right = _normalise(joints[:, JOINTS.index("right_hip")] - joints[:, JOINTS.index("left_hip")])
    for leg in (Limb.LEFT_LEG, Limb.RIGHT_LEG):
        hip, knee, ankle = LIMB_SLOTS[leg]
        thigh, shank = joints[:, knee] - joints[:, hip], joints[:, ankle] - joints[:, knee]
        normal = np.cross(_normalise(shank), _normalise(thigh))
        flexion = np.arccos((_normalise(thigh) * _normalise(shank)).sum(1).clip(-1, 1))
        share = np.interp(flexion, (0, _FULL_EXCESS_FLEXION), (_STRAIGHT_KNEE_SHARE, 1))
        axis = share[:, None] * _normalise(normal + _HINGE_PRIOR * to_right)
        thigh = Rotation.from_rotvec(-_THIGH_EXCESS * axis).apply(thigh)
        shank = Rotation.from_rotvec(_SHANK_EXCESS * np.cos(flexion)[:, None] * axis).apply(shank)
        straightened[:, knee] = joints[:, hip] + thigh
        straightened[:, ankle] = straightened[:, knee] + shank
    return straightened


def retarget_to_keypoints(joints: Floats) -> Floats:
    """Return frames x 17 x 3 joints with straightened knees, and with the proportions of COCO's keypoints."""
    joints = straighten_knees(joints)
    bones = joints - joints[:, PARENTS]
    nose, head_top = JOINTS.index("nose"), JOINTS.index("head_top")
    rise = _NOSE_RISE * (joints[:, JOINTS.index("thorax")] - joints[:, JOINTS.index("pelvis")])
    bones[:, nose] += rise
    bones[:, head_top] -= rise / 2
    for slot, name in enumerate(JOINTS[1:], 1):
        joints[:, slot] = joints[:, PARENTS[slot]] + _LENGTH_FACTORS.get(name.rpartition("_")[2], 1) * bones[:, slot]
    return joints


def _normalise(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))
