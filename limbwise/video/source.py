"""Open a video file or a folder of images, check that it is still the same one, and read its frames."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import av

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.video.file import FileReader
from limbwise.video.file_indexing import index_file
from limbwise.video.folder import FolderReader, index_folder
from limbwise.video.images import IMAGE_SUFFIXES, read_image_size
from limbwise.video.index import FileIndex, FolderIndex, VideoIndex, compute_fingerprint, sample_frames

UNSEEN_PREFIX = "unseen:"
"""The start of the fingerprint of pictures that are known only by name and size, from labels that came without them."""


@dataclass(frozen=True)
class VideoSource:
    """A video file or a folder of images: where it is, its frames, and the fingerprint of its contents."""

    path: Path
    index: VideoIndex
    fingerprint: str

    def open_reader(self) -> "FrameReader":
        if isinstance(self.index, FolderIndex):
            return FolderReader(self.path, self.index)
        return WatchedReader(self, self.index)

    def missing_error(self) -> LimbwiseError:
        cause = "has changed since it was added" if self.path.exists() else "is no longer there"
        return LimbwiseError(f"{self.path}: {cause}. Its labels are safe: open it from where it is now, or relink.")

    def is_available(self) -> bool:
        """Say whether the path holds the very video that was indexed."""
        return self.current_fingerprint() == self.fingerprint

    def current_fingerprint(self) -> str:
        """Return the fingerprint of what is at the path now, or "" if that cannot be read."""
        try:
            if self.fingerprint.startswith(UNSEEN_PREFIX) and isinstance(self.index, FolderIndex):
                return self.fingerprint if _has_images_of(self.path, self.index) else ""
            return compute_fingerprint(self.path, self.index)
        except (OSError, LimbwiseError):
            return ""

    def check_frame(self, frame: int) -> None:
        if not 0 <= frame < len(self.index):
            raise LimbwiseError(f"{self.path}: has no frame {frame}. Its frames are 0 to {len(self.index) - 1}.")


def _has_images_of(folder: Path, index: FolderIndex) -> bool:
    """Say whether a sample of the index's images are in the folder, under their names and at their sizes."""
    return folder.is_dir() and all(
        read_image_size(index.file(folder, frame)) == index.size(frame) for frame in sample_frames(index)
    )


class WatchedReader:
    """Reads a video file, and notices if it is overwritten meanwhile. Otherwise it would decode to other pictures."""

    def __init__(self, source: VideoSource, index: FileIndex) -> None:
        self._source = source
        self._index = index
        self._reader: FileReader | None = None
        self._file_state: tuple[int, int, int] | None = None

    def read(self, frame: int) -> Image:
        try:
            status = self._source.path.stat()
        except OSError as error:
            raise self._source.missing_error() from error
        state = status.st_ino, status.st_size, status.st_mtime_ns
        if self._reader is None or self._file_state != state:
            self.close()
            if not self._source.is_available():
                raise self._source.missing_error()
            self._reader = FileReader(self._source.path, self._index)
            self._file_state = state
        return self._reader.read(frame)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None


FrameReader = WatchedReader | FolderReader


class MultiVideoReader:
    """Reads frames of many videos, with one of them open at a time. Threads may share it."""

    def __init__(self) -> None:
        self._source: VideoSource | None = None
        self._reader: FrameReader | None = None
        self._lock = threading.RLock()

    def read(self, source: VideoSource, frame: int) -> Image:
        with self._lock:
            if self._reader is None or self._source is not source:
                self.close()
                self._reader = source.open_reader()
                self._source = source
            return self._reader.read(frame)

    def close(self) -> None:
        with self._lock:
            if self._reader:
                self._reader.close()
            self._reader = None


def open_source(path: Path) -> Generator[Progress, None, VideoSource]:
    """Index a video file, a folder of images, or one picture."""
    try:
        if not (path.is_file() or path.is_dir()):
            raise LimbwiseError(f"{path}: there is no such file or folder.")
        index: VideoIndex
        if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
            index = yield from index_folder(path)
        else:
            index = yield from index_file(path)
        return VideoSource(path, index, compute_fingerprint(path, index))
    except (OSError, av.FFmpegError) as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror}.") from error
