"""Index a video file, and read exact frames from it.

A file's header often gives a wrong frame count or rate. So frame N is defined as the Nth presentation time that one
pass over the packets finds, and a decoded frame is returned only if it has exactly that time.
"""

import bisect
import itertools
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.video.index import FOLDER_FPS, FileIndex, check_size

# FFmpeg plays these too, but they are text: drawn as pictures, or naming other files.
_NOT_VIDEO = {"tty", "bin", "concat", "hls", "dash"}
_PACKETS_PER_PROGRESS = 2000
_FRAMES_PER_PROGRESS = 50
_KEYFRAMES_TRIED = 2
"""How many of the keyframes before a frame to seek to, before reading the file from its start."""


def _open(path: Path) -> InputContainer:
    try:
        return av.open(f"file:{path.absolute()}", options={"protocol_whitelist": "file"}, metadata_errors="replace")
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise LimbwiseError(f"{path}: not a video, or damaged, or its recording was never finished.") from error


def _read_packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    """Yield whole packets, up to the end of the file or to damage that the demuxer cannot pass."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size and not packet.is_corrupt)


def _decode_frames(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    """Yield the frames from the next keyframe on, skipping those that cannot be decoded."""
    packets = itertools.dropwhile(lambda packet: not packet.is_keyframe, _read_packets(container, stream))
    for packet in itertools.chain(packets, [None]):  # None flushes the decoder.
        with suppress(av.InvalidDataError):
            yield from stream.codec_context.decode(packet)


def _find_video_stream(container: InputContainer, path: Path) -> VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams or container.format.name in _NOT_VIDEO:
        contents = "no video, only sound" if container.streams.audio else "no video"
        raise LimbwiseError(f"{path}: holds {contents}.")
    if streams[0].codec_context is None:
        raise LimbwiseError(f"{path}: its video is in a format that cannot be decoded.")
    check_size(path, streams[0].width, streams[0].height)
    return streams[0]


def read_tags(path: Path) -> dict[str, str] | None:
    """Return a video's metadata, or None if the file is no video."""
    with suppress(LimbwiseError), _open(path) as container:
        stream = _find_video_stream(container, path)
        # FFmpeg also opens a drawing, and anything that is merely named like a picture, but finds no size in them.
        return dict(container.metadata) if stream.width else None
    return None


def index_file(path: Path) -> Generator[Progress, None, FileIndex]:
    """Find each frame's time, the keyframes, and the size and orientation in which the video is shown."""
    if not path.stat().st_size:
        raise LimbwiseError(f"{path}: the file is empty.")
    stage = f"Reading {path.name}"
    times = yield from _read_packet_times(path, stage)
    with _open(path) as container:
        stream = _find_video_stream(container, path)
        frames = _decode_frames(container, stream)
        first_frame = next(frames, None)
        if first_frame is None or (times and not times.ticks):
            raise LimbwiseError(f"{path}: holds no frame that can be decoded.")
        if times:
            tick_seconds = float(stream.time_base or 0)
        else:  # The frames must be decoded and counted.
            tick_seconds = 1 / float(stream.guessed_rate or FOLDER_FPS)
            times = _FrameTimes(ticks=[0], keyframes=[])
            for count, _ in enumerate(frames, 1):
                times.ticks.append(count)
                if count % _FRAMES_PER_PROGRESS == 0:
                    yield Progress(stage, detail=f"{count} frames")
        quarter_turns, mirrored = _read_orientation(first_frame)
        width = round(first_frame.width * (stream.sample_aspect_ratio or 1))
        height = first_frame.height
        check_size(path, width, height)
        if quarter_turns % 2:
            width, height = height, width
        return FileIndex(
            stream=stream.index,
            ticks=sorted(times.ticks),
            tick_seconds=tick_seconds,
            keyframes=times.keyframes,
            width=width,
            height=height,
            quarter_turns=quarter_turns,
            mirrored=mirrored,
        )


