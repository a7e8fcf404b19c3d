"""Make poses of the shapes that a CVAT file has in one picture."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from limbwise.core.labels import BODY, Point2D, PointLabel, PointProposal, PointState
from limbwise.core.mask import Mask
from limbwise.io.bundle import ImportBundle
from limbwise.io.formats.coco.pose_masks import add_presence
from limbwise.io.formats.coco.rle import decode_mask
from limbwise.io.formats.cvat import labels
from limbwise.io.formats.cvat.masks import decode_cvat_mask
from limbwise.io.keypoint_layouts import number_keypoints
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.loose_points import NamedPoint, assign_loose_boxes, assign_loose_points
from limbwise.io.safe_read import InvalidDataError, parse_number
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPerson, ImportedPose, ImportedTrack

_OUTLINES = ("box", "polygon", "mask")
_CORNERS = ("xtl", "ytl", "xbr", "ybr")


@dataclass(frozen=True)
class CvatShape:
    """A shape's element, and the <track> that it is in, if any. That then has its label, source and group."""

    element: Element
    track: Element | None = None

    def get(self, name: str) -> str:
        """Return an XML attribute of the shape or of its track, or ""."""
        inherited = "" if self.track is None else self.track.get(name, "")
        return self.element.get(name, inherited).strip()

    @property
    def group(self) -> str:
        """Its group's id, or "" if it is in none."""
        return self.get("group_id").lstrip("0")

    @property
    def is_whole_pose(self) -> bool:
        """Whether it is a skeleton, or a list of points, which is how people were labelled before CVAT had those."""
        return self.element.tag == "skeleton" or (self.element.tag == "points" and ";" in self.get("points"))

    @property
    def fields(self) -> dict[str, str]:
        """The values of the attributes that the task's labels define."""
        return {child.get("name", ""): (child.text or "").strip() for child in self.element.findall("attribute")}


class CvatPoseBuilder:
    """Makes the poses of one task, picture by picture. Shapes that share a group are one person."""

    def __init__(self, bundle: ImportBundle) -> None:
        self._bundle = bundle
        self._tracks: dict[str, tuple[ImportedTrack, ImportedPerson]] = {}

    def build(self, image: ImportedImage, shapes: Sequence[CvatShape]) -> list[ImportedPose]:
        """Return the people in a picture."""
        poses: list[ImportedPose] = []
        loose_boxes = []
        loose_points: list[NamedPoint] = []
        for group in _group_shapes(self._keep_usable(shapes)):
            pose = self._build_pose(image, group)
            if len(group) == 1 and group[0].element.tag == "points" and not group[0].is_whole_pose:
                loose_points += pose.points.items()
            elif pose.points:
                poses.append(pose)
            elif pose.box:
                loose_boxes.append(pose)
        assign_loose_boxes(poses, loose_boxes)
        if unclear := ", ".join(assign_loose_points(image, poses, loose_points)):
            self._bundle.notes.append(
                f"{image.name}: skipped {unclear}: they are in no skeleton or group, so it is unclear whose they are."
            )
        return poses

    def _keep_usable(self, shapes: Sequence[CvatShape]) -> list[CvatShape]:
        usable = []
        for shape in shapes:
            tag = shape.element.tag
            label = shape.get("label")
            is_person = is_person_class(label) or label in (labels.BOX, labels.MASK)
            if _is_set(shape.element, "outside"):
                continue
            if tag in ("skeleton", "points") or (tag in _OUTLINES and is_person):
                usable.append(shape)
                self._bundle.unread_fields |= shape.fields.keys() - {*labels.ATTRIBUTES, ""}
            else:
                self._bundle.skipped["shapes that are neither a point nor a person"] += 1
        return usable

    def _build_pose(self, image: ImportedImage, group: Sequence[CvatShape]) -> ImportedPose:
        pose = ImportedPose(image, {})
        for shape in group:
            if shape.element.tag in _OUTLINES:
                _add_outline(pose, shape)
                continue
            for name, point in self._list_points(shape):
                if pose.points.setdefault(name, point) != point:
                    raise InvalidDataError(f"one of its people has two points called {name!r}")
        fields = group[0].fields
        if key := fields.get(labels.TRACK_ID) or _find_track_key(group):
            pose.track, pose.person = self._tracks.setdefault(key, (ImportedTrack(f"track {key}"), ImportedPerson()))
        flags = [digit == "1" for digit in fields.get(labels.PRESENCE, "")]
        if labels.IS_DECLARED in fields:
            add_presence(pose, flags, is_declared=fields[labels.IS_DECLARED].lower() == "true")
        return pose

    def _list_points(self, shape: CvatShape) -> list[NamedPoint]:
        if shape.element.tag == "skeleton":
            elements = [point for point in shape.element.findall("points") if not _is_set(point, "outside")]
            named = [(one.get("label", "").strip(), _parse_places(one)[0], one) for one in elements]
            order = [point.get("label", "").strip() for point in shape.element.findall("points")]
        else:
            places = _parse_places(shape.element)
            order = list(number_keypoints(len(places))) if shape.is_whole_pose else [shape.get("label")]
            named = [(name, place, shape.element) for name, place in zip(order, places, strict=True)]
        if shape.is_whole_pose and len(order) > len(self._bundle.keypoint_names):
            self._bundle.keypoint_names = order
        return [(name, _make_point(place, element, shape)) for name, place, element in named]


