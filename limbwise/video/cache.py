"""Frames decoded ahead, on a thread of their own, into a cache of bounded size."""

import threading
from collections.abc import Callable
from contextlib import closing

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.video.source import VideoSource

_MAX_FRAMES_AHEAD = 16
_DEFAULT_LIMIT_BYTES = 256 << 20
_BYTES_PER_PIXEL = 3


class FrameCache:
    """Decodes the frame that was last requested, and then those that are likely to be requested next.

    `on_ready` is called on the decoding thread, when the frame last requested has arrived or failed.
    """

    def __init__(
        self, source: VideoSource, limit_bytes: int = _DEFAULT_LIMIT_BYTES, on_ready: Callable[[], None] = lambda: None
    ) -> None:
        self._source = source
        self._limit_bytes = limit_bytes
        self._on_ready = on_ready
        self._frames: dict[int, Image | LimbwiseError] = {}
        self._wanted: int | None = None
        self._step = 1
        self._closed = False
        self._changed = threading.Condition()
        self._reader = source.open_reader()
        self._thread = threading.Thread(target=self._decode, name="frames", daemon=True)
        self._thread.start()

    @property
    def size_bytes(self) -> int:
        with self._changed:
            return sum(self._frame_bytes(frame) for frame in self._frames)

    def request(self, frame: int, step: int = 1) -> Image | None:
        """Return the frame if it is ready, without waiting. `step` is the way to read ahead: 1, -1, or 0 for none."""
        self._source.check_frame(frame)
        with self._changed:
            self._wanted = frame
            self._step = step
            self._changed.notify_all()
            result = self._frames.get(frame)
            if isinstance(result, LimbwiseError):
                raise result.with_traceback(None)
            return result

    def peek(self, frame: int) -> Image | None:
        """Return the frame if it is in the cache, without requesting it."""
        with self._changed:
            result = self._frames.get(frame)
        return None if isinstance(result, LimbwiseError) else result

    def get(self, frame: int, step: int = 1) -> Image:
        """Request the frame, and wait for it."""
        with self._changed:
            while (picture := self.request(frame, step)) is None:
                self._changed.wait()
            return picture

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def _frame_bytes(self, frame: int) -> int:
        width, height = self._source.index.size(frame)
        return _BYTES_PER_PIXEL * width * height

    def _choose_next(self) -> int | None:
        """Return the next frame to decode, or None if all that are wanted are here."""
        if self._wanted is None:
            return None
        frames_in_half_the_cache = self._limit_bytes // self._frame_bytes(self._wanted) // 2
        reach = max(1, min(_MAX_FRAMES_AHEAD, frames_in_half_the_cache))
        if self._step >= 0:
            stop = min(self._wanted + 1 + self._step * reach, len(self._source.index))
            planned = list(range(self._wanted, stop))
        else:
            # Codecs run only forwards. So going back decodes a block at a time, which costs one seek for each block.
            block_start = self._wanted - self._wanted % reach
            block_before = range(max(block_start - reach, 0), block_start)
            planned = [*range(block_start, self._wanted + 1), *block_before]
        return next((frame for frame in planned if frame not in self._frames), None)

    def _wait_for_work(self) -> int | None:
        """Return the next frame to decode, or None once the cache is closed."""
        with self._changed:
            while not self._closed:
                frame = self._choose_next()
                if frame is not None:
                    return frame
                self._changed.wait()
        return None

    def _decode(self) -> None:
        with closing(self._reader):
            while (frame := self._wait_for_work()) is not None:
                result: Image | LimbwiseError
                try:
                    result = self._reader.read(frame)
                except LimbwiseError as error:
                    result = error
                except Exception as error:  # Otherwise whoever waits for the frame would wait for ever.
                    result = LimbwiseError(f"{self._source.path}: frame {frame} cannot be read: {error!r}")
                if self._store(frame, result):
                    self._on_ready()

    def _store(self, frame: int, result: Image | LimbwiseError) -> bool:
        """Add a frame, and drop those least likely to be wanted. Return whether it is the one that was requested."""
        with self._changed:
            wanted = self._wanted or 0

            def rank_for_eviction(cached: int) -> tuple[bool, int]:
                is_behind = (cached - wanted) * self._step < 0
                return is_behind, abs(cached - wanted)

            self._frames[frame] = result
            while len(self._frames) > 1 and self.size_bytes > self._limit_bytes:
                del self._frames[max(self._frames, key=rank_for_eviction)]
            if frame not in self._frames:  # There is no room to read further ahead.
                self._step = 0
            self._changed.notify_all()
            return frame == wanted
