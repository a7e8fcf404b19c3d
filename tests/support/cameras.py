"""Pinhole cameras for captured motion."""

from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton_3d import JointStatus, Keypoints2D


@dataclass(frozen=True)
class Camera:
    """It stands `distance` metres from the middle of the path and faces it. The world's y is up."""

    size: tuple[int, int] = (1920, 1080)
    focal: float = 1400
    height: float = 1.2
    distance: float = 5.5
    is_level: bool = True
    pans: bool = False

    def to_camera_axes(self, joints: Floats, pelvis: Floats, azimuth: float) -> Floats:
        """Return frames x joints x 3 in the camera's axes. `pelvis` is frames x 3, and `azimuth` is in radians."""
        middle = (pelvis.min(0) + pelvis.max(0)) / 2
        place = middle * [1, 0, 1] + [self.distance * np.sin(azimuth), self.height, self.distance * np.cos(azimuth)]
        aim = np.tile(middle, (len(pelvis), 1))
        if self.pans:
            aim[:, [0, 2]] = pelvis[:, [0, 2]]
        forward = aim - place
        if self.is_level:
            forward[:, 1] = 0
        right = np.cross(forward, [0, 1, 0])
        axes = np.stack([right, np.cross(forward, right), forward], -1)
        return np.asarray((joints - place) @ (axes / np.linalg.norm(axes, axis=1, keepdims=True)))

    def to_pixels(self, seen: Floats) -> Floats:
        return np.asarray(self.focal * seen[..., :2] / seen[..., 2:] + (np.array(self.size) - 1) / 2)

    def to_keypoints(self, seen: Floats, rate: float = 30) -> Keypoints2D:
        return Keypoints2D(self.to_pixels(seen), np.full(seen.shape[:2], JointStatus.OBSERVED), self.size, rate)
