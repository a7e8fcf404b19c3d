"""A person as tapered rods, guessed from their keypoints."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.examples import Example
from limbwise.core.skeleton import JOINT_GROUPS, Limb

Window = tuple[slice, slice]

# In shares of the person's height.
_LENGTHS = {("shoulder", "hip"): 0.29, ("hip", "knee"): 0.24, ("knee", "ankle"): 0.24, ("shoulder", "elbow"): 0.17}
_RADII = {"shoulder": 0.034, "elbow": 0.026, "wrist": 0.019, "hip": 0.056, "knee": 0.038, "ankle": 0.026}


@dataclass(frozen=True)
class Rod:
    """From `start` to `stop`, with a round cap at each."""

    start: Floats
    stop: Floats
    first_radius: float
    last_radius: float

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.stop - self.start))

    @property
    def direction(self) -> Floats:
        return (self.stop - self.start) / max(self.length, 1e-6)

    def at(self, share: float) -> Floats:
        return self.start + share * (self.stop - self.start)

    def radius(self, share: float) -> float:
        return self.first_radius + share * (self.last_radius - self.first_radius)

    def part(self, first: float, last: float) -> "Rod":
        return Rod(self.at(first), self.at(last), self.radius(first), self.radius(last))

    def widened(self, factor: float, pixels: float = 0) -> "Rod":
        return Rod(self.start, self.stop, self.first_radius * factor + pixels, self.last_radius * factor + pixels)

    def field(self, shape: tuple[int, ...]) -> tuple[Window, Floats, Floats]:
        """Return the pixels near it, how much of each it covers, and each one's offset from its axis in radii."""
        reach = max(self.first_radius, self.last_radius) + 2
        left, top = np.clip(np.minimum(self.start, self.stop) - reach, 0, shape[1::-1]).astype(int)
        right, bottom = np.clip(np.maximum(self.start, self.stop) + reach + 1, 0, shape[1::-1]).astype(int)
        x, y = np.arange(left, right) - self.start[0], np.arange(top, bottom)[:, None] - self.start[1]
        dx, dy = self.stop - self.start
        along = np.clip((x * dx + y * dy) / max(self.length**2, 1e-6), 0, 1)
        radius = self.first_radius + along * (self.last_radius - self.first_radius)
        distance = np.hypot(x - along * dx, y - along * dy)
        offset = np.copysign(np.minimum(distance / radius, 1), x * dy - y * dx)
        return (slice(top, bottom), slice(left, right)), np.clip(radius - distance + 0.5, 0, 1), offset


def cover(rods: Iterable[Rod], shape: tuple[int, ...]) -> Floats:
    """Return how much of each pixel the rods cover, from 0 to 1."""
    result = np.zeros(shape[:2], np.float32)
    for rod in rods:
        window, covered, _ = rod.field(shape)
        result[window] = np.maximum(result[window], covered)
    return result


class Figure:
    """A labelled person's head, trunk and limbs, as rods."""

    def __init__(self, example: Example) -> None:
        self._places = {name: example.points[row] for row, name in enumerate(example.skeleton) if example.placed[row]}
        heights = [
            np.linalg.norm(self._places[a] - self._places[b]) / share
            for (near, far), share in _LENGTHS.items()
            for a, b in ((f"{side}_{near}", f"{side}_{far}") for side in ("left", "right"))
            if a in self._places and b in self._places
        ]
        # Foreshortening only ever shortens, so the longer witnesses are believed.
        self.height = float(np.quantile(heights, 0.75)) if heights else 0.0

    def segment(self, limb: Limb, index: int) -> Rod | None:
        """Return the limb's upper segment (0) or its lower one (1), if both its joints are placed."""
        joints = limb.joints[index : index + 2]
        if not all(joint in self._places for joint in joints):
            return None
        first, last = (self.height * _RADII[joint.partition("_")[2]] for joint in joints)
        return Rod(self._places[joints[0]], self._places[joints[1]], first, last)

    def extremity(self, limb: Limb) -> Rod | None:
        """Return about where the hand or the foot is."""
        if not (lower := self.segment(limb, 1)):
            return None
        onward, size = lower.direction * self.height, self.height * (0.032 if limb.is_arm else 0.058)
        return Rod(lower.stop + 0.02 * onward, lower.stop + (0.07 if limb.is_arm else 0.03) * onward, size, size)

    def limb(self, limb: Limb) -> list[Rod]:
        return [rod for rod in (self.segment(limb, 0), self.segment(limb, 1), self.extremity(limb)) if rod]

    def head(self) -> list[Rod]:
        face = [place for name, place in self._places.items() if name in JOINT_GROUPS["Head"]]
        return [Rod(place, place, 0.05 * self.height, 0.05 * self.height) for place in face]

    def trunk(self) -> list[Rod]:
        shoulders, hips = (
            [place for name, place in self._places.items() if name.endswith(joint)] for joint in ("shoulder", "hip")
        )
        return [Rod(top, bottom, 0.045 * self.height, 0.055 * self.height) for top in shoulders for bottom in hips]
