"""Ultralytics' YOLO-pose: a text file for each picture, with a row for each person, in shares of the picture."""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from limbwise.core.skeleton import INDEX, NAMES, SIGMAS, mirror_name, normalise_name
from limbwise.io.bundle import ImportBundle, ImportedImage, ImportedPose, triples_to_labels, triples_to_proposals
from limbwise.io.formats.coco.read import PERSON_WORDS
from limbwise.io.image_files import ImageFileFinder
from limbwise.io.keypoint_names import default_keypoint_names
from limbwise.io.safe_read import parse_errors, parse_number, parse_text, read_text, read_yaml
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter, coco_triple
from limbwise.progress import Progress
from limbwise.video.images import IMAGE_SUFFIXES, read_image_size

YAML = (".yaml", ".yml")
_KIND = "YOLO-pose"


class YoloWriter(FormatWriter):
    def image_path(self, shot: ExportFrame) -> Path:
        return self.out / "images" / (shot.split or "train") / shot.name

    def add(self, shot: ExportFrame) -> None:
        """One value beyond the picture would make Ultralytics drop all of it, so each is kept within."""

        def shares(x: float, y: float) -> tuple[float, float]:
            return min(max(x / shot.size[0], 0), 1), min(max(y / shot.size[1], 0), 1)

        rows = []
        for pose in shot.poses:
            box = shot.box(pose)
            (left, top), (right, bottom) = shares(*box[:2]), shares(*box[2:])
            values = [0, (left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
            for x, y, v in (coco_triple(pose, name) for name in NAMES):
                values += [*shares(x, y), v]
            rows.append(" ".join(f"{value:.6f}".rstrip("0").rstrip(".") for value in values) + "\n")
        self.write((self.out / "labels" / (shot.split or "train") / shot.name).with_suffix(".txt"), "".join(rows))

    def finish(self, written: ExportSummary) -> None:
        splits = [split for split in ("train", "val", "test") if (self.out / "labels" / split).is_dir()] or ["train"]
        if "val" not in splits:
            written.notes.append(f"No video is left for validation, so data.yaml validates on {splits[0]}.")
        # With no `path`, Ultralytics looks beside this file, so the folder can be moved.
        folders = dict.fromkeys(("train", "val"), f"images/{splits[0]}") | {
            split: f"images/{split}" for split in splits
        }
        points = {
            "names": {0: "person"},
            "kpt_shape": [len(NAMES), 3],
            "flip_idx": [INDEX[mirror_name(name)] for name in NAMES],
            "kpt_names": {0: list(NAMES)},
            "kpt_oks_sigmas": list(SIGMAS),
        }
        self.write(
            self.out / "data.yaml", yaml.safe_dump({**folders, **points}, sort_keys=False, default_flow_style=None)
        )


@dataclass(frozen=True)
class _Layout:
    names: tuple[str, ...] = ()
    width: int = 3
    people: frozenset[int] = frozenset()
    """The classes that are people, if any is called so."""


def read_yolo(path: Path, files: Sequence[Path], incoming: ImportBundle) -> Generator[Progress, None, None]:
    """`path` is a folder with these files in it, a file of labels, or a `data.yaml`."""
    near = [one for folder in path.absolute().parents[:3] for one in sorted(folder.glob("*.y*ml"))[:20]]
    layouts = (_layout(one) for one in (path, *files, *near) if one.suffix.lower() in YAML)
    layout, pictures, figures = next(filter(None, layouts), _Layout()), ImageFileFinder(), []
    labels = [file for file in files if file.suffix.lower() == ".txt"]
    for count, file in enumerate(labels):
        if count % 100 == 0:
            yield Progress("Reading the labels", count, len(labels))
        rows = [(line, re.findall(r"[^\s,;]+", row)) for line, row in enumerate(read_text(file).splitlines(), 1)]
        if not any(len(cells) > 5 and re.fullmatch(r"\d+(\.0*)?", cells[0]) for _, cells in rows):
            continue
        incoming.kind = _KIND
        if not (found := _picture(file, pictures)):
            incoming.skipped["files of labels whose picture is missing, since its size is needed"] += 1
            continue
        picture = ImportedImage(found.name, found, read_image_size(found))
        with parse_errors(file, _KIND) as cursor:
            for line, cells in ((line, cells) for line, cells in rows if cells and not cells[0].startswith("#")):
                cursor.place = f"line {line}"
                if layout.people and int(parse_number(cells[0])) not in layout.people:
                    incoming.skipped["objects that are not people"] += 1
                else:
                    figures.append(_figure(list(map(parse_number, cells[1:])), layout, picture))
    incoming.parts.append(figures)


def _layout(path: Path) -> _Layout | None:
    """Read Ultralytics' data.yaml, or X-AnyLabeling's list of classes."""
    if not re.search(r"kpt_shape|has_visible", read_text(path)):
        return None
    with parse_errors(path, "a YOLO-pose data set's description"):
        config = read_yaml(path)
        classes = config.get("names") or list(config.get("classes") or ())
        classes = classes if isinstance(classes, dict) else dict(enumerate(classes))
        people = frozenset(int(key) for key, name in classes.items() if normalise_name(str(name)) in PERSON_WORDS)
        named = config.get("kpt_names") or config.get("classes") or {}
        first = min(people, default=0)
        names = named if isinstance(named, list) else named.get(first) or named.get(classes.get(first)) or ()
        count, width = map(int, config.get("kpt_shape") or (len(names), 3 if config["has_visible"] else 2))
        if width not in (2, 3) or not 0 < count <= 1000 or len(names) not in (0, count):
            raise ValueError("its kpt_shape does not fit its names")
        return _Layout(tuple(map(parse_text, names)) or default_keypoint_names(count), width, people)


def _picture(labels: Path, pictures: ImageFileFinder) -> Path | None:
    parts = [part.lower() for part in labels.absolute().parent.parts]
    folders = [""]
    if "labels" in parts:
        depth = parts[::-1].index("labels")
        folders.insert(0, "../" * (depth + 1) + "images/" + "".join(f"{part}/" for part in parts[len(parts) - depth :]))
    names = (
        f"{folder}{labels.stem}{suffix}" for folder in folders for suffix in sorted(IMAGE_SUFFIXES, key=".jpg".__ne__)
    )
    return next(filter(None, (pictures.at(name, labels.absolute().parent) for name in names)), None)


def _figure(values: list[float], layout: _Layout, picture: ImportedImage) -> ImportedPose:
    (x, y, across, down), points, (width, height) = values[:4], values[4:], picture.size or (0, 0)
    names = layout.names or default_keypoint_names(len(points) // 3)
    if len(points) - layout.width * len(names) not in (0, 1):  # A prediction may end with its score.
        raise ValueError(f"it has {len(points)} keypoint values, and {layout.width * len(names)} were expected")
    if max(x, y, across, down) > 1.5:
        raise ValueError("its box is in pixels, and must be in shares of the picture")
    triples = []
    for row, name in enumerate(names):
        at_x, at_y, *rest = points[row * layout.width : (row + 1) * layout.width]
        v = rest[0] if rest else 2 * (min(at_x, at_y) >= 0 and max(at_x, at_y) > 0)
        triples.append((name, round(at_x * width, 2), round(at_y * height, 2), v))
    is_proposed = any(v != int(v) for *_, v in triples)
    left, top, right, bottom = (
        round(n, 2) for s in (-0.5, 0.5) for n in ((x + s * across) * width, (y + s * down) * height)
    )
    box = (left, top, right, bottom) if left < right and top < bottom else None
    return ImportedPose(
        picture, triples_to_proposals(triples, "yolo") if is_proposed else triples_to_labels(triples), box
    )
