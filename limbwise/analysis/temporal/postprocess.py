"""Make the proposals in consecutive frames agree: repair swapped sides, and remove jitter.

`poses` and `labels` each have an entry for every frame, and `size` is the person's height in pixels.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from limbwise.analysis.temporal.side_swaps import detect_side_swaps
from limbwise.analysis.temporal.smoothing import smooth_points
from limbwise.arrays import Bitmap, Floats
from limbwise.core.labels import Point2D, PointProposal
from limbwise.core.skeleton import STANDS_IN_FOR, Limb, mirror_name
from limbwise.core.suggestion import assess_limb

ProposedPoints = Mapping[str, PointProposal]
LabelledPoints = Mapping[str, Point2D]


def repair_side_swaps(
    poses: Sequence[ProposedPoints],
    labels: Sequence[LabelledPoints],
    present: Collection[str],
    size: float,
    settled: int = 0,
) -> list[dict[str, PointProposal]]:
    """Return the poses with left and right exchanged where they were mistaken. The first `settled` stay as they are.

    `present` is the person's keypoints. Both limbs of a pair must have their middle joint. A prosthesis's mask shows
    which side it is on, so its joint guides the others and never moves. Heels and toes go with their ankles.
    """
    repaired = [dict(pose) for pose in poses]
    for limb in (Limb.LEFT_ARM, Limb.LEFT_LEG):
        left_names = _list_joints(limb, present)
        right_names = _list_joints(limb.opposite, present)
        names = [*left_names, *right_names]
        if not all(
            name in present or (name in STANDS_IN_FOR and any(name in pose for pose in poses)) for name in names
        ):
            continue
        points, scores, is_fixed = _to_arrays(repaired, labels, names)
        is_fixed[:settled] = True
        is_fixed[:, [name in STANDS_IN_FOR for name in names]] = True
        shape = (len(repaired), 2, len(left_names))
        swaps = detect_side_swaps(points.reshape(*shape, 2), scores.reshape(shape), is_fixed.reshape(shape), size)
        for frame, joint in np.argwhere(swaps):
            _exchange(repaired[frame], left_names[joint], right_names[joint])
            if left_names[joint] == limb.joints[2]:
                for left, right in zip(limb.foot_points, limb.opposite.foot_points, strict=True):
                    _exchange(repaired[frame], left, right)
    return repaired


def repair_learned_side_swaps(
    poses: Sequence[ProposedPoints],
    labels: Sequence[LabelledPoints],
    present: Collection[str],
    size: float,
    settled: Mapping[Limb, Collection[int]],
) -> tuple[list[dict[str, PointProposal]], list[list[Limb]]]:
    """Do as `repair_side_swaps` for a model that has learned prostheses, whose device joints are at its real ones.

    `present` has the person's device points too. For the left limb of each pair, `settled` has the frames that must
    stay as they are. Also return, for each frame, the left limbs whose far ends were exchanged. Masks go with those.
    """
    repaired = [dict(pose) for pose in poses]
    exchanged: list[list[Limb]] = [[] for _ in poses]
    joint_labels = [{STANDS_IN_FOR.get(name, name): place for name, place in frame.items()} for frame in labels]
    jointed = {STANDS_IN_FOR.get(name, name) for name in present}
    for limb in (Limb.LEFT_ARM, Limb.LEFT_LEG):
        names = [*limb.joints, *limb.opposite.joints]
        if not jointed.issuperset(names):
            continue
        points, scores, is_fixed = _to_arrays(repaired, joint_labels, names)
        is_fixed[list(settled[limb])] = True
        is_fixed[[_shows_side(pose, limb, present) for pose in poses]] = True
        shape = (len(repaired), 2, len(limb.joints))
        swaps = detect_side_swaps(points.reshape(*shape, 2), scores.reshape(shape), is_fixed.reshape(shape), size)
        for frame, joint in np.argwhere(swaps):
            for name in _list_points_at(limb)[joint]:
                _exchange(repaired[frame], name, mirror_name(name))
            if limb.joints[joint] == limb.joints[2]:
                exchanged[frame].append(limb)
    return repaired, exchanged


def _shows_side(pose: ProposedPoints, limb: Limb, present: Collection[str]) -> bool:
    """Say whether just one of a pair wears a prosthesis, and the model sees it there. The sides are then right."""
    pair = limb, limb.opposite
    presence = defaultdict(float, {name: point.presence for name, point in pose.items()})
    is_worn = [one.device_tip in present for one in pair]
    is_seen = [bool(assess_limb(one, presence)) for one in pair]
    return is_worn == is_seen and sum(is_worn) == 1


def _list_points_at(limb: Limb) -> list[tuple[str, ...]]:
    """Return, for each of a limb's three joints, the points that change sides with it."""
    root, middle, far = limb.joints
    above, below = limb.ends
    device = limb.device_joints
    return [(root,), (middle, device[middle], above), (far, device[far], below, limb.device_tip, *limb.foot_points)]


def _exchange(pose: dict[str, PointProposal], left: str, right: str) -> None:
    if left in pose and right in pose:
        pose[left], pose[right] = pose[right], pose[left]


def remove_jitter(
    poses: Sequence[ProposedPoints], labels: Sequence[LabelledPoints], size: float, fps: float
) -> list[dict[str, PointProposal]]:
    """Return the poses smoothed over time. A proposal that lies under a label is left as it is."""
    names = sorted({name for pose in poses for name in pose})
    points, scores, labelled = _to_arrays(poses, labels, names)
    smoothed = smooth_points(points, scores, labelled, size, fps).round(2).tolist()
    return [
        {
            name: pose[name] if name in frame_labels else replace(pose[name], place=(x, y))
            for name, (x, y) in zip(names, frame_points, strict=True)
            if name in pose
        }
        for pose, frame_labels, frame_points in zip(poses, labels, smoothed, strict=True)
    ]


def _list_joints(limb: Limb, present: Collection[str]) -> list[str]:
    """Return a limb's three joints. If the person lacks the outermost, the prosthesis's stands in for it."""
    root, middle, far = limb.joints
    return [root, middle, far if far in present else limb.device_joints[far]]


def _to_arrays(
    poses: Sequence[ProposedPoints], labels: Sequence[LabelledPoints], names: Sequence[str]
) -> tuple[Floats, Floats, Bitmap]:
    """Return the points (frames x names x 2), their scores, and which are labels. A label hides its proposal."""
    missing = PointProposal((np.nan, np.nan), 0, 0, "")
    points = [
        [frame_labels.get(name, pose.get(name, missing).place) for name in names]
        for pose, frame_labels in zip(poses, labels, strict=True)
    ]
    scores = [[pose.get(name, missing).score for name in names] for pose in poses]
    labelled = [[name in frame_labels for name in names] for frame_labels in labels]
    return np.array(points), np.array(scores), np.array(labelled)
