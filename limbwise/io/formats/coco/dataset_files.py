"""The files of a COCO keypoint set that is used where it lies: a JSON file beside its images, or a zip of both."""

import io
import posixpath
from abc import ABC, abstractmethod
from pathlib import Path, PurePosixPath
from typing import IO, Any

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco.pose_masks import POSE_MASKS, read_pose_masks
from limbwise.io.image_files import ImageFileFinder, candidate_image_paths
from limbwise.io.safe_read import MAX_JSON_BYTES, ZIP_ERRORS, open_zip, parse_json, read_json
from limbwise.store.edits.imported import ImportedImage
from limbwise.video.images import read_image


class DatasetFiles(ABC):
    """Reads a set's labels and images."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def read_labels(self) -> Any:
        """Return the parsed JSON of the COCO file."""

    @abstractmethod
    def read_pose_masks(self) -> Any:
        """Return the parsed JSON of the `pose_mask.json` beside it, or an empty list."""

    @abstractmethod
    def _find_image(self, name: str) -> Path | IO[bytes] | None: ...

    def read_image(self, listed: ImportedImage) -> Image:
        """Return an image upright, as height x width x RGB. It must have the size that the labels state."""
        file = self._find_image(listed.name)
        if file is None:
            raise LimbwiseError(
                f"{self.path}: the picture {listed.name} is not beside the annotations, nor in an images folder."
            )
        image = read_image(file, f"{self.path}: {listed.name}")
        height, width = image.shape[:2]
        if listed.size and listed.size != (width, height):
            raise LimbwiseError(
                f"{self.path}: {listed.name} is {width} x {height} when upright, "
                f"but was labelled as {listed.size[0]} x {listed.size[1]}."
            )
        return image


def open_dataset(path: Path) -> DatasetFiles:
    """Open a JSON file or a zip."""
    try:
        return _ZippedFiles(path) if path.suffix.lower() == ".zip" else _LooseFiles(path)
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror or error}.") from error
    except ZIP_ERRORS as error:
        raise LimbwiseError(f"{path}: the zip cannot be read: {error}.") from error


class _LooseFiles(DatasetFiles):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._finder = ImageFileFinder()

    def read_labels(self) -> Any:
        return read_json(self.path)

    def read_pose_masks(self) -> Any:
        return read_pose_masks(self.path)

    def _find_image(self, name: str) -> Path | None:
        return self._finder.find(name, self.path)


class _ZippedFiles(DatasetFiles):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._zip = open_zip(path)
        self._members = {member.filename: member for member in self._zip.infolist()}
        found = [member for member in self._members if _is_labels_file(PurePosixPath(member).name.lower())]
        if len(found) != 1:
            raise LimbwiseError(f"{path}: holds {len(found)} JSON files, and must hold one. Unpack it and name one.")
        self._labels_member = found[0]

    def read_labels(self) -> Any:
        return parse_json(self._read(self._labels_member), self.path)

    def read_pose_masks(self) -> Any:
        wanted = self._beside_labels(POSE_MASKS).lower()
        member = next((member for member in self._members if member.lower() == wanted), None)
        return parse_json(self._read(member), self.path) if member else []

    def _find_image(self, name: str) -> IO[bytes] | None:
        for member in map(self._beside_labels, candidate_image_paths(name, self._labels_member)):
            if member in self._members:
                return io.BytesIO(self._read(member))
        return None

    def _beside_labels(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self._labels_member), name))

    def _read(self, member: str) -> bytes:
        if self._members[member].file_size > MAX_JSON_BYTES:
            raise LimbwiseError(f"{self.path}: {member} is larger than the limit of {MAX_JSON_BYTES >> 30} GiB.")
        try:
            return self._zip.read(member)
        except (OSError, *ZIP_ERRORS) as error:
            raise LimbwiseError(f"{self.path}: {member} cannot be unpacked: {error}.") from error


def _is_labels_file(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".") and name != POSE_MASKS
