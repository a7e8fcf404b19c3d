"""What is known of a video after one pass over it. The project keeps this, so that the video reopens at once."""

import bisect
import errno
import hashlib
import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from limbwise.errors import LimbwiseError

MAX_SIDE = 16384
FOLDER_FPS = 30
"""Frames a second at which a folder of images is taken to run."""
_SAMPLE, _MOST_INDEX_BYTES = 1 << 20, 1 << 29


@dataclass(frozen=True)
class FileIndex:
    stream: int
    ticks: list[int]
    """Each frame's presentation time, ascending, in units of `tick_seconds`."""
    tick_seconds: float
    keyframes: list[list[int]]
    """Presentation and decoding time of each place to seek to. Empty if frames must be counted from the start."""
    width: int
    height: int
    quarter_turns: int
    """Anticlockwise, after the mirroring."""
    mirrored: bool

    def __len__(self) -> int:
        return len(self.ticks)

    def size(self, frame: int) -> tuple[int, int]:
        return self.width, self.height

    def timestamp(self, frame: int) -> float:
        return (self.ticks[frame] - self.ticks[0]) * self.tick_seconds


@dataclass(frozen=True)
class FolderIndex:
    """The files as they were first seen, so that a new one shifts no label."""

    files: list[str]
    sizes: list[list[int]]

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


def pack_index(index: VideoIndex) -> bytes:
    return zlib.compress(json.dumps(vars(index)).encode())


def unpack_index(data: bytes) -> VideoIndex:
    return validate_index(json.loads(zlib.decompressobj().decompress(data, _MOST_INDEX_BYTES)))


def validate_index(fields: dict[str, Any]) -> VideoIndex:
    """Make an index from a file that someone else may have written. Raise ValueError for a bad one."""
    index: VideoIndex
    if "files" in fields:
        sizes = [[int(width), int(height)] for _, (width, height) in zip(fields["files"], fields["sizes"], strict=True)]
        index = FolderIndex([str(name).replace("\0", "") for name in fields["files"]], sizes)
    else:
        sizes = [[int(fields["width"]), int(fields["height"])]]
        index = FileIndex(
            int(fields["stream"]),
            list(map(int, fields["ticks"])),
            float(fields["tick_seconds"]),
            [[int(shown), int(decoded)] for shown, decoded in fields["keyframes"]],
            *(sizes[0][0], sizes[0][1], int(fields["quarter_turns"]) % 4, bool(fields["mirrored"])),
        )
    sides = [side for size in sizes for side in size]
    if not (len(index) and 0 < min(sides) <= max(sides) <= MAX_SIDE and 0 <= index.timestamp(len(index) - 1) < 1e9):
        raise ValueError("its list of frames is damaged")
    return index


def mean_fps(index: VideoIndex) -> float:
    """Return the mean number of frames a second."""
    duration = index.timestamp(len(index) - 1)
    return (len(index) - 1) / duration if duration > 0 else FOLDER_FPS


def frame_at(index: VideoIndex, time: float) -> int:
    """Return the frame that is nearest in time."""
    after = min(bisect.bisect(range(len(index)), time, key=index.timestamp), len(index) - 1)
    return min(max(after - 1, 0), after, key=lambda frame: abs(index.timestamp(frame) - time))


def compute_fingerprint(source: Path, index: VideoIndex) -> str:
    """Hash the length and both ends of the file, or of a folder's first, middle and last pictures."""
    frames = (0, len(index) // 2, len(index) - 1)
    digest = hashlib.sha256()
    for path in [index.file(source, frame) for frame in frames] if isinstance(index, FolderIndex) else [source]:
        if not path.is_file():  # A project may name a pipe or a device, which would never end.
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        length = path.stat().st_size
        with path.open("rb") as file:
            digest.update(str(length).encode() + file.read(_SAMPLE))
            file.seek(max(length - _SAMPLE, 0))
            digest.update(file.read())
    return digest.hexdigest()


def check_size(source: Path | str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise LimbwiseError(f"{source}: {width} x {height} is beyond the limit of {MAX_SIDE} pixels a side.")
