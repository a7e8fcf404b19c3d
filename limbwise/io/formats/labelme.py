"""Read and write labelme's and X-AnyLabeling's format: a JSON file of shapes beside each image. One form suits both."""

import base64
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import yaml

from limbwise.core.labels import BODY, Point2D, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.mask import Mask
from limbwise.core.pose import Point, Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, normalise_name
from limbwise.io.bundle import ODD_POINTS, ImportBundle, normalise_id, parse_size
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.coco.pose_masks import add_presence, presence_flags
from limbwise.io.formats.coco.rle import decode_mask
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.loose_points import NamedPoint, assign_loose_boxes, assign_loose_points
from limbwise.io.numbered_names import parse_numbered_names, split_number
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import (
    Flag,
    InvalidDataError,
    Number,
    Scalar,
    convert,
    parse_errors,
    parse_number,
    parse_text,
)
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPerson, ImportedPose, ImportedTrack

_MODEL = "x-anylabeling"
"""Its files do not say which of its models made a shape."""


class LabelmeWriter(FormatWriter):
    """A rectangle and a group of points for each person, and X-AnyLabeling's list of classes."""

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path beside the image's labels."""
        return self.out / frame.split / frame.name

    def add(self, frame: ExportFrame) -> None:
        """Write the frame's file."""
        shapes = [shape for pose in frame.poses for shape in _build_shapes(frame, pose)]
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


def _build_shapes(frame: ExportFrame, pose: Pose) -> list[dict[str, Any]]:
    """A person's group is their track's id, so it is the same in every frame. Only what a model made has a score."""
    group = pose.track.id
    left, top, right, bottom = frame.box(pose)
    person: dict[str, Any] = {
        "track_id": None if pose.track.loose else pose.track.id,
        "presence": presence_flags(pose.track),
        "anatomy_declared": pose.track.anatomy.declared,
    }
    points = [pose.points[name] for name in pose.placed]
    if points and not any(point.is_label for point in points):
        person["score"] = round(sum(point.score for point in points) / len(points), 4)
    shapes = [_build_shape("person", "rectangle", [(left, top), (right, bottom)], group) | person]
    for name, place in pose.placed.items():
        shapes.append(_build_shape(name, "point", [place], group) | _describe_point(pose.points[name]))
    return shapes


def _describe_point(point: Point) -> dict[str, Any]:
    fields: dict[str, Any] = {"difficult": point.state is PointState.OCCLUDED}
    if isinstance(point.source, PointProposal):
        fields |= {"score": point.source.score, "model": point.source.model}
    return fields


def _build_shape(label: str, kind: str, points: list[Point2D], group: int) -> dict[str, Any]:
    return {"label": label, "points": points, "group_id": group, "description": "", "shape_type": kind, "flags": {}}


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[Any]
    flags: Any = None
    description: Any = None
    image_path: Scalar | None = None
    image_data: str | None = None
    image_width: Number | None = None
    image_height: Number | None = None


class _Shape(msgspec.Struct):
    label: Scalar
    points: list[tuple[float | None, float | None]]
    shape_type: str | None = None
    group_id: Scalar | None = None
    difficult: Flag | None = None
    flags: dict[str, Any] | list[Any] | None = None
    score: float | None = None
    description: Any = None
    attributes: Any = None
    # Only our own files have the rest.
    model: Scalar | None = None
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
    def corners(self) -> list[Point2D]:
        """Its points, or none if any of them is null or NaN."""
        given = (value for point in self.points for value in point if value is not None)
        values = [parse_number(value) for value in given if not math.isnan(value)]
        return list(zip(values[::2], values[1::2], strict=True)) if len(values) == 2 * len(self.points) else []

    @property
    def proposed_by(self) -> tuple[float, str] | None:
        """Its score and model, if a model made it."""
        if self.score is None or math.isnan(self.score):
            return None
        return min(max(self.score, 0), 1), parse_text(self.model or _MODEL)

    def to_point(self) -> PointLabel | PointProposal:
        if proposed_by := self.proposed_by:
            score, model = proposed_by
            return PointProposal(self.corners[0], score, 1, model)
        is_occluded = self.difficult or (isinstance(self.flags, dict) and self.flags.get("occluded"))
        return PointLabel(PointState.OCCLUDED if is_occluded else PointState.VISIBLE, self.corners[0], NO_PROVENANCE)


