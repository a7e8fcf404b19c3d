"""Give points that a file lists one by one, with nothing to say whose they are, to the people in their picture."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence

from limbwise.arrays import Box
from limbwise.core.labels import Point2D, PointLabel, PointProposal
from limbwise.core.pose import bounding_box
from limbwise.store.edits.imported import ImportedImage, ImportedPose

NamedPoint = tuple[str, PointLabel | PointProposal]

_MIN_GAP_RATIO = 1.5


def assign_loose_points(image: ImportedImage, poses: list[ImportedPose], points: Sequence[NamedPoint]) -> list[str]:
    """Give each point to the only person, or the only one whose box holds it, and return the names of the rest.

    If the picture has no poses yet, they are added to `poses`: one, or one for each person who stands clearly apart.
    """
    if points and not poses:
        people = _split_at_gaps(points)
        poses += [ImportedPose(image, dict(person)) for person in people]
        return [] if people else list(dict.fromkeys(name for name, _ in points))
    claims: dict[tuple[ImportedPose | None, str], list[PointLabel | PointProposal]] = defaultdict(list)
    for name, point in points:
        around = poses if len(poses) == 1 else [pose for pose in poses if _contains(_extent(pose), point.place)]
        owners = [pose for pose in around if name not in pose.points]
        claims[owners[0] if len(owners) == 1 else None, name].append(point)
    # Two points of one name, with no box to say otherwise, mean that there are two people.
    ambiguous = {pose for (pose, _), claimed in claims.items() if len(claimed) > 1 and pose and not pose.box}
    skipped = []
    for (owner, name), claimed in claims.items():
        if owner and len(claimed) == 1 and owner not in ambiguous:
            owner.points[name] = claimed[0]
        else:
            skipped.append(name)
    return list(dict.fromkeys(skipped))


def assign_loose_boxes(poses: list[ImportedPose], loose_boxes: Sequence[ImportedPose]) -> None:
    """Give each box to the only pose that lacks one and lies mostly in it. Otherwise add it to `poses`."""
    for boxed in loose_boxes:
        inside = [pose for pose in poses if not pose.box and _lies_mostly_in(pose, boxed.box)]
        if len(inside) == 1:
            inside[0].box = boxed.box
            inside[0].is_box_proposed = boxed.is_box_proposed
            inside[0].masks = boxed.masks
        else:
            poses.append(boxed)


def _split_at_gaps(points: Sequence[NamedPoint]) -> list[Sequence[NamedPoint]]:
    """Cut the points into people from left to right. Return none unless the gaps are clear and no name comes twice."""
    ((_, people_count),) = Counter(name for name, _ in points).most_common(1)
    if people_count == 1:
        return [points]
    ordered = sorted(points, key=_find_x)
    gaps = {end: _find_x(ordered[end]) - _find_x(ordered[end - 1]) for end in range(1, len(ordered))}
    widest_first = sorted(gaps, key=gaps.__getitem__, reverse=True)
    cuts, others = widest_first[: people_count - 1], widest_first[people_count - 1 :]
    if others and gaps[cuts[-1]] <= _MIN_GAP_RATIO * gaps[others[0]]:
        return []
    bounds = itertools.pairwise([0, *sorted(cuts), len(ordered)])
    people: list[Sequence[NamedPoint]] = [ordered[start:stop] for start, stop in bounds]
    return people if all(len(dict(person)) == len(person) for person in people) else []


def _find_x(named: NamedPoint) -> float:
    _, point = named
    return point.place[0] if point.place else 0


def _lies_mostly_in(pose: ImportedPose, box: Box | None) -> bool:
    return sum(_contains(box, point.place) for point in pose.points.values()) > len(pose.points) / 2


def _extent(pose: ImportedPose) -> Box | None:
    return pose.box or bounding_box(point.place for point in pose.points.values() if point.place)


def _contains(box: Box | None, point: Point2D | None) -> bool:
    if not (box and point):
        return False
    left, top, right, bottom = box
    x, y = point
    return left <= x <= right and top <= y <= bottom
