"""Flag the frames of a track that most need a person's review, and say why.

Each check gives a weight to every keypoint in every frame, scaled so that 1 is just worth a look. Unless said
otherwise, `points` is frames x keypoints x 2 in pixels with NaN where a point is not placed, and `sizes` is
frames x 1: the longer side of the person's box, in pixels.
"""

import itertools
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from limbwise.arrays import Floats
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, END_SEGMENT, Limb, display_name, mirror_name

CONTEXT_FRAMES = 30
"""How many frames must be given on either side of those whose flags are wanted."""
MIN_FLAG_WEIGHT = 1.0
"""The weight from which a flag is worth showing."""
MIN_VISITED_WEIGHT = 0.5
"""Weaker flags are not even offered once the others have been seen."""
SAME_FLAG_FRAMES = 6
"""Within this many frames, a second flag on one keypoint is taken for the same fault."""

_SKELETON = BENCHMARK_SKELETON
_MAX_FAULT_FRAMES = 12
"""The longest stretch of wrong frames that the checks look for."""

# What gives a weight of 1. The distances are fractions of the person's size.
_JUMP_DISTANCE = 0.055
_BONE_LENGTH_CHANGE = 0.09
_OFF_MASK_DISTANCE = 0.05
_LOW_SCORE = 0.3
_MASK_IOU_DROP = 0.35

_STEP_REACH = 2
_MASK_REACH = 4
"""How many frames on either side give a keypoint's usual step, and the masks' usual overlap."""
_LONE_JUMP_FACTOR = 0.6
"""A jump that never comes back may be real motion."""
_SWAP_FACTOR = 1.2
"""So that a swap outweighs the two jumps that it consists of."""
_SHORTENING_FACTOR = 0.7
"""A bone also looks shorter when it turns towards the camera."""
_OVERREACH_FACTOR = 1.5
_MIN_ARM_SEGMENT = 0.2
_MIN_LEG_SEGMENT = 0.26
"""As fractions of the person's size, for when the other side's segment is hidden or foreshortened."""
_UNSURE_SCORE = 0.5
_COMMON_WEIGHT_CAP = MIN_FLAG_WEIGHT + 0.2
_COMMON_WEIGHT_SLOPE = 0.05
"""Past the cap, the weight of a common fault grows only this much with its logarithm."""


@dataclass(frozen=True)
class QualityFlag:
    """A reason to look at one person in one frame. `point` is None if it is about the mask."""

    track: int
    frame: int
    weight: float
    reason: str
    point: str | None


@dataclass(frozen=True)
class _CheckResult:
    weights: Floats
    """Frames x keypoints."""
    reason: str
    """What follows the keypoint's name, such as "jumps"."""
    is_sudden: bool = False


def flag_poses(poses: Sequence[Pose]) -> list[QualityFlag]:
    """Return the strongest flag in each of these consecutive frames. Labels serve as evidence, and are not flagged."""
    scores = np.array([_read_proposal_scores(pose) for pose in poses])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Medians of nothing but NaN.
        results = _run_checks(poses, scores)
        weights = _cap_common_faults(results, scores)
        mask_jumps = _check_mask_jumps(poses)
    flags = []
    for index, (pose, mask_jump) in enumerate(zip(poses, mask_jumps, strict=True)):
        check, row = np.unravel_index(weights[:, index].argmax(), (len(results), len(_SKELETON)))
        weight = float(weights[check, index, row])
        name = _SKELETON.names[row]
        if mask_jump > weight:
            flags.append(QualityFlag(pose.track.id, pose.frame, mask_jump, "The mask jumps", None))
        elif weight > 0:
            reason = f"{display_name(name)} {results[check].reason}"
            flags.append(QualityFlag(pose.track.id, pose.frame, weight, reason, name))
    return flags


