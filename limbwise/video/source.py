"""A video of either kind: where it is, and what is in it."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import av

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.video.file import FileReader, index_file
from limbwise.video.folder import FolderReader, index_folder
from limbwise.video.images import IMAGE_SUFFIXES, read_image_size
from limbwise.video.index import FileIndex, FolderIndex, VideoIndex, compute_fingerprint

UNSEEN = "unseen:"
"""The start of the fingerprint of pictures that are known only by name and size, from labels that came without them."""


@dataclass(frozen=True)
class VideoSource:
    path: Path
    index: VideoIndex
    fingerprint: str

    def open_reader(self) -> "FrameReader":
        return (
            FolderReader(self.path, self.index)
            if isinstance(self.index, FolderIndex)
            else WatchedReader(self, self.index)
        )

    def missing_error(self) -> LimbwiseError:
        cause = "has changed since it was added" if self.path.exists() else "is no longer there"
        return LimbwiseError(f"{self.path}: {cause}. Its labels are safe: open it from where it is now, or relink.")

    def is_available(self) -> bool:
        """Say whether the path holds the very video that was indexed."""
        return self.current_fingerprint() == self.fingerprint

    def current_fingerprint(self) -> str:
        try:
            if self.fingerprint.startswith(UNSEEN) and isinstance(index := self.index, FolderIndex):
                frames = {0, len(index) // 2, len(index) - 1} if self.path.is_dir() else set()
                fits = frames and all(read_image_size(index.file(self.path, n)) == index.size(n) for n in frames)
                return self.fingerprint if fits else ""
            return compute_fingerprint(self.path, self.index)
        except (OSError, LimbwiseError):
            return ""

    def check_frame(self, frame: int) -> None:
        if not 0 <= frame < len(self.index):
            raise LimbwiseError(f"{self.path}: has no frame {frame}. Its frames are 0 to {len(self.index) - 1}.")


class WatchedReader:
    """A file that is overwritten while it is open would decode without complaint, to other pictures."""

    def __init__(self, source: VideoSource, index: FileIndex) -> None:
        self._source, self._index = source, index
        self._open: tuple[object, FileReader] | None = None

    def read(self, frame: int) -> Image:
        try:
            status = self._source.path.stat()
        except OSError as error:
            raise self._source.missing_error() from error
        state = status.st_ino, status.st_size, status.st_mtime_ns
        if not self._open or self._open[0] != state:
            self.close()
            if not self._source.is_available():
                raise self._source.missing_error()
            self._open = state, FileReader(self._source.path, self._index)
        return self._open[1].read(frame)

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None


FrameReader = WatchedReader | FolderReader


class MultiVideoReader:
    """Reads frames of many videos, with one of them open at a time. Threads may share it."""

    def __init__(self) -> None:
        self._open: tuple[VideoSource, FrameReader] | None = None
        self._lock = threading.RLock()

    def read(self, source: VideoSource, frame: int) -> Image:
        with self._lock:
            if self._open is None or self._open[0] is not source:
                self.close()
                self._open = source, source.open_reader()
            return self._open[1].read(frame)

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open[1].close()
            self._open = None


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
