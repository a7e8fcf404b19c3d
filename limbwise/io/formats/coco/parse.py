"""Parse a COCO keypoint file or a list of results. Importing, training and scoring all start from here."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from limbwise.io.bundle import OCCLUDED, normalise_id, parse_size
from limbwise.io.formats.coco.schema import CocoAnnotation, CocoCategory, CocoImage
from limbwise.io.safe_read import InvalidDataError, ParseCursor, convert, parse_errors, parse_text
from limbwise.store.edits.imported import ImportedImage

KEYPOINT_SET = "a COCO keypoint set"
RESULTS = "a list of COCO results"
"""What `parse_errors` calls the two kinds of file."""


class _Lists(msgspec.Struct):
    images: list[Any]
    categories: list[Any]
    annotations: list[Any]
    # Other tools have lists of these names too, with other contents.
    videos: Any = None
    tracks: Any = None
    people: Any = None


@dataclass(frozen=True)
class CocoDocument:
    """A file's checked images and categories, by id. Its annotations are checked one at a time, to save memory."""

    path: Path
    images: dict[str, CocoImage]
    categories: dict[str, CocoCategory]
    _lists: _Lists

    @property
    def annotation_count(self) -> int:
        return len(self._lists.annotations)

    def iter_annotations(self, cursor: ParseCursor) -> Iterator[CocoAnnotation]:
        """Yield each annotation, with the cursor on it."""
        return _iter_checked(self._lists.annotations, "annotation", cursor)

    def iter_with_fields(self, cursor: ParseCursor) -> Iterator[tuple[CocoAnnotation, Mapping[str, Any]]]:
        """Yield each annotation together with all that the file has for it."""
        return zip(self.iter_annotations(cursor), self._lists.annotations, strict=True)

    def has_binary_visibility(self, cursor: ParseCursor) -> bool:
        """Say whether no v is above 1, so that 1 cannot mean occluded. Our own files always mean what COCO does."""
        return not any(
            annotation.keypoint_states or any(v and v > OCCLUDED for v in self._list_visibilities(annotation))
            for annotation in self.iter_annotations(cursor)
        )

    def _list_visibilities(self, annotation: CocoAnnotation) -> list[float | None]:
        category = self.categories.get(annotation.category_key or "")
        values = annotation.keypoint_values
        is_pairs = category and len(values) == 2 * len(category.keypoints or ())
        return [] if is_pairs else values[2::3]

    def find_image(self, annotation: CocoAnnotation) -> CocoImage:
        """Return the image that an annotation is of."""
        if annotation.image_key not in self.images:
            raise InvalidDataError("its image is not listed")
        return self.images[annotation.image_key]

    def find_category(self, annotation: CocoAnnotation) -> CocoCategory:
        """Return the category that an annotation is in."""
        if annotation.category_key not in self.categories:
            raise InvalidDataError("its category is not listed")
        return self.categories[annotation.category_key]

    def list_own_entries(self, name: str, telling_field: str) -> list[dict[str, Any]]:
        """Return those of the `videos`, `tracks` or `people` that are ours, which they show by having a field."""
        entries = getattr(self._lists, name)
        if not isinstance(entries, list):
            return []
        return [entry for entry in entries if isinstance(entry, dict) and telling_field in entry]

    def describe_image(self, image: CocoImage) -> ImportedImage:
        """Return an image's name and stated size, by which its file is found and checked."""
        if image.file_name is None:
            raise InvalidDataError("it has no 'file_name'")
        return ImportedImage(parse_text(image.file_name), self.path, parse_size(image.width, image.height, self.path))


def parse_coco(data: object, path: Path) -> CocoDocument:
    """Check the parsed JSON of a whole COCO file. `path` is for messages, and for finding its images."""
    with parse_errors(path, KEYPOINT_SET) as cursor:
        lists = convert(data, _Lists)
        categories = {}
        for number, entry in enumerate(lists.categories, 1):
            cursor.place = f"category {number}"
            category = convert(entry, CocoCategory)
            categories[normalise_id(category.id)] = category
        images: dict[str, CocoImage] = {}
        for number, entry in enumerate(lists.images, 1):
            cursor.place = f"image {number}"
            image = convert(entry, CocoImage)
            first = images.setdefault(image.key, image)
            if first.file_name != image.file_name:
                raise InvalidDataError(f"it has the same id as {first.file_name}")
    return CocoDocument(path, images, categories, lists)


def iter_results(data: object, cursor: ParseCursor) -> Iterator[CocoAnnotation]:
    """Yield each of a model's results from their parsed JSON, with the cursor on it."""
    for result in _iter_checked(convert(data, list[Any]), "result", cursor):
        if result.keypoints is None:
            raise InvalidDataError("it has no 'keypoints'")
        yield result


def convert_annotation(entry: object) -> CocoAnnotation:
    """Check one annotation or result."""
    return convert(_remove_numpy_types(entry), CocoAnnotation)


def _iter_checked(entries: Iterable[object], noun: str, cursor: ParseCursor) -> Iterator[CocoAnnotation]:
    for number, entry in enumerate(entries, 1):
        cursor.place = f"{noun} {number}"
        yield convert_annotation(entry)


def _remove_numpy_types(entry: object) -> object:
    """A file's poses are packed. Any other pose was made in memory, and may hold numbers that msgspec refuses."""
    if isinstance(entry, dict) and "image_id" in entry and "keypoints" in entry:
        return msgspec.to_builtins(entry, enc_hook=lambda value: value.tolist())
    return entry