def rank_flags(flags: Sequence[QualityFlag]) -> list[QualityFlag]:
    """Return the flags, the strongest first, without those that repeat a stronger one within `SAME_FLAG_FRAMES`.

    A flag on the same keypoint of the other side counts as a repeat.
    """
    covered: set[tuple[int, int, str | None]] = set()
    ranked = []
    for flag in sorted(flags, key=lambda flag: -flag.weight):
        if (flag.track, flag.frame, flag.point) in covered:
            continue
        ranked.append(flag)
        names = {flag.point, flag.point and mirror_name(flag.point)}
        frames = range(flag.frame - SAME_FLAG_FRAMES, flag.frame + SAME_FLAG_FRAMES + 1)
        covered.update((flag.track, frame, name) for frame in frames for name in names)
    return ranked


def _read_proposal_scores(pose: Pose) -> list[float]:
    """Return each keypoint's score, or NaN if it is a label or is not placed."""
    placed = pose.placed
    sources = [pose.points[name].source if name in placed else None for name in _SKELETON]
    return [source.score if isinstance(source, PointProposal) else np.nan for source in sources]


def _measure_size(pose: Pose) -> float:
    if not pose.box:
        return np.nan
    left, top, right, bottom = pose.box
    return max(right - left, bottom - top)


def _run_checks(poses: Sequence[Pose], scores: Floats) -> list[_CheckResult]:
    points = np.array([[pose.placed.get(name, (np.nan, np.nan)) for name in _SKELETON] for pose in poses], float)
    sizes = _rolling_median(np.array([_measure_size(pose) for pose in poses], float), CONTEXT_FRAMES // 2)[:, None]
    jumps = _check_jumps(points, sizes)
    off_mask = np.array([_measure_distances_to_mask(pose) for pose in poses]) / (_OFF_MASK_DISTANCE * sizes)
    return [
        _CheckResult(_check_side_swaps(points, jumps), "seems swapped with the other side's", is_sudden=True),
        _CheckResult(jumps, "jumps", is_sudden=True),
        _CheckResult(_check_bone_lengths(points, sizes), "is on a bone that changes length"),
        _CheckResult(_check_end_reach(points, sizes), "lies beyond where the whole limb would reach"),
        _CheckResult(off_mask, "is off the person's mask"),
        _CheckResult((1 - scores) / (1 - _LOW_SCORE), "has a low score"),
    ]


def _cap_common_faults(results: Sequence[_CheckResult], scores: Floats) -> Floats:
    """Return checks x frames x keypoints, which is 0 on labels.

    What is wrong in many frames is capped, so that it cannot crowd out the rare jump of a point that the model is
    sure of.
    """
    weights = np.nan_to_num(np.array([result.weights for result in results])) * np.isfinite(scores)
    is_unsure = _rolling_median(scores, _MAX_FAULT_FRAMES) < _UNSURE_SCORE
    is_sudden = np.array([result.is_sudden for result in results])[:, None, None]
    capped = np.minimum(weights, _COMMON_WEIGHT_CAP + _COMMON_WEIGHT_SLOPE * np.log1p(weights))
    return np.asarray(np.where(is_sudden & ~is_unsure, weights, capped))


def _rolling_median(values: Floats, reach: int) -> Floats:
    """Return the median along the first axis, within `reach` frames on either side, passing over NaN."""
    padding = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, constant_values=np.nan)
    return np.asarray(np.nanmedian(sliding_window_view(padded, 2 * reach + 1, 0), -1))


def _check_jumps(points: Floats, sizes: Floats) -> Floats:
    """A fault begins with a jump and ends with the opposite one, and every frame between them is wrong."""
    steps = np.diff(points, axis=0, prepend=np.nan)
    jumps = np.nan_to_num(steps - _rolling_median(steps, _STEP_REACH)) / (_JUMP_DISTANCE * sizes[..., None])
    lengths = np.linalg.norm(jumps, axis=-1)
    weights = _LONE_JUMP_FACTOR * np.maximum(lengths, np.roll(lengths, -1, 0))
    for span in range(1, min(_MAX_FAULT_FRAMES + 1, len(jumps))):
        away, back = jumps[:-span], jumps[span:]
        opposition = (np.linalg.norm(away - back, axis=-1) - np.linalg.norm(away + back, axis=-1)) / 2
        for offset in range(span):
            between = weights[offset : offset + len(opposition)]
            np.maximum(between, opposition, out=between)
    return np.asarray(weights)


