"""Read and write labelme's and X-AnyLabeling's format: a JSON file of shapes beside each image. One form suits both."""

import base64
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import yaml

from limbwise.arrays import Box
from limbwise.core.labels import BODY, Point2D, PointLabel, PointState
from limbwise.core.mask import Mask
from limbwise.core.pose import bounding_box
from limbwise.core.skeleton import BENCHMARK_SKELETON, normalise_name
from limbwise.io.bundle import ImportBundle, normalise_id, parse_size
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.coco.pose_masks import add_presence, presence_flags
from limbwise.io.formats.coco.rle import decode_mask
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import Flag, InvalidDataError, Number, Scalar, convert, parse_errors, parse_text
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPerson, ImportedPose, ImportedTrack

_NamedLabel = tuple[str, PointLabel]


class LabelmeWriter(FormatWriter):
    """A rectangle and a group of points for each person, and X-AnyLabeling's list of classes."""

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path beside the image's labels."""
        return self.out / frame.split / frame.name

    def add(self, frame: ExportFrame) -> None:
        """Write the frame's file."""
        shapes = []
        for group, pose in enumerate(frame.poses):
            left, top, right, bottom = frame.box(pose)
            person = {
                "track_id": None if pose.track.loose else pose.track.id,
                "presence": presence_flags(pose.track),
                "anatomy_declared": pose.track.anatomy.declared,
            }
            shapes.append(_build_shape("person", "rectangle", [(left, top), (right, bottom)], group) | person)
            for name, place in pose.placed.items():
                is_occluded = pose.state(name) is PointState.OCCLUDED
                shapes.append(_build_shape(name, "point", [place], group) | {"difficult": is_occluded})
        width, height = frame.size
        image = self.image_path(frame)
        document: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": image.name,
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        self.write(image.with_suffix(".json"), json.dumps(document))

    def finish(self, summary: ExportSummary) -> None:
        """Write the list of classes."""
        classes = {"has_visible": True, "classes": {"person": list(BENCHMARK_SKELETON)}}
        self.write(self.out / "pose_classes.yaml", yaml.safe_dump(classes, sort_keys=False))


def _build_shape(label: str, kind: str, points: list[Point2D], group: int) -> dict[str, Any]:
    return {"label": label, "points": points, "group_id": group, "description": "", "shape_type": kind, "flags": {}}


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[Any]
    image_path: Scalar | None = None
    image_data: str | None = None
    image_width: Number | None = None
    image_height: Number | None = None


class _Shape(msgspec.Struct):
    label: Scalar
    points: list[tuple[Number, Number]]
    shape_type: str | None = None
    group_id: Scalar | None = None
    difficult: Flag | None = None
    flags: dict[str, Any] | list[Any] | None = None
    # Only our own files have the rest.
    track_id: Scalar | None = None
    presence: list[Flag] | None = None
    anatomy_declared: Flag | None = True

    @property
    def name(self) -> str:
        return parse_text(self.label).strip()

    @property
    def kind(self) -> str:
        return normalise_name(self.shape_type or "polygon")

    @property
    def group(self) -> str | None:
        return None if self.group_id is None or self.group_id == "" else normalise_id(self.group_id)

    @property
    def is_person(self) -> bool:
        return self.kind in ("rectangle", "polygon") and is_person_class(normalise_name(self.name).rstrip("0123456789"))

    @property
    def point_label(self) -> PointLabel:
        is_occluded = self.difficult or (isinstance(self.flags, dict) and self.flags.get("occluded"))
        return PointLabel(PointState.OCCLUDED if is_occluded else PointState.VISIBLE, self.points[0], NO_PROVENANCE)


