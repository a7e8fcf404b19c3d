"""Read a COCO keypoint set for training, prediction or scoring: a JSON beside its images, or a zip of both."""

import io
import posixpath
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from limbwise.arrays import Bitmap, Image
from limbwise.core.examples import Example, impossible_keypoints
from limbwise.core.labels import PointState
from limbwise.core.skeleton import COCO_NAMES, INDEX, NAMES, STANDS_IN_FOR
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportedImage, normalise_id, parse_triples
from limbwise.io.formats.coco.read import POSE_MASKS, is_crowd, keypoint_names, parse_box, parse_image, parse_pose_masks
from limbwise.io.image_files import ImageFileFinder, candidate_image_paths
from limbwise.io.keypoint_names import match_keypoint_name
from limbwise.io.safe_read import MAX_JSON_BYTES, ZIP_ERRORS, parse_errors, parse_json, read_json
from limbwise.video.images import read_image


@dataclass(frozen=True)
class DatasetEntry:
    """One boxed person. `rows` gives each of the file's keypoints its place among our 25, or None."""

    image_id: int | str
    category_id: int | str
    rows: tuple[int | None, ...]
    example: Example


def read_dataset(path: Path) -> list[DatasetEntry]:
    return parse_entries(*read_document(path))


def read_document(path: Path) -> tuple[Any, "_Folder | _Zip"]:
    """Return the JSON, with what its pictures are read from."""
    try:
        source = _Zip(path) if path.suffix.lower() == ".zip" else _Folder(path)
        return source.json(), source
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror or error}.") from error
    except ZIP_ERRORS as error:
        raise LimbwiseError(f"{path}: the zip cannot be read: {error}.") from error


def parse_entries(document: Any, source: "_Folder | _Zip") -> list[DatasetEntry]:
    """Return every person with a box, in the file's order. Crowds are left out."""
    path, entries = source.path, []
    anatomies = parse_pose_masks(source.pose_masks(), path.with_name(POSE_MASKS), [])
    with parse_errors(path, "a COCO keypoint set") as cursor:
        images, categories, annotations = (document[key] for key in ("images", "categories", "annotations"))
        cursor.place = "an image"
        by_id = {normalise_id(image["id"]): image for image in images}
        cursor.place = "a category"
        skeletons = {normalise_id(category["id"]): _rows(category) for category in categories}
        people = {normalise_id(one["id"]): str(one["uuid"]) for one in document.get("people") or () if "uuid" in one}
        for count, annotation in enumerate(annotations, 1):
            cursor.place = f"annotation {count}"
            rows, image = (
                skeletons.get(normalise_id(annotation["category_id"])),
                by_id.get(normalise_id(annotation["image_id"])),
            )
            if rows is None or image is None:
                raise ValueError("its image or category is not listed")
            if rows and not is_crowd(annotation) and annotation["bbox"] and parse_box(annotation):
                track = annotation.get("track_id", (annotation.get("attributes") or {}).get("track_id"))
                if anatomy := anatomies.get(normalise_id(track)):
                    annotation = {"presence": [name in anatomy.present for name in NAMES], **annotation}
                person = annotation.get("person_id")
                clip = str(image.get("video_id", image.get("vid_id", "")))
                who = people.get(normalise_id(person), f"person {person}") if person is not None else None
                who = who or (f"{path.name}: track {track} of {clip}" if track is not None else None)
                example = _example(annotation, rows, source, image, who, clip)
                entries.append(DatasetEntry(annotation["image_id"], annotation["category_id"], rows, example))
    if not entries:
        raise LimbwiseError(f"{path}: holds no boxed person with keypoint names that Limbwise knows.")
    return entries


def _rows(category: dict[str, Any]) -> tuple[int | None, ...]:
    """Match a category's keypoints by name. A skeleton that is mostly unknown is not a person's."""
    default = COCO_NAMES if str(category.get("name")).strip().lower() == "person" else ()
    rows = tuple(INDEX.get(match_keypoint_name(name) or "") for name in keypoint_names(category, 0) or default)
    return rows if rows.count(None) < len(rows) / 2 else ()


