"""One pose in 3D, and its projection onto a view. The window and the figures both draw from this."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb, short_name
from limbwise.core.skeleton_3d import PART_SLOTS
from limbwise.core.trajectories import Trajectories

PART_NODE_POSITIONS = dict(zip(PART_SLOTS, ((1, -0.3), (0.62, 0.9), (-1, -0.3), (-0.62, 0.9), (0, -1.1)), strict=True))
"""Where to draw the nodes of the lifter's graph of body parts, with y down."""
_FLOOR_GAP = 0.07
_FLOOR_REACH = 0.5
"""In metres: how far the floor lies below the lowest point, and how far it reaches from the pelvis."""


def list_part_edges() -> dict[tuple[int, int], str]:
    """Return the edges of the graph of body parts, each with a short title."""
    names = [short_name(part) for part in PART_SLOTS]
    return {
        (first, second): f"{names[first]} – {names[second].replace('Trunk', 'trunk')}"
        for first, second in itertools.combinations(range(len(names)), 2)
    }


@dataclass(frozen=True)
class Pose3D:
    """A pose to draw. Its fields are keys in a figure's .npz."""

    points: Mapping[str, Sequence[float]]
    """x, y and z in metres from the pelvis, with y up."""
    guessed: Sequence[str] = ()
    """The joints that were hidden in the picture."""
    caption: str = ""

    @classmethod
    def from_sample(cls, paths: Trajectories, seen: Trajectories, sample: int, caption: str = "") -> Self:
        """Take one sample. A point that `paths` has there and `seen` lacks is a guess. Without hips, it is empty."""
        points = {name: path[sample] for name, path in paths.points.items() if np.isfinite(path[sample, 0])}
        hips = [points[name] for name in ("left_hip", "right_hip") if name in points]
        points = {"pelvis": np.mean(hips, 0), **points} if hips else {}
        guessed = [name for name in points if name in seen.points and np.isnan(seen.points[name][sample, 0])]
        return cls({name: (point - points["pelvis"]).tolist() for name, point in points.items()}, guessed, caption)

    @property
    def bones(self) -> list[tuple[str, str]]:
        """The pairs of points to join. A chain passes over the points that the pose lacks."""
        chains = [["pelvis", "spine", "thorax", "head_top"], ["head_top", "nose"]]
        for limb in Limb:
            root, middle, far = limb.joints
            above, below = limb.ends
            devices = limb.device_joints
            trunk = "thorax" if limb.is_arm and "thorax" in self.points else "pelvis"
            chains.append([trunk, root, middle, above, devices[middle], far, below, devices[far], limb.device_tip])
            chains.append([far, *limb.foot_points])
        return [bone for chain in chains for bone in itertools.pairwise(name for name in chain if name in self.points)]

    def facing_right(self) -> Self:
        """Return the pose turned about the vertical, so that it faces along x."""
        origin = (0, 0, 0)
        x, _, z = np.subtract(self.points.get("right_hip", origin), self.points.get("left_hip", origin))
        turned = self.project(np.degrees(np.arctan2(x, z)), 0)
        return replace(self, points={name: point.tolist() for name, point in turned.items()})

    def project(self, azimuth: float, elevation: float) -> dict[str, Floats]:
        """Return each point's x, y and nearness, for a viewer who has moved these degrees to the right and up."""
        axes = _compute_view_axes(azimuth, elevation)
        return {name: np.array(point) @ axes for name, point in self.points.items()}

    def project_floor(self, azimuth: float, elevation: float) -> Floats:
        """Return lines x 2 ends x (x, y): a grid of half-metre squares under the lowest point, in the same view."""
        y = min((point[1] for point in self.points.values()), default=0) - _FLOOR_GAP
        lines = []
        for offset in (-_FLOOR_REACH, 0, _FLOOR_REACH):
            lines.append([[offset, y, -_FLOOR_REACH], [offset, y, _FLOOR_REACH]])
            lines.append([[-_FLOOR_REACH, y, offset], [_FLOOR_REACH, y, offset]])
        return np.asarray((np.array(lines) @ _compute_view_axes(azimuth, elevation))[..., :2])


def _compute_view_axes(azimuth: float, elevation: float) -> Floats:
    """Return 3 x 3, whose columns point to the viewer's right, up, and towards the viewer."""
    azimuth, elevation = np.radians([azimuth, elevation])
    towards = np.array([np.sin(azimuth) * np.cos(elevation), np.sin(elevation), np.cos(azimuth) * np.cos(elevation)])
    right = [np.cos(azimuth), 0, -np.sin(azimuth)]
    return np.stack([right, np.cross(towards, right), towards], 1)
