"""Tell which of a file's figures the project already has. Ids cannot say: two files often use the same ones."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from limbwise.arrays import Box
from limbwise.core.labels import Point2D
from limbwise.core.mask import Mask, box_iou
from limbwise.core.pose import PoseRecord, bounding_box
from limbwise.io.bundle import ImportedPose

_SAME = 0.5
_NEAR = 0.08
"""Points this share of their person's height apart are fairly alike."""


def match_poses(figures: Sequence[ImportedPose], poses: Mapping[int, PoseRecord]) -> dict[ImportedPose, int]:
    """Pair one frame's figures with its tracks, the most alike first."""
    theirs, ours = [_of_figure(figure) for figure in figures], {track: _of_pose(pose) for track, pose in poses.items()}
    pairs = [(_likeness(one, other), row, track) for row, one in enumerate(theirs) for track, other in ours.items()]
    result: dict[ImportedPose, int] = {}
    for likeness, row, track in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= _SAME and figures[row] not in result and track not in result.values():
            result[figures[row]] = track
    return result


_Shape = tuple[dict[str, Point2D], Box | None]


def _of_figure(figure: ImportedPose) -> _Shape:
    places = {name: point.place for name, point in figure.points.items() if point.place}
    mask = Mask.union(Mask.from_bytes(packed) for packed, _ in figure.masks.values())
    return places, mask.box if mask else figure.box or bounding_box(places.values())


def _of_pose(pose: PoseRecord) -> _Shape:
    places = {name: point.place for name, point in pose.point_proposals.items()}
    places |= {name: point.place for name, point in pose.point_labels.items() if point.place}
    mask = Mask.union(part.mask for part in (pose.mask_labels or pose.mask_proposals).values())
    return places, pose.box or (mask.box if mask else None) or bounding_box(places.values())


def _likeness(first: _Shape, second: _Shape) -> float:
    (places, box), (others, other_box) = first, second
    if not (box and other_box):
        return 0
    overlap, shared = box_iou(box, other_box), places.keys() & others.keys()
    if not shared:
        return overlap
    near = _NEAR * max(box[2] - box[0], box[3] - box[1], other_box[2] - other_box[0], other_box[3] - other_box[1], 1)
    points = fmean(math.exp(-((math.dist(places[name], others[name]) / near) ** 2) / 2) for name in shared)
    # Either is enough, since a pose may have been corrected, or boxed another way. Both decide between neighbours.
    return max(points, overlap**2) + 0.01 * (points + overlap)
