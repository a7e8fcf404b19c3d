"""Play two recordings on one clock, which reads 0 at the moment that they are lined up on."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from limbwise.app.window.features.watching.recording import FootContact, Recording

_TICK_MS = 8
_MAX_TICK_SECONDS = 0.1
"""If decoding falls further behind than this, playback slows down."""


class Comparison(QObject):
    """The recordings may have different frame rates, so they are kept together by time. Times are in seconds."""

    changed = Signal()

    def __init__(self, left: Recording, right: Recording) -> None:
        super().__init__()
        self.recordings = left, right
        self.offset = 0.0
        """The clock's reading."""
        self.speed = 1.0
        self.is_looping = True
        self._origins = dict.fromkeys(self.recordings, 0.0)
        """The time in each recording at which the clock reads 0."""
        self._last_tick = 0.0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    @property
    def limits(self) -> tuple[float, float]:
        """The first and last readings of the clock for which both recordings have a frame."""
        start = max(-origin for origin in self._origins.values())
        stop = min(recording.duration - origin for recording, origin in self._origins.items())
        return start, stop

    @property
    def frame_seconds(self) -> float:
        """The length of a frame of the recording with the higher rate."""
        return 1 / max(recording.timing.fps for recording in self.recordings)

    def line_up(self) -> None:
        """Take the two frames that are on screen for the same moment."""
        self._timer.stop()
        self._origins = {recording: recording.time_of(recording.player.wanted) for recording in self.recordings}
        self.offset = 0
        self.changed.emit()

    def move_one(self, recording: Recording, frame: int) -> None:
        """Move one recording, and line it up with the other as that stands."""
        recording.player.go(frame)
        self.line_up()

    def line_up_on_contact(self, recording: Recording, contact: FootContact) -> None:
        """Go to a contact, and in the other recording to the same foot's contact that is nearest to where it is."""
        for other in self.recordings:
            frames = [known.frame for known in other.contacts if known.side == contact.side]
            if other is not recording and frames:
                current = other.player.wanted
                other.player.go(min((abs(frame - current), frame) for frame in frames)[1])
        self.move_one(recording, contact.frame)

    def go_to(self, offset: float) -> None:
        """Stop playing, and set the clock."""
        self._timer.stop()
        self._show(offset)

    def step(self, frames: int) -> None:
        self.go_to((round(self.offset / self.frame_seconds) + frames) * self.frame_seconds)

    def play_or_pause(self) -> None:
        start, stop = self.limits
        if self.is_playing:
            self.go_to(self.offset)
            return
        self._last_tick = time.monotonic()
        self._timer.start()
        self._show(self.offset if self.offset < stop else start)

    def close(self) -> None:
        self._timer.stop()
        for recording in self.recordings:
            recording.close()

    def _show(self, offset: float) -> None:
        start, stop = self.limits
        self.offset = min(max(offset, start), stop)
        for recording, origin in self._origins.items():
            frame = recording.frame_at(origin + self.offset)
            if frame != recording.player.wanted:
                recording.player.go(frame)
        self.changed.emit()

    def _advance(self) -> None:
        """Wait for both pictures, so that neither runs ahead."""
        if any(recording.player.is_seeking for recording in self.recordings):
            return
        now = time.monotonic()
        elapsed = min(now - self._last_tick, _MAX_TICK_SECONDS)
        self._last_tick = now
        start, stop = self.limits
        if self.offset < stop:
            self._show(self.offset + elapsed * self.speed)
        elif self.is_looping:
            self._show(start)
        else:
            self.go_to(stop)
