"""Which frame is on screen. Frames are decoded on another thread, so asking for one never waits."""

import bisect
import time
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.video.cache import FrameCache
from limbwise.video.index import mean_fps
from limbwise.video.source import VideoSource

_PREFETCH_BYTES = 16 << 20
_TICK_MS = 8
_MAX_SKIPPED_FRAMES = 8
"""Playback skips up to this many frames to keep time. If it is further behind, it slows down instead."""


class Player(QObject):
    """`frame` and `picture` change together, so an overlay is never drawn on another frame's picture.

    `wanted` is the frame last asked for. It is ahead of `frame` while it is being decoded. If `loop` is set, playback
    goes round those frames.
    """

    shown = Signal()
    """`frame` and `picture` have changed."""
    moved = Signal()
    """`wanted` has changed, or playback has started or stopped."""
    failed = Signal(str)
    _decoded = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.source: VideoSource | None = None
        self.frame = 0
        self.wanted = 0
        self.picture: Image | None = None
        self.loop: range | None = None
        self._speed = 1.0
        self._cache: FrameCache | None = None
        self._prefetch_cache: FrameCache | None = None
        self._direction = 1
        self._clock_start = 0.0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self._decoded.connect(self._show_wanted, Qt.ConnectionType.QueuedConnection)

    @property
    def count(self) -> int:
        """The number of frames."""
        return len(self.source.index) if self.source else 0

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    @property
    def is_seeking(self) -> bool:
        """Whether the frame on screen is not yet the wanted one."""
        return self.frame != self.wanted

    @property
    def speed(self) -> float:
        """Seconds of video that are played in each second."""
        return self._speed

    def set_speed(self, speed: float) -> None:
        self._speed = speed
        self._set_clock(self.wanted)

    def load(self, source: VideoSource | None, frame: int = 0) -> None:
        self._timer.stop()
        for cache in (self._cache, self._prefetch_cache):
            if cache:
                cache.close()
        self.source = None
        self.picture = None
        self._cache = None
        self._prefetch_cache = None
        if source:
            self._cache = FrameCache(source, on_ready=self._decoded.emit)
            self.source = source
        self.frame = self.wanted = self._clamp(frame)
        self.go(frame)

    def go(self, frame: int) -> None:
        """Stop playing, and show this frame as soon as it is decoded."""
        self._timer.stop()
        self._seek(frame)

    def step(self, frames: int) -> None:
        self.go(self.wanted + frames)

    def prefetch(self, frame: int) -> None:
        """Decode a far frame that is likely to be asked for next. It has its own reader, since seeking is slow."""
        if self.source:
            self._prefetch_cache = self._prefetch_cache or FrameCache(self.source, _PREFETCH_BYTES)
            with suppress(LimbwiseError):  # It is reported if the frame is really asked for.
                self._prefetch_cache.request(frame, step=0)

    def peek(self, frame: int) -> Image | None:
        """Return a frame's picture if it happens to be decoded."""
        return self._cache.peek(frame) if self._cache else None

    def pause(self) -> None:
        if self.is_playing:
            self.go(self.frame)

    def play_or_pause(self) -> None:
        if self.is_playing or not self.source:
            self.pause()
            return
        self._timer.start()
        frames = self.loop or range(self.count)
        self._play_from(self.wanted if self.wanted in frames[:-1] else frames.start)

    def _play_from(self, frame: int) -> None:
        self._set_clock(frame)
        self._seek(frame, direction=1)

    def _set_clock(self, frame: int) -> None:
        if self.source:
            self._clock_start = time.monotonic() - self.source.index.timestamp(self._clamp(frame)) / self._speed

    def _clamp(self, frame: int) -> int:
        return max(0, min(frame, self.count - 1))

    def _seek(self, frame: int, direction: int = 0) -> None:
        """Ask for a frame. Unless `direction` is given, those to decode next lie the way that this move goes."""
        frame = self._clamp(frame)
        self._direction = direction or (-1 if frame < self.wanted else 1)
        self.wanted = frame
        self._show_wanted()
        self.moved.emit()

    def _show_wanted(self) -> None:
        if not self._cache or (self.picture is not None and not self.is_seeking):
            return
        try:
            picture = self._cache.request(self.wanted, self._direction)
            if picture is None and self._prefetch_cache:
                picture = self._prefetch_cache.peek(self.wanted)
            if picture is None:
                return
        except LimbwiseError as error:
            picture = None
            self._timer.stop()
            self.failed.emit(str(error))
        self.frame = self.wanted
        self.picture = picture
        self.shown.emit()

    def _advance(self) -> None:
        if not self.source or self.is_seeking:
            return
        if self.frame == self.count - 1 and not self.loop:
            self.pause()
            return
        frames = self.loop or range(self.count)
        index = self.source.index
        now = (time.monotonic() - self._clock_start) * self._speed
        has_run_out = self.frame == frames[-1] and now >= index.timestamp(self.frame) + 1 / mean_fps(index)
        if has_run_out or self.frame not in frames:
            self._play_from(frames.start)
            return
        due = min(bisect.bisect(range(self.count), now, key=index.timestamp) - 1, frames[-1])
        if due > self.frame + _MAX_SKIPPED_FRAMES:
            due = self.frame + _MAX_SKIPPED_FRAMES
            self._set_clock(due)
        if due > self.frame:
            self._seek(due)
