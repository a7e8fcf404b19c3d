"""Batches for the lifter: captured motion on other bodies, through random cameras, with a labeller's faults."""

from collections.abc import Sequence

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton_3d import JOINTS, MIRROR, PARENTS, PARTS, SLOTS, USUAL_LENGTHS
from limbwise.models.lifting.normalise import sight_of
from limbwise.models.lifting.windows import ROLL_TRAINING, window_frames

_CHAINS = np.eye(len(JOINTS))
for _joint, _parent in enumerate(PARENTS[1:], 1):
    _CHAINS[_joint] += _CHAINS[_parent]
"""Its rows add up the bones that lead to each joint."""
_LENGTH_SPREAD = np.array([0, *[0.14, 0.05, 0.05] * 2, 0.05, 0.05, 0.15, 0.12, *[0.08, 0.06, 0.07] * 2])
_TURN_SPREAD = np.radians([0, *[0, 2, 2] * 2, 2, 2, 8, 8, *[0, 5, 6] * 2])
_LIMBS = np.array(list(SLOTS.values()))
_LEGS = PARTS["left_leg"] + PARTS["right_leg"]


class Lessons:
    """`clips` are frames x 17 x 3, in metres, y up, at 30 fps. `weights` say how often each is drawn."""

    def __init__(self, clips: Sequence[Floats], weights: Floats, frames: int, seed: int | Sequence[int]) -> None:
        self._clips, self._weights, self._frames = clips, weights / weights.sum(), frames
        self._random = np.random.default_rng(seed)

    def batch(self, count: int) -> tuple[Floats, Floats, Bitmap]:
        """Return the inputs, the true joints, and which of those the person has (windows x 17)."""
        chosen = self._random.choice(len(self._clips), count, p=self._weights)
        motion = np.stack([self._stretch(self._clips[index]) for index in chosen])
        joints, ends, present = self._bodies(motion)
        seen = self._filmed(joints)
        # The lifter takes every lens for the usual one.
        zoom = np.exp(self._normal(0.22, count, 1, 1, 1) + self._chance(0.1, count, 1, 1, 1) * 0.6)
        slopes = self._labelled(seen[..., :2] / seen[..., 2:], seen[:, :, :1, 2:]) * zoom
        slopes[self._hidden(count) | ~present[:, None]] = np.nan
        sight = sight_of(slopes, np.broadcast_to(ends[:, None], slopes.shape[:3]))
        return sight.inputs(), sight.turned(seen - seen[:, :, :1]).astype(np.float32), present

    def _stretch(self, clip: Floats) -> Floats:
        random = self._random
        speed, chance = np.exp(random.normal(-0.05, 0.22)), random.random()
        count = 1 if chance < 0.03 else random.integers(2, self._frames) if chance < 0.05 else len(clip) / speed
        count = max(int(count), 1)
        times = window_frames(count, int(random.integers(count)), self._frames, ROLL_TRAINING) * speed
        times = (times + random.random() * max(len(clip) - count * speed, 0)).clip(0, len(clip) - 1.001)
        times = times[::-1] if random.random() < 0.08 else times
        first, share = times.astype(int), times[:, None, None] % 1
        stretch: Floats = clip[first] * (1 - share) + clip[first + 1] * share
        return stretch[:, MIRROR] * [-1, 1, 1] if random.random() < 0.5 else stretch

    def _bodies(self, motion: Floats) -> tuple[Floats, Bitmap, Bitmap]:
        """Vary each bone's length and carriage, the two sides apart, and end some limbs early."""
        count, bones = len(motion), motion - motion[:, :, PARENTS]
        both = self._normal(1, count, len(JOINTS))
        both = (both + both[:, MIRROR]) / np.where(np.arange(len(JOINTS)) == MIRROR, 2, 2**0.5)
        apart = self._normal(1, *both.shape) * np.where(self._chance(0.15, count, 1), 0.07, 0.012)
        lengths, turns = np.exp(both * _LENGTH_SPREAD + apart), self._normal(1, *both.shape, 3) * _TURN_SPREAD[:, None]
        for joint, same_as in ((4, 1), (14, 11), (8, 7)):  # Pelvis, thorax and spine are midpoints, and stay so.
            lengths[:, joint], turns[:, joint] = lengths[:, same_as], turns[:, same_as]
        bones = (bones + np.cross(turns[:, None], bones)) * lengths[:, None, :, None]
        bones *= USUAL_LENGTHS.sum() / np.linalg.norm(bones[:, :1], axis=-1, keepdims=True).sum(2, keepdims=True)

        ends, present = np.zeros(both.shape, bool), np.ones(both.shape, bool)
        for window, limb in zip(*np.nonzero(self._chance(0.3, count, 1) & self._chance(0.35, count, 4)), strict=True):
            level, has_end = self._random.integers(1, 3), self._random.random() < 0.85
            slot = _LIMBS[limb, level]
            bones[window, :, slot] *= self._random.uniform(0.2, 0.9)
            ends[window, slot], present[window, _LIMBS[limb, level + has_end :]] = has_end, False
        return motion[:, :, :1] + _CHAINS @ bones, ends, present

    def _filmed(self, joints: Floats) -> Floats:
        """Return them in the axes of a camera. Half of the cameras are level, and a quarter follow the person."""
        count, uniform, pelvis = len(joints), self._random.uniform, joints[:, :, 0]
        hips = (joints[:, :, 1] - joints[:, :, 4]).mean(1)
        sideways = np.arctan2(hips[:, 0], hips[:, 2]) + self._normal(0.2, count) + np.pi * self._chance(0.5, count)
        azimuth = np.where(self._chance(0.2, count), sideways, uniform(0, 2 * np.pi, count))
        distance = np.exp(uniform(np.log(2.5), np.log(10), count))
        height = np.where(self._chance(0.1, count), uniform(0.3, 3.2, count), uniform(0.7, 1.8, count))
        place = pelvis.mean(1) * [1, 0, 1] + np.stack(
            [distance * np.sin(azimuth), height, distance * np.cos(azimuth)], -1
        )
        towards = np.where(self._chance(0.25, count, 1, 1), pelvis, pelvis.mean(1, keepdims=True)) - place[:, None]
        yaw = np.arctan2(towards[..., 0], towards[..., 2]) + self._normal(0.2, count, 1).clip(-0.5, 0.5)
        pitch = np.arctan2(towards[..., 1].mean(1), distance)
        pitch = np.where(self._chance(0.5, count) & (abs(pitch) < 0.25), 0, pitch + self._normal(0.07, count))[:, None]
        forward = np.stack(np.broadcast_arrays(np.sin(yaw), np.tan(pitch), np.cos(yaw)), -1) * np.cos(pitch)[..., None]
        right = np.stack([-np.cos(yaw), np.zeros_like(yaw), np.sin(yaw)], -1)
        roll = self._normal(0.04, count, 1, 1) * self._chance(0.5, count, 1, 1)
        right = right * np.cos(roll) + np.cross(forward, right) * np.sin(roll)
        seen: Floats = (joints - place[:, None, None]) @ np.stack([right, np.cross(forward, right), forward], -1)
        seen[..., 2] = seen[..., 2].clip(0.5)
        return seen

    def _labelled(self, slopes: Floats, distances: Floats) -> Floats:
        """Add jitter, slow drift, a steady offset, and a few wild points. The first three are in metres."""
        count, shape = len(slopes), slopes.shape
        amount = self._chance(0.55, count, 1, 1, 1) * self._random.uniform(0, 0.02, (count, 1, 1, 1))
        jitter, drift = self._normal(1, *shape), self._normal(0.25, *shape).cumsum(1)
        faults = amount * (jitter * self._random.random(amount.shape) + drift - drift.mean(1, keepdims=True))
        faults += amount * self._normal(0.8, count, 1, *shape[2:])
        for middle, pair in ((0, [1, 4]), (8, [11, 14]), (7, [0, 8])):
            faults[:, :, middle] = faults[:, :, pair].mean(2)
        wild = self._chance(0.2, count, 1, 1, 1) & self._chance(0.02, *shape[:3], 1)
        faults[wild[..., 0]] = self._normal(1, wild.sum(), 2) * np.exp(self._random.uniform(-2.5, 1.2, (wild.sum(), 1)))
        return np.asarray(slopes + faults / distances)

    def _hidden(self, count: int) -> Bitmap:
        """Some joints for a while, and now and then the head, the legs, or all above the hips throughout."""
        middles, reaches = (self._random.uniform(0, self._frames, (count, 1, len(JOINTS))) for _ in range(2))
        hidden = abs(np.arange(self._frames)[:, None] - middles) < reaches**2 / self._frames + 0.5
        hidden &= self._chance(0.25, count, 1, 1) & self._chance(0.12, count, 1, len(JOINTS))
        hidden[..., 0] = hidden[..., [1, 4]].all(-1)
        for share, joints in ((0.03, [9, 10]), (0.02, [3, 6]), (0.015, [2, 3, 5, 6]), (0.02, list(range(7, 17)))):
            hidden[..., joints] |= self._chance(share, count, 1, 1)
        for share, joints in ((0.02, [9, 10, 12, 13, 15, 16]), (0.01, [0, *_LEGS]), (0.02, [12, 13]), (0.02, [15, 16])):
            hidden[..., joints] |= self._chance(share, count, 1, 1)
        return hidden

    def _chance(self, share: float, *shape: int) -> Bitmap:
        return self._random.random(shape) < share

    def _normal(self, spread: float, *shape: int) -> Floats:
        return spread * self._random.standard_normal(shape, np.float32)
