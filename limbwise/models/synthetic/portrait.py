"""A photograph of one person, with each pixel given to a part of their body. Retouching works on these."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from limbwise.arrays import Bitmap, Box, Floats, Image
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.models.synthetic.rods import Rod, cover

BACKGROUND = 0
TRUNK = 1
"""With the head, and whatever lies near no labelled limb."""
UPPER = {limb: 2 + 3 * index for index, limb in enumerate(Limb)}
LOWER = {limb: part + 1 for limb, part in UPPER.items()}
"""The forearm with the hand, or the shank with the foot."""
DEVICE = {limb: part + 2 for limb, part in UPPER.items()}

# In fractions of the person's height.
_LENGTHS = {("shoulder", "hip"): 0.29, ("hip", "knee"): 0.24, ("knee", "ankle"): 0.24, ("shoulder", "elbow"): 0.17}
_ARM_RADII = (0.034, 0.027, 0.02)
_LEG_RADII = (0.054, 0.038, 0.027)
_MAX_RADII_FROM_LIMB = 2.4


@dataclass
class Portrait:
    """One person's picture and labels, which edits change in place."""

    picture: Image
    box: Box
    points: dict[str, Floats]
    """The labelled points, by name."""
    hidden: set[str] = field(default_factory=set)
    """Those of them that are occluded."""
    levels: dict[Limb, Level] = field(default_factory=dict)
    """The limbs that are not intact."""
    kinds: dict[Limb, str] = field(default_factory=dict)
    """The kind of each prosthesis that is worn."""
    parts: Image = field(default_factory=lambda: np.zeros((0, 0), np.uint8))
    """Height x width: `BACKGROUND`, `TRUNK`, or a limb's value in `UPPER`, `LOWER` or `DEVICE`."""

    def copy(self) -> Self:
        return replace(
            self,
            picture=self.picture.copy(),
            points=dict(self.points),
            hidden=set(self.hidden),
            levels=dict(self.levels),
            kinds=dict(self.kinds),
            parts=self.parts.copy(),
        )

    @cached_property
    def height(self) -> float:
        """How tall the person would stand, in pixels, or 0 if too little is labelled."""
        heights = sorted(
            float(np.hypot(*(self.points[first] - self.points[second]))) / fraction
            for (near, far), fraction in _LENGTHS.items()
            for first, second in ((f"{side}_{near}", f"{side}_{far}") for side in ("left", "right"))
            if first in self.points and second in self.points
        )
        # Foreshortening only ever shortens, so the longer segments are believed.
        return heights[3 * len(heights) // 4] if heights else 0.0

    def list_present_points(self) -> list[str]:
        """Return every point that this body and its prostheses have, labelled or not."""
        worn = {limb: limb in self.kinds for limb in Limb}
        kinds = {str(limb): kind for limb, kind in self.kinds.items()}
        return Anatomy.from_levels(self.levels.items()).placeable_points(worn, kinds)

    def find_joints(self, limb: Limb) -> list[Floats | None]:
        """Return the limb's three joints, or the prosthesis's in their place. A blade's tip stands for an ankle."""
        root, middle, far = limb.joints
        choices = ((root,), (middle, limb.device_joints[middle]), (far, limb.device_joints[far], limb.device_tip))
        return [next((self.points[name] for name in names if name in self.points), None) for names in choices]

    def find_segment(self, limb: Limb, index: int) -> Rod | None:
        """Return the limb's upper segment (0) or its lower one (1). One that has no far joint stops at its end."""
        start, stop = self.find_joints(limb)[index : index + 2]
        if stop is None:
            stop = self.points.get(limb.ends[index])
        if start is None or stop is None:
            return None
        radii = _ARM_RADII if limb.is_arm else _LEG_RADII
        return Rod(start, stop, self.height * radii[index], self.height * radii[index + 1])

    def find_extremity(self, limb: Limb) -> Rod | None:
        """Return about where the hand or the foot is."""
        lower = self.find_segment(limb, 1)
        if lower is None or self.find_joints(limb)[2] is None:
            return None
        heel, toe = (self.points.get(f"{limb.side}_{name}") for name in ("heel", "toe"))
        if not limb.is_arm and heel is not None and toe is not None:
            return Rod(heel, toe, 0.032 * self.height, 0.026 * self.height)
        reach, radius = (0.07, 0.028) if limb.is_arm else (0.03, 0.05)
        onward = lower.direction * self.height
        return Rod(lower.stop + 0.02 * onward, lower.stop + reach * onward, radius * self.height, radius * self.height)

    def list_rods(self) -> list[tuple[int, Rod]]:
        """Return the whole body as rods, each with its part."""
        shoulders = [place for name, place in self.points.items() if name.endswith("shoulder")]
        hips = [place for name, place in self.points.items() if name.endswith("hip")]
        head = [place for name, place in self.points.items() if name.endswith(("nose", "ear"))]
        if shoulders and hips and not head:
            head = [1.4 * np.mean(shoulders, 0) - 0.4 * np.mean(hips, 0)]
        radius = 0.05 * self.height
        rods = [(TRUNK, Rod(place, place, radius, radius)) for place in head]
        rods += [(TRUNK, Rod(top, bottom, 0.8 * radius, radius)) for top in shoulders for bottom in hips]
        for limb in Limb:
            found = (self.find_segment(limb, 0), self.find_segment(limb, 1), self.find_extremity(limb))
            rods += [
                (part, rod) for part, rod in zip((UPPER[limb], LOWER[limb], LOWER[limb]), found, strict=True) if rod
            ]
        return rods

    def select(self, *parts: int) -> Bitmap:
        """Return the pixels of these parts."""
        table = np.zeros(256, bool)
        table[list(parts)] = True
        return table.take(self.parts)

    def assign_parts(self, person: Bitmap | None = None, devices: Mapping[Limb, Bitmap] | None = None) -> None:
        """Give each pixel of the person's mask to the nearest rod. With no mask, the rods themselves serve as one."""
        rods = self.list_rods() if self.height else []
        if person is None:
            person = cover((rod.widened(1.2) for _, rod in rods), self.picture.shape)
        rows, columns = np.nonzero(person)
        x, y = columns.astype(np.float32), rows.astype(np.float32)
        nearest = np.full(len(x), _MAX_RADII_FROM_LIMB, np.float32)
        parts = np.full(len(x), TRUNK, np.uint8)
        for part, rod in rods:
            distance, radius = rod.measure_distance(x, y)
            radii = distance / radius
            if part == TRUNK:
                radii = np.maximum(radii, 1)  # A limb that crosses the trunk is taken to be in front of it.
            parts[radii < nearest] = part
            nearest = np.minimum(nearest, radii)
        self.parts = np.zeros(person.shape, np.uint8)
        self.parts[rows, columns] = parts
        for limb, mask in (devices or {}).items():
            self.parts[mask] = DEVICE[limb]
