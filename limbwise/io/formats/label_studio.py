"""Read Label Studio's JSON export: tasks, each with a picture and the regions that people or models drew on it."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import msgspec

from limbwise.arrays import Box
from limbwise.core.labels import BODY, Point2D, PointLabel, PointProposal, PointState
from limbwise.core.skeleton import normalise_name
from limbwise.io.bundle import ImportBundle, parse_size
from limbwise.io.format_spec import FormatSpec
from limbwise.io.formats.coco.rle import decode_mask
from limbwise.io.image_files import ImageFileFinder
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.loose_points import NamedPoint, assign_loose_boxes, assign_loose_points
from limbwise.io.named_videos import NamedVideo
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
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPose
from limbwise.video.images import IMAGE_SUFFIXES, read_image_size

_PERCENT = 100
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
"""Label Studio puts this before the name of each file that is uploaded to it."""
_SHAPES = ("keypoint", "rectangle", "polygon")
_DESCRIPTIONS = ("labels", "choices")
"""The types of result that only say more about a shape with the same id."""


class _Value(msgspec.Struct):
    """Positions and sizes are percentages of the picture's width and height."""

    x: float | None = None
    y: float | None = None
    width: Number | None = None
    height: Number | None = None
    rotation: Number | None = None
    points: list[tuple[Number, Number]] = []
    keypointlabels: list[Scalar] = []
    rectanglelabels: list[Scalar] = []
    polygonlabels: list[Scalar] = []
    labels: list[Scalar] = []
    choices: list[Scalar] = []

    @property
    def words(self) -> list[str]:
        lists = self.keypointlabels, self.rectanglelabels, self.polygonlabels, self.labels, self.choices
        return [parse_text(word).strip() for words in lists for word in words]


class _Result(msgspec.Struct):
    type: str
    id: Scalar | None = None
    parent_id: Scalar | None = msgspec.field(default=None, name="parentID")
    from_id: Scalar | None = None
    to_id: Scalar | None = None
    original_width: Number | None = None
    original_height: Number | None = None
    score: Number | None = None
    value: dict[str, Any] = {}


class _Annotation(msgspec.Struct):
    result: list[_Result] | None = None
    was_cancelled: Flag | None = None
    ground_truth: Flag | None = None
    updated_at: Scalar | None = None
    score: Number | None = None
    model_version: Scalar | None = None


class _VideoFrame(msgspec.Struct):
    """What SLEAP's export has in place of a picture."""

    filename: str
    frame_idx: int


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] | None = None
    completions: list[_Annotation] | None = None
    """As annotations were called before version 1."""
    predictions: list[_Annotation] | None = None
    meta: dict[str, Any] | None = None


@dataclass(eq=False)
class _Region:
    shape: str
    result: _Result
    value: _Value
    words: list[str]


