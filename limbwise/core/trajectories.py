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


def opposite_side(side: Side) -> Side:
    return SIDES[side == "left"]


@dataclass(frozen=True, order=True)
class GaitEvent:
    time: float
    side: Side
    kind: EventKind
    is_set: bool = False
    """Whether a person put it there."""


@dataclass(frozen=True)
class Trajectories:
    """Evenly spaced samples, with y up and NaN in gaps. A point that the person lacks is not here."""

    points: Mapping[str, Floats]
    """Each is samples x 3."""
    fps: float
    start: float = 0
    is_2d: bool = False
    """Whether these are a picture's pixels, with z at 0. Otherwise they are metres."""

    @classmethod
    def from_samples(cls, points: Mapping[str, Floats], times: Floats, is_2d: bool = False) -> Self:
        """Take samples at any rising times. A gap stays a gap, and so does a pause."""
        steps = np.diff(times)
        usual = float(np.median(steps)) if len(steps) else 1 / 30
        even = np.linspace(times[0], times[-1], round((times[-1] - times[0]) / usual) + 1)
        at = np.interp(even, times, np.arange(len(times))).round(2)
        before, after, share = at.astype(int), np.ceil(at).astype(int), at[:, None] % 1
        share[times[after] - times[before] > max(4 * usual, 0.15)] = np.nan
        points = {name: path[before] * (1 - share) + path[after] * share for name, path in points.items()}
        return cls(points, float(1 / (even[1] - even[0]) if len(even) > 1 else 1 / usual), float(times[0]), is_2d)

    def __len__(self) -> int:
        return len(next(iter(self.points.values())))

    @cached_property
    def times(self) -> Floats:
        return self.start + np.arange(len(self)) / self.fps

    def sample_at(self, time: float) -> int:
        return min(max(round((time - self.start) * self.fps), 0), len(self) - 1)

    def first_well_seen(self, *names: str) -> str | None:
        """Return the first of these that is seen at least half as often as any."""
        counts = [int(np.isfinite(self.points[name][:, 0]).sum()) if name in self.points else 0 for name in names]
        return next((name for name, count in zip(names, counts, strict=True) if 0 < max(counts) <= 2 * count), None)

    def trajectory(self, *names: str) -> Floats:
        return self.points[name] if (name := self.first_well_seen(*names)) else np.full((len(self), 3), np.nan)

    def midpoint(self, joint: str) -> Floats:
        """Return the path between both hips or both shoulders, or the only one's."""
        sides = [self.points[name] for side in SIDES if (name := self.first_well_seen(f"{side}_{joint}"))]
        return np.asarray(np.mean(sides, 0)) if sides else self.trajectory()

    def limb_chain(self, limb: Limb) -> tuple[Floats, Floats, Floats]:
        """Return what gives a limb's two segments their directions: its joints, a prosthesis's, or else its end."""
        (root, middle, far), devices = limb.joints, limb.device_joints
        has_middle = self.first_well_seen(middle, devices[middle])
        lower = (far, devices[far], limb.ends[1], limb.device_tip) if has_middle else ()
        return self.trajectory(root), self.trajectory(has_middle or limb.ends[0]), self.trajectory(*lower)

    def foot_name(self, side: Side) -> str | None:
        """Return the point by which a leg steps: its ankle, a prosthesis's, or a blade's tip."""
        leg = LEGS[side]
        return self.first_well_seen(leg.joints[2], leg.device_joints[leg.joints[2]], leg.device_tip)

    def foot(self, side: Side) -> Floats:
        return self.trajectory(self.foot_name(side) or "")
