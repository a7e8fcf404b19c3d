"""Find the frames of a video file.

A file's header often gives a wrong frame count or rate. So frame N is defined as the Nth presentation time that one
pass over the packets finds.
"""

import bisect
import itertools
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from av.video.frame import VideoFrame

from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.video.container import decode_frames, find_video_stream, open_container, read_packets
from limbwise.video.file import FileReader
from limbwise.video.index import FOLDER_FPS, FileIndex, check_size
from limbwise.video.interlacing import find_second_fields, measure_frame_ticks

_PACKETS_PER_PROGRESS = 2000
_FRAMES_PER_PROGRESS = 50


def index_file(path: Path) -> Generator[Progress, None, FileIndex]:
    """Find each frame's time, the keyframes, and the size and orientation in which the video is shown."""
    if not path.stat().st_size:
        raise LimbwiseError(f"{path}: the file is empty.")
    stage = f"Reading {path.name}"
    times = yield from _read_packet_times(path, stage)
    frame_ticks = measure_frame_ticks(path)
    with open_container(path) as container:
        stream = find_video_stream(container, path)
        frames = decode_frames(container, stream)
        first_frame = next(frames, None)
        if first_frame is None or (times and not times.ticks):
            raise LimbwiseError(f"{path}: holds no frame that can be decoded.")
        tick_seconds = float(stream.time_base or 0)
        if times is None:  # The frames must be decoded and counted.
            if frame_ticks and container.format.name != "avi":  # FFmpeg's guess is often the rate of the fields.
                tick_seconds *= frame_ticks
            else:
                tick_seconds = 1 / float(stream.guessed_rate or FOLDER_FPS)
            times = yield from _count_frames(itertools.chain([first_frame], frames), stage)
        elif frame_ticks:
            times = _drop_second_fields(times, frame_ticks)
        quarter_turns, mirrored = _read_orientation(first_frame)
        width = round(first_frame.width * (stream.sample_aspect_ratio or 1))
        height = first_frame.height
        check_size(path, width, height)
        if quarter_turns % 2:
            width, height = height, width
        index = FileIndex(
            stream=stream.index,
            ticks=times.ticks,
            tick_seconds=tick_seconds,
            keyframes=times.keyframes,
            width=width,
            height=height,
            quarter_turns=quarter_turns,
            mirrored=mirrored,
            keeps_shape=True,
        )
    return replace(index, changes_shape=_sees_other_shape(path, index, times.frames_to_check))


@dataclass(frozen=True)
class _FrameTimes:
    """The fields of `FileIndex` that have these names."""

    ticks: list[int]
    keyframes: list[list[int]]
    resized_frame: int | None = None
    """The first frame of another size than the one before it, if all were decoded and there is one."""

    @property
    def frames_to_check(self) -> list[int]:
        """Where to look for another shape: that frame, or else the middle and last keyframes, which decode quickly."""
        if self.resized_frame is not None:
            return [self.resized_frame]
        later = self.keyframes[1:]
        sample = later[len(later) // 2 :][:1] + later[-1:]
        return sorted({bisect.bisect(self.ticks, tick) - 1 for tick, _ in sample})


def _count_frames(frames: Iterable[VideoFrame], stage: str) -> Generator[Progress, None, _FrameTimes]:
    sizes = []
    for frame in frames:
        sizes.append((frame.width, frame.height))
        if len(sizes) % _FRAMES_PER_PROGRESS == 0:
            yield Progress(stage, detail=f"{len(sizes)} frames")
    resized_frame = next((number for number, size in enumerate(sizes) if size != sizes[0]), None)
    return _FrameTimes(list(range(len(sizes))), [], resized_frame)


def _drop_second_fields(times: _FrameTimes, frame_ticks: int) -> _FrameTimes:
    second_fields = find_second_fields(times.ticks, times.keyframes, frame_ticks)
    return _FrameTimes(
        [tick for tick in times.ticks if tick not in second_fields],
        [keyframe for keyframe in times.keyframes if keyframe[0] not in second_fields],
    )


def _sees_other_shape(path: Path, index: FileIndex, frames: Iterable[int]) -> bool:
    with closing(FileReader(path, index)) as reader, suppress(LimbwiseError):
        return any(reader.has_other_shape(frame) for frame in frames)
    return False


def _read_packet_times(path: Path, stage: str) -> Generator[Progress, None, _FrameTimes | None]:
    """Return the times that the packets carry, or None if they are missing, repeated or out of order."""
    file_bytes = path.stat().st_size
    ticks: list[int] = []
    keyframes: list[list[int]] = []
    with open_container(path) as container:
        stream = find_video_stream(container, path)
        for count, packet in enumerate(read_packets(container, stream)):
            if count % _PACKETS_PER_PROGRESS == 0:
                yield Progress(stage, packet.pos or 0, file_bytes)
            if packet.pts is None:
                return None
            if packet.is_keyframe:
                keyframes.append([packet.pts, packet.pts if packet.dts is None else packet.dts])
            if keyframes and packet.pts >= keyframes[0][0] and not packet.is_discard:
                ticks.append(packet.pts)
        # AVI has no presentation times, and FFmpeg cannot work them out for these codecs.
        are_guessed = container.format.name == "avi" and stream.codec_context.name in ("h264", "hevc")
    if are_guessed or keyframes != sorted(keyframes) or len(set(ticks)) < len(ticks):
        return None
    return _FrameTimes(sorted(ticks), keyframes)


def _read_orientation(frame: VideoFrame) -> tuple[int, bool]:
    """Return the anticlockwise quarter turns, and whether the frame is mirrored first.

    FFmpeg's display matrix shows the stored pixel (x, y) at (ax + cy, bx + dy).
    """
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    quarter_turns = round(np.arctan2(c, d) / (np.pi / 2)) % 4
    determinant = a * d - b * c
    return quarter_turns, determinant < 0
