"""Frames of the videos that a file of labels names, as SLEAP's, CVAT's, DeepLabCut's and OpenPose's do."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.safe_read import InvalidDataError
from limbwise.store.db import network_shares
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.edits.imported import ImportedImage, ImportedVideo
from limbwise.video.index import FileIndex
from limbwise.video.source import VideoSource, open_source

_SEARCHED_FOLDERS = (".", "videos", "..", "../videos")


class NamedVideo:
    """One video of a file. If it is not found near the file, the user is asked for it."""

    def __init__(self, bundle: ImportBundle, listed_in: Path, name: str, size: tuple[int, int] | None = None) -> None:
        """`name` may be a path on another machine, and may lack its suffix. `size` is what the labels state."""
        self._listed_in = listed_in
        self._name = PurePosixPath(name.replace("\\", "/").replace("\0", ""))
        self._size = size
        self._images: dict[int, ImportedImage] = {}
        self.is_one_of_several = False
        """If so, its frames are known by their names, so that only those of the video that the user names are taken."""
        self.video = self._find(bundle)

    def frame(self, number: int) -> ImportedImage:
        """Return the image that stands for a frame, counted from 0."""
        if number not in self._images:
            if number < 0:
                raise InvalidDataError(f"there is no frame {number}")
            image = ImportedImage(f"{self._name.stem or 'video'}/{number:06d}", self._listed_in, self._size)
            image.is_video_frame = True
            if self.video:
                self._place(image, self.video, number)
            elif not self.is_one_of_several:
                image.frame = number
            self._images[number] = image
        return self._images[number]

    def _place(self, image: ImportedImage, video: ImportedVideo, number: int) -> None:
        index = video.source.index
        if number >= len(index):
            raise InvalidDataError(f"it is in frame {number}, and {video.source.path} has only {len(index)} frames")
        image.video = video
        image.frame = number
        image.size = index.size(number)

    def _find(self, bundle: ImportBundle) -> ImportedVideo | None:
        for path in self._list_candidates():
            source = _open_video_file(path)
            if source and self._size in (None, source.index.size(0)):
                known = (video for video in bundle.videos if video.source.fingerprint == source.fingerprint)
                if (video := next(known, None)) is None:
                    video = ImportedVideo(source, path.name.encode(errors="replace").decode())
                    bundle.videos.append(video)
                return video
        return None

    def _list_candidates(self) -> Iterator[Path]:
        if not self._name.name:
            return
        here = self._listed_in.resolve().parent
        if self._name.parent.name:
            yield network_shares.resolve_path(str(self._name), here)
        wanted = self._name.name.casefold()
        for folder in _SEARCHED_FOLDERS:
            with suppress(OSError):
                paths = sorted((here / folder).resolve().iterdir())
                yield from (path for path in paths if wanted in (path.name.casefold(), path.stem.casefold()))


def _open_video_file(path: Path) -> VideoSource | None:
    # Merely opening and closing a store's file would drop the locks that SQLite holds on it in this process.
    with suppress(LimbwiseError, OSError):
        if path.is_file() and not path.name.startswith(FILE_NAME):
            steps = open_source(path)
            try:
                while True:
                    next(steps)
            except StopIteration as finished:
                source: VideoSource = finished.value
                return source if isinstance(source.index, FileIndex) else None
    return None
