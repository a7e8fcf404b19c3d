"""Training batches for the lifter: motion capture on varied bodies, seen by random cameras, with labelling errors.

Joints are windows x frames x 17 x 3, in metres. Angles are in radians unless their names say otherwise. Each
probability is for one window.
"""

from collections.abc import Sequence

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import FLIP_INDICES, JOINTS, LIMB_SLOTS, MEAN_BONE_LENGTHS, PARENTS
from limbwise.models.lifting.normalise import normalise_view
from limbwise.models.lifting.windows import MAX_PADDING_IN_TRAINING, window_frames


def _slots(*kinds: str) -> list[int]:
    """Return the slots of these kinds of joint, on both sides."""
    return [slot for slot, name in enumerate(JOINTS) if name.endswith(kinds)]


def _by_slot(values: dict[str, float]) -> Floats:
    return np.array([values.get(name.removeprefix("left_").removeprefix("right_"), 0) for name in JOINTS], float)


def _bone_chains() -> Floats:
    """Return the 17 x 17 matrix whose rows add up the bones that lead from the pelvis to each joint."""
    chains = np.eye(len(JOINTS))
    for joint, parent in enumerate(PARENTS[1:], 1):
        chains[joint] += chains[parent]
    return chains


_BONE_CHAINS = _bone_chains()
_LIMB_SLOTS = np.array(list(LIMB_SLOTS.values()))
_PELVIS = JOINTS.index("pelvis")
_SPINE = JOINTS.index("spine")
_THORAX = JOINTS.index("thorax")
_RIGHT_HIP, _LEFT_HIP = _slots("hip")
_LEFT_SHOULDER, _RIGHT_SHOULDER = _slots("shoulder")
_MIDPOINTS = {_PELVIS: _slots("hip"), _THORAX: _slots("shoulder"), _SPINE: [_PELVIS, _THORAX]}
_TWIN_BONES = {_LEFT_HIP: _RIGHT_HIP, _RIGHT_SHOULDER: _LEFT_SHOULDER, _THORAX: _SPINE}
"""Bones that change together, so that the midpoints stay midpoints."""

# Motion
_LOG_SPEED_MEAN = -0.05
_LOG_SPEED_SD = 0.22
_STILL_PROBABILITY = 0.03
_STILL_OR_SHORT_PROBABILITY = 0.05
_REVERSE_PROBABILITY = 0.08
_MIRROR_PROBABILITY = 0.5

# Bodies. A bone is named by the joint at its far end.
_LOG_LENGTH_SD = _by_slot(
    {"hip": 0.14, "knee": 0.05, "ankle": 0.05, "shoulder": 0.08, "elbow": 0.06, "wrist": 0.07}
    | {"spine": 0.05, "thorax": 0.05, "nose": 0.15, "head_top": 0.12}
)
_BONE_ROTATION_SD = np.radians(
    _by_slot({"knee": 2, "ankle": 2, "elbow": 5, "wrist": 6, "spine": 2, "thorax": 2, "nose": 8, "head_top": 8})
)
_ASYMMETRY_SD = 0.012
_STRONG_ASYMMETRY_SD = 0.07
_STRONG_ASYMMETRY_PROBABILITY = 0.15
_LIMB_DIFFERENCE_PROBABILITY = 0.3
_EACH_LIMB_PROBABILITY = 0.35
_LABELLED_END_PROBABILITY = 0.85
_RESIDUAL_FRACTION_RANGE = (0.2, 0.9)

# Cameras
_SIDE_VIEW_PROBABILITY = 0.2
_SIDE_VIEW_SD = 0.2
_DISTANCE_RANGE = (2.5, 10)
_HEIGHT_RANGE = (0.7, 1.8)
_ODD_HEIGHT_RANGE = (0.3, 3.2)
_ODD_HEIGHT_PROBABILITY = 0.1
_PANNING_PROBABILITY = 0.25
_YAW_SD = 0.2
_MAX_YAW = 0.5
_LEVEL_PROBABILITY = 0.5
_MAX_PITCH_TO_LEVEL = 0.25
_PITCH_SD = 0.07
_ROLL_PROBABILITY = 0.5
_ROLL_SD = 0.04
_MIN_DEPTH = 0.5
_LOG_ZOOM_SD = 0.22
_TELEPHOTO_PROBABILITY = 0.1
_TELEPHOTO_LOG_ZOOM = 0.6

