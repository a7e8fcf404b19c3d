"""Suggest an anatomy from a model that has not learned prostheses. This is only shown, until a user confirms it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import RULES_OUT, Limb

_MIN_FRAMES = 5
_MIN_AGREEMENT = 0.6
"""The fraction of frames in which a limb end must be likelier than every keypoint that it rules out."""
_MIN_MEAN_EVIDENCE = 0.2


def suggest_anatomy(poses: Sequence[Mapping[str, PointProposal]]) -> Anatomy | None:
    """Return the anatomy that these frames of one track point to, or None if they show no limb difference."""
    poses = [pose for pose in poses if pose]
    if len(poses) < _MIN_FRAMES:
        return None
    levels = [
        (limb, level)
        for limb in Limb
        for end, level in zip(limb.ends, (Level.ABOVE, Level.BELOW), strict=True)
        if _is_end_likely(end, poses)
    ]
    return Anatomy.from_levels(levels) if levels else None


def _is_end_likely(end: str, poses: Sequence[Mapping[str, PointProposal]]) -> bool:
    wins = [_weigh_evidence(pose, end) > max(_weigh_evidence(pose, name) for name in RULES_OUT[end]) for pose in poses]
    return fmean(wins) >= _MIN_AGREEMENT and fmean(_weigh_evidence(pose, end) for pose in poses) >= _MIN_MEAN_EVIDENCE


def _weigh_evidence(pose: Mapping[str, PointProposal], name: str) -> float:
    return pose[name].score * pose[name].presence if name in pose else 0
