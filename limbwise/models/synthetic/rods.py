"""Tapered rods with round caps: the shape that stands for a limb's segment, and for the parts of drawn things."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Bitmap, Floats

Window = tuple[slice, slice]
Coordinates = NDArray[Any]
"""Pixels' x or y, as integers or floats."""


@dataclass(frozen=True)
class Rod:
    """From `start` to `stop`, both x and y in pixels."""

    start: Floats
    stop: Floats
    first_radius: float
    last_radius: float

    @property
    def length(self) -> float:
        return max(float(np.hypot(*(self.stop - self.start))), 1e-6)

    @property
    def direction(self) -> Floats:
        return (self.stop - self.start) / self.length

    @property
    def normal(self) -> Floats:
        x, y = self.direction
        return np.array([-y, x])

    def at(self, fraction: float) -> Floats:
        return self.start + fraction * (self.stop - self.start)

    def radius(self, fraction: float) -> float:
        return self.first_radius + fraction * (self.last_radius - self.first_radius)

    def part(self, first: float, last: float) -> "Rod":
        return Rod(self.at(first), self.at(last), self.radius(first), self.radius(last))

    def widened(self, factor: float, pixels: float = 0) -> "Rod":
        return Rod(self.start, self.stop, self.first_radius * factor + pixels, self.last_radius * factor + pixels)

    def project(self, x: Coordinates, y: Coordinates) -> tuple[Floats, Floats]:
        """Return how far along the rod these pixels are, and how far to its side, in pixels."""
        start_x, start_y = self.start.tolist()
        cos, sin = self.direction.tolist()
        return (x - start_x) * cos + (y - start_y) * sin, (y - start_y) * cos - (x - start_x) * sin

    def measure_distance(self, x: Coordinates, y: Coordinates) -> tuple[Floats, Floats]:
        """Return these pixels' distances from the axis, and the radius at the nearest point of it."""
        along, across = self.project(x, y)
        nearest = along.clip(0, self.length)
        radius = self.first_radius + nearest * ((self.last_radius - self.first_radius) / self.length)
        return np.sqrt((along - nearest) ** 2 + across**2), radius

    def find_window(self, shape: tuple[int, ...]) -> tuple[Window, Floats, Floats]:
        """Return the part of a picture that the rod can touch, with a row of its x and a column of its y."""
        reach = max(self.first_radius, self.last_radius) + 2
        left, top = np.clip(np.minimum(self.start, self.stop) - reach, 0, shape[1::-1]).astype(int)
        right, bottom = np.clip(np.maximum(self.start, self.stop) + reach + 1, 0, shape[1::-1]).astype(int)
        x = np.arange(left, right, dtype=np.float32)
        y = np.arange(top, bottom, dtype=np.float32)[:, None]
        return (slice(top, bottom), slice(left, right)), x, y


def cover(rods: Iterable[Rod], shape: tuple[int, ...]) -> Bitmap:
    """Return the pixels that lie within any of the rods."""
    pixels = np.zeros(shape[:2], np.uint8)
    for rod in rods:
        first, last = rod.normal * rod.first_radius, rod.normal * rod.last_radius
        corners = np.array([rod.start + first, rod.stop + last, rod.stop - last, rod.start - first])
        cv2.fillConvexPoly(pixels, corners.round().astype(np.int32), (1,))
        for (x, y), radius in ((rod.start, rod.first_radius), (rod.stop, rod.last_radius)):
            cv2.circle(pixels, (round(x), round(y)), max(round(radius), 0), (1,), cv2.FILLED)
    return pixels.view(bool)
