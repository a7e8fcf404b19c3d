"""Tell by position which imported poses the project already has. Ids cannot say: two files often use the same ones."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from limbwise.arrays import Box
from limbwise.core.labels import Point2D
from limbwise.core.mask import Mask, box_iou
from limbwise.core.pose import PoseRecord, bounding_box
from limbwise.store.edits.imported import ImportedPose

_MIN_SIMILARITY = 0.5
_POINT_SIGMA = 0.08
"""As a fraction of the person's height or width, whichever is larger. Points this far apart are fairly alike."""
_MASK_SIGMA = 0.05
_ON_MASK_WEIGHT = 0.6
"""Points that nearly all lie on someone's mask are theirs, however wrong the model was about their joints."""
_TIE_BREAK_WEIGHT = 0.01


class _Geometry(NamedTuple):
    points: dict[str, Point2D]
    box: Box | None
    mask: Mask


def match_poses(poses: Sequence[ImportedPose], records: Mapping[int, PoseRecord]) -> dict[ImportedPose, int]:
    """Pair one frame's imported poses with its tracks, the most alike first. `records` are by track."""
    imported = {pose: _measure_imported(pose) for pose in poses}
    stored = {track: _measure_stored(record) for track, record in records.items()}
    similarities = {
        (pose, track): _compute_similarity(imported[pose], stored[track]) for pose in imported for track in stored
    }
    matches: dict[ImportedPose, int] = {}
    for (pose, track), similarity in sorted(similarities.items(), key=lambda item: -item[1]):
        if similarity >= _MIN_SIMILARITY and pose not in matches and track not in matches.values():
            matches[pose] = track
    return matches


def _measure_imported(pose: ImportedPose) -> _Geometry:
    points = {name: point.place for name, point in pose.points.items() if point.place}
    mask = Mask.union(Mask.from_bytes(packed) for packed, _ in pose.masks.values())
    return _Geometry(points, mask.box if mask else pose.box or bounding_box(points.values()), mask)


def _measure_stored(record: PoseRecord) -> _Geometry:
    points = {name: point.place for name, point in record.point_proposals.items()}
    points |= {name: point.place for name, point in record.point_labels.items() if point.place}
    mask = Mask.union(part.mask for part in (record.mask_labels or record.mask_proposals).values())
    return _Geometry(points, record.box or (mask.box if mask else bounding_box(points.values())), mask)


def _compute_similarity(imported: _Geometry, stored: _Geometry) -> float:
    """Return from 0 for two people who are apart, to about 1 for the same pose."""
    if not (imported.box and stored.box):
        return 0
    overlap = box_iou(imported.box, stored.box)
    size = max(max(right - left, bottom - top, 1) for left, top, right, bottom in (imported.box, stored.box))
    on_mask = 0.0
    if stored.mask and overlap and not imported.mask:
        pairs = [(place, stored.mask.nearest_point(place)) for place in imported.points.values()]
        on_mask = _ON_MASK_WEIGHT * _measure_closeness(pairs, _MASK_SIGMA * size)
    shared = [(place, stored.points[name]) for name, place in imported.points.items() if name in stored.points]
    if not shared:
        return max(overlap, on_mask)
    closeness = _measure_closeness(shared, _POINT_SIGMA * size)
    # Any is enough, since a pose may have been corrected, or boxed another way. The last term parts neighbours.
    return max(closeness, overlap**2, on_mask) + _TIE_BREAK_WEIGHT * (closeness + overlap)


def _measure_closeness(pairs: Sequence[tuple[Point2D, Point2D]], sigma: float) -> float:
    return fmean(math.exp(-((math.dist(*pair) / sigma) ** 2) / 2) for pair in pairs) if pairs else 0