class LabelmeReader(FormatReader):
    """A group of shapes is one person in one image. Whether its number follows them is decided later."""

    description = "labelme, X-AnyLabeling"
    suffixes = (".json",)

    def __init__(self, bundle: ImportBundle, chosen: Path, files: Sequence[Path]) -> None:
        super().__init__(bundle, chosen, files)
        self._poses: list[ImportedPose] = []
        self._tracks: dict[tuple[Path, str], tuple[ImportedTrack, ImportedPerson]] = {}
        """By folder and track id."""
        self._tracked_groups: set[tuple[Path, str]] = set()
        """Those of them whose shapes have that id as their group too."""

    def recognises(self, file: LabelFile) -> bool:
        """Look for a list of shapes."""
        return isinstance(file.json, dict) and "shapes" in file.json

    def read(self, file: LabelFile) -> None:
        """Gather one image's poses."""
        self.bundle.kind = "labelme or X-AnyLabeling"
        groups: dict[str, ImportedPose] = {}
        loose_boxes: list[ImportedPose] = []
        loose_points: list[NamedPoint] = []
        with parse_errors(file.path, "a labelme file") as cursor:
            document = convert(file.json, _Document)
            image = _parse_image(document, file.path)
            self._list_unread(document)
            shapes = {}
            for number, entry in enumerate(document.shapes, 1):
                cursor.place = f"shape {number}"
                shape = convert(entry, _Shape)
                if self._is_usable(shape):
                    shapes[cursor.place] = shape
            _group_by_numbered_names(list(shapes.values()))
            for place, shape in shapes.items():
                cursor.place = place
                self._list_unread(shape)
                if shape.group is not None:
                    self._add_shape(groups.setdefault(shape.group, ImportedPose(image, {}, group=shape.group)), shape)
                elif shape.is_person:
                    loose_boxes.append(ImportedPose(image, {}))
                    self._add_shape(loose_boxes[-1], shape)
                else:
                    loose_points.append((shape.name, shape.to_point()))
        poses = list(groups.values())
        assign_loose_boxes(poses, loose_boxes)
        if skipped := ", ".join(assign_loose_points(image, poses, loose_points)):
            self.bundle.notes.append(
                f"{file.path.name}: skipped {skipped}: with no group_id, it is unclear whose they are."
            )
        self._poses += poses

    def finish(self) -> None:
        """Add all the files as one set of labels. Shapes that were added to our own export join their group's track."""
        for pose in self._poses:
            key = pose.image.listed_in.parent, pose.group or ""
            if not pose.track and key in self._tracked_groups:
                pose.track, pose.person = self._tracks[key]
        if self._poses:
            self.bundle.parts.append(self._poses)

    def _is_usable(self, shape: _Shape) -> bool:
        """Say whether a shape is a point or a person, and count it if it is not."""
        if not (shape.kind == "point" or shape.is_person):
            self.bundle.skipped["shapes that are neither a point nor a person"] += 1
            return False
        if not shape.corners:
            self.bundle.skipped["people's outlines with no position" if shape.is_person else ODD_POINTS] += 1
            return False
        return True

    def _list_unread(self, entry: _Document | _Shape) -> None:
        flags = entry.flags if isinstance(entry.flags, dict) else {}
        fields = {f"flags.{name}": value for name, value in flags.items() if name != "occluded"}
        fields["description"] = entry.description
        if isinstance(entry, _Shape):
            fields["attributes"] = entry.attributes
        self.bundle.unread_fields.update(parse_text(name) for name, value in fields.items() if value)

    def _add_shape(self, pose: ImportedPose, shape: _Shape) -> None:
        if shape.kind == "point":
            point = shape.to_point()
            if pose.points.setdefault(shape.name, point) != point:
                raise InvalidDataError(f"group {shape.group} has two points called {shape.name!r}")
            return
        _add_outline(pose, shape)
        if shape.presence:  # Our own export says in `track_id` whether this is a track.
            pose.group = None
        if shape.track_id is not None:
            key = pose.image.listed_in.parent, normalise_id(shape.track_id)
            new = ImportedTrack(f"track {parse_text(shape.track_id)}"), ImportedPerson()
            pose.track, pose.person = self._tracks.setdefault(key, new)
            if shape.group == normalise_id(shape.track_id):
                self._tracked_groups.add(key)
        add_presence(pose, shape.presence, is_declared=bool(shape.anatomy_declared))


def _group_by_numbered_names(shapes: Sequence[_Shape]) -> None:
    """Put ungrouped shapes such as `nose_2` and `person_2` in group 2, unless the file has such a group already."""
    loose = [shape for shape in shapes if shape.group is None]
    numbered = parse_numbered_names([shape.name for shape in loose if shape.kind == "point"])
    people = {person for _, person in numbered.values() if person} - {shape.group for shape in shapes}
    for shape in loose:
        name, person = (split_number(shape.name) if shape.is_person else numbered.get(shape.name)) or ("", None)
        if person in people:
            shape.label = name
            shape.group_id = person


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
    corners = shape.corners
    if shape.kind == "rectangle" or not pose.box:
        xs, ys = zip(*corners, strict=True)
        pose.box = (min(xs), min(ys), max(xs), max(ys)) if min(xs) < max(xs) and min(ys) < max(ys) else None
        pose.is_box_proposed = shape.proposed_by is not None
    if shape.kind == "polygon" and pose.image.size:
        polygon = decode_mask([[value for corner in corners for value in corner]], pose.image.size)
        earlier = [Mask.from_bytes(packed) for packed, _ in pose.masks.values()]
        if mask := Mask.union([*earlier, polygon]):
            source: Provenance | tuple[float, str] = shape.proposed_by or NO_PROVENANCE
            pose.masks[BODY] = mask.to_bytes(), source


FORMAT = FormatSpec(
    name="labelme",
    title="X-AnyLabeling or labelme",
    other_names=("x-anylabeling",),
    export=ExportSpec(
        description="A file beside each picture.", folder_writer=LabelmeWriter, images=ImageUse.BY_DEFAULT
    ),
    reader=LabelmeReader,
)
