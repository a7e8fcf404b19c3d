"""Read and write Ultralytics' YOLO-pose: a text file for each image, with a row for each person.

A row is a class, a box's centre and size, and each keypoint's x, y and v. Lengths are fractions of the image's sides.
"""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from limbwise.arrays import Box
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.io.bundle import (
    ODD_POINTS,
    VISIBLE,
    ImportBundle,
    count_odd_points,
    has_scores,
    parse_triples,
    score_labels,
    triples_to_labels,
    triples_to_proposals,
)
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.yolo_rows import (
    BOX_VALUES,
    MAX_TRAILING_VALUES,
    PAIR,
    TRIPLE,
    RowShape,
    infer_row_shape,
    parse_cell,
    split_rows,
)
from limbwise.io.image_files import ImageFileFinder, split_frame_number
from limbwise.io.keypoint_layouts import number_keypoints
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import (
    Flag,
    InvalidDataError,
    convert,
    parse_errors,
    parse_number,
    parse_text,
    read_text,
    read_yaml,
)
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter, coco_triple
from limbwise.store.edits.imported import ImportedImage, ImportedPerson, ImportedPoints, ImportedPose, ImportedTrack
from limbwise.video.images import IMAGE_SUFFIXES, read_image_size

_TITLE = "YOLO-pose"
_PERSON_CLASS = 0
_MODEL = "yolo"
_MAX_KEYPOINTS = 1000
_MAX_FRACTION = 1.5
"""A box with a larger value than this must be in pixels."""
_YAML_SUFFIXES = (".yaml", ".yml")
_FOLDERS_SEARCHED = 3
_MAX_YAML_PER_FOLDER = 20


class YoloWriter(FormatWriter):
    """`images` and `labels` folders by split, with `data.yaml`."""

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path that mirrors that of the image's labels, which is how Ultralytics pairs them."""
        return self.out / "images" / (frame.split or "train") / frame.name

    def add(self, frame: ExportFrame) -> None:
        """Write the frame's file."""
        path = (self.out / "labels" / (frame.split or "train") / frame.name).with_suffix(".txt")
        self.write(path, "".join(_format_row(frame, pose) for pose in frame.poses))

    def finish(self, summary: ExportSummary) -> None:
        """Write `data.yaml`. It has no `path`, so Ultralytics looks beside it, and the folder can be moved."""
        splits = [split for split in ("train", "val", "test") if (self.out / "labels" / split).is_dir()] or ["train"]
        if "val" not in splits:
            summary.notes.append(f"No video is left for validation, so data.yaml validates on {splits[0]}.")
        description = {
            "train": f"images/{splits[0]}",
            "val": f"images/{splits[0]}",
            **{split: f"images/{split}" for split in splits},
            "names": {_PERSON_CLASS: "person"},
            "kpt_shape": [len(BENCHMARK_SKELETON), TRIPLE],
            "flip_idx": BENCHMARK_SKELETON.flip_indices,
            "kpt_names": {_PERSON_CLASS: list(BENCHMARK_SKELETON)},
            "kpt_oks_sigmas": list(BENCHMARK_SKELETON.sigmas),
        }
        self.write(self.out / "data.yaml", yaml.safe_dump(description, sort_keys=False, default_flow_style=None))


