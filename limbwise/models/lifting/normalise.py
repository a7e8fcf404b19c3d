"""Normalise the lifter's input: a virtual camera is turned to look straight at the person, who is scaled to one size.

The lifter then need not learn every position in the picture and every distance anew. A joint is given by its ray:
its offset from the picture's middle, divided by the focal length.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Bitmap, Floats, Indices
from limbwise.core.skeleton_3d import MEAN_BONE_LENGTHS, PARENTS

DEFAULT_FOCAL_LENGTH = 0.8
"""In lengths of the picture's longer side. It is that of a phone's main camera, which sees 64° across."""

# The shipped lifter was trained with these, so they cannot change.
_INPUT_GAIN = 4
_MAX_METRES_FROM_PELVIS = 1.6
_TYPICAL_SCALE = 0.2
"""The size in the rays' units of one metre on a person who is 5 m away."""
_MIN_SCALE = 1e-4
_MAX_LOG_SCALE = 2
_PITCH_GAIN = 5
_MIN_RAY_DEPTH = 0.2

_HALF_TRUST_METRES = 0.08
"""A joint whose ray passes this far from where the lifter has it is moved half way there."""
_REWEIGHTING_STEPS = 4


@dataclass(frozen=True)
class NormalisedView:
    """A person in the virtual camera. Each array begins with frames, or with windows x frames."""

    rays: Floats
    """... x 17 x 2, in the virtual camera. NaN where a joint has no position."""
    rotations: Floats
    """... x 3 x 3. The rows are the virtual camera's axes in the real camera."""
    is_end: Bitmap
    """... x 17: whether a joint's slot holds a residual limb's end."""

    def __getitem__(self, frames: Indices) -> "NormalisedView":
        return NormalisedView(self.rays[frames], self.rotations[frames], self.is_end[frames])

    def network_input(self) -> Floats:
        """Return windows x frames x 17 x 4: x, y, whether the joint has them, and whether it is an end.

        The pelvis is always at the origin, so its x and y give the person's scale and the camera's pitch instead.
        """
        has_ray = np.isfinite(self.rays[..., 0])
        scales = self._window_scales(has_ray)
        metres = np.nan_to_num(self.rays) / scales[..., None, None]
        points = _INPUT_GAIN * metres.clip(-_MAX_METRES_FROM_PELVIS, _MAX_METRES_FROM_PELVIS)
        points[..., 0, 0] = np.log(scales / _TYPICAL_SCALE).clip(-_MAX_LOG_SCALE, _MAX_LOG_SCALE)
        points[..., 0, 1] = _PITCH_GAIN * self.rotations[..., 2, 1]
        return np.concatenate([points, has_ray[..., None], self.is_end[..., None]], -1, dtype=np.float32)

    def _window_scales(self, has_ray: Bitmap) -> Floats:
        """Return windows x 1: the median over the frames of the whole bones' length, divided by their usual length."""
        is_whole_bone = has_ray & has_ray[..., PARENTS] & ~self.is_end
        lengths = np.linalg.norm(self.rays - self.rays[..., PARENTS, :], axis=-1)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A frame may have no bone at all.
            ratios = np.where(is_whole_bone, lengths, 0).sum(-1) / (is_whole_bone @ MEAN_BONE_LENGTHS)
            scales = np.nanmedian(ratios, -1, keepdims=True)
        return np.where(scales > _MIN_SCALE, scales, _TYPICAL_SCALE)

    def to_virtual_camera(self, joints: Floats) -> Floats:
        """Rotate ... x 17 x 3 joints from the real camera's axes to the virtual one's."""
        return joints @ self.rotations.mT

    def to_real_camera(self, joints: Floats) -> Floats:
        """Rotate ... x 17 x 3 joints from the virtual camera's axes to the real one's."""
        return joints @ self.rotations

    def snap_to_rays(self, joints: Floats) -> Floats:
        """Move each joint sideways onto its ray, unless that is far off. Its depth stays.

        `joints` is ... x 17 x 3, from the pelvis, in the virtual camera. The pelvis's distance is not known, and is
        fitted by reweighted least squares.
        """
        rays = self.rays - self.rays[..., :1, :]
        has_ray = np.isfinite(rays[..., :1]).astype(float)
        rays = np.nan_to_num(rays)
        # A joint on its ray has x, y = ray * (distance + z), so these should equal ray * distance.
        offsets = joints[..., :2] - rays * joints[..., 2:]
        weights = has_ray / (np.linalg.norm(rays, axis=-1, keepdims=True) + 1e-6) ** 2
        for _ in range(_REWEIGHTING_STEPS):
            numerator = (weights * rays * offsets).sum((-1, -2), keepdims=True)
            denominator = (weights * rays * rays).sum((-1, -2), keepdims=True)
            moves = rays * numerator / (denominator + 1e-12) - offsets
            weights = has_ray / (1 + (np.linalg.norm(moves, axis=-1, keepdims=True) / _HALF_TRUST_METRES) ** 4)
        return np.concatenate([joints[..., :2] + weights * moves, joints[..., 2:]], -1)


def normalise_view(rays: Floats, is_end: Bitmap) -> NormalisedView:
    """Aim the virtual camera at the pelvis or, without one, at the mean of the joints. `rays` is ... x 17 x 2."""
    has_ray = np.isfinite(rays.sum(-1, keepdims=True))
    directions = np.concatenate([np.where(has_ray, rays, 0), np.ones_like(rays[..., :1])], -1)
    mean_direction = (directions * has_ray).sum(-2) + np.array([0, 0, 1e-6])
    forward = np.where(has_ray[..., 0, :], directions[..., 0, :], mean_direction)
    right = np.stack([forward[..., 2], np.zeros_like(forward[..., 0]), -forward[..., 0]], -1)
    rotations = np.stack([right, np.cross(forward, right), forward], -2)
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True)
    rotated = directions @ rotations.mT
    virtual_rays = np.where(has_ray, rotated[..., :2] / rotated[..., 2:].clip(_MIN_RAY_DEPTH), np.nan)
    return NormalisedView(virtual_rays, rotations, is_end)
