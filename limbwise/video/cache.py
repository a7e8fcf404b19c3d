"""Frames decoded ahead, on a thread of their own, into a cache of bounded size."""

import threading
from collections.abc import Callable
from contextlib import closing

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.video.source import VideoSource

_AHEAD = 16


class FrameCache:
    """`on_ready` is called on the decoding thread, when the frame last asked for has arrived or failed."""

    def __init__(self, source: VideoSource, limit_bytes: int = 256 << 20, on_ready: Callable[[], None] = lambda: None):
        self._source, self._limit, self._on_ready = source, limit_bytes, on_ready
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
            return sum(self._cost(frame) for frame in self._frames)

    def request(self, frame: int, step: int = 1) -> Image | None:
        """Return the frame if it is ready, without waiting. `step` is the way to read ahead: 1, -1, or 0 for none."""
        self._source.check_frame(frame)
        with self._changed:
            self._wanted, self._step = frame, step
            self._changed.notify_all()
            result = self._frames.get(frame)
            if isinstance(result, LimbwiseError):
                raise result.with_traceback(None)
            return result

    def peek(self, frame: int) -> Image | None:
        with self._changed:
            result = self._frames.get(frame)
        return None if isinstance(result, LimbwiseError) else result

    def get(self, frame: int, step: int = 1) -> Image:
        with self._changed:
            while (picture := self.request(frame, step)) is None:
                self._changed.wait()
            return picture

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def _cost(self, frame: int) -> int:
        width, height = self._source.index.size(frame)
        return 3 * width * height

    def _next(self) -> int | None:
        if self._wanted is None:
            return None
        reach = max(1, min(_AHEAD, self._limit // self._cost(self._wanted) // 2))
        if self._step >= 0:
            plan = range(self._wanted, min(self._wanted + 1 + self._step * reach, len(self._source.index)))
        else:
            # Codecs run forwards only, so going back takes a block at a time, and pays for one seek each.
            first = self._wanted - self._wanted % reach
            before = range(max(first - reach, 0), first)
            return next((n for n in (*range(first, self._wanted + 1), *before) if n not in self._frames), None)
        return next((frame for frame in plan if frame not in self._frames), None)

    def _decode(self) -> None:
        with closing(self._reader):
            while True:
                with self._changed:
                    while not self._closed and (frame := self._next()) is None:
                        self._changed.wait()
                    if self._closed:
                        return
                assert frame is not None
                result: Image | LimbwiseError
                try:
                    result = self._reader.read(frame)
                except LimbwiseError as error:
                    result = error
                except Exception as error:  # Whoever waits for the frame must hear of it.
                    result = LimbwiseError(f"{self._source.path}: frame {frame} cannot be read: {error!r}")
                if self._keep(frame, result):
                    self._on_ready()

    def _keep(self, frame: int, result: Image | LimbwiseError) -> bool:
        """Add a frame, and drop those least likely to be wanted. Return whether it is the one waited for."""
        with self._changed:
            wanted = self._wanted or 0
            self._frames[frame] = result
            while len(self._frames) > 1 and self.size_bytes > self._limit:
                del self._frames[max(self._frames, key=lambda n: ((n - wanted) * self._step < 0, abs(n - wanted)))]
            if frame not in self._frames:  # No room to read further ahead.
                self._step = 0
            self._changed.notify_all()
            return frame == wanted
