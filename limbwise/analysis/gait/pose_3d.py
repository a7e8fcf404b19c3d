"""One pose in 3D, and how it looks from a side. The window and the figures both draw this."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb, short_name
from limbwise.core.skeleton_3d import PARTS
from limbwise.core.trajectories import Trajectories

PART_PLACES = dict(zip(PARTS, ((1, -0.3), (0.62, 0.9), (-1, -0.3), (-0.62, 0.9), (0, -1.1)), strict=True))
"""Where to draw the part graph's nodes, with y down."""


def part_pairs() -> dict[tuple[int, int], str]:
    names = [short_name(name) for name in PARTS]
    return {
        (a, b): f"{names[a]} – {names[b].replace('T', 't')}" for a, b in itertools.combinations(range(len(names)), 2)
    }


@dataclass(frozen=True)
class Pose3D:
    points: Mapping[str, Sequence[float]]
    """In metres from the pelvis, with y up."""
    guessed: Sequence[str] = ()
    caption: str = ""

    @classmethod
    def from_sample(cls, paths: Trajectories, seen: Trajectories, sample: int, caption: str = "") -> Self:
        """What `paths` has and `seen` lacks is a guess."""
        points = {name: path[sample] for name, path in paths.points.items() if np.isfinite(path[sample, 0])}
        hips = [points[name] for name in ("left_hip", "right_hip") if name in points]
        points = {"pelvis": np.mean(hips, 0), **points} if hips else {}
        guessed = [name for name in points if name in seen.points and np.isnan(seen.points[name][sample, 0])]
        return cls({name: (place - points["pelvis"]).tolist() for name, place in points.items()}, guessed, caption)

    @property
    def bones(self) -> list[tuple[str, str]]:
        chains = [["pelvis", "spine", "thorax", "head_top"], ["head_top", "nose"]]
        for limb in Limb:
            (root, middle, far), (above, below), devices = limb.joints, limb.ends, limb.device_joints
            trunk = "thorax" if limb.is_arm and "thorax" in self.points else "pelvis"
            chains.append([trunk, root, middle, above, devices[middle], far, below, devices[far], limb.device_tip])
            chains.append([far, f"{limb.side}_heel", f"{limb.side}_toe"] * (not limb.is_arm))
        return [bone for chain in chains for bone in itertools.pairwise(name for name in chain if name in self.points)]

    def facing_right(self) -> Self:
        """Turn the pose about the upright, so that it faces along x."""
        x, _, z = np.subtract(self.points.get("right_hip", (0, 0, 0)), self.points.get("left_hip", (0, 0, 0)))
        return replace(
            self, points={name: place.tolist() for name, place in self.project(np.degrees(np.arctan2(x, z)), 0).items()}
        )

    def project(self, turn: float, tilt: float) -> dict[str, Floats]:
        """Return x, y and nearness, for an eye that has gone `turn` degrees round to the right, and `tilt` up."""
        return {name: np.array(place) @ _axes(turn, tilt) for name, place in self.points.items()}

    def floor(self, turn: float, tilt: float) -> Floats:
        """Return lines x 2 x 2: half-metre squares under the lowest point."""
        y, steps = min((place[1] for place in self.points.values()), default=0) - 0.07, (-0.5, 0, 0.5)
        lines = [[[[a, y, -0.5], [a, y, 0.5]], [[-0.5, y, a], [0.5, y, a]]] for a in steps]
        return np.asarray((np.reshape(lines, (-1, 2, 3)) @ _axes(turn, tilt))[..., :2])


def _axes(turn: float, tilt: float) -> Floats:
    turn, tilt = np.radians([turn, tilt])
    near, right = (
        np.array([np.sin(turn) * np.cos(tilt), np.sin(tilt), np.cos(turn) * np.cos(tilt)]),
        [np.cos(turn), 0, -np.sin(turn)],
    )
    return np.stack([right, np.cross(near, right), near], 1)