def _check_side_swaps(points: Floats, jumps: Floats) -> Floats:
    """Where a point lands on the other side's path and that side on its own, their jumps are a swap."""
    flip = _SKELETON.flip_indices
    from_own = np.linalg.norm(points[1:] - points[:-1], axis=-1)
    from_opposite = np.linalg.norm(points[1:] - points[:-1, flip], axis=-1)
    crosses = np.minimum(from_own, from_own[:, flip]) > 2 * np.maximum(from_opposite, from_opposite[:, flip])
    padded = np.pad(crosses, [(_MAX_FAULT_FRAMES, 1), (0, 0)])
    has_just_crossed = sliding_window_view(padded, _MAX_FAULT_FRAMES + 1, 0).any(-1)
    return np.asarray(_SWAP_FACTOR * has_just_crossed * np.minimum(jumps, jumps[:, flip]))


def _measure_bone(points: Floats, inner: str, outer: str) -> Floats:
    return np.asarray(np.linalg.norm(points[:, _SKELETON.index(outer)] - points[:, _SKELETON.index(inner)], axis=-1))


def _check_bone_lengths(points: Floats, sizes: Floats) -> Floats:
    """Turning away from the camera shortens a bone smoothly, so each is compared with its recent length."""
    bones = [bone for limb in Limb for bone in itertools.pairwise(limb.joints)]
    bones += [(END_SEGMENT[end][0], end) for end in _SKELETON.ends]
    weights = np.zeros(points.shape[:2])
    for inner, outer in bones:
        length = _measure_bone(points, inner, outer)
        change = length - _rolling_median(length, _MAX_FAULT_FRAMES)
        change = np.where(change > 0, change, -_SHORTENING_FACTOR * change)
        weights[:, _SKELETON.index(outer)] = change / (_BONE_LENGTH_CHANGE * sizes[:, 0])
    return weights


def _check_end_reach(points: Floats, sizes: Floats) -> Floats:
    """A residual limb cannot be longer than the whole segment on the other side."""
    weights = np.zeros(points.shape[:2])
    for limb in Limb:
        least = (_MIN_ARM_SEGMENT if limb.is_arm else _MIN_LEG_SEGMENT) * sizes[:, 0]
        for end in limb.ends:
            inner, outer = END_SEGMENT[end]
            length = _measure_bone(points, inner, end)
            opposite = _measure_bone(points, mirror_name(inner), mirror_name(outer))
            longest = np.fmax(_rolling_median(opposite, CONTEXT_FRAMES), least)
            weights[:, _SKELETON.index(end)] = _OVERREACH_FACTOR * (length / longest) ** 2 * (length > longest)
    return weights


def _measure_distances_to_mask(pose: Pose) -> list[float]:
    placed = pose.placed if pose.mask else {}
    return [
        math.dist(placed[name], pose.mask.nearest_point(placed[name])) if name in placed else 0 for name in _SKELETON
    ]


def _check_mask_jumps(poses: Sequence[Pose]) -> list[float]:
    """Return a weight for each frame: how much less than usual its proposed mask overlaps the one before."""
    overlaps = np.full(len(poses), np.nan)
    for index, (before, after) in enumerate(itertools.pairwise(poses), 1):
        if before.mask and after.mask:
            overlaps[index] = before.mask.iou(after.mask)
    drops = np.nan_to_num(_rolling_median(overlaps, _MASK_REACH) - overlaps) / _MASK_IOU_DROP
    is_proposed = [isinstance(pose.parts.get(BODY), MaskProposal) for pose in poses]
    return list(map(float, np.where(is_proposed, drops, 0)))
