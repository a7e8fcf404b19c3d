"""Exact frames from a video file.

Headers lie about counts and rates, so frame N is the Nth presentation time that one pass over the packets finds.
A frame is returned only if its own time is that one.
"""

import bisect
import itertools
from collections.abc import Generator, Iterator
from contextlib import suppress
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


def _open(path: Path) -> InputContainer:
    try:
        return av.open(f"file:{path.absolute()}", options={"protocol_whitelist": "file"}, metadata_errors="replace")
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise LimbwiseError(f"{path}: not a video, or damaged, or its recording was never finished.") from error


def _packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    """Yield whole packets, up to the end of the file or to damage that the demuxer cannot pass."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size and not packet.is_corrupt)


def _frames(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    packets = itertools.dropwhile(lambda packet: not packet.is_keyframe, _packets(container, stream))
    for packet in itertools.chain(packets, [None]):  # None flushes the decoder.
        with suppress(av.InvalidDataError):
            yield from stream.codec_context.decode(packet)


def _video_stream(container: InputContainer, path: Path) -> VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams or container.format.name in _NOT_VIDEO:
        raise LimbwiseError(f"{path}: holds no video{', only sound' if container.streams.audio else ''}.")
    if streams[0].codec_context is None:
        raise LimbwiseError(f"{path}: its video is in a format that cannot be decoded.")
    check_size(path, streams[0].width, streams[0].height)
    return streams[0]


def read_tags(path: Path) -> dict[str, str] | None:
    """Return a video's metadata, or None if the file is no video."""
    with suppress(LimbwiseError), _open(path) as container:
        stream = _video_stream(container, path)
        # FFmpeg also opens a drawing, and anything that is merely named like a picture, but finds no size in them.
        return dict(container.metadata) if stream.width else None
    return None


def index_file(path: Path) -> Generator[Progress, None, FileIndex]:
    length = path.stat().st_size
    if not length:
        raise LimbwiseError(f"{path}: the file is empty.")
    stage = f"Reading {path.name}"
    ticks: list[int] = []
    keyframes: list[list[int]] = []
    with _open(path) as container:
        stream = _video_stream(container, path)
        timed = True
        for count, packet in enumerate(_packets(container, stream)):
            if count % 2000 == 0:
                yield Progress(stage, packet.pos or 0, length)
            if packet.pts is None:
                timed = False
                break
            if packet.is_keyframe:
                keyframes.append([packet.pts, packet.pts if packet.dts is None else packet.dts])
            if keyframes and packet.pts >= keyframes[0][0] and not packet.is_discard:
                ticks.append(packet.pts)
        # AVI has no presentation times, and FFmpeg cannot work them out for these codecs.
        guessed = container.format.name == "avi" and stream.codec_context.name in ("h264", "hevc")
        timed = timed and not guessed and keyframes == sorted(keyframes) and len(set(ticks)) == len(ticks)

    with _open(path) as container:
        stream = _video_stream(container, path)
        frames = _frames(container, stream)
        first = next(frames, None)
        if first is None or (timed and not ticks):
            raise LimbwiseError(f"{path}: holds no frame that can be decoded.")
        tick_seconds = float(stream.time_base or 0)
        if not timed:
            ticks, keyframes, tick_seconds = [0], [], 1 / float(stream.guessed_rate or FOLDER_FPS)
            for count, _ in enumerate(frames, 1):
                ticks.append(count)
                if count % 50 == 0:
                    yield Progress(stage, detail=f"{count} frames")
        turns, mirrored = _orientation(first)
        size = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        check_size(path, *size)
        width, height = size[::-1] if turns % 2 else size
        return FileIndex(stream.index, sorted(ticks), tick_seconds, keyframes, width, height, turns, mirrored)


def _orientation(frame: VideoFrame) -> tuple[int, bool]:
    """Read FFmpeg's display matrix, which shows the stored pixel (x, y) at (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    return round(np.arctan2(c, d) / (np.pi / 2)) % 4, a * d - b * c < 0


class FileReader:
    """Reading forwards decodes on; any other order seeks. One thread at a time may use it."""

    def __init__(self, path: Path, index: FileIndex) -> None:
        self._path, self._index = path, index
        self._container = _open(path)
        self._decoded: Iterator[tuple[int | None, VideoFrame]] = iter(())
        self._position: int | None = None

    def read(self, frame: int) -> Image:
        target = self._index.ticks[frame]
        try:
            for _ in self._approaches(target):
                self._position = None
                for tick, decoded in self._decoded:
                    if tick == target:
                        self._position = target
                        return self._upright(decoded)
                    if tick is not None and tick > target:
                        break
        except av.FFmpegError as error:
            raise LimbwiseError(f"{self._path}: frame {frame} cannot be decoded: {error.strerror}.") from error
        raise LimbwiseError(f"{self._path}: frame {frame} is damaged, or the file has changed.")

    def close(self) -> None:
        self._container.close()

    def _approaches(self, target: int) -> Iterator[None]:
        """Set the decoder somewhere before the target, ever more cautiously: MPEG-TS often seeks too far."""
        keyframes = self._index.keyframes
        after = bisect.bisect_right(keyframes, target, key=lambda keyframe: keyframe[0])
        if self._position is not None and self._position < target:
            reached = bisect.bisect_right(keyframes, self._position, key=lambda keyframe: keyframe[0])
            if reached == after or self._index.ticks[bisect.bisect(self._index.ticks, self._position)] == target:
                yield
        for offset in dict.fromkeys(itertools.chain(*keyframes[max(after - 2, 0) : after][::-1])):
            try:
                self._container.seek(offset, stream=self._container.streams[self._index.stream])
            except av.FFmpegError:
                continue
            self._start()
            yield
        fresh = _open(self._path)
        self._container.close()
        self._container = fresh
        self._start()
        yield

    def _start(self) -> None:
        stream = _video_stream(self._container, self._path)
        if not stream.codec_context.is_open:
            stream.thread_type = "AUTO"
        frames = _frames(self._container, stream)
        self._decoded = ((frame.pts, frame) for frame in frames) if self._index.keyframes else enumerate(frames)

    def _upright(self, frame: VideoFrame) -> Image:
        index = self._index
        width, height = (index.height, index.width) if index.quarter_turns % 2 else (index.width, index.height)
        picture = frame.to_ndarray(width=width, height=height, format="rgb24")
        return np.ascontiguousarray(np.rot90(picture[:, ::-1] if index.mirrored else picture, index.quarter_turns))