def _group_shapes(shapes: Sequence[CvatShape]) -> list[list[CvatShape]]:
    """Return each person's shapes, with the skeleton first. A group of several skeletons is a group of people."""
    by_group = defaultdict(list)
    for shape in sorted(shapes, key=lambda shape: not shape.is_whole_pose):
        by_group[shape.group].append(shape)
    groups = []
    for key, members in by_group.items():
        if key and sum(shape.is_whole_pose for shape in members) <= 1:
            groups.append(members)
        else:
            groups += [[shape] for shape in members]
    return groups


def _find_track_key(group: Sequence[CvatShape]) -> str | None:
    first = group[0]
    if first.track is None or not first.track.get("id"):
        return None
    return first.track.get("id") if first.is_whole_pose or not first.group else f"of group {first.group}"


def _is_set(element: Element, flag: str) -> bool:
    return element.get(flag, "").strip().lower() in ("1", "true")


def _parse_places(element: Element) -> list[Point2D]:
    pairs = [pair.split(",") for pair in element.get("points", "").split(";")]
    if any(len(pair) != 2 for pair in pairs):
        raise InvalidDataError(f"the points of its {element.get('label', element.tag)!r} are not pairs of x and y")
    return [(parse_number(x), parse_number(y)) for x, y in pairs]


def _find_model(element: Element, shape: CvatShape) -> str | None:
    """Return what made a shape or one of its points, unless a person did."""
    if element.get("keyframe", "1").strip().lower() in ("0", "false"):
        return "CVAT's interpolation"
    return "CVAT" if element.get("source", shape.get("source")).lower() == "auto" else None


def _make_point(place: Point2D, element: Element, shape: CvatShape) -> PointLabel | PointProposal:
    if model := _find_model(element, shape):
        return PointProposal(place, _parse_score(shape), 1, model)
    is_occluded = _is_set(element, "occluded")
    return PointLabel(PointState.OCCLUDED if is_occluded else PointState.VISIBLE, place, NO_PROVENANCE)


def _parse_score(shape: CvatShape) -> float:
    return min(max(parse_number(shape.get("score") or 1), 0), 1)


def _add_outline(pose: ImportedPose, shape: CvatShape) -> None:
    element = shape.element
    model = _find_model(element, shape)
    if element.tag == "box":
        left, top, right, bottom = (parse_number(element.get(corner, "")) for corner in _CORNERS)
        if left < right and top < bottom:
            pose.box = left, top, right, bottom
            pose.is_box_proposed = model is not None
        return
    if pose.image.size is None:
        raise InvalidDataError("it has a mask, and does not give the picture's size")
    if element.tag == "mask":
        whole = decode_cvat_mask(element.attrib)
        width, height = pose.image.size
        inside = whole.bitmap[: max(height - whole.top, 0), : max(width - whole.left, 0)]
        added = Mask.from_bitmap(inside, whole.left, whole.top)
    else:
        added = decode_mask([[value for place in _parse_places(element) for value in place]], pose.image.size)
    if mask := Mask.union([*(Mask.from_bytes(packed) for packed, _ in pose.masks.values()), added]):
        pose.masks[BODY] = mask.to_bytes(), (_parse_score(shape), model) if model else NO_PROVENANCE
        if pose.box is None:
            pose.box = mask.box
            pose.is_box_proposed = model is not None