# Labelling errors. The drift for each frame and the steady offset are multiples of the window's noise level.
_NOISE_PROBABILITY = 0.8
_MAX_NOISE_METRES = 0.025
_DRIFT_SD = 0.25
_OFFSET_SD = 0.8
_MERGING_PROBABILITY = 0.4
_MERGING_METRES = 0.12
"""A keypoint model draws a left and a right joint towards each other when they are about this near in the picture."""
_MERGING_SLOTS = _slots("knee", "ankle", "elbow", "wrist")
_OUTLIERS_PROBABILITY = 0.2
_EACH_OUTLIER_PROBABILITY = 0.02
_OUTLIER_LOG_METRES_RANGE = (-2.5, 1.2)
_GAPS_PROBABILITY = 0.25
_EACH_GAP_PROBABILITY = 0.12
_HIDDEN_THROUGHOUT = (
    (0.03, _slots("nose", "head_top")),
    (0.02, _slots("ankle")),
    (0.015, _slots("knee", "ankle")),
    (0.02, _slots("spine", "thorax", "nose", "head_top", "shoulder", "elbow", "wrist")),
    (0.02, _slots("nose", "head_top", "elbow", "wrist")),
    (0.01, _slots("pelvis", "hip", "knee", "ankle")),
    (0.02, LIMB_SLOTS[Limb.LEFT_ARM][1:]),
    (0.02, LIMB_SLOTS[Limb.RIGHT_ARM][1:]),
)
"""Sets of joints that are hidden for a whole window, each with its probability."""


