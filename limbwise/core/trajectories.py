"""Where a person's points go over time, and the moments at which their feet meet and leave the ground."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")
LEGS: dict[Side, Limb] = {"left": Limb.LEFT_LEG, "right": Limb.RIGHT_LEG}
EventKind = Literal["strike", "off"]
EVENT_KINDS: tuple[EventKind, EventKind] = ("strike", "off")
EVENT_TITLES: dict[EventKind, str] = {"strike": "initial contact", "off": "toe-off"}
"""The clinic's words for them."""

_FALLBACK_STEP_SECONDS = 1 / 30
_MAX_STEPS_BRIDGED = 4
_MAX_SECONDS_BRIDGED = 0.15
"""A pause between two samples becomes a gap if it is longer than this, and longer than `_MAX_STEPS_BRIDGED` steps."""
_POSITION_DECIMALS = 2
"""A new sample within half a hundredth of a step of an old one takes its value, even beside a gap."""


def opposite_side(side: Side) -> Side:
    return "right" if side == "left" else "left"


@dataclass(frozen=True, order=True)
class GaitEvent:
    """A foot strike or a foot off."""

    time: float
    """In seconds from the start of the recording."""
    side: Side
    kind: EventKind
    is_set: bool = False
    """Whether a person put it there."""


@dataclass(frozen=True)
class Trajectories:
    """Evenly spaced samples, with y up and NaN in gaps. A point that the person lacks is not here."""

    points: Mapping[str, Floats]
    """Each is samples x 3: x, y and z."""
    fps: float
    start: float = 0
    """The first sample's time, in seconds."""
    is_2d: bool = False
    """Whether these are a picture's pixels, with z at 0. Otherwise they are metres."""

    @classmethod
    def from_samples(cls, points: Mapping[str, Floats], times: Floats, *, is_2d: bool = False) -> Self:
        """Resample evenly, at the median rate, points (samples x 3) that were seen at any rising times in seconds.

        A gap stays a gap, and a long pause between two samples becomes one.
        """
        steps = np.diff(times)
        usual_step = float(np.median(steps)) if len(steps) else _FALLBACK_STEP_SECONDS
        even_times = np.linspace(times[0], times[-1], round((times[-1] - times[0]) / usual_step) + 1)
        positions = np.interp(even_times, times, np.arange(len(times))).round(_POSITION_DECIMALS)
        before = positions.astype(int)
        after = np.ceil(positions).astype(int)
        fractions = positions[:, None] % 1
        fractions[times[after] - times[before] > max(_MAX_STEPS_BRIDGED * usual_step, _MAX_SECONDS_BRIDGED)] = np.nan
        resampled = {name: path[before] * (1 - fractions) + path[after] * fractions for name, path in points.items()}
        even_step = even_times[1] - even_times[0] if len(even_times) > 1 else usual_step
        return cls(resampled, fps=float(1 / even_step), start=float(times[0]), is_2d=is_2d)

    def __len__(self) -> int:
        return len(next(iter(self.points.values())))

    @cached_property
    def times(self) -> Floats:
        return self.start + np.arange(len(self)) / self.fps

    def sample_at(self, time: float) -> int:
        """Return the number of the sample that is nearest to a time in seconds."""
        return min(max(round((time - self.start) * self.fps), 0), len(self) - 1)

    def first_well_seen(self, *names: str) -> str | None:
        """Return the first of these points that is seen at least half as often as any of them."""
        counts = {name: int(np.isfinite(self.points[name][:, 0]).sum()) for name in names if name in self.points}
        most = max(counts.values(), default=0)
        return next((name for name, count in counts.items() if count and count >= most / 2), None)

    def trajectory(self, *names: str) -> Floats:
        """Return samples x 3 for the first of these points that is well seen, or all NaN if none is seen."""
        name = self.first_well_seen(*names)
        return self.points[name] if name else np.full((len(self), 3), np.nan)

    def midpoint(self, joint: str) -> Floats:
        """Return samples x 3 midway between both of a joint, such as "hip". If only one is seen, return that one."""
        names = [name for side in SIDES if (name := self.first_well_seen(f"{side}_{joint}"))]
        if not names:
            return self.trajectory()
        return np.asarray(np.mean([self.points[name] for name in names], axis=0))

    def limb_chain(self, limb: Limb) -> tuple[Floats, Floats, Floats]:
        """Return the three trajectories that give a limb's two segments their directions.

        Where the limb lacks a joint, the prosthesis's joint or the limb's end stands in for it.
        """
        root, middle, far = limb.joints
        end_above, end_below = limb.ends
        middle_name = self.first_well_seen(middle, limb.device_joints[middle])
        if middle_name is None:
            return self.trajectory(root), self.trajectory(end_above), self.trajectory()
        lower = self.trajectory(far, limb.device_joints[far], end_below, limb.device_tip)
        return self.trajectory(root), self.points[middle_name], lower

    def foot_name(self, side: Side) -> str | None:
        """Return the point by which a leg steps: its ankle, a prosthesis's, a blade's tip, or else its heel or toe."""
        leg = LEGS[side]
        _hip, _knee, ankle = leg.joints
        return self.first_well_seen(ankle, leg.device_joints[ankle], leg.device_tip, *leg.foot_points)

    def foot(self, side: Side) -> Floats:
        """Return samples x 3 for the point by which a leg steps, or all NaN if it has none."""
        name = self.foot_name(side)
        return self.points[name] if name else self.trajectory()
