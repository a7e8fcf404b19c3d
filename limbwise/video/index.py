"""What is known of a video after one pass over it. The project keeps this, so that the video reopens at once."""

import bisect
import errno
import hashlib
import json
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from limbwise.errors import LimbwiseError

MAX_SIDE = 16384
FOLDER_FPS = 30
"""Frames a second at which a folder of images is taken to run."""
_FINGERPRINT_BYTES = 1 << 20
"""How much of each end of a file its fingerprint covers."""
_MAX_INDEX_BYTES = 1 << 29
_MAX_DURATION_SECONDS = 1e9


@dataclass(frozen=True)
class FileIndex:
    """The frames of a video file. Projects and exports store these fields by name."""

    stream: int
    ticks: list[int]
    """Each frame's presentation time, ascending, in units of `tick_seconds`."""
    tick_seconds: float
    keyframes: list[list[int]]
    """Presentation and decoding time of each place to seek to. Empty if frames must be counted from the start."""
    width: int
    height: int
    """The width and height are those of the upright frame, with square pixels."""
    quarter_turns: int
    """Anticlockwise, after the mirroring."""
    mirrored: bool
    changes_shape: bool = False
    """Whether frames of another shape than the first were seen. Labels cannot pass to an index that stretches them."""
    keeps_shape: bool = field(default=False, compare=False)
    """Whether such frames get black bars. Indexes that lack this field were labelled with them stretched."""

    def __len__(self) -> int:
        return len(self.ticks)

    def size(self, frame: int) -> tuple[int, int]:
        return self.width, self.height

    def timestamp(self, frame: int) -> float:
        """Return a frame's time, in seconds from the first frame."""
        return (self.ticks[frame] - self.ticks[0]) * self.tick_seconds


@dataclass(frozen=True)
class FolderIndex:
    """The images of a folder as they were first seen, so that adding one later does not renumber the frames."""

    files: list[str]
    sizes: list[list[int]]
    """Each image's upright width and height."""

    def __len__(self) -> int:
        return len(self.files)

    def size(self, frame: int) -> tuple[int, int]:
        width, height = self.sizes[frame]
        return width, height

    def timestamp(self, frame: int) -> float:
        return frame / FOLDER_FPS

    def file(self, source: Path, frame: int) -> Path:
        """Return a frame's file. The source is the folder, or a single picture."""
        return source if source.is_file() else source / Path(self.files[frame]).name


VideoIndex = FileIndex | FolderIndex


def list_index_fields(index: VideoIndex) -> dict[str, Any]:
    """Return the fields to store. Those that a stored index may lack are left out unless set."""
    return {name: value for name, value in vars(index).items() if value or name not in ("changes_shape", "keeps_shape")}


def pack_index(index: VideoIndex) -> bytes:
    return zlib.compress(json.dumps(list_index_fields(index)).encode())


def unpack_index(data: bytes) -> VideoIndex:
    return validate_index(json.loads(zlib.decompressobj().decompress(data, _MAX_INDEX_BYTES)))


def have_same_shapes(first: bytes, second: bytes) -> bool:
    """Say whether two packed indexes of one file show its frames in the same shape, so that labels fit both."""

    def changes_shape(packed: bytes) -> bool:
        with suppress(ValueError, TypeError, KeyError, OverflowError, RecursionError, zlib.error):
            index = unpack_index(packed)
            return isinstance(index, FileIndex) and index.changes_shape
        return False

    return first == second or changes_shape(first) == changes_shape(second)


def validate_index(fields: dict[str, Any]) -> VideoIndex:
    """Make an index from a file that someone else may have written. Raise ValueError for a bad one."""
    index: VideoIndex
    if "files" in fields:
        sizes = [[int(width), int(height)] for _, (width, height) in zip(fields["files"], fields["sizes"], strict=True)]
        index = FolderIndex([str(name).replace("\0", "") for name in fields["files"]], sizes)
    else:
        sizes = [[int(fields["width"]), int(fields["height"])]]
        width, height = sizes[0]
        index = FileIndex(
            stream=int(fields["stream"]),
            ticks=[int(tick) for tick in fields["ticks"]],
            tick_seconds=float(fields["tick_seconds"]),
            keyframes=[[int(shown), int(decoded)] for shown, decoded in fields["keyframes"]],
            width=width,
            height=height,
            quarter_turns=int(fields["quarter_turns"]) % 4,
            mirrored=bool(fields["mirrored"]),
            changes_shape=bool(fields.get("changes_shape")),
            keeps_shape=bool(fields.get("keeps_shape")),
        )
    has_valid_sizes = all(0 < side <= MAX_SIDE for size in sizes for side in size)
    if not (len(index) and has_valid_sizes and 0 <= index.timestamp(len(index) - 1) < _MAX_DURATION_SECONDS):
        raise ValueError("its list of frames is damaged")
    return index


def mean_fps(index: VideoIndex) -> float:
    """Return the mean number of frames a second."""
    duration = index.timestamp(len(index) - 1)
    return (len(index) - 1) / duration if duration > 0 else FOLDER_FPS


def find_frame_at_time(index: VideoIndex, time: float) -> int:
    """Return the frame that is nearest in time."""
    after = min(bisect.bisect(range(len(index)), time, key=index.timestamp), len(index) - 1)
    before = max(after - 1, 0)
    return min(before, after, key=lambda frame: abs(index.timestamp(frame) - time))


def sample_frames(index: VideoIndex) -> tuple[int, int, int]:
    """Return the first, middle and last frames, by which a folder is recognised."""
    return 0, len(index) // 2, len(index) - 1


def compute_fingerprint(source: Path, index: VideoIndex) -> str:
    """Hash the length and both ends of the file, or of a folder's first, middle and last pictures."""
    paths = (
        [index.file(source, frame) for frame in sample_frames(index)] if isinstance(index, FolderIndex) else [source]
    )
    digest = hashlib.sha256()
    for path in paths:
        if not path.is_file():  # A project may name a pipe or a device, which would never end.
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        length = path.stat().st_size
        with path.open("rb") as file:
            digest.update(str(length).encode() + file.read(_FINGERPRINT_BYTES))
            file.seek(max(length - _FINGERPRINT_BYTES, 0))
            digest.update(file.read())
    return digest.hexdigest()


def check_size(source: Path | str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise LimbwiseError(f"{source}: {width} x {height} is beyond the limit of {MAX_SIDE} pixels a side.")
