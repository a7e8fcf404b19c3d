"""LiCC, the limb-specific confidence consistency of InclusiveVidPose."""

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton import END_NAMES, INDEX, Limb

RULES = {
    name: others
    for limb in Limb
    for (_, middle, far), (above, below) in [(limb.joints, limb.ends)]
    for name, others in ((middle, (above,)), (far, (above, below)), (above, (middle, far)), (below, (far,)))
}
"""For a point that is labelled, those whose confidence must be lower. This is the paper's appendix, not its text."""


def evaluate_rules(labelled: Bitmap, confidence: Floats, ends_only: bool = False) -> tuple[Bitmap, Bitmap]:
    """Return where a rule is tried, and where it holds. Each array is poses x 25."""
    tried, held = np.zeros_like(labelled), np.zeros_like(labelled)
    for name, others in RULES.items():
        if name in END_NAMES or not ends_only:
            row, rivals = INDEX[name], confidence[:, [INDEX[other] for other in others]]
            tried[:, row], held[:, row] = labelled[:, row], labelled[:, row] & (confidence[:, row] > rivals.max(1))
    return tried, held


def compute_licc(labelled: Bitmap, confidence: Floats, ends_only: bool = False) -> float:
    """Return the share of the rules that hold, from 0 to 100."""
    tried, held = evaluate_rules(labelled, confidence, ends_only)
    return 100 * int(held.sum()) / max(int(tried.sum()), 1)
