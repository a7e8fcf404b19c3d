"""Which frames of a track most need a person's eye, and why."""

import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from limbwise.arrays import Floats
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.pose import Pose
from limbwise.core.skeleton import END_NAMES, END_SEGMENT, INDEX, NAMES, Limb, display_name, mirror_name

CONTEXT = 30
"""Frames that must be given on either side of those whose doubts are wanted."""
MIN_FLAG_WEIGHT = 1.0
NEAR = 6
"""Within this many frames, a second doubt about one point is the same doubt."""
_LONGEST_FAULT = 12
_JUMP, _BONE, _OFF_MASK = 0.055, 0.09, 0.05
"""In the person's heights: how much of each is just worth a look."""
_LOW_SCORE, _MASK_JUMP = 0.3, 0.35


@dataclass(frozen=True)
class QualityFlag:
    track: int
    frame: int
    weight: float
    reason: str
    point: str | None


Sign = tuple[Floats, str]
"""A weight for each frame and keypoint, and what to say of it."""


def flag_poses(poses: Sequence[Pose]) -> list[QualityFlag]:
    """Return the strongest doubt in each of these consecutive frames. Labels are witnesses, and never suspects."""
    places = np.array([[pose.placed.get(name, (np.nan, np.nan)) for name in NAMES] for pose in poses], float)
    sources = [[pose.points[name].source if name in pose.placed else None for name in NAMES] for pose in poses]
    scores = np.array([[one.score if isinstance(one, PointProposal) else np.nan for one in row] for row in sources])
    sizes = np.array([max(p.box[2] - p.box[0], p.box[3] - p.box[1]) if p.box else np.nan for p in poses], float)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        size = _rolling_median(sizes, CONTEXT // 2)[:, None]
        signs = [
            *_swaps(places, size),
            (_jumps(places, size), "{} jumps"),
            *_lengths(places, size),
            (np.array([_off_mask(pose) for pose in poses]) / (_OFF_MASK * size), "{} is off the person's mask"),
            ((1 - scores) / (1 - _LOW_SCORE), "{} has a low score"),
        ]
        weights = np.nan_to_num(np.array([weight for weight, _ in signs])) * np.isfinite(scores)
        # What is wrong in many frames must not crowd out the rare jump of a point that the model is sure of.
        most = MIN_FLAG_WEIGHT + 0.2
        rare = ~(_rolling_median(scores, _LONGEST_FAULT) < 0.5) & (np.arange(len(signs)) < 2)[:, None, None]
        weights = np.where(rare, weights, np.minimum(weights, most + 0.05 * np.log1p(weights)))
    result = []
    for index, (pose, mask_jump) in enumerate(zip(poses, _mask_jumps(poses), strict=True)):
        sign, row = np.unravel_index(weights[:, index].argmax(), (len(signs), len(NAMES)))
        weight, name = float(weights[sign, index, row]), NAMES[row]
        if mask_jump > weight:
            result.append(QualityFlag(pose.track.id, pose.frame, mask_jump, "The mask jumps", None))
        elif weight > 0:
            result.append(
                QualityFlag(pose.track.id, pose.frame, weight, signs[sign][1].format(display_name(name)), name)
            )
    return result


def _rolling_median(values: Floats, reach: int) -> Floats:
    padded = np.pad(values, [(reach, reach), *[(0, 0)] * (values.ndim - 1)], constant_values=np.nan)
    return np.asarray(np.nanmedian(sliding_window_view(padded, 2 * reach + 1, 0), -1))


def _surprises(places: Floats) -> Floats:
    """Return each step into a frame, less what the steps round it would lead one to expect."""
    steps = np.diff(places, axis=0, prepend=np.nan)
    return np.asarray(steps - _rolling_median(steps, 2))


def _jumps(places: Floats, size: Floats) -> Floats:
    """A fault begins with a jump and ends with the opposite one, and every frame between them is wrong."""
    jumps = np.nan_to_num(_surprises(places)) / (_JUMP * size[..., None])
    lengths = np.linalg.norm(jumps, axis=-1)
    weights = 0.6 * np.maximum(lengths, np.roll(lengths, -1, 0))
    for span in range(1, min(_LONGEST_FAULT + 1, len(jumps))):
        away_and_back = np.linalg.norm(jumps[:-span] - jumps[span:], axis=-1) - np.linalg.norm(
            jumps[:-span] + jumps[span:], axis=-1
        )
        for offset in range(span):
            part = weights[offset : offset + len(away_and_back)]
            np.maximum(part, away_and_back / 2, out=part)
    return np.asarray(weights)


def _swaps(places: Floats, size: Floats) -> Iterator[Sign]:
    """Where a point lands on the other side's path and that side on its own, their jumps are a swap."""
    other = [INDEX[mirror_name(name)] for name in NAMES]
    own, crossed = (np.linalg.norm(places[1:] - before, axis=-1) for before in (places[:-1], places[:-1, other]))
    at_change = np.nan_to_num(np.minimum(own, own[:, other]) > 2 * np.maximum(crossed, crossed[:, other]))
    near = sliding_window_view(np.pad(at_change, [(_LONGEST_FAULT, 1), (0, 0)]), _LONGEST_FAULT + 1, 0).any(-1)
    jumps = _jumps(places, size)
    yield 1.2 * near * np.minimum(jumps, jumps[:, other]), "{} seems swapped with the other side's"


def _lengths(places: Floats, size: Floats) -> Iterator[Sign]:
    """Turning away from the camera shortens a bone smoothly, so each is held against its recent length."""
    changed, beyond = np.zeros((2, *places.shape[:2]))
    bones = [*(limb.joints[i : i + 2] for limb in Limb for i in (0, 1)), *((END_SEGMENT[e][0], e) for e in END_NAMES)]
    for near, far in bones:
        length = np.linalg.norm(places[:, INDEX[far]] - places[:, INDEX[near]], axis=-1)
        change = length - _rolling_median(length, _LONGEST_FAULT)
        changed[:, INDEX[far]] = np.where(change > 0, change, -0.7 * change) / (_BONE * size[:, 0])
        if far in END_NAMES:
            whole = np.linalg.norm(
                np.diff(places[:, [INDEX[mirror_name(j)] for j in END_SEGMENT[far]]], axis=1), axis=-1
            )
            longest = np.fmax(_rolling_median(whole[:, 0], CONTEXT), (0.2 if "elbow" in far else 0.26) * size[:, 0])
            beyond[:, INDEX[far]] = 1.5 * (length / longest) ** 2 * (length > longest)
    yield changed, "{} is on a bone that changes length"
    yield beyond, "{} lies beyond where the whole limb would reach"


def _off_mask(pose: Pose) -> list[float]:
    placed = pose.placed if pose.mask else {}
    return [math.dist(placed[name], pose.mask.nearest_point(placed[name])) if name in placed else 0 for name in NAMES]


def _mask_jumps(poses: Sequence[Pose]) -> list[float]:
    overlaps = np.array(
        [np.nan, *(a.mask.iou(b.mask) if a.mask and b.mask else np.nan for a, b in itertools.pairwise(poses))]
    )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        drops = np.nan_to_num(_rolling_median(overlaps, 4) - overlaps) / _MASK_JUMP
    return [
        drop * isinstance(pose.parts.get(BODY), MaskProposal) for drop, pose in zip(drops.tolist(), poses, strict=True)
    ]


def rank_flags(found: Sequence[QualityFlag], near: int) -> list[QualityFlag]:
    """Return the doubts, the strongest first, without those that repeat a stronger one within `near` frames."""
    taken: set[tuple[int, int, str | None]] = set()
    result = []
    for doubt in sorted(found, key=lambda doubt: -doubt.weight):
        if (doubt.track, doubt.frame, doubt.point) not in taken:
            result.append(doubt)
            about = {doubt.point, doubt.point and mirror_name(doubt.point)}
            taken.update(
                (doubt.track, frame, one)
                for frame in range(doubt.frame - near, doubt.frame + near + 1)
                for one in about
            )
    return result
