"""Read exact frames from a video file. A decoded frame is returned only if it has just the time that the index says."""

import bisect
import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.video.frame import VideoFrame

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.video.colour import convert_to_rgb
from limbwise.video.container import decode_frames, find_video_stream, open_container
from limbwise.video.index import FileIndex
from limbwise.video.interlacing import deinterlace, find_second_fields, is_top_field_first, measure_frame_ticks

_KEYFRAMES_TRIED = 2
"""How many of the keyframes before a frame to seek to, before reading the file from its start."""
_SAME_SHAPE_TOLERANCE = 0.01


class FileReader:
    """Reads frames in any order. Reading forwards is the quickest. One thread at a time may use it."""

    def __init__(self, path: Path, index: FileIndex) -> None:
        self._path = path
        self._index = index
        self._container = open_container(path)
        self._decoded: Iterator[tuple[int | None, VideoFrame]] = iter(())
        self._last_tick: int | None = None
        """The time of the frame that was last read, while the decoder stands just after it."""
        self._last_decoded: VideoFrame | None = None
        self._second_fields: set[int] = set()
        """An index that counted each field as a frame keeps its numbers, and shows each field in turn."""
        if index.keyframes and (frame_ticks := measure_frame_ticks(path)):
            self._second_fields = find_second_fields(index.ticks, index.keyframes, frame_ticks)

    def read(self, frame: int) -> Image:
        """Return a frame upright, as height x width x RGB."""
        is_second_field = self._index.ticks[frame] in self._second_fields
        try:
            decoded = self._decode(frame - 1 if is_second_field else frame)
            if decoded.interlaced_frame:
                decoded = deinterlace(decoded, keep_top=is_top_field_first(decoded) != is_second_field)
            return self._to_upright_image(decoded)
        except av.FFmpegError as error:
            raise LimbwiseError(f"{self._path}: frame {frame} cannot be decoded: {error.strerror}.") from error

    def has_other_shape(self, frame: int) -> bool:
        """Say whether a frame needs black bars to have the video's size."""
        try:
            return self._fit_size(self._decode(frame)) != self._unturned_size
        except av.FFmpegError:
            return False

    def _decode(self, frame: int) -> VideoFrame:
        target = self._index.ticks[frame]
        if target == self._last_tick and self._last_decoded:
            return self._last_decoded
        for _ in self._try_starting_points(target):
            self._last_tick = None
            for tick, decoded in self._decoded:
                if tick == target:
                    self._last_tick = target
                    self._last_decoded = decoded
                    return decoded
                if tick is not None and tick > target:
                    break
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
        reopened = open_container(self._path)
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
        stream = find_video_stream(self._container, self._path)
        if not stream.codec_context.is_open:
            stream.thread_type = "AUTO"
        frames = decode_frames(self._container, stream)
        if self._index.keyframes:
            self._decoded = ((frame.pts, frame) for frame in frames)
        else:
            self._decoded = enumerate(frames)

    @property
    def _unturned_size(self) -> tuple[int, int]:
        index = self._index
        return (index.height, index.width) if index.quarter_turns % 2 else (index.width, index.height)

    def _fit_size(self, frame: VideoFrame) -> tuple[int, int]:
        """Return the width and height at which a frame has its own shape and fits within the video's size."""
        width, height = self._unturned_size
        stream = find_video_stream(self._container, self._path)
        if (round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height) == (width, height):
            return width, height
        # The shape of the pixels may have changed too, which only the decoder knows.
        shape = float(stream.codec_context.sample_aspect_ratio or 1) * frame.width / frame.height
        if abs(shape * height / width - 1) < _SAME_SHAPE_TOLERANCE:
            return width, height
        return max(min(width, round(height * shape)), 1), max(min(height, round(width / shape)), 1)

    def _to_upright_image(self, frame: VideoFrame) -> Image:
        index = self._index
        width, height = self._unturned_size
        fitted_width, fitted_height = self._fit_size(frame) if index.keeps_shape else (width, height)
        picture = convert_to_rgb(frame, fitted_width, fitted_height)
        if (fitted_width, fitted_height) != (width, height):
            left, top = (width - fitted_width) // 2, (height - fitted_height) // 2
            picture = np.pad(
                picture, ((top, height - fitted_height - top), (left, width - fitted_width - left), (0, 0))
            )
        if index.mirrored:
            picture = picture[:, ::-1]
        return np.ascontiguousarray(np.rot90(picture, index.quarter_turns))
