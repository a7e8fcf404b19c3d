"""Compute LiCC, the limb-specific confidence consistency of InclusiveVidPose.

It asks whether a model is more confident of each labelled point than of the points that would contradict it.
Every array here is poses x the benchmark's 25 keypoints.
"""

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb


def _list_rules(limb: Limb) -> dict[str, tuple[str, ...]]:
    _, middle, far = limb.joints
    above, below = limb.ends
    return {middle: (above,), far: (above, below), above: (middle, far), below: (far,)}


RULES = {name: rivals for limb in Limb for name, rivals in _list_rules(limb).items()}
"""For a labelled point, those whose confidence must be lower. This follows the paper's appendix, not its text."""


def evaluate_rules(labelled: Bitmap, confidence: Floats, *, ends_only: bool = False) -> tuple[Bitmap, Bitmap]:
    """Return where a rule is tried, and where it holds."""
    tried = np.zeros_like(labelled)
    held = np.zeros_like(labelled)
    for name, rivals in RULES.items():
        if ends_only and name not in BENCHMARK_SKELETON.ends:
            continue
        row = BENCHMARK_SKELETON.index(name)
        best_rival = confidence[:, BENCHMARK_SKELETON.indices(rivals)].max(1)
        tried[:, row] = labelled[:, row]
        held[:, row] = labelled[:, row] & (confidence[:, row] > best_rival)
    return tried, held


def compute_licc(labelled: Bitmap, confidence: Floats, *, ends_only: bool = False) -> float:
    """Return the percentage of the tried rules that hold, or 0 if none is tried."""
    tried, held = evaluate_rules(labelled, confidence, ends_only=ends_only)
    return 100 * int(held.sum()) / max(int(tried.sum()), 1)
