"""Treat a folder of images as a video. A single image is a video of one frame."""

import re
from collections.abc import Generator
from pathlib import Path

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.video.images import IMAGE_SUFFIXES, read_image, read_image_size
from limbwise.video.index import FolderIndex

_FILES_PER_PROGRESS = 50


def natural_sort_key(path: Path) -> tuple[list[str | int], str]:
    """Sort names as people do, with img2 before img10, and whatever their letter case."""
    pieces = re.split(r"(\d+)", path.stem.casefold())  # Every second piece is a number.
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)], path.name


def index_folder(source: Path) -> Generator[Progress, None, FolderIndex]:
    """List a folder's images in natural order, with their sizes. Hidden files are left out."""
    listed = [source] if source.is_file() else [path for path in source.iterdir() if not path.name.startswith(".")]
    files = sorted(
        (path for path in listed if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()), key=natural_sort_key
    )
    if not files:
        raise LimbwiseError(f"{source}: the folder holds no JPEG, PNG, BMP, TIFF or WebP pictures.")
    sizes = []
    for count, path in enumerate(files):
        if count % _FILES_PER_PROGRESS == 0:
            yield Progress(f"Reading {source.name}", count, len(files))
        sizes.append(list(read_image_size(path)))
    return FolderIndex([path.name for path in files], sizes)


class FolderReader:
    """Reads the images of a folder as frames."""

    def __init__(self, source: Path, index: FolderIndex) -> None:
        self._source = source
        self._index = index

    def read(self, frame: int) -> Image:
        path = self._index.file(self._source, frame)
        if not path.is_file():
            raise LimbwiseError(f"{path}: the picture is missing.")
        picture = read_image(path, str(path))
        height, width = picture.shape[:2]
        if (width, height) != self._index.size(frame):
            raise LimbwiseError(f"{path}: its size has changed since the folder was added.")
        return picture

    def close(self) -> None:
        """Nothing stays open between frames."""
