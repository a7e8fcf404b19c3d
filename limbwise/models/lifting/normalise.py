"""A person as a camera would see them that was turned straight at them, and at one size.

The lifter then need not learn every place in the picture and every distance anew.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton_3d import PARENTS, USUAL_LENGTHS

USUAL_FOCAL = 0.8
"""In lengths of the picture's longer side. It is a phone's main camera's, which sees 64° across."""
_GAIN, _FARTHEST = 4, 1.6
_AGREEING = 0.08
"""In metres. A point this far from where the lifter has it is followed half way."""


@dataclass(frozen=True)
class Sight:
    """Its arrays begin with frames, or with windows x frames."""

    slopes: Floats
    """Of each joint's ray in the turned camera: 17 x 2, NaN where there is none."""
    turns: Floats
    """3 x 3. Its rows are the turned camera's axes."""
    ends: Bitmap

    def __getitem__(self, frames: object) -> "Sight":
        return Sight(*(part[frames] for part in vars(self).values()))

    def inputs(self) -> Floats:
        """Return windows x frames x 17 x 4. The pelvis is always at 0, so its place tells of the camera instead."""
        has = np.isfinite(self.slopes[..., 0])
        bones = has & has[..., PARENTS] & ~self.ends
        lengths = np.linalg.norm(self.slopes - self.slopes[..., PARENTS, :], axis=-1)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            sizes = np.nanmedian(np.where(bones, lengths, 0).sum(-1) / (bones @ USUAL_LENGTHS), -1, keepdims=True)
        sizes = np.where(sizes > 1e-4, sizes, 0.2)
        places = _GAIN * (np.nan_to_num(self.slopes) / sizes[..., None, None]).clip(-_FARTHEST, _FARTHEST)
        places[..., 0, 0], places[..., 0, 1] = np.log(sizes / 0.2).clip(-2, 2), 5 * self.turns[..., 2, 1]
        return np.concatenate([places, has[..., None], self.ends[..., None]], -1, dtype=np.float32)

    def turned(self, joints: Floats) -> Floats:
        return joints @ self.turns.mT

    def turned_back(self, joints: Floats) -> Floats:
        return joints @ self.turns

    def on_rays(self, joints: Floats) -> Floats:
        """Move each joint sideways onto its ray, unless that is far off. Its depth stays."""
        slopes = self.slopes - self.slopes[..., :1, :]
        weights, slopes = np.isfinite(slopes[..., :1]).astype(float), np.nan_to_num(slopes)
        known, wanted = weights, joints[..., :2] - slopes * joints[..., 2:]
        weights = weights / (np.linalg.norm(slopes, axis=-1, keepdims=True) + 1e-6) ** 2
        for _ in range(4):
            sums = [(weights * slopes * part).sum((-1, -2), keepdims=True) for part in (wanted, slopes)]
            moves = slopes * sums[0] / (sums[1] + 1e-12) - wanted
            weights = known / (1 + (np.linalg.norm(moves, axis=-1, keepdims=True) / _AGREEING) ** 4)
        return np.concatenate([joints[..., :2] + weights * moves, joints[..., 2:]], -1)


def sight_of(slopes: Floats, ends: Bitmap) -> Sight:
    """`slopes` are pixels from the picture's middle, over the focal length."""
    has = np.isfinite(slopes.sum(-1, keepdims=True))
    rays = np.concatenate([np.where(has, slopes, 0), np.ones_like(slopes[..., :1])], -1)
    aim = np.where(has[..., 0, :], rays[..., 0, :], (rays * has).sum(-2) + np.array([0, 0, 1e-6]))
    across = np.stack([aim[..., 2], np.zeros_like(aim[..., 0]), -aim[..., 0]], -1)
    turns = np.stack([across, np.cross(aim, across), aim], -2)
    turns /= np.linalg.norm(turns, axis=-1, keepdims=True)
    seen = rays @ turns.mT
    return Sight(np.where(has, seen[..., :2] / seen[..., 2:].clip(0.2), np.nan), turns, ends)
