"""Gather poses from COCO that has one object for each point, as tools with no notion of a skeleton write it."""

from collections import defaultdict

from limbwise.core.labels import Point2D
from limbwise.io.bundle import VISIBLE, ImportBundle, Triple, make_triple
from limbwise.io.formats.coco.schema import CocoAnnotation, CocoCategory
from limbwise.io.keypoint_names import has_no_counterpart, is_person_class, match_imported_name
from limbwise.io.loose_points import NamedPoint, assign_loose_boxes, assign_loose_points
from limbwise.io.numbered_names import split_number
from limbwise.io.safe_read import Number, convert, parse_text
from limbwise.store.edits.imported import ImportedImage, ImportedPose

_MAX_POINT_PIXELS = 2


def parse_point_object(annotation: CocoAnnotation, category: CocoCategory) -> Triple | None:
    """Return the point that an annotation is, under its category's name, or None if it is more than a point."""
    name = parse_text(category.name or "").strip()
    if is_person_class(name) or len(category.keypoints or ()) > 1 or not name:
        return None
    values = annotation.keypoint_values
    if len(values) > 3:
        return None
    if len(values) >= 2:
        x, y, *v = values
        own_names = [own for own in category.keypoint_names() if match_imported_name(own)]
        return make_triple(name if _is_keypoint(name) or not own_names else own_names[0], x, y, next(iter(v), None))
    place = _find_place(annotation, is_keypoint=_is_keypoint(name))
    return Triple(name, *place, annotation.cvat_visibility or VISIBLE) if place else None


class PointObjects:
    """The single points of one file, by their image and by whose they are, if the file says."""

    def __init__(self) -> None:
        self._loose: dict[ImportedImage, list[NamedPoint]] = defaultdict(list)
        self._grouped: dict[tuple[ImportedImage, object], ImportedPose] = {}

    def add(self, point: ImportedPose, owner: object) -> None:
        """Add a pose of one point. `owner` is whatever its person's other points share, or None."""
        if owner is None:
            self._loose[point.image] += point.points.items()
            return
        pose = self._grouped.setdefault((point.image, owner), point)
        if pose is not point and pose.points.keys() & point.points.keys():
            self._loose[point.image] += point.points.items()
        else:
            pose.points |= point.points

    def join(self, poses: list[ImportedPose], bundle: ImportBundle) -> list[ImportedPose]:
        """Return the file's other poses together with these points. A person who is only a box may get them."""
        if not (self._loose or self._grouped):
            return poses
        by_image: dict[ImportedImage, list[ImportedPose]] = defaultdict(list)
        for pose in poses:
            by_image[pose.image].append(pose)
        self._join_groups(by_image)
        for image, points in self._loose.items():
            before = sum(len(pose.points) for pose in by_image[image])
            assign_loose_points(image, by_image[image], points)
            taken = sum(len(pose.points) for pose in by_image[image]) - before
            bundle.skipped["points of which it is unclear whose they are"] += len(points) - taken
        return [pose for in_image in by_image.values() for pose in in_image]

    def _join_groups(self, by_image: dict[ImportedImage, list[ImportedPose]]) -> None:
        unboxed: dict[ImportedImage, list[ImportedPose]] = defaultdict(list)
        for (image, owner), grouped in self._grouped.items():
            same = [pose for pose in by_image[image] if owner in (pose.track, pose.group)]
            if same:
                same[0].points = grouped.points | same[0].points
            else:
                unboxed[image].append(grouped)
        for image, grouped_poses in unboxed.items():
            boxes = [pose for pose in by_image[image] if not (pose.points or pose.track or pose.group)]
            assign_loose_boxes(grouped_poses, boxes)
            by_image[image] = [pose for pose in by_image[image] if pose not in boxes] + grouped_poses


def _is_keypoint(name: str) -> bool:
    bare, _ = split_number(name) or (name, "")
    return bool(match_imported_name(bare)) or has_no_counterpart(bare)


def _find_place(annotation: CocoAnnotation, *, is_keypoint: bool) -> Point2D | None:
    """A point is a polygon of one corner, a box of about a pixel, or the middle of a box named as a keypoint."""
    match annotation.segmentation:
        case [[_, _] as corner] | ([int() | float(), _] as corner):
            return convert(corner, tuple[Number, Number])
    bbox = annotation.checked_bbox()
    if not bbox:
        return None
    left, top, width, height = bbox
    if max(width, height) <= 1:
        return left, top
    return (left + width / 2, top + height / 2) if is_keypoint or max(width, height) <= _MAX_POINT_PIXELS else None