class WindowSampler:
    """Draws windows from `clips`, which are frames x 17 x 3 at 30 fps with y up, in proportion to `weights`."""

    def __init__(self, clips: Sequence[Floats], weights: Floats, window_length: int, seed: int | Sequence[int]) -> None:
        self._clips = clips
        self._probabilities = weights / weights.sum()
        self._length = window_length
        self._random = np.random.default_rng(seed)

    def batch(self, count: int) -> tuple[Floats, Floats, Bitmap]:
        """Return the network's input, the true joints from the pelvis, and which joints each person has."""
        chosen = self._random.choice(len(self._clips), count, p=self._probabilities)
        motion = np.stack([self._sample_window(self._clips[index]) for index in chosen])
        bones = self._vary_bones(motion - motion[:, :, PARENTS])
        is_end, present = self._shorten_limbs(bones)
        joints = self._to_random_cameras(motion[:, :, :1] + _BONE_CHAINS @ bones)

        # The lifter is never told the lens, so a different focal length is one more error in its input.
        each = count, 1, 1, 1
        log_zoom = self._normal(_LOG_ZOOM_SD, each) + self._chance(_TELEPHOTO_PROBABILITY, each) * _TELEPHOTO_LOG_ZOOM
        rays = joints[..., :2] / joints[..., 2:]
        pelvis_depth = joints[:, :, :1, 2:]
        errors = self._label_errors(rays.shape) + self._merging_errors(rays * pelvis_depth, present & ~is_end)
        rays = (rays + errors / pelvis_depth) * np.exp(log_zoom)
        rays[self._hidden_joints(count) | ~present[:, None]] = np.nan

        view = normalise_view(rays, np.broadcast_to(is_end[:, None], rays.shape[:3]))
        return view.network_input(), view.to_virtual_camera(joints - joints[:, :, :1]).astype(np.float32), present

    def _sample_window(self, clip: Floats) -> Floats:
        """Return one window of a clip at a random speed, sometimes cut short, reversed or mirrored."""
        random = self._random
        speed = np.exp(random.normal(_LOG_SPEED_MEAN, _LOG_SPEED_SD))
        draw = random.random()
        if draw < _STILL_PROBABILITY:
            count = 1
        elif draw < _STILL_OR_SHORT_PROBABILITY:
            count = int(random.integers(2, self._length))
        else:
            count = max(int(len(clip) / speed), 1)
        times = window_frames(count, int(random.integers(count)), self._length, MAX_PADDING_IN_TRAINING) * speed
        start = random.random() * max(len(clip) - count * speed, 0)
        times = (times + start).clip(0, len(clip) - 1.001)
        if random.random() < _REVERSE_PROBABILITY:
            times = times[::-1]
        earlier = times.astype(int)
        fraction = times[:, None, None] % 1
        window: Floats = clip[earlier] * (1 - fraction) + clip[earlier + 1] * fraction
        return window[:, FLIP_INDICES] * [-1, 1, 1] if random.random() < _MIRROR_PROBABILITY else window

    def _vary_bones(self, bones: Floats) -> Floats:
        """Change each bone's length and direction a little, and then scale each body to the usual total length."""
        shape = len(bones), len(JOINTS)
        symmetric = self._normal(1, shape)
        is_central = np.arange(len(JOINTS)) == FLIP_INDICES
        symmetric = (symmetric + symmetric[:, FLIP_INDICES]) / np.where(is_central, 2, 2**0.5)
        asymmetric = self._normal(1, shape)
        is_lopsided = self._chance(_STRONG_ASYMMETRY_PROBABILITY, (len(bones), 1))
        asymmetry_sd = np.where(is_lopsided, _STRONG_ASYMMETRY_SD, _ASYMMETRY_SD)
        length_factors = np.exp(symmetric * _LOG_LENGTH_SD + asymmetric * asymmetry_sd)
        rotations = self._normal(1, (*shape, 3)) * _BONE_ROTATION_SD[:, None]
        for bone, twin in _TWIN_BONES.items():
            length_factors[:, bone] = length_factors[:, twin]
            rotations[:, bone] = rotations[:, twin]
        varied: Floats = (bones + np.cross(rotations[:, None], bones)) * length_factors[:, None, :, None]
        total_lengths = np.linalg.norm(varied[:, :1], axis=-1, keepdims=True).sum(2, keepdims=True)
        varied *= MEAN_BONE_LENGTHS.sum() / total_lengths
        return varied

    def _shorten_limbs(self, bones: Floats) -> tuple[Bitmap, Bitmap]:
        """End some limbs early, in place. Return windows x 17 flags: which slots hold an end, and which are present."""
        count = len(bones)
        is_end = np.zeros((count, len(JOINTS)), bool)
        present = np.ones((count, len(JOINTS)), bool)
        has_difference = self._chance(_LIMB_DIFFERENCE_PROBABILITY, (count, 1))
        is_shortened = has_difference & self._chance(_EACH_LIMB_PROBABILITY, (count, len(_LIMB_SLOTS)))
        for window, limb in zip(*np.nonzero(is_shortened), strict=True):
            level = self._random.integers(1, 3)  # The end takes the middle joint's slot, or the far joint's.
            has_end = self._random.random() < _LABELLED_END_PROBABILITY
            slot = _LIMB_SLOTS[limb, level]
            bones[window, :, slot] *= self._random.uniform(*_RESIDUAL_FRACTION_RANGE)
            is_end[window, slot] = has_end
            first_absent = level + 1 if has_end else level
            present[window, _LIMB_SLOTS[limb, first_absent:]] = False
        return is_end, present

    def _to_random_cameras(self, joints: Floats) -> Floats:
        """Return the joints in the axes of one random camera for each window."""
        positions, distances = self._camera_positions(joints)
        axes = self._camera_axes(joints[:, :, _PELVIS], positions, distances)
        in_camera: Floats = (joints - positions[:, None, None]) @ axes
        in_camera[..., 2] = in_camera[..., 2].clip(_MIN_DEPTH)
        return in_camera

    def _camera_positions(self, joints: Floats) -> tuple[Floats, Floats]:
        """Return windows x 3 positions, and their distances along the floor from the pelvis's mean position."""
        count = len(joints)
        uniform = self._random.uniform
        hips = (joints[:, :, _RIGHT_HIP] - joints[:, :, _LEFT_HIP]).mean(1)
        side_azimuth = np.arctan2(hips[:, 0], hips[:, 2]) + self._normal(_SIDE_VIEW_SD, count)
        side_azimuth = side_azimuth + np.pi * self._chance(1 / 2, count)
        azimuth = np.where(self._chance(_SIDE_VIEW_PROBABILITY, count), side_azimuth, uniform(0, 2 * np.pi, count))
        distance = np.exp(uniform(np.log(_DISTANCE_RANGE[0]), np.log(_DISTANCE_RANGE[1]), count))
        has_odd_height = self._chance(_ODD_HEIGHT_PROBABILITY, count)
        height = np.where(has_odd_height, uniform(*_ODD_HEIGHT_RANGE, count), uniform(*_HEIGHT_RANGE, count))
        under_pelvis = joints[:, :, _PELVIS].mean(1) * [1, 0, 1]
        return under_pelvis + np.stack([distance * np.sin(azimuth), height, distance * np.cos(azimuth)], -1), distance

    def _camera_axes(self, pelvis: Floats, positions: Floats, distances: Floats) -> Floats:
        """Return windows x frames x 3 x 3, whose columns point right, down and forward. Some cameras pan."""
        count = len(pelvis)
        pans = self._chance(_PANNING_PROBABILITY, (count, 1, 1))
        towards = np.where(pans, pelvis, pelvis.mean(1, keepdims=True)) - positions[:, None]
        yaw = np.arctan2(towards[..., 0], towards[..., 2]) + self._normal(_YAW_SD, (count, 1)).clip(-_MAX_YAW, _MAX_YAW)
        pitch = np.arctan2(towards[..., 1].mean(1), distances)
        is_level = self._chance(_LEVEL_PROBABILITY, count) & (abs(pitch) < _MAX_PITCH_TO_LEVEL)
        pitch = np.where(is_level, 0, pitch + self._normal(_PITCH_SD, count))[:, None]
        forward = np.stack(np.broadcast_arrays(np.sin(yaw), np.tan(pitch), np.cos(yaw)), -1) * np.cos(pitch)[..., None]
        right = np.stack([-np.cos(yaw), np.zeros_like(yaw), np.sin(yaw)], -1)
        roll = self._normal(_ROLL_SD, (count, 1, 1)) * self._chance(_ROLL_PROBABILITY, (count, 1, 1))
        right = right * np.cos(roll) + np.cross(forward, right) * np.sin(roll)
        return np.stack([right, np.cross(forward, right), forward], -1)

    def _label_errors(self, shape: tuple[int, ...]) -> Floats:
        """Return windows x frames x 17 x 2 errors in metres: jitter, slow drift, a steady offset, and outliers."""
        count = shape[0]
        each = count, 1, 1, 1
        level = self._chance(_NOISE_PROBABILITY, each) * self._random.uniform(0, _MAX_NOISE_METRES, each)
        jitter = self._normal(1, shape)
        drift = self._normal(_DRIFT_SD, shape).cumsum(1)
        errors: Floats = level * (jitter * self._random.random(each) + drift - drift.mean(1, keepdims=True))
        errors += level * self._normal(_OFFSET_SD, (count, 1, *shape[2:]))
        for midpoint, pair in _MIDPOINTS.items():
            errors[:, :, midpoint] = errors[:, :, pair].mean(2)
        has_outliers = self._chance(_OUTLIERS_PROBABILITY, (count, 1, 1))
        is_outlier = has_outliers & self._chance(_EACH_OUTLIER_PROBABILITY, shape[:3])
        outliers = int(is_outlier.sum())
        directions = self._normal(1, (outliers, 2))
        errors[is_outlier] = directions * np.exp(self._random.uniform(*_OUTLIER_LOG_METRES_RANGE, (outliers, 1)))
        return errors

    def _merging_errors(self, places: Floats, is_joint: Bitmap) -> Floats:
        """Return windows x frames x 17 x 2 errors, for places that are in metres too."""
        each_joint = len(places), 1, len(JOINTS), 1
        gaps = places[:, :, FLIP_INDICES] - places
        nearness = np.exp(-(gaps**2).sum(-1, keepdims=True) / (2 * _MERGING_METRES**2))
        may_merge = np.isin(range(len(JOINTS)), _MERGING_SLOTS) & is_joint & is_joint[:, FLIP_INDICES]
        strengths = self._chance(_MERGING_PROBABILITY, (len(places), 1, 1, 1)) * self._random.random(each_joint)
        return np.asarray(may_merge[:, None, :, None] * strengths * nearness * gaps / 2)

    def _hidden_joints(self, count: int) -> Bitmap:
        """Return windows x frames x 17 flags: some joints are hidden for a while, and some throughout."""
        each_joint = count, 1, len(JOINTS)
        middles = self._random.uniform(0, self._length, each_joint)
        half_lengths = self._random.uniform(0, self._length, each_joint) ** 2 / self._length + 0.5
        hidden: Bitmap = abs(np.arange(self._length)[:, None] - middles) < half_lengths
        hidden &= self._chance(_GAPS_PROBABILITY, (count, 1, 1)) & self._chance(_EACH_GAP_PROBABILITY, each_joint)
        hidden[..., _PELVIS] = hidden[..., _MIDPOINTS[_PELVIS]].all(-1)
        for probability, slots in _HIDDEN_THROUGHOUT:
            hidden[..., slots] |= self._chance(probability, (count, 1, 1))
        return hidden

    def _chance(self, probability: float, shape: int | tuple[int, ...]) -> Bitmap:
        return self._random.random(shape) < probability

    def _normal(self, sd: float, shape: int | tuple[int, ...]) -> Floats:
        return sd * self._random.standard_normal(shape, np.float32)