def _format_row(frame: ExportFrame, pose: Pose) -> str:
    width, height = frame.size

    def to_fractions(x: float, y: float) -> tuple[float, float]:
        # One value beyond the image would make Ultralytics drop all of its labels.
        return min(max(x / width, 0), 1), min(max(y / height, 0), 1)

    left, top, right, bottom = frame.box(pose)
    left, top = to_fractions(left, top)
    right, bottom = to_fractions(right, bottom)
    values = [_PERSON_CLASS, (left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    for name in BENCHMARK_SKELETON:
        x, y, v = coco_triple(pose, name)
        values += [*to_fractions(x, y), v]
    return " ".join(f"{value:.6f}".rstrip("0").rstrip(".") for value in values) + "\n"


class _Description(msgspec.Struct):
    """Ultralytics' `data.yaml`, or X-AnyLabeling's list of classes, which has the last two fields."""

    names: dict[int, Any] | list[Any] | None = None
    kpt_shape: tuple[int, int] | None = None
    flip_idx: list[int] | None = None
    kpt_names: dict[Any, list[Any] | None] | list[Any] | None = None
    keypoint_names: Any = None
    keypoints: Any = None
    classes: dict[Any, list[Any] | None] | list[Any] | None = None
    has_visible: Flag | None = None


@dataclass(frozen=True)
class _RowLayout:
    """What the values of a row mean, as far as a description says."""

    shape: RowShape | None = None
    keypoint_names: tuple[str, ...] = ()
    flip_indices: tuple[int, ...] = ()
    person_classes: frozenset[int] = frozenset()
    """If no class is named as people, every class is taken."""


class _Row(NamedTuple):
    path: Path
    line: int
    image: ImportedImage
    values: Sequence[float]
    """All but its class."""


class YoloReader(FormatReader):
    """What a row's values mean can depend on the whole set, so they become poses only once all are read."""

    description = _TITLE
    suffixes = (".txt",)
    companions = tuple(f"*{suffix}" for suffix in _YAML_SUFFIXES)
    is_last_resort = True

    def __init__(self, bundle: ImportBundle, chosen: Path, files: Sequence[Path]) -> None:
        super().__init__(bundle, chosen, files)
        self._layout = _find_layout(chosen, files)
        self._finder = ImageFileFinder()
        self._rows: list[_Row] = []
        self._tracks: dict[tuple[Path, str, int], tuple[ImportedTrack, ImportedPerson]] = {}
        """By folder, the video's name and the id."""

    def recognises(self, file: LabelFile) -> bool:
        """Look for a row that starts with a class, and has more than a box after it. In a known set, a box will do."""
        fewest_cells = 1 + BOX_VALUES + (0 if self._layout.shape else 1)
        return any(
            len(cells) >= fewest_cells and re.fullmatch(r"\d+(\.0*)?", cells[0]) for _, cells in split_rows(file.text)
        )

    def read(self, file: LabelFile) -> None:
        """Gather one image's rows."""
        self.bundle.kind = _TITLE
        if image_file := self._find_image(file.path):
            image = ImportedImage(image_file.name, image_file, read_image_size(image_file))
        else:
            folder = file.path.absolute().parent.name
            image = ImportedImage(f"{parse_text(folder)}/{parse_text(file.path.name)}", file.path, is_in_fractions=True)
        person_classes = self._layout.person_classes
        with parse_errors(file.path, _TITLE) as cursor:
            for line, (class_cell, *cells) in split_rows(file.text):
                cursor.place = f"line {line}"
                if person_classes and int(parse_number(class_cell)) not in person_classes:
                    self.bundle.skipped["objects that are not people"] += 1
                else:
                    self._rows.append(_Row(file.path, line, image, array("d", map(parse_cell, cells))))

    def finish(self) -> None:
        """Add all the files as one set of labels."""
        shape = self._layout.shape or infer_row_shape([row.values for row in self._rows])
        names = self._layout.keypoint_names or number_keypoints(shape.point_count)
        self.bundle.keypoint_names = list(names)
        self.bundle.flip_indices = list(self._layout.flip_indices)
        is_binary = names != BENCHMARK_SKELETON.names and not any(
            VISIBLE in row.values[BOX_VALUES + PAIR : shape.value_count : TRIPLE] for row in self._rows
        )
        # One value after the points is a score if any such is a fraction, and otherwise an id.
        ends_in_score = any(row.values[-1] % 1 > 0 for row in self._rows if len(row.values) == shape.value_count + 1)
        poses = []
        for row in self._rows:
            with parse_errors(row.path, _TITLE) as cursor:
                cursor.place = f"line {row.line}"
                box = _parse_box(row.values[:BOX_VALUES], row.image)
                score, track_id = _parse_ending(row.values, shape, ends_in_score=ends_in_score)
                points, is_proposed = self._parse_points(row, shape, names, score, is_binary=is_binary)
                pose = ImportedPose(row.image, points, box, is_box_proposed=is_proposed)
                if track_id is not None:
                    key = row.path.parent, split_frame_number(row.path.name)[0], track_id
                    new = ImportedTrack(f"track {track_id}"), ImportedPerson()
                    pose.track, pose.person = self._tracks.setdefault(key, new)
                poses.append(pose)
        self.bundle.parts.append(poses)

    def _parse_points(
        self, row: _Row, shape: RowShape, names: Sequence[str], score: float | None, *, is_binary: bool
    ) -> tuple[ImportedPoints, bool]:
        """Return a row's points, and whether they are a model's."""
        values = row.values[BOX_VALUES : shape.value_count]
        triples = parse_triples(values, names)
        self.bundle.skipped[ODD_POINTS] += count_odd_points(values, triples)
        # Ultralytics moves a point that its model is unsure of to 0, 0, and keeps the score.
        is_scored = has_scores(triples)
        triples = [triple for triple in triples if triple.x or triple.y or not is_scored]
        if row.image.size:
            width, height = row.image.size
            triples = [one._replace(x=round(one.x * width, 2), y=round(one.y * height, 2)) for one in triples]
        if is_scored:
            return triples_to_proposals(triples, _MODEL), True
        if score is not None:
            return triples_to_proposals(score_labels(triples, score), _MODEL), True
        if len(row.values) > shape.value_count and shape.values_per_point == PAIR:  # A tracker's, with no score.
            return triples_to_proposals(score_labels(triples, 1), _MODEL), True
        return triples_to_labels(triples, is_binary=is_binary), False

    def _find_image(self, labels: Path) -> Path | None:
        """Look where `images` takes the place of the last `labels` in the path, and then beside the labels."""
        folder = labels.absolute().parent
        parts = [part.lower() for part in folder.parts]
        prefixes = [""]
        if "labels" in parts:
            depth = parts[::-1].index("labels")
            below = parts[len(parts) - depth :]
            prefixes.insert(0, "/".join([*[".."] * (depth + 1), "images", *below, ""]))
        for prefix in prefixes:
            for suffix in (".jpg", *sorted(IMAGE_SUFFIXES)):
                if found := self._finder.find_at(f"{prefix}{labels.stem}{suffix}", folder):
                    return found
        return None


def _find_layout(chosen: Path, files: Sequence[Path]) -> _RowLayout:
    """Read the first description of keypoints among the files, or in the folders above them."""
    above = [
        path
        for folder in chosen.absolute().parents[:_FOLDERS_SEARCHED]
        for path in sorted(folder.glob("*.y*ml"))[:_MAX_YAML_PER_FOLDER]
    ]
    for path in (chosen, *files, *above):
        is_yaml = path.suffix.lower() in _YAML_SUFFIXES and path.is_file()
        if is_yaml and re.search(r"kpt_shape|has_visible", read_text(path)):
            with parse_errors(path, "a YOLO-pose data set's description"):
                return _parse_layout(convert(read_yaml(path), _Description))
    return _RowLayout()


def _parse_layout(description: _Description) -> _RowLayout:
    listed = description.names or list(description.classes or ())
    classes = listed if isinstance(listed, dict) else dict(enumerate(listed))
    person_classes = frozenset(number for number, name in classes.items() if is_person_class(name))
    names = description.kpt_names or description.classes or _find_other_names(description)
    if isinstance(names, dict):  # By a class's number, or by its name.
        first = min(person_classes, default=0)
        names = names.get(first) or names.get(str(first)) or names.get(str(classes.get(first))) or []
    count, values_per_point = description.kpt_shape or (len(names), TRIPLE if description.has_visible else PAIR)
    if values_per_point not in (PAIR, TRIPLE) or not 0 < count <= _MAX_KEYPOINTS or len(names) not in (0, count):
        raise InvalidDataError("its kpt_shape does not fit its names")
    return _RowLayout(
        RowShape(count, values_per_point),
        tuple(map(parse_text, names)),
        tuple(description.flip_idx or ()),
        person_classes,
    )


def _find_other_names(description: _Description) -> list[Any]:
    """Return the names that people add to a `data.yaml` under fields of their own, in a list or by number."""
    for field in (description.keypoint_names, description.keypoints):
        names = list(field.values()) if isinstance(field, dict) else field
        is_complete = isinstance(names, list) and description.kpt_shape and len(names) == description.kpt_shape[0]
        if is_complete and all(isinstance(name, str) for name in names):
            return list(names)
    return []


def _parse_ending(values: Sequence[float], shape: RowShape, *, ends_in_score: bool) -> tuple[float | None, int | None]:
    """Return the score and the track's id that follow a row's points, each if it is there."""
    trailing_count = len(values) - shape.value_count
    if len(values) > BOX_VALUES and not 0 <= trailing_count <= MAX_TRAILING_VALUES:
        raise InvalidDataError(
            f"it has {len(values) - BOX_VALUES} keypoint values, and {shape.value_count - BOX_VALUES} were expected"
        )
    score = track_id = math.nan
    if trailing_count == MAX_TRAILING_VALUES:
        score, track_id = values[-2:]
    elif trailing_count == 1 and ends_in_score:
        score = values[-1]
    elif trailing_count == 1:
        track_id = values[-1]
    if score > 1 or track_id % 1 > 0:
        raise InvalidDataError("what follows its keypoints is not a score, a track's id, or both")
    return None if math.isnan(score) else score, int(track_id) if track_id >= 0 else None


def _parse_box(values: Sequence[float], image: ImportedImage) -> Box | None:
    """Return the box, in pixels if the image's size is known, or None if it is empty."""
    if len(values) < BOX_VALUES:
        raise InvalidDataError(f"it has only {len(values)} of a box's {BOX_VALUES} values")
    if any(value > _MAX_FRACTION for value in values):
        raise InvalidDataError("its box is in pixels, and must be in shares of the picture")
    x, y, box_width, box_height = values
    left, top, right, bottom = x - box_width / 2, y - box_height / 2, x + box_width / 2, y + box_height / 2
    if image.size:
        width, height = image.size
        left, right = round(left * width, 2), round(right * width, 2)
        top, bottom = round(top * height, 2), round(bottom * height, 2)
    return (left, top, right, bottom) if left < right and top < bottom else None


FORMAT = FormatSpec(
    name="yolo",
    title=_TITLE,
    other_names=("yolo-pose",),
    export=ExportSpec(
        description="For Ultralytics, with data.yaml. Points and boxes only.",
        folder_writer=YoloWriter,
        images=ImageUse.BY_DEFAULT,
        splits_by_default=True,
    ),
    reader=YoloReader,
)