def _example(
    annotation: dict[str, Any],
    rows: tuple[int | None, ...],
    source: "_Folder | _Zip",
    image: dict[str, Any],
    who: str | None,
    clip: str,
) -> Example:
    triples = np.zeros((len(NAMES), 3))
    for name, *triple in parse_triples(
        annotation.get("keypoints") or (), ["" if n is None else NAMES[n] for n in rows]
    ):
        if name:
            triples[INDEX[name]] = triple
    placed, absent = triples[:, 2] > 0, _absent(annotation, triples[:, 2] > 0)
    for device, triple in (annotation.get("extra_keypoints") or {}).items():
        if device in STANDS_IN_FOR and triple[2] and absent[row := INDEX[STANDS_IN_FOR[device]]]:
            triples[row], placed[row] = parse_triples(triple, [device])[0][1:], True
    outside = np.array([state == PointState.OUTSIDE for state in annotation.get("keypoint_states") or NAMES]).reshape(
        len(NAMES)
    )
    picture, frame = parse_image(image, source.path), image.get("frame_index", image.get("frame_id"))
    return Example(
        *(partial(_picture, source, picture), parse_box(annotation) or (0, 0, 1, 1), triples[:, :2], placed, absent),
        occluded=(triples[:, 2] == 1) & ("bbox_head" not in annotation),
        outside=outside & ~absent,
        origin=who or str(image.get("source_image", picture.name)),
        moment=None if who is None else (clip, picture.name if frame is None else int(frame)),
    )


def _absent(annotation: dict[str, Any], placed: Bitmap) -> Bitmap:
    absent = impossible_keypoints(placed)
    if annotation.get("presence") and annotation.get("anatomy_declared", True):
        absent |= np.array(annotation["presence"], int).reshape(len(NAMES)) == 0
    return absent & ~placed


def _picture(source: "_Folder | _Zip", named: ImportedImage) -> Image:
    if (file := source.find(named.name)) is None:
        raise LimbwiseError(
            f"{source.path}: the picture {named.name} is not beside the annotations, nor in an images folder."
        )
    picture = read_image(file, f"{source.path}: {named.name}")
    height, width = picture.shape[:2]
    if named.size and named.size != (width, height):
        raise LimbwiseError(
            f"{source.path}: {named.name} is {width} x {height} when upright, "
            f"but was labelled as {named.size[0]} x {named.size[1]}."
        )
    return picture


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._files = path, ImageFileFinder()

    def json(self) -> Any:
        return read_json(self.path)

    def pose_masks(self) -> Any:
        return read_json(file) if (file := self.path.with_name(POSE_MASKS)).is_file() else ()

    def find(self, name: str) -> Path | None:
        return self._files.find(name, self.path)


class _Zip:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._zip = zipfile.ZipFile(path)
        self._members = {member.filename: member for member in self._zip.infolist()}
        names = {name: PurePosixPath(name).name.lower() for name in self._members}
        found = [one for one, name in names.items() if name.endswith(".json") and name[0] != "." and name != POSE_MASKS]
        if len(found) != 1:
            raise LimbwiseError(f"{path}: holds {len(found)} JSON files, and must hold one. Unpack it and name one.")
        self._json = found[0]

    def json(self) -> Any:
        return self._parsed(self._json)

    def pose_masks(self) -> Any:
        return self._parsed(name) if (name := self._beside(POSE_MASKS)) in self._members else ()

    def find(self, name: str) -> io.BytesIO | None:
        member = next(
            (one for one in map(self._beside, candidate_image_paths(name, self._json)) if one in self._members), None
        )
        return io.BytesIO(self._read(member)) if member else None

    def _beside(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self._json), name))

    def _parsed(self, member: str) -> Any:
        return parse_json(self._read(member), self.path)

    def _read(self, member: str) -> bytes:
        if self._members[member].file_size > MAX_JSON_BYTES:
            raise LimbwiseError(f"{self.path}: {member} is larger than the limit of 2 GiB.")
        try:
            return self._zip.read(member)
        except ZIP_ERRORS as error:
            raise LimbwiseError(f"{self.path}: {member} cannot be unpacked: {error}.") from error
