"""`Position`: where a tracked person was last seen, and so where to look for them next."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from limbwise.arrays import Box
from limbwise.core.mask import Mask

_BOX_SHRINK_RATE = 0.15
_DOUBT_GROWTH_PER_MISS = 1.15
_MAX_DOUBT = 2.2


@dataclass(frozen=True)
class Position:
    """A person's place after one frame.

    Attributes:
        masks: Of the parts that were seen in that frame.
        box: It grows at once and shrinks slowly, which keeps a half-hidden person whole.
        velocity: Of the box's middle, in pixels a frame.
        frame_edges: Which of the frame's edges the body touched when it was last seen.
        missed: For how many frames in a row the person has not been seen.
        may_be_anywhere: Whether frames have been passed over since they were.
    """

    masks: Mapping[str, Mask] = field(default_factory=dict)
    box: Box = (0, 0, 0, 0)
    velocity: tuple[float, float] = (0, 0)
    frame_edges: tuple[bool, ...] = ()
    missed: int = 0
    may_be_anywhere: bool = False

    @property
    def expected_box(self) -> Box:
        """The person's box in the next frame."""
        left, top, right, bottom = np.add(self.box, np.tile(self.velocity, 2))
        return left, top, right, bottom

    @property
    def doubt(self) -> float:
        """The factor by which to widen the search for someone who has been missed."""
        return float(min(_DOUBT_GROWTH_PER_MISS**self.missed, _MAX_DOUBT))

    def move_to(self, masks: Mapping[str, Mask], frame_edges: tuple[bool, ...]) -> "Position":
        """Return the position after the next frame, in which the person has these masks."""
        corners = np.reshape(Mask.union(masks.values()).box, (2, 2))
        old_corners = np.reshape(self.box, (2, 2))
        size = np.ptp(corners, axis=0)
        size = np.maximum(size, (1 - _BOX_SHRINK_RATE) * np.ptp(old_corners, axis=0) + _BOX_SHRINK_RATE * size)
        centre = corners.mean(0)
        shift = 0 if self.may_be_anywhere else (centre - old_corners.mean(0)) / (1 + self.missed)
        x, y = np.add(self.velocity, shift) / 2
        left, top, right, bottom = np.concatenate([centre - size / 2, centre + size / 2]).tolist()
        return Position(masks, (left, top, right, bottom), (x, y), frame_edges)
