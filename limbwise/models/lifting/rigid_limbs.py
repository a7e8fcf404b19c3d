"""Give each segment of a lifted person's limbs one length throughout a recording.

Each keeps its direction. Making up the length in depth instead, which would keep the joints on their rays, turns small
errors of length into large ones of angle.
"""

import itertools

import numpy as np

from limbwise.arrays import Floats, Indices
from limbwise.core.skeleton_3d import LIMB_SLOTS


def fix_segment_lengths(joints: Floats, kinds: Indices) -> Floats:
    """Return frames x 17 x 3 joints in which each segment has its median length. `kinds` has each `JointStatus`."""
    fixed = joints.copy()
    for upper, lower in (pair for slots in LIMB_SLOTS.values() for pair in itertools.pairwise(slots)):
        segments = joints[:, lower] - joints[:, upper]
        lengths = np.linalg.norm(segments, axis=1)
        # A slot can hold a limb's end in some frames, and a prosthesis's joint in others.
        for kind in np.unique(kinds[lengths > 0, lower]):
            frames = (kinds[:, lower] == kind) & (lengths > 0)
            factors = np.median(lengths[frames]) / lengths[frames]
            fixed[frames, lower] = fixed[frames, upper] + segments[frames] * factors[:, None]
    return fixed