class LabelStudioReader(FormatReader):
    """Points are one person's if they lie under one region in the outliner, or are joined by relations."""

    description = "Label Studio"
    suffixes = (".json",)

    def __init__(self, bundle: ImportBundle, chosen: Path, files: Sequence[Path]) -> None:
        super().__init__(bundle, chosen, files)
        self._finder = ImageFileFinder()
        self._videos: dict[str, NamedVideo] = {}

    def recognises(self, file: LabelFile) -> bool:
        """Look for tasks: each has data, and annotations or predictions."""
        first = next(iter(_list_tasks(file.json)), None)
        kinds = {"annotations", "completions", "predictions"}
        return isinstance(first, dict) and "data" in first and bool(kinds & first.keys())

    def read(self, file: LabelFile) -> None:
        """Add the poses of each task's best annotation, or else of its last prediction."""
        self.bundle.kind = "Label Studio"
        poses = []
        with parse_errors(file.path, "a Label Studio export") as cursor:
            tasks = []
            for number, entry in enumerate(_list_tasks(file.json), 1):
                cursor.place = f"task {number}"
                tasks.append(convert(entry, _Task))
                self._add_video(tasks[-1], file.path)
            for number, task in enumerate(tasks, 1):
                cursor.place = f"task {number}"
                poses += self._read_task(task, file.path)
        self.bundle.parts.append(poses)

    def _add_video(self, task: _Task, path: Path) -> None:
        if (frame := _find_video_frame(task)) and frame.filename not in self._videos:
            self._videos[frame.filename] = NamedVideo(self.bundle, path, parse_text(frame.filename))
            for video in self._videos.values():
                video.is_one_of_several = len(self._videos) > 1

    def _read_task(self, task: _Task, path: Path) -> list[ImportedPose]:
        skipped = self.bundle.skipped
        given = task.annotations or task.completions or []
        annotations = [annotation for annotation in given if not annotation.was_cancelled]
        predictions = task.predictions or []
        skipped["annotations that were cancelled"] += len(given) - len(annotations)
        skipped["earlier annotations of the same picture"] += max(len(annotations) - 1, 0)
        skipped["predictions that an annotation or a later one replaces"] += len(
            predictions[: None if annotations else -1]
        )
        if annotations:
            chosen = max(reversed(annotations), key=lambda one: (bool(one.ground_truth), str(one.updated_at or "")))
        elif predictions:
            chosen = predictions[-1]
        else:
            return []
        regions = self._collect_regions(chosen.result or [])
        if not regions:
            return []
        image = self._find_image(task, regions, path)
        if image.size is None:
            raise InvalidDataError(f"it gives no original_width and original_height, and {image.name} is missing")
        model = None if annotations else parse_text(chosen.model_version or "Label Studio")
        return _PoseBuilder(self.bundle, image, image.size, chosen, model).build(regions)

    def _collect_regions(self, results: Sequence[_Result]) -> list[_Region]:
        regions = []
        descriptions: dict[object, list[str]] = defaultdict(list)
        for result in results:
            kind = normalise_name(parse_text(result.type))
            if (shape := kind.removesuffix("labels")) in _SHAPES:
                value = convert(result.value, _Value)
                regions.append(_Region(shape, result, value, value.words))
            elif kind in _DESCRIPTIONS and ("x" in result.value or "points" in result.value):
                descriptions[result.id] += convert(result.value, _Value).words
            elif kind != "relation":
                self.bundle.skipped[f"results of the type {kind!r}"] += 1
        for region in regions:
            region.words += descriptions[region.result.id]
        return regions

    def _find_image(self, task: _Task, regions: Sequence[_Region], path: Path) -> ImportedImage:
        sizes = (parse_size(one.result.original_width, one.result.original_height, path) for one in regions)
        size = next(filter(None, sizes), None)
        if frame := _find_video_frame(task):
            image = self._videos[frame.filename].frame(frame.frame_idx)
            image.size = image.size or size
            return image
        names = _list_picture_names(task.data)
        for name in names:
            if file := self._finder.find(name, path):
                return ImportedImage(name, path, size or read_image_size(file))
        return ImportedImage(names[0], path, size)


@dataclass(frozen=True)
class _PoseBuilder:
    """Makes poses of one annotation's regions. With a `model`, they are its proposals."""

    bundle: ImportBundle
    image: ImportedImage
    size: tuple[int, int]
    annotation: _Annotation
    model: str | None

    def build(self, regions: Sequence[_Region]) -> list[ImportedPose]:
        poses: list[ImportedPose] = []
        loose_boxes = []
        loose_points: list[NamedPoint] = []
        for group in _group_regions(regions, self.annotation.result or []):
            points = [point for region in group if region.shape == "keypoint" and (point := self._parse_point(region))]
            pose = ImportedPose(self.image, dict(points))
            outlines = [region for region in group if region.shape != "keypoint"]
            if len(group) == 1 and not outlines:
                loose_points += points
                continue
            if len(pose.points) < len(points):
                raise InvalidDataError("one of its people has two points of the same name")
            for region in outlines:
                if points or any(map(is_person_class, region.words)):
                    self._add_outline(pose, region)
                else:
                    self.bundle.skipped["shapes that are neither a point nor a person"] += 1
            if points:
                poses.append(pose)
            elif pose.box:
                loose_boxes.append(pose)
        assign_loose_boxes(poses, loose_boxes)
        if unclear := ", ".join(assign_loose_points(self.image, poses, loose_points)):
            self.bundle.notes.append(
                f"{self.image.name}: skipped {unclear}: under no person's box, it is unclear whose they are."
            )
        return poses

    def _parse_point(self, region: _Region) -> NamedPoint | None:
        x, y = region.value.x, region.value.y
        names = [word for word in region.words if normalise_name(word) not in ("occluded", "visible")]
        if not names or x is None or y is None or math.isnan(x + y):
            self.bundle.skipped["points with no name or no position"] += 1
            return None
        place = self._to_pixels((x, y))
        if self.model:
            scores = (score for score in (region.result.score, self.annotation.score) if score is not None)
            return names[0], PointProposal(place, min(max(next(scores, 1), 0), 1), 1, self.model)
        is_occluded = "occluded" in map(normalise_name, region.words)
        return names[0], PointLabel(PointState.OCCLUDED if is_occluded else PointState.VISIBLE, place, NO_PROVENANCE)

    def _add_outline(self, pose: ImportedPose, region: _Region) -> None:
        if region.shape == "rectangle":
            corners = self._list_corners(region.value)
        else:
            corners = [self._to_pixels(corner) for corner in region.value.points]
            if mask := decode_mask([[value for corner in corners for value in corner]], self.size):
                pose.masks[BODY] = mask.to_bytes(), (1, self.model) if self.model else NO_PROVENANCE
        if region.shape == "rectangle" or not pose.box:
            pose.box = _enclose(corners)
            pose.is_box_proposed = self.model is not None

    def _list_corners(self, value: _Value) -> list[Point2D]:
        """A rectangle is turned clockwise about its top left corner."""
        left, top = self._to_pixels((value.x or 0, value.y or 0))
        width, height = self._to_pixels((value.width or 0, value.height or 0))
        cos, sin = math.cos(math.radians(value.rotation or 0)), math.sin(math.radians(value.rotation or 0))
        return [(left + x * cos - y * sin, top + x * sin + y * cos) for x in (0, width) for y in (0, height)]

    def _to_pixels(self, percentages: Point2D) -> Point2D:
        x, y = map(parse_number, percentages)
        width, height = self.size
        return round(x * width / _PERCENT, 6), round(y * height / _PERCENT, 6)


