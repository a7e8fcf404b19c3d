"""What a track's proposals suggest of its person's anatomy. It is only ever shown: a person confirms it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import RULES_OUT, Limb

MIN_FRAMES = 5
_AGREEING = 0.6
_EVIDENCE = 0.2


def suggest_anatomy(poses: Sequence[Mapping[str, PointProposal]]) -> Anatomy | None:
    """Return an anatomy if, in most of these frames, some end is likelier than all that it rules out."""

    def evidence(pose: Mapping[str, PointProposal], name: str) -> float:
        return pose[name].score * pose[name].presence if name in pose else 0

    poses = [pose for pose in poses if pose]
    if len(poses) < MIN_FRAMES:
        return None
    levels = [
        (limb, level)
        for limb in Limb
        for end, level in zip(limb.ends, (Level.ABOVE, Level.BELOW), strict=True)
        if fmean(evidence(pose, end) > max(evidence(pose, name) for name in RULES_OUT[end]) for pose in poses)
        >= _AGREEING
        and fmean(evidence(pose, end) for pose in poses) >= _EVIDENCE
    ]
    return Anatomy.from_levels(levels) if levels else None