@dataclass(frozen=True)
class _FrameTimes:
    """The fields of `FileIndex` that have these names. The ticks are in the order of decoding."""

    ticks: list[int]
    keyframes: list[list[int]]


def _read_packet_times(path: Path, stage: str) -> Generator[Progress, None, _FrameTimes | None]:
    """Return the times that the packets carry, or None if they are missing, repeated or out of order."""
    file_bytes = path.stat().st_size
    ticks: list[int] = []
    keyframes: list[list[int]] = []
    with _open(path) as container:
        stream = _find_video_stream(container, path)
        for count, packet in enumerate(_read_packets(container, stream)):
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
    return _FrameTimes(ticks, keyframes)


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


class FileReader:
    """Reads frames in any order. Reading forwards is the quickest. One thread at a time may use it."""

    def __init__(self, path: Path, index: FileIndex) -> None:
        self._path = path
        self._index = index
        self._container = _open(path)
        self._decoded: Iterator[tuple[int | None, VideoFrame]] = iter(())
        self._last_tick: int | None = None
        """The time of the frame that was last read, while the decoder stands just after it."""

    def read(self, frame: int) -> Image:
        """Return a frame upright, as height x width x RGB."""
        target = self._index.ticks[frame]
        try:
            for _ in self._try_starting_points(target):
                self._last_tick = None
                for tick, decoded in self._decoded:
                    if tick == target:
                        self._last_tick = target
                        return self._to_upright_image(decoded)
                    if tick is not None and tick > target:
                        break
        except av.FFmpegError as error:
            raise LimbwiseError(f"{self._path}: frame {frame} cannot be decoded: {error.strerror}.") from error
        raise LimbwiseError(f"{self._path}: frame {frame} is damaged, or the file has changed.")

    def close(self) -> None:
        self._container.close()

    def _try_starting_points(self, target: int) -> Iterator[None]:
        """Set the decoder before the target and yield, each time further back, since MPEG-TS often seeks too far."""
        if self._can_decode_on_to(target):
            yield
        keyframe_count = self._count_keyframes_until(target)
        nearest_keyframes = self._index.keyframes[max(keyframe_count - _KEYFRAMES_TRIED, 0) : keyframe_count]
        # Some formats seek by presentation time, and others by decoding time.
        for tick in dict.fromkeys(itertools.chain(*reversed(nearest_keyframes))):
            try:
                self._container.seek(tick, stream=self._container.streams[self._index.stream])
            except av.FFmpegError:
                continue
            self._start_decoding()
            yield
        reopened = _open(self._path)
        self._container.close()
        self._container = reopened
        self._start_decoding()
        yield

    def _can_decode_on_to(self, target: int) -> bool:
        """Say whether the target is the next frame, or a later one with no keyframe in between to seek to."""
        if self._last_tick is None or self._last_tick >= target:
            return False
        if self._count_keyframes_until(self._last_tick) == self._count_keyframes_until(target):
            return True
        ticks = self._index.ticks
        return ticks[bisect.bisect(ticks, self._last_tick)] == target

    def _count_keyframes_until(self, tick: int) -> int:
        return bisect.bisect_right(self._index.keyframes, tick, key=lambda keyframe: keyframe[0])

    def _start_decoding(self) -> None:
        stream = _find_video_stream(self._container, self._path)
        if not stream.codec_context.is_open:
            stream.thread_type = "AUTO"
        frames = _decode_frames(self._container, stream)
        if self._index.keyframes:
            self._decoded = ((frame.pts, frame) for frame in frames)
        else:
            self._decoded = enumerate(frames)

    def _to_upright_image(self, frame: VideoFrame) -> Image:
        index = self._index
        width, height = index.width, index.height
        if index.quarter_turns % 2:
            width, height = height, width
        picture = frame.to_ndarray(width=width, height=height, format="rgb24")
        if index.mirrored:
            picture = picture[:, ::-1]
        return np.ascontiguousarray(np.rot90(picture, index.quarter_turns))
