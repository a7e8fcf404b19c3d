"""Signs that a proposed point is wrong, measured over consecutive frames of one track.

Each is frames x keypoints of `SKELETON`, and about 1 where it is just worth a look. `points` is frames x keypoints x 2
in pixels, with NaN where a point is not placed, and `sizes` is frames x 1: the longer side of the person's box.
"""

import itertools
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from limbwise.arrays import Bitmap, Floats
from limbwise.core.labels import BODY, MaskProposal, PointState
from limbwise.core.pose import Point, Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, END_SEGMENT, LIMB_OF, Limb, mirror_name

SKELETON = BENCHMARK_SKELETON
"""A prosthesis's joint takes the row of the joint that it replaces, and so does a blade's tip."""
CONTEXT_FRAMES = 30
"""How many frames must be given on either side of those whose cues are wanted."""

_MAX_FAULT_FRAMES = 12
"""The longest stretch of wrong frames that a jump or a swap is looked for in."""
_SLIVER = 0.2
"""As a fraction of the person's largest mask nearby."""

# What gives a cue of 1. The distances are fractions of the person's size.
_JUMP_DISTANCE = 0.055
_BONE_LENGTH_CHANGE = 0.09
_OFF_MASK_DISTANCE = 0.05
_SHARED_DISTANCE = 0.05
_MASK_IOU_DROP = 0.35

_STEP_REACH = 2
_MASK_REACH = 4
"""How many frames on either side give a keypoint's usual step, and the masks' usual overlap."""
_LONE_JUMP_FACTOR = 0.6
"""A jump that never comes back may be real motion."""
_SHORTENING_FACTOR = 0.7
"""A bone also looks shorter when it turns towards the camera."""
_MIN_ARM_SEGMENT = 0.2
_MIN_LEG_SEGMENT = 0.26
"""As fractions of the person's size, for when the other side's segment is hidden or foreshortened."""


@dataclass(frozen=True)
class Cues:
    """What can be told of each point without knowing the truth."""

    names: list[list[str]]
    """The point that each frame has in each row."""
    is_proposed: Bitmap
    is_occluded: Bitmap
    scores: Floats
    """1 for a label, and for a point that is not placed."""
    jumps: Floats
    swaps: Floats
    bone_changes: Floats
    off_mask: Floats
    sharing: Floats
    """From 0 to 1: how nearly the point lies on the other side's."""
    overreach: Floats
    """For an end that lies beyond where the whole segment would reach, its multiple of that length. Otherwise 0."""
    mask_jumps: Floats
    """One for each frame."""


def measure_cues(poses: Sequence[Pose]) -> Cues:
    names = [[_find_stand_in(pose, name) for name in SKELETON] for pose in poses]
    shown = [[pose.points.get(name, Point()) for name in row] for pose, row in zip(poses, names, strict=True)]
    points = np.array([[(point.state.has_place and point.place) or (np.nan,) * 2 for point in row] for row in shown])
    is_proposed = np.isfinite(points[..., 0]) & ~np.array([[point.is_label for point in row] for row in shown])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Medians of nothing but NaN.
        sizes = _rolling_median(np.array([_measure_size(pose) for pose in poses]), CONTEXT_FRAMES // 2)[:, None]
        jumps = _measure_jumps(points, sizes)
        off_mask = np.array([_measure_distances_to_mask(*pair) for pair in zip(poses, points, strict=True)])
        return Cues(
            names=names,
            is_proposed=is_proposed,
            is_occluded=np.array([[point.state is PointState.OCCLUDED for point in row] for row in shown]),
            scores=np.where(is_proposed, [[point.score for point in row] for row in shown], 1),
            jumps=jumps,
            swaps=_measure_swaps(points, jumps),
            bone_changes=np.nan_to_num(_measure_bone_changes(points, sizes)),
            off_mask=np.nan_to_num(off_mask / (_OFF_MASK_DISTANCE * sizes)),
            sharing=np.nan_to_num(_measure_sharing(points, sizes)),
            overreach=np.nan_to_num(_measure_overreach(points, sizes)),
            mask_jumps=_measure_mask_jumps(poses),
        )


def _find_stand_in(pose: Pose, name: str) -> str:
    limb = LIMB_OF.get(name)
    if name in pose.points or not limb or name not in limb.device_joints:
        return name
    choices = limb.device_joints[name], *([limb.device_tip] if name == limb.joints[2] else [])
    return next((choice for choice in choices if choice in pose.points), name)


def _measure_size(pose: Pose) -> float:
    if not pose.box:
        return np.nan
    left, top, right, bottom = pose.box
    return float(max(right - left, bottom - top))


def _rolling_median(values: Floats, reach: int) -> Floats:
    """Return the median along the first axis, within `reach` frames on either side, passing over NaN."""
    padding = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, constant_values=np.nan)
    return np.asarray(np.nanmedian(sliding_window_view(padded, 2 * reach + 1, 0), -1))


