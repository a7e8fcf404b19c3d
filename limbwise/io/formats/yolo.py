"""Read and write Ultralytics' YOLO-pose: a text file for each image, with a row for each person.

A row is a class, a box's centre and size, and each keypoint's x, y and v. Lengths are fractions of the image's sides.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import yaml

from limbwise.arrays import Box
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.io.bundle import VISIBLE, ImportBundle, Triple, has_scores, triples_to_labels, triples_to_proposals
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.image_files import ImageFileFinder
from limbwise.io.keypoint_names import default_keypoint_names, is_person_class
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
from limbwise.store.edits.imported import ImportedImage, ImportedPose
from limbwise.video.images import IMAGE_SUFFIXES, read_image_size

_TITLE = "YOLO-pose"
_PERSON_CLASS = 0
_BOX_VALUES = 4
_PAIR = 2
_TRIPLE = 3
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
            "kpt_shape": [len(BENCHMARK_SKELETON), _TRIPLE],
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
    kpt_names: dict[Any, list[Any] | None] | list[Any] | None = None
    classes: dict[Any, list[Any] | None] | list[Any] | None = None
    has_visible: Flag | None = None


@dataclass(frozen=True)
class _RowLayout:
    """What the values of a row mean."""

    keypoint_names: tuple[str, ...] = ()
    values_per_point: int = _TRIPLE
    person_classes: frozenset[int] = frozenset()
    """If no class is named as people, every class is taken."""


class YoloReader(FormatReader):
    """It needs each image, for its size."""

    description = _TITLE
    suffixes = (".txt",)
    companions = tuple(f"*{suffix}" for suffix in _YAML_SUFFIXES)
    is_last_resort = True

    def __init__(self, bundle: ImportBundle, chosen: Path, files: Sequence[Path]) -> None:
        super().__init__(bundle, chosen, files)
        self._layout = _find_layout(chosen, files)
        self._finder = ImageFileFinder()
        self._poses: list[ImportedPose] = []

    def recognises(self, file: LabelFile) -> bool:
        """Look for a row that starts with a class, and has more than a box after it."""
        return any(
            len(cells) > 1 + _BOX_VALUES and re.fullmatch(r"\d+(\.0*)?", cells[0])
            for _, cells in _split_rows(file.text)
        )

    def read(self, file: LabelFile) -> None:
        """Gather one image's poses."""
        self.bundle.kind = _TITLE
        image_file = self._find_image(file.path)
        if not image_file:
            self.bundle.skipped["files of labels whose picture is missing, since its size is needed"] += 1
            return
        size = read_image_size(image_file)
        image = ImportedImage(image_file.name, image_file, size)
        person_classes = self._layout.person_classes
        with parse_errors(file.path, _TITLE) as cursor:
            for line, (class_cell, *cells) in _split_rows(file.text):
                cursor.place = f"line {line}"
                if person_classes and int(parse_number(class_cell)) not in person_classes:
                    self.bundle.skipped["objects that are not people"] += 1
                    continue
                values = list(map(parse_number, cells))
                triples = _parse_keypoints(values[_BOX_VALUES:], self._layout, size)
                points = triples_to_proposals(triples, "yolo") if has_scores(triples) else triples_to_labels(triples)
                self._poses.append(ImportedPose(image, points, _parse_box(values[:_BOX_VALUES], size)))

    def finish(self) -> None:
        """Add all the files as one set of labels."""
        self.bundle.parts.append(self._poses)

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


def _split_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each line's number and cells, but for empty lines and comments."""
    for number, line in enumerate(text.splitlines(), 1):
        cells = re.findall(r"[^\s,;]+", line)
        if cells and not cells[0].startswith("#"):
            yield number, cells


def _find_layout(chosen: Path, files: Sequence[Path]) -> _RowLayout:
    """Read the first description of keypoints among the files, or in the folders above them."""
    above = [
        path
        for folder in chosen.absolute().parents[:_FOLDERS_SEARCHED]
        for path in sorted(folder.glob("*.y*ml"))[:_MAX_YAML_PER_FOLDER]
    ]
    for path in (chosen, *files, *above):
        if path.suffix.lower() in _YAML_SUFFIXES and re.search(r"kpt_shape|has_visible", read_text(path)):
            with parse_errors(path, "a YOLO-pose data set's description"):
                return _parse_layout(convert(read_yaml(path), _Description))
    return _RowLayout()


def _parse_layout(description: _Description) -> _RowLayout:
    listed = description.names or list(description.classes or ())
    classes = listed if isinstance(listed, dict) else dict(enumerate(listed))
    person_classes = frozenset(number for number, name in classes.items() if is_person_class(name))
    names = description.kpt_names or description.classes or []
    if isinstance(names, dict):  # By a class's number, or by its name.
        first = min(person_classes, default=0)
        names = names.get(first) or names.get(str(classes.get(first))) or []
    count, values_per_point = description.kpt_shape or (len(names), _TRIPLE if description.has_visible else _PAIR)
    if values_per_point not in (_PAIR, _TRIPLE) or not 0 < count <= _MAX_KEYPOINTS or len(names) not in (0, count):
        raise InvalidDataError("its kpt_shape does not fit its names")
    return _RowLayout(tuple(map(parse_text, names)) or default_keypoint_names(count), values_per_point, person_classes)


def _parse_keypoints(values: list[float], layout: _RowLayout, size: tuple[int, int]) -> list[Triple]:
    """Return the points in pixels."""
    width, height = size
    step = layout.values_per_point
    names = layout.keypoint_names or default_keypoint_names(len(values) // _TRIPLE)
    if len(values) - step * len(names) not in (0, 1):  # A prediction may end with its score.
        raise InvalidDataError(f"it has {len(values)} keypoint values, and {step * len(names)} were expected")
    triples = []
    for row, name in enumerate(names):
        x, y, *rest = values[row * step : (row + 1) * step]
        implied = VISIBLE if min(x, y) >= 0 and max(x, y) > 0 else 0
        triples.append(Triple(name, round(x * width, 2), round(y * height, 2), rest[0] if rest else implied))
    return triples


def _parse_box(values: list[float], size: tuple[int, int]) -> Box | None:
    """Return the box in pixels, or None if it is empty."""
    if len(values) < _BOX_VALUES:
        raise InvalidDataError(f"it has only {len(values)} of a box's {_BOX_VALUES} values")
    if max(values) > _MAX_FRACTION:
        raise InvalidDataError("its box is in pixels, and must be in shares of the picture")
    x, y, box_width, box_height = values
    width, height = size
    left, right = round((x - box_width / 2) * width, 2), round((x + box_width / 2) * width, 2)
    top, bottom = round((y - box_height / 2) * height, 2), round((y + box_height / 2) * height, 2)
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
