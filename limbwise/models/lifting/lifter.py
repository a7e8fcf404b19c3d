"""Lift one person's 2D keypoints to 3D, in a clip of any length, frame rate and size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton_3d import FLIP_INDICES, JOINTS, JointStatus, Keypoints2D, TemporalAttention
from limbwise.models.lifting.gsformer import AttentionRecord, GSFormer
from limbwise.models.lifting.normalise import DEFAULT_FOCAL_LENGTH, NormalisedView, normalise_view
from limbwise.models.lifting.windows import LIFTER_FPS, window_frames

_BATCH_SIZE = 32
_WINDOWS_PER_FRAME = 3
_NOTCH_FILTER = np.array([-1, 4, 3, 4, -1]) / 9
"""The encoder never mixes its three sets of frames, which leaves a ripple. This removes it, and nothing slower."""


@dataclass(frozen=True)
class Lifter:
    """Runs a network over overlapping windows of a clip."""

    network: Callable[[Tensor], Tensor]
    """Maps windows x frames x 17 x 4 inputs to windows x frames x 17 x 3 poses."""
    window_length: int

    @classmethod
    def from_network(cls, network: GSFormer) -> "Lifter":
        """Return the lifter that runs a G-SFormer."""
        return cls(network.predict_sequence, network.config.frames)

    def lift(self, keypoints: Keypoints2D) -> Floats:
        """Return frames x 17 x 3: metres from the pelvis, with x right, y down and z away. An absent joint is NaN."""
        joints = self._lift_with_flip_test(*_resample_for_lifter(keypoints))
        joints = _interpolate(joints, np.arange(len(keypoints.places)) * LIFTER_FPS / keypoints.fps)
        view = normalise_view(_rays(keypoints), keypoints.kinds == JointStatus.END)
        joints = view.to_real_camera(view.snap_to_rays(view.to_virtual_camera(joints - joints[:, :1])))
        return np.where((keypoints.kinds == JointStatus.ABSENT)[..., None], np.nan, joints).astype(np.float32)

    def _lift_with_flip_test(self, rays: Floats, is_end: Bitmap) -> Floats:
        plain = self._lift_windows(normalise_view(rays, is_end))
        flipped = self._lift_windows(normalise_view(rays[:, FLIP_INDICES] * [-1, 1], is_end[:, FLIP_INDICES]))
        joints: Floats = (plain + flipped[:, FLIP_INDICES] * [-1, 1, 1]) / 2
        if len(joints) >= len(_NOTCH_FILTER):
            edge = len(_NOTCH_FILTER) // 2
            joints[edge:-edge] = np.lib.stride_tricks.sliding_window_view(joints, len(_NOTCH_FILTER), 0) @ _NOTCH_FILTER
        return joints

    def _lift_windows(self, view: NormalisedView) -> Floats:
        """Blend overlapping windows. A frame counts most in the window whose middle it is nearest to."""
        count = len(view.rays)
        half = self.window_length // 2
        window_count = count * _WINDOWS_PER_FRAME // self.window_length + 2
        middles = np.unique(np.linspace(0, count - 1, window_count).round().astype(int))
        triangle = (half + 1 - abs(np.arange(-half, half + 1)))[:, None, None]
        sums = np.zeros((count + 2 * half, len(JOINTS), 3))
        weights = np.zeros((count + 2 * half, 1, 1))
        for first in range(0, len(middles), _BATCH_SIZE):
            batch = middles[first : first + _BATCH_SIZE]
            windows = view[np.stack([window_frames(count, middle, self.window_length) for middle in batch])]
            with torch.inference_mode():
                poses = self.network(torch.from_numpy(windows.network_input())).numpy()
            for middle, window_poses in zip(batch, poses, strict=True):
                sums[middle : middle + self.window_length] += triangle * window_poses
                weights[middle : middle + self.window_length] += triangle
        return view.to_real_camera(sums[half:-half] / weights[half:-half])


def extract_temporal_attention(network: GSFormer, keypoints: Keypoints2D, frame: int) -> TemporalAttention:
    """Return what the lifter attends to in the window round one of a clip's frames."""
    rays, is_end = _resample_for_lifter(keypoints)
    length = network.config.frames
    middle = min(round(frame * LIFTER_FPS / keypoints.fps), len(rays) - 1)
    frames = window_frames(len(rays), middle, length)
    record = AttentionRecord()
    with torch.inference_mode():
        network(torch.from_numpy(normalise_view(rays[None, frames], is_end[None, frames]).network_input()), record)
    assert record.edges is not None

    layers = []
    for weights in record.weights:
        mean = weights[0].mean(0).numpy()
        frames_per_token = length // len(mean)
        layers.append(np.kron(len(mean) * mean, np.ones((frames_per_token, frames_per_token))))
    return TemporalAttention(np.stack(layers), len(network.encoder), record.edges[0].numpy(), LIFTER_FPS)


def _rays(keypoints: Keypoints2D) -> Floats:
    """Return frames x 17 x 2 offsets from the picture's middle, in focal lengths. NaN where hidden or absent."""
    focal_length = keypoints.focal or DEFAULT_FOCAL_LENGTH * max(keypoints.size)
    rays = (keypoints.places - (np.array(keypoints.size) - 1) / 2) / focal_length
    return np.where(np.isin(keypoints.kinds, (JointStatus.HIDDEN, JointStatus.ABSENT))[..., None], np.nan, rays)


def _resample_for_lifter(keypoints: Keypoints2D) -> tuple[Floats, Bitmap]:
    """Return the rays, and which joints are ends, at the lifter's own frame rate."""
    last = len(keypoints.places) - 1
    count = int(np.ceil(last * LIFTER_FPS / keypoints.fps - 1e-6)) + 1
    frames = (np.arange(count) * keypoints.fps / LIFTER_FPS).clip(0, last)
    return _interpolate(_rays(keypoints), frames), keypoints.kinds[frames.round().astype(int)] == JointStatus.END


def _interpolate(values: Floats, frames: Floats) -> Floats:
    """Return frames x joints x channels at fractional frames. Beside a NaN, the nearer frame is taken as it is."""
    frames = frames.clip(0, len(values) - 1)
    fraction = frames[:, None, None] % 1
    mixed: Floats = values[frames.astype(int)] * (1 - fraction) + values[np.ceil(frames).astype(int)] * fraction
    return np.where(np.isnan(mixed), values[frames.round().astype(int)], mixed)