class LabelmeReader(FormatReader):
    """A group of shapes is one person in one image. Only files that we wrote say who that is across images."""

    description = "labelme, X-AnyLabeling"
    suffixes = (".json",)

    def __init__(self, bundle: ImportBundle, chosen: Path, files: Sequence[Path]) -> None:
        super().__init__(bundle, chosen, files)
        self._poses: list[ImportedPose] = []
        self._tracks: dict[tuple[Path, str], tuple[ImportedTrack, ImportedPerson]] = {}
        """By folder and track id."""

    def recognises(self, file: LabelFile) -> bool:
        """Look for a list of shapes."""
        return isinstance(file.json, dict) and "shapes" in file.json

    def read(self, file: LabelFile) -> None:
        """Gather one image's poses."""
        self.bundle.kind = "labelme or X-AnyLabeling"
        groups: dict[str, ImportedPose] = {}
        loose_boxes: list[ImportedPose] = []
        loose_points: list[_NamedLabel] = []
        with parse_errors(file.path, "a labelme file") as cursor:
            document = convert(file.json, _Document)
            image = _parse_image(document, file.path)
            for number, entry in enumerate(document.shapes, 1):
                cursor.place = f"shape {number}"
                shape = convert(entry, _Shape)
                if not shape.points or not (shape.kind == "point" or shape.is_person):
                    self.bundle.skipped["shapes that are neither a point nor a person"] += 1
                elif shape.group is not None:
                    self._add_shape(groups.setdefault(shape.group, ImportedPose(image, {})), shape)
                elif shape.is_person:
                    loose_boxes.append(ImportedPose(image, {}))
                    self._add_shape(loose_boxes[-1], shape)
                else:
                    loose_points.append((shape.name, shape.point_label))
        poses = _assign_loose_boxes(list(groups.values()), loose_boxes)
        if loose_points and not poses:
            poses = [ImportedPose(image, {})]
        if skipped := ", ".join(_assign_loose_points(poses, loose_points)):
            self.bundle.notes.append(
                f"{file.path.name}: skipped {skipped}: with no group_id, it is unclear whose they are."
            )
        self._poses += poses

    def finish(self) -> None:
        """Add all the files as one set of labels."""
        if self._poses:
            self.bundle.parts.append(self._poses)

    def _add_shape(self, pose: ImportedPose, shape: _Shape) -> None:
        if shape.kind == "point":
            if pose.points.setdefault(shape.name, shape.point_label) != shape.point_label:
                raise InvalidDataError(f"group {shape.group} has two points called {shape.name!r}")
            return
        _add_outline(pose, shape)
        if shape.track_id is not None:
            key = pose.image.listed_in.parent, normalise_id(shape.track_id)
            new = ImportedTrack(f"track {parse_text(shape.track_id)}"), ImportedPerson()
            pose.track, pose.person = self._tracks.setdefault(key, new)
        add_presence(pose, shape.presence, is_declared=bool(shape.anatomy_declared))


def _parse_image(document: _Document, path: Path) -> ImportedImage:
    name = parse_text(document.image_path or f"{path.stem}.jpg")
    image = ImportedImage(name, path, parse_size(document.image_width, document.image_height, path))
    if document.image_data:
        try:
            image.embedded = base64.b64decode(document.image_data)
        except ValueError as error:
            raise InvalidDataError(f"its imageData is not base64: {error}") from error
    return image


def _add_outline(pose: ImportedPose, shape: _Shape) -> None:
    """Take a rectangle as the pose's box. A polygon adds to its mask, and gives a box only if there is none."""
    if shape.kind == "rectangle" or not pose.box:
        xs, ys = zip(*shape.points, strict=True)
        pose.box = (min(xs), min(ys), max(xs), max(ys)) if min(xs) < max(xs) and min(ys) < max(ys) else None
    if shape.kind == "polygon" and pose.image.size:
        polygon = decode_mask([[value for point in shape.points for value in point]], pose.image.size)
        earlier = [Mask.from_bytes(packed) for packed, _ in pose.masks.values()]
        if mask := Mask.union([*earlier, polygon]):
            pose.masks[BODY] = mask.to_bytes(), NO_PROVENANCE


def _assign_loose_boxes(poses: list[ImportedPose], loose_boxes: list[ImportedPose]) -> list[ImportedPose]:
    """Give a box with no group to the only group that lacks one and lies mostly in it. Otherwise it is a new pose."""
    for boxed in loose_boxes:
        inside = [pose for pose in poses if not pose.box and _lies_mostly_in(pose, boxed.box)]
        if len(inside) == 1:
            inside[0].box = boxed.box
            inside[0].masks = boxed.masks
        else:
            poses.append(boxed)
    return poses


def _assign_loose_points(poses: list[ImportedPose], loose_points: list[_NamedLabel]) -> list[str]:
    """Give a point with no group to the only person, or the only one whose box holds it. Return the others' names."""
    claims: dict[tuple[ImportedPose | None, str], list[PointLabel]] = defaultdict(list)
    for name, label in loose_points:
        around = poses if len(poses) == 1 else [pose for pose in poses if _contains(_extent(pose), label.place)]
        owners = [pose for pose in around if name not in pose.points]
        claims[owners[0] if len(owners) == 1 else None, name].append(label)
    # Two points of one name, with no box to say otherwise, mean that there are two people.
    ambiguous = {pose for (pose, _), labels in claims.items() if len(labels) > 1 and pose and not pose.box}
    skipped = []
    for (owner, name), labels in claims.items():
        if owner and len(labels) == 1 and owner not in ambiguous:
            owner.points[name] = labels[0]
        else:
            skipped.append(name)
    return list(dict.fromkeys(skipped))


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


FORMAT = FormatSpec(
    name="labelme",
    title="X-AnyLabeling or labelme",
    other_names=("x-anylabeling",),
    export=ExportSpec(
        description="A file beside each picture.", folder_writer=LabelmeWriter, images=ImageUse.BY_DEFAULT
    ),
    reader=LabelmeReader,
)
