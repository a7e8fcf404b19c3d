"""Treat a folder of images as a video. A single image is a video of one frame."""

import re
from collections.abc import Generator
from pathlib import Path

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress, format_count
from limbwise.video.images import IMAGE_KINDS, IMAGE_SUFFIXES, read_image, read_image_size
from limbwise.video.index import FolderIndex, VideoIndex

_FILES_PER_PROGRESS = 50
_UNREAD_SUFFIXES = frozenset(
    {".gif", ".jxl", ".jp2", ".psd", ".ppm", ".pgm", ".tga", ".exr", ".dcm"}
    | {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"}
)
"""Of pictures that we do not read, including cameras' raw files."""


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
        raise LimbwiseError(f"{source}: the folder holds no {IMAGE_KINDS} pictures.")
    sizes = []
    for count, path in enumerate(files):
        if count % _FILES_PER_PROGRESS == 0:
            yield Progress(f"Reading {source.name}", count, len(files))
        sizes.append(list(read_image_size(path)))
    return FolderIndex([path.name for path in files], sizes)


def describe_left_out(source: Path, index: VideoIndex) -> str:
    """Return a sentence on the folder's pictures that are not among its frames, or "" if there are none."""
    if not (isinstance(index, FolderIndex) and source.is_dir()):
        return ""
    stems = {Path(name).stem for name in index.files}  # A camera often saves a raw file beside each JPEG.
    suffixes = IMAGE_SUFFIXES | _UNREAD_SUFFIXES
    pictures = (path for path in source.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith("."))
    left_out = sorted((path for path in pictures if path.stem not in stems), key=natural_sort_key)
    if not left_out:
        return ""
    if left_out[0].suffix.lower() in _UNREAD_SUFFIXES:
        cause = f"Only {IMAGE_KINDS} is read."
    else:
        cause = "A folder keeps the frames that it had when it was added, so open these from a folder of their own."
    return f"Left out {format_count(len(left_out), 'picture')} of {source.name}, such as {left_out[0].name}. {cause}"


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
