"""Which frame is on screen. Frames are decoded on another thread, so asking for one never waits."""

import bisect
import time
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from limbwise.annotation.video.cache import FrameCache
from limbwise.annotation.video.source import Source
from limbwise.arrays import Image
from limbwise.errors import LimbwiseError

_EXPECTED_BYTES = 16 << 20
_MOST_LAG = 8
"""Playing skips up to this many frames to keep time. Further behind, it slows down instead."""


class Player(QObject):
    """`frame` and `picture` change together. `wanted` may be ahead of them, while it is being decoded."""

    shown = Signal()
    moved = Signal()
    failed = Signal(str)
    _decoded = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.source: Source | None = None
        self.frame = self.wanted = 0
        self.picture: Image | None = None
        self._cache: FrameCache | None = None
        self._expected: FrameCache | None = None
        self._step = 1
        self._clock_start = 0.0
        self._timer = QTimer(self, interval=8, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self._decoded.connect(self._show, Qt.ConnectionType.QueuedConnection)

    @property
    def count(self) -> int:
        return len(self.source.index) if self.source else 0

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def load(self, source: Source | None, frame: int = 0) -> None:
        self._timer.stop()
        for cache in filter(None, (self._cache, self._expected)):
            cache.close()
        self.source, self._cache, self._expected, self.picture = None, None, None, None
        self._cache = FrameCache(source, on_ready=self._decoded.emit) if source else None
        self.source = source
        self.frame = self.wanted = max(0, min(frame, self.count - 1))
        self.go(frame)

    def go(self, frame: int) -> None:
        self._timer.stop()
        self._want(frame)

    def expect(self, frame: int) -> None:
        """Decode a far frame that is likely to be asked for next, with a reader of its own, since seeking is slow."""
        if self.source:
            self._expected = self._expected or FrameCache(self.source, _EXPECTED_BYTES)
            with suppress(LimbwiseError):  # It is reported if the frame is really asked for.
                self._expected.ask(frame, step=0)

    def peek(self, frame: int) -> Image | None:
        """Return a frame if it happens to be decoded."""
        return self._cache.peek(frame) if self._cache else None

    def step(self, frames: int) -> None:
        self.go(self.wanted + frames)

    def pause(self) -> None:
        if self.is_playing:
            self.go(self.frame)

    def play_or_pause(self) -> None:
        if self.is_playing or not self.source:
            self.pause()
            return
        self._timer.start()
        self._want(self.wanted if self.wanted < self.count - 1 else 0)
        self._clock_start = time.monotonic() - self.source.index.timestamp(self.wanted)

    def _want(self, frame: int) -> None:
        frame = max(0, min(frame, self.count - 1))
        self._step, self.wanted = -1 if frame < self.wanted else 1, frame
        self._show()
        self.moved.emit()

    def _show(self) -> None:
        if not self._cache or (self.picture is not None and self.frame == self.wanted):
            return
        try:
            picture = self._cache.ask(self.wanted, self._step)
            if picture is None and (picture := self._expected.peek(self.wanted) if self._expected else None) is None:
                return
        except LimbwiseError as error:
            picture = None
            self._timer.stop()
            self.failed.emit(str(error))
        self.frame, self.picture = self.wanted, picture
        self.shown.emit()

    def _advance(self) -> None:
        if not self.source or self.frame != self.wanted:
            return
        if self.frame == self.count - 1:
            self.pause()
            return
        timestamp = self.source.index.timestamp
        due = bisect.bisect(range(self.count), time.monotonic() - self._clock_start, key=timestamp) - 1
        if due > self.frame + _MOST_LAG:
            due = self.frame + _MOST_LAG
            self._clock_start = time.monotonic() - timestamp(due)
        if due > self.frame:
            self._want(due)
