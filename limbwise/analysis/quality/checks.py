"""Flag the frames of a track that most need a person's review, and say why.

A point's weight is 1 where it is as likely to be wrong as right. Limbs' joints are judged by a logistic regression,
which was fitted to the starter's real errors on JHMDB's training clips. Rules catch the rarer faults.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.quality.cues import SKELETON, Cues, measure_cues
from limbwise.arrays import Floats
from limbwise.core.pose import Pose
from limbwise.core.skeleton import END_SEGMENT, JOINT_GROUPS, Limb, display_name, mirror_name

MIN_FLAG_WEIGHT = 1.0
"""The weight from which a flag is worth showing."""
MIN_VISITED_WEIGHT = 0.5
"""Weaker flags are not even offered once the others have been seen."""
SAME_FLAG_FRAMES = 6
"""Within this many frames, a second flag on one keypoint is taken for the same fault."""

_INTERCEPT = -1.0
_PER_DOUBT = 0.6
_PER_NEIGHBOUR_DOUBT = 0.15
_PER_OFF_MASK = 1.25
"""The regression's coefficients. A doubt is the log of the odds against a point's score."""
_SCORE_LIMITS = (0.01, 0.99)
_NEAR_FRAMES = 4
"""The standard deviation of the window that scores and gains are averaged in."""
_WRONG_JUMP = 1.8
_WRONG_SWAP = 1.2
_WRONG_BONE_CHANGE = 1.2
"""The cues at which a rule gives a weight of 1."""
_HEAD_GAIN = 0.2
"""Correcting the face is worth this much of correcting a limb."""

_LOWER_BONES = [limb.joints[1:] for limb in Limb]
_NEIGHBOURS = dict(_LOWER_BONES) | {outer: inner for inner, outer in _LOWER_BONES}
_NEIGHBOUR_ROWS = SKELETON.indices(_NEIGHBOURS.get(name, name) for name in SKELETON)
_IS_HEAD = SKELETON.mask(JOINT_GROUPS["Head"])
_IS_END = SKELETON.mask(END_SEGMENT)
_REASONS = (
    "seems swapped with the other side's",
    "jumps",
    "is on a bone that changes length",
    "lies beyond where the whole limb would reach",
    "is off the person's mask",
    "may be on the other side's limb",
    "has a low score",
)


@dataclass(frozen=True)
class QualityFlag:
    """A reason to look at one person in one frame. `point` is None if it is about the mask."""

    track: int
    frame: int
    weight: float
    reason: str
    point: str | None
    gain: float = 0
    """What a correction here is likely to mend: the more, the longer the point looks wrong on both sides of it."""


def flag_poses(poses: Sequence[Pose]) -> list[QualityFlag]:
    """Return the flag most worth following in each of these consecutive frames. Labels are not flagged."""
    cues = measure_cues(poses)
    by_reason = _weigh_reasons(cues) * (cues.is_proposed & ~(_IS_HEAD & cues.is_occluded))
    weights = by_reason.max(0)
    gains = weights * _average_nearby(weights) * np.where(_IS_HEAD, _HEAD_GAIN, 1)
    tiers = np.digitize(weights, (MIN_VISITED_WEIGHT, MIN_FLAG_WEIGHT))
    rows = np.lexsort((gains, tiers))[:, -1]
    flags = []
    for index, (pose, row) in enumerate(zip(poses, rows, strict=True)):
        weight, mask_jump = float(weights[index, row]), float(cues.mask_jumps[index])
        if mask_jump > weight:
            flags.append(QualityFlag(pose.track.id, pose.frame, mask_jump, "The mask jumps", None, mask_jump**2))
        elif weight > 0:
            name = cues.names[index][row]
            reason = f"{display_name(name)} {_REASONS[by_reason[:, index, row].argmax()]}"
            flags.append(QualityFlag(pose.track.id, pose.frame, weight, reason, name, float(gains[index, row])))
    return flags


def rank_flags(flags: Sequence[QualityFlag]) -> list[QualityFlag]:
    """Return the marked flags and then the others, by gain, without those that repeat one within `SAME_FLAG_FRAMES`.

    A flag on the same keypoint of the other side counts as a repeat.
    """
    covered: set[tuple[int, int, str | None]] = set()
    ranked = []
    for flag in sorted(flags, key=lambda flag: (flag.weight < MIN_FLAG_WEIGHT, -flag.gain)):
        if (flag.track, flag.frame, flag.point) in covered:
            continue
        ranked.append(flag)
        names = {flag.point, flag.point and mirror_name(flag.point)}
        frames = range(flag.frame - SAME_FLAG_FRAMES, flag.frame + SAME_FLAG_FRAMES + 1)
        covered.update((flag.track, frame, name) for frame in frames for name in names)
    return ranked


def _weigh_reasons(cues: Cues) -> Floats:
    """Return `_REASONS` x frames x keypoints."""
    scores = cues.scores.clip(*_SCORE_LIMITS)
    doubts = np.log((1 - scores) / scores)
    lasting = _average_nearby(doubts) / _average_nearby(np.ones_like(doubts))
    odds = np.exp(_INTERCEPT + _PER_DOUBT * lasting + _PER_NEIGHBOUR_DOUBT * doubts[:, _NEIGHBOUR_ROWS])
    odds = odds * (1 + cues.off_mask) ** _PER_OFF_MASK
    # An end in a socket cannot be seen, so its score is always low. It follows the joints on either side of it.
    fitted = 2 * odds / (1 + odds) * ~(_IS_END & cues.is_occluded)
    is_off_mask, is_shared = cues.off_mask > 0.5, cues.sharing > 0.5
    return np.array(
        [
            _saturate(cues.swaps / _WRONG_SWAP),
            _saturate(cues.jumps / _WRONG_JUMP),
            _saturate(cues.bone_changes / _WRONG_BONE_CHANGE),
            _saturate(1.5 * cues.overreach),
            np.maximum(fitted * is_off_mask, _saturate(cues.off_mask)),
            fitted * is_shared,
            fitted,
        ]
    )


def _saturate(cues: Floats) -> Floats:
    """Turn a cue into a weight, which is 1 for a cue of 1, and approaches 2."""
    return np.asarray(2 * cues**3 / (1 + cues**3))


def _average_nearby(values: Floats) -> Floats:
    """Return a Gaussian-weighted mean along the first axis, in which frames beyond the ends count as 0."""
    reach = 3 * _NEAR_FRAMES
    window = np.exp(-((np.arange(-reach, reach + 1) / _NEAR_FRAMES) ** 2) / 2)
    return np.apply_along_axis(np.convolve, 0, values, window / window.sum())[reach:-reach]
