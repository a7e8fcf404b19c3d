"""Read "CVAT for images 1.1" and "CVAT for video 1.1", of a job, a task or a whole project."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, parse_size
from limbwise.io.formats.cvat.labels import LABELS_FILE
from limbwise.io.formats.cvat.shapes import CvatPoseBuilder, CvatShape
from limbwise.io.image_files import ImageFileFinder
from limbwise.io.named_videos import NamedVideo
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import MAX_TABLE_BYTES, InvalidDataError, parse_errors, parse_number, read_text
from limbwise.store.edits.imported import ImportedImage
from limbwise.video.images import IMAGE_SUFFIXES

_FRAME_NAME = re.compile(r"frame_(\d{6,9})", re.IGNORECASE)


class CvatReader(FormatReader):
    """What a model made or CVAT interpolated becomes a proposal."""

    description = "CVAT"
    suffixes = (".xml",)
    companions = (LABELS_FILE,)

    def recognises(self, file: LabelFile) -> bool:
        """Look for <annotations>. Pascal VOC has <annotation>."""
        return re.search(r"<annotations[\s>]", file.start) is not None

    def read(self, file: LabelFile) -> None:
        """Add the poses of every picture and track."""
        self.bundle.kind = "CVAT"
        root = _parse_xml(file.path)
        poses = []
        with parse_errors(file.path, "a CVAT export") as cursor:
            tasks = _read_tasks(root, self.bundle, file.path)
            for element in root:
                cursor.place = f"{element.tag} {element.get('name') or element.get('id')}"
                if element.tag in ("image", "track"):
                    task = tasks.get(element.get("task_id", "")) or next(iter(tasks.values()))
                    task.add(element)
            for task in tasks.values():
                builder = CvatPoseBuilder(self.bundle)
                for image, shapes in task.shapes.items():
                    cursor.place = f"image {image.name}"
                    poses += builder.build(image, shapes)
        self.bundle.parts.append(poses)


@dataclass
class _Task:
    """One set of pictures, or one video, with the shapes in each picture."""

    meta: Element
    bundle: ImportBundle
    path: Path
    first_frame: int
    """In a project, each subset's frames are numbered on from one task to the next."""
    size: tuple[int, int] | None
    is_one_of_several: bool
    finder: ImageFileFinder
    shapes: dict[ImportedImage, list[CvatShape]] = field(default_factory=lambda: defaultdict(list))
    _frames: dict[int, ImportedImage] = field(default_factory=dict)

    def add(self, element: Element) -> None:
        subset = element.get("subset", "")
        if element.tag == "image":
            if len(element):
                self.shapes[self._read_image(element, subset)] += map(CvatShape, element)
            return
        shown = [shape for shape in element if shape.get("outside") != "1" and _has_visible_points(shape)]
        for shape in shown:
            frame = int(parse_number(shape.get("frame", "")))
            # CVAT exports a shape that is in no track as a track of one frame.
            track = element if len(shown) > 1 else Element("track", element.attrib | {"id": ""})
            self.shapes[self._find_frame(frame, f"frame_{frame:06d}", subset)].append(CvatShape(shape, track))

    @cached_property
    def _video(self) -> NamedVideo:
        name = self.meta.findtext("source") or self.meta.findtext("name") or ""
        video = NamedVideo(self.bundle, self.path, name.strip(), self.size)
        video.is_one_of_several = self.is_one_of_several
        return video

    def _read_image(self, element: Element, subset: str) -> ImportedImage:
        name = element.get("name", "").strip()
        size = _parse_size(element.get("width"), element.get("height"), self.path)
        if not name:
            raise InvalidDataError("it has no name")
        has_suffix = PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES
        match = _FRAME_NAME.fullmatch(PurePosixPath(name).stem)
        if match and (self.meta.findtext("source") or not has_suffix):
            self.size = self.size or size
            return self._find_frame(int(parse_number(element.get("id", match[1]))), name, subset)
        return ImportedImage(name, self.path, size, subset=subset)

    def _find_frame(self, number: int, name: str, subset: str) -> ImportedImage:
        """Take the video if it is at hand, or else the frame's exported picture. Without either, ask for the video."""
        if number not in self._frames:
            image = self._video.frame(number - self.first_frame)
            pictures = (name, f"{name}.png", f"{name}.jpg")
            if not image.video:
                image.subset = subset
                image.name = next((one for one in pictures if self.finder.find(one, self.path, subset)), image.name)
            self._frames[number] = image
        return self._frames[number]


def _parse_xml(path: Path) -> Element:
    text = read_text(path, MAX_TABLE_BYTES)
    if "<!ENTITY" in text:  # They can stand for billions of characters, and CVAT writes none.
        raise LimbwiseError(f"{path}: defines XML entities, which a CVAT export never does.")
    try:
        return ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, UnicodeError) as error:
        raise LimbwiseError(f"{path}: not valid XML: {error}.") from error


def _read_tasks(root: Element, bundle: ImportBundle, path: Path) -> dict[str, _Task]:
    metas = root.findall("meta/project/tasks/task") or root.findall("meta/task") or root.findall("meta/job")
    finder = ImageFileFinder()
    next_frames: dict[str, int] = defaultdict(int)
    tasks = {}
    for meta in metas or [Element("task")]:
        subset = meta.findtext("subset", "")
        sides = (
            meta.findtext(f"original_size/{side}") or root.findtext(f"meta/original_size/{side}")
            for side in ("width", "height")
        )
        size = _parse_size(next(sides), next(sides), path)
        tasks[meta.findtext("id", "").strip()] = _Task(
            meta, bundle, path, next_frames[subset], size, is_one_of_several=len(metas) > 1, finder=finder
        )
        step = meta.findtext("frame_filter", "").partition("=")[2]
        start, count = (parse_number(meta.findtext(name) or 0) for name in ("start_frame", "size"))
        next_frames[subset] += int(start + count * parse_number(step or 1))
    return tasks


def _parse_size(width: str | None, height: str | None, path: Path) -> tuple[int, int] | None:
    return parse_size(parse_number(width or 0), parse_number(height or 0), path)


def _has_visible_points(shape: Element) -> bool:
    """A skeleton has no "outside" of its own: its track ends where all its points are outside."""
    return shape.tag != "skeleton" or any(point.get("outside") != "1" for point in shape.findall("points"))
