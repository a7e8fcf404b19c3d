"""Make a run of poses agree with each other: put swapped sides right, then take out the jitter."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from limbwise.analysis.temporal import side_swaps
from limbwise.analysis.temporal.smoothing import smooth_points
from limbwise.arrays import Bitmap, Floats
from limbwise.core.labels import Point2D, PointProposal
from limbwise.core.skeleton import STANDS_IN_FOR, Limb

Points = Mapping[str, PointProposal]
Labels = Mapping[str, Point2D]


def repair_side_swaps(
    poses: Sequence[Points], labels: Sequence[Labels], present: Collection[str], size: float, settled: int = 0
) -> list[dict[str, PointProposal]]:
    """The poses are of consecutive frames, and the first `settled` stay as they are.

    Both limbs must have their middle joint. A prosthesis's mask shows which side it is, so it guides and never moves.
    """
    result = [dict(pose) for pose in poses]
    for limb in (Limb.LEFT_ARM, Limb.LEFT_LEG):
        names = [name for one in (limb, limb.opposite) for name in (*one.joints[:2], _outermost(one, present))]
        if all(name in present or (name in STANDS_IN_FOR and any(name in pose for pose in poses)) for name in names):
            (places, scores, labelled), shape = _arrays(result, labels, names), (len(result), 2, 3)
            labelled[:settled] = labelled[:, [name in STANDS_IN_FOR for name in names]] = True
            exchanged = side_swaps.detect_side_swaps(
                places.reshape(*shape, 2), scores.reshape(shape), labelled.reshape(shape), size
            )
            for frame, joint in np.argwhere(exchanged):
                left, right = names[joint::3]
                if left in result[frame] and right in result[frame]:
                    result[frame] |= {left: result[frame][right], right: result[frame][left]}
    return result


def _outermost(limb: Limb, present: Collection[str]) -> str:
    return limb.joints[2] if limb.joints[2] in present else limb.device_joints[limb.joints[2]]


def remove_jitter(
    poses: Sequence[Points], labels: Sequence[Labels], size: float, fps: float
) -> list[dict[str, PointProposal]]:
    """A proposal that lies under a label is left as it is."""
    names = sorted({name for pose in poses for name in pose})
    paths = smooth_points(*_arrays(poses, labels, names), size, fps).round(2).tolist()
    return [
        {
            name: pose[name] if name in placed else replace(pose[name], place=(x, y))
            for name, (x, y) in zip(names, places, strict=True)
            if name in pose
        }
        for pose, placed, places in zip(poses, labels, paths, strict=True)
    ]


def _arrays(poses: Sequence[Points], labels: Sequence[Labels], names: Sequence[str]) -> tuple[Floats, Floats, Bitmap]:
    missing = PointProposal((np.nan, np.nan), 0, 0, "")
    places = [
        [placed.get(name, pose.get(name, missing).place) for name in names]
        for pose, placed in zip(poses, labels, strict=True)
    ]
    scores = [[pose.get(name, missing).score for name in names] for pose in poses]
    return np.array(places), np.array(scores), np.array([[name in placed for name in names] for placed in labels])