def _list_tasks(document: Any) -> list[Any]:
    """A storage's export has a file for each annotation, with its task inside it."""
    if isinstance(document, dict) and "result" in document and isinstance(document.get("task"), dict):
        return [document["task"] | {"annotations": [document], "predictions": []}]
    return document if isinstance(document, list) else [document]


def _find_video_frame(task: _Task) -> _VideoFrame | None:
    return convert(task.meta["video"], _VideoFrame) if task.meta and isinstance(task.meta.get("video"), dict) else None


def _list_picture_names(data: dict[str, Any]) -> list[str]:
    """Return what the task's picture may be called here, the likeliest first. Nothing is downloaded."""
    texts = [parse_text(value) for value in data.values() if isinstance(value, str)]
    for text in texts:
        _, is_local, local_path = text.partition("?d=")
        address = local_path if is_local else text.partition("?")[0]
        if PurePosixPath(address).suffix.lower() not in IMAGE_SUFFIXES:
            continue
        if not (is_local or "://" in address or address.startswith("/")):
            return [address, _UPLOAD_PREFIX.sub("", address)]
        # As an absolute path, any tail of it is looked for.
        path = PurePosixPath("/", unquote(address.rpartition("://")[2]).lstrip("/"))
        if address.startswith("/data/upload/"):
            return [str(path), _UPLOAD_PREFIX.sub("", path.name)]
        return [str(path)]
    raise InvalidDataError("its data names no picture")


def _group_regions(regions: Sequence[_Region], results: Sequence[_Result]) -> list[list[_Region]]:
    groups = {region: [region] for region in regions}
    by_id = {region.result.id: region for region in regions if region.result.id is not None}
    links = [(by_id.get(one.from_id), by_id.get(one.to_id)) for one in results if one.from_id and one.to_id]
    links += [(region, by_id.get(region.result.parent_id)) for region in regions if region.result.parent_id]
    for first, second in links:
        # A relation between two boxes says how two people are related, and does not make them one.
        if first and second and groups[first] is not groups[second] and not first.shape == second.shape != "keypoint":
            joined = groups[first] + groups[second]
            groups |= dict.fromkeys(joined, joined)
    return list({id(group): group for group in groups.values()}.values())


def _enclose(corners: Sequence[Point2D]) -> Box | None:
    if not corners:
        return None
    xs, ys = zip(*corners, strict=True)
    return (min(xs), min(ys), max(xs), max(ys)) if min(xs) < max(xs) and min(ys) < max(ys) else None


FORMAT = FormatSpec(name="label-studio", title="Label Studio", reader=LabelStudioReader)
