"""Read a COCO keypoint set as examples, for training and prediction."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from limbwise.arrays import Bitmap, Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.examples import Example, add_extra_points, impossible_keypoints
from limbwise.core.labels import PointState
from limbwise.core.skeleton import BENCHMARK_SKELETON, STANDS_IN_FOR
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import OCCLUDED, normalise_id
from limbwise.io.formats.coco.dataset_files import DatasetFiles, open_dataset
from limbwise.io.formats.coco.extras import read_person_uuids
from limbwise.io.formats.coco.parse import KEYPOINT_SET, CocoDocument, parse_coco
from limbwise.io.formats.coco.pose_masks import POSE_MASKS, parse_pose_masks, parse_presence
from limbwise.io.formats.coco.schema import CocoAnnotation
from limbwise.io.formats.coco.unnamed_points import name_categories
from limbwise.io.keypoint_names import has_no_counterpart, match_imported_name, match_keypoint_name
from limbwise.io.safe_read import Scalar, parse_errors, parse_text

_Rows = tuple[int | None, ...]


@dataclass(frozen=True)
class DatasetEntry:
    """One boxed person, with what a result for them must repeat."""

    image_id: Scalar
    category_id: Scalar | None
    rows: _Rows
    """For each of the file's keypoints: its row in the benchmark's skeleton, or None if it is not one of those."""
    example: Example


def read_dataset(path: Path, *, extras: bool = False, notes: list[str] | None = None) -> list[DatasetEntry]:
    """Return every boxed person of a JSON file or a zip.

    With `extras`, their examples have all the keypoints. `notes` is told what was assumed or skipped.
    """
    return parse_entries(*read_document(path), extras=extras, notes=notes)


def read_document(path: Path) -> tuple[Any, DatasetFiles]:
    """Return a set's parsed JSON, with what its images are read from."""
    files = open_dataset(path)
    return files.read_labels(), files


def parse_entries(
    data: object, files: DatasetFiles, *, extras: bool = False, notes: list[str] | None = None
) -> list[DatasetEntry]:
    """Return every person with a box, in the file's order. Crowds are left out."""
    document = parse_coco(data, files.path)
    entries = []
    unboxed = 0
    with parse_errors(files.path, KEYPOINT_SET) as cursor:
        categories = name_categories(document, cursor)
        rows_by_names = {names: _match_rows(names) for names in categories.by_key.values()}
        is_binary = document.has_binary_visibility(cursor)
        builder = _ExampleBuilder(document, files)
        for annotation in document.iter_annotations(cursor):
            names = categories.by_key[normalise_id(document.find_category(annotation).id)]
            rows = rows_by_names[names]
            if not rows or annotation.is_crowd:
                continue
            if box := annotation.box():
                example = builder.build(annotation, names, rows, box)
                if extras:
                    example = _add_extras(example, annotation, names)
                if is_binary:
                    example = replace(example, occluded=np.zeros_like(example.occluded))
                entries.append(DatasetEntry(annotation.image_id, annotation.category_id, rows, example))
            elif any(annotation.keypoint_values):
                unboxed += 1
    if not entries:
        raise LimbwiseError(f"{files.path}: holds no boxed person with keypoint names that Limbwise knows.")
    if notes is not None:
        notes += categories.notes
        notes += [f"{files.path.name}: Skipped poses with no box: {unboxed:,}."] if unboxed else []
    return entries


def _match_rows(keypoint_names: tuple[str, ...]) -> _Rows:
    """Match a category's keypoints by name. A skeleton that is mostly unknown is not a person's, and gets no rows."""
    names = [match_keypoint_name(name) or "" for name in keypoint_names]
    rows = tuple(BENCHMARK_SKELETON.index(name) if name in BENCHMARK_SKELETON else None for name in names)
    unknown = sum(row is None and not has_no_counterpart(name) for row, name in zip(rows, keypoint_names, strict=True))
    return rows if unknown < len(rows) / 2 and rows.count(None) < len(rows) else ()


class _ExampleBuilder:
    """Makes the examples of one file."""

    def __init__(self, document: CocoDocument, files: DatasetFiles) -> None:
        self._document = document
        self._files = files
        self._anatomies = parse_pose_masks(files.read_pose_masks(), files.path.with_name(POSE_MASKS), [])
        self._person_uuids = read_person_uuids(document)

    def build(self, annotation: CocoAnnotation, names: tuple[str, ...], rows: _Rows, box: Box) -> Example:
        skeleton = BENCHMARK_SKELETON
        triples = np.zeros((len(skeleton), 3))
        for row, (_, x, y, v) in zip(rows, annotation.label_triples(names), strict=False):
            if row is not None:
                triples[row] = x, y, v
        absent = _find_absent(annotation, triples[:, 2] > 0, self._anatomies.get(annotation.track_key or ""))
        for device, (x, y, v) in (annotation.extra_keypoints or {}).items():
            if device in STANDS_IN_FOR and v > 0 and absent[row := skeleton.index(STANDS_IN_FOR[device])]:
                triples[row] = x, y, v
        outside = skeleton.mask({name for name, state in annotation.states().items() if state is PointState.OUTSIDE})
        image = self._document.find_image(annotation)
        listed = self._document.describe_image(image)
        example = Example(
            picture=partial(self._files.read_image, listed),
            box=box,
            points=triples[:, :2],
            placed=triples[:, 2] > 0,
            absent=absent,
            occluded=triples[:, 2] == OCCLUDED,
            outside=outside & ~absent,
            origin=listed.name if image.source_image is None else parse_text(image.source_image),
        )
        video = image.video_key or ""
        if person := self._name_person(annotation, video):
            frame = image.frame_order()
            return replace(example, origin=person, moment=(video, listed.name if frame is None else frame))
        return example

    def _name_person(self, annotation: CocoAnnotation, video: str) -> str | None:
        """Return a name that is the same for all of one person's poses, if the file says which those are."""
        if annotation.person_id is not None:
            return self._person_uuids.get(normalise_id(annotation.person_id), f"person {annotation.person_id}")
        if annotation.track_key:
            return f"{self._files.path.name}: track {annotation.track_key} of {video}"
        return None


def _add_extras(example: Example, annotation: CocoAnnotation, names: tuple[str, ...]) -> Example:
    """Add the device points, heels and toes, from among the category's keypoints, `extra_keypoints` or `foot_kpts`."""
    extra = [(name, *triple) for name, triple in (annotation.extra_keypoints or {}).items()]
    labels = {
        match_imported_name(name) or name: (PointState.OCCLUDED if v == OCCLUDED else PointState.VISIBLE, (x, y))
        for name, x, y, v in (*annotation.foot_triples(), *annotation.label_triples(names), *extra)
        if v > 0
    }
    worn = {limb: bool(is_worn) for limb, is_worn in (annotation.prosthesis or {}).items() if is_worn is not None}
    kinds = {limb.value: kind for limb, kind in (annotation.prosthesis_kinds or {}).items() if kind}
    return add_extra_points(example, labels, worn, kinds)


def _find_absent(annotation: CocoAnnotation, placed: Bitmap, anatomy: Anatomy | None) -> Bitmap:
    """Return the keypoints that the placed ones rule out, or that a declared anatomy lacks."""
    absent = impossible_keypoints(placed)
    if annotation.anatomy_declared:
        if annotation.presence:
            absent |= ~BENCHMARK_SKELETON.mask(parse_presence(annotation.presence))
        elif anatomy:
            absent |= ~BENCHMARK_SKELETON.mask(anatomy.present)
    return absent & ~placed
