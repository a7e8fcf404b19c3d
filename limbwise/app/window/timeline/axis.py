"""The timeline's horizontal axis: which frames are in view, and at which pixels."""

from dataclasses import dataclass

NAMES_WIDTH = 110
"""The pixels on the left that hold the people's names."""
RIGHT_MARGIN = 16


@dataclass(frozen=True)
class FrameAxis:
    """Converts between frame numbers and the widget's x."""

    frames: range
    widget_width: int

    @property
    def width(self) -> int:
        """The pixels that the frames share."""
        return self.widget_width - NAMES_WIDTH - RIGHT_MARGIN

    @property
    def pixels_per_frame(self) -> float:
        return self.width / max(len(self.frames), 1)

    def x_of(self, frame: float) -> float:
        """Return the left edge of a frame. Add 0.5 to the frame for its centre."""
        return NAMES_WIDTH + (frame - self.frames.start) * self.pixels_per_frame

    def frame_at(self, x: float) -> float:
        return self.frames.start + (x - NAMES_WIDTH) / self.pixels_per_frame