def _measure_jumps(points: Floats, sizes: Floats) -> Floats:
    """A fault begins with a jump and ends with the opposite one, and every frame between them is wrong."""
    steps = np.diff(points, axis=0, prepend=np.nan)
    jumps = np.nan_to_num((steps - _rolling_median(steps, _STEP_REACH)) / (_JUMP_DISTANCE * sizes[..., None]))
    lengths = np.linalg.norm(jumps, axis=-1)
    weights = _LONE_JUMP_FACTOR * np.maximum(lengths, np.roll(lengths, -1, 0))
    for span in range(1, min(_MAX_FAULT_FRAMES + 1, len(jumps))):
        away, back = jumps[:-span], jumps[span:]
        opposition = (np.linalg.norm(away - back, axis=-1) - np.linalg.norm(away + back, axis=-1)) / 2
        for offset in range(span):
            between = weights[offset : offset + len(opposition)]
            np.maximum(between, opposition, out=between)
    return np.asarray(weights)


def _measure_swaps(points: Floats, jumps: Floats) -> Floats:
    """Where a point lands on the other side's path and that side on its own, their jumps are a swap."""
    flip = SKELETON.flip_indices
    from_own = np.linalg.norm(points[1:] - points[:-1], axis=-1)
    from_opposite = np.linalg.norm(points[1:] - points[:-1, flip], axis=-1)
    crosses = np.minimum(from_own, from_own[:, flip]) > 2 * np.maximum(from_opposite, from_opposite[:, flip])
    padded = np.pad(crosses, [(_MAX_FAULT_FRAMES, 1), (0, 0)])
    has_just_crossed = sliding_window_view(padded, _MAX_FAULT_FRAMES + 1, 0).any(-1)
    return np.asarray(has_just_crossed * np.minimum(jumps, jumps[:, flip]))


def _measure_sharing(points: Floats, sizes: Floats) -> Floats:
    gaps = np.linalg.norm(points - points[:, SKELETON.flip_indices], axis=-1) / (_SHARED_DISTANCE * sizes)
    return np.asarray(np.exp(-(gaps**2) / 2) * SKELETON.mask([joint for limb in Limb for joint in limb.joints[1:]]))


def _measure_bone(points: Floats, inner: str, outer: str) -> Floats:
    return np.asarray(np.linalg.norm(points[:, SKELETON.index(outer)] - points[:, SKELETON.index(inner)], axis=-1))


def _measure_bone_changes(points: Floats, sizes: Floats) -> Floats:
    """Turning away from the camera shortens a bone smoothly, so each is compared with its recent length."""
    bones = [bone for limb in Limb for bone in itertools.pairwise(limb.joints)]
    bones += [(END_SEGMENT[end][0], end) for end in SKELETON.ends]
    lengths = np.column_stack([_measure_bone(points, *bone) for bone in bones])
    changes = lengths - _rolling_median(lengths, _MAX_FAULT_FRAMES)
    weights = np.zeros(points.shape[:2])
    weights[:, SKELETON.indices(outer for _, outer in bones)] = np.maximum(changes, -_SHORTENING_FACTOR * changes)
    return weights / (_BONE_LENGTH_CHANGE * sizes)


def _measure_overreach(points: Floats, sizes: Floats) -> Floats:
    """A residual limb cannot be longer than the whole segment on the other side."""
    weights = np.zeros(points.shape[:2])
    for end in SKELETON.ends:
        inner, outer = END_SEGMENT[end]
        length = _measure_bone(points, inner, end)
        if np.isfinite(length).any():
            least = (_MIN_ARM_SEGMENT if LIMB_OF[end].is_arm else _MIN_LEG_SEGMENT) * sizes[:, 0]
            opposite = _measure_bone(points, mirror_name(inner), mirror_name(outer))
            longest = np.fmax(_rolling_median(opposite, CONTEXT_FRAMES), least)
            weights[:, SKELETON.index(end)] = length / longest * (length > longest)
    return weights


def _measure_distances_to_mask(pose: Pose, places: Floats) -> list[float]:
    return [
        math.dist((x, y), pose.mask.nearest_point((x, y))) if pose.mask and math.isfinite(x) else 0
        for x, y in places.tolist()
    ]


def _measure_mask_jumps(poses: Sequence[Pose]) -> Floats:
    """Return how much less than usual each frame's proposed mask overlaps the one before.

    The sliver of someone who enters or leaves changes wholly from frame to frame, and does not count.
    """
    overlaps = np.full(len(poses), np.nan)
    areas = np.array([pose.mask.area for pose in poses])
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(areas, CONTEXT_FRAMES), 2 * CONTEXT_FRAMES + 1)
    is_sliver = areas < _SLIVER * nearby.max(1)
    for index, (before, after) in enumerate(itertools.pairwise(poses), 1):
        if before.mask and after.mask and not is_sliver[index - 1 : index + 1].all():
            overlaps[index] = before.mask.iou(after.mask)
    drops = np.nan_to_num(_rolling_median(overlaps, _MASK_REACH) - overlaps) / _MASK_IOU_DROP
    return np.where([isinstance(pose.parts.get(BODY), MaskProposal) for pose in poses], drops, 0)
