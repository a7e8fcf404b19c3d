"""Lift a clip of any length, rate and size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from limbwise.arrays import Floats, Indices
from limbwise.core.skeleton_3d import MIRROR, JointStatus, Keypoints2D, TemporalAttention
from limbwise.models.lifting.gsformer import GSFormer, Reading
from limbwise.models.lifting.normalise import USUAL_FOCAL, Sight, sight_of
from limbwise.models.lifting.windows import RATE, window_frames

_BATCH = 32
_NOTCH = np.array([-1, 4, 3, 4, -1]) / 9
"""The encoder never mixes its three sets of frames, which leaves a ripple. This takes that out, and nothing slow."""


@dataclass(frozen=True)
class Lifter:
    """`network` gives a pose for every frame of windows that are `frames` long."""

    network: Callable[[Tensor], Tensor]
    frames: int

    @classmethod
    def from_network(cls, network: GSFormer) -> "Lifter":
        return cls(network.sequence, network.config.frames)

    def lift(self, flat: Keypoints2D) -> Floats:
        """Return frames x 17 x 3: metres from the pelvis, x right, y down, z away. An absent joint is NaN."""
        slopes, ends, count = _slopes(flat), flat.kinds == JointStatus.END, len(flat.places)
        frames = np.arange(count)
        joints = self._at_own_rate(*_seen(flat))
        joints = _between(joints, frames * RATE / flat.fps)
        sight = sight_of(slopes, ends)
        joints = sight.turned_back(sight.on_rays(sight.turned(joints - joints[:, :1])))
        return np.where((flat.kinds == JointStatus.ABSENT)[..., None], np.nan, joints).astype(np.float32)

    def _at_own_rate(self, slopes: Floats, kinds: Indices) -> Floats:
        plain = self._one_way(sight_of(slopes, kinds == JointStatus.END))
        mirrored = self._one_way(sight_of(slopes[:, MIRROR] * [-1, 1], kinds[:, MIRROR] == JointStatus.END))
        joints: Floats = (plain + mirrored[:, MIRROR] * [-1, 1, 1]) / 2
        if len(joints) >= len(_NOTCH):
            joints[2:-2] = np.lib.stride_tricks.sliding_window_view(joints, len(_NOTCH), 0) @ _NOTCH
        return joints

    def _one_way(self, sight: Sight) -> Floats:
        """Each frame is in about three windows, and counts most in the one whose middle it is near."""
        count, half = len(sight.slopes), self.frames // 2
        middles = np.unique(np.linspace(0, count - 1, count * 3 // self.frames + 2).round().astype(int))
        sums, weights = np.zeros((count + 2 * half, 17, 3)), np.zeros((count + 2 * half, 1, 1))
        bell = (half + 1 - abs(np.arange(-half, half + 1)))[:, None, None]
        for first in range(0, len(middles), _BATCH):
            some = middles[first : first + _BATCH]
            windows = sight[np.stack([window_frames(count, middle, self.frames) for middle in some])]
            with torch.inference_mode():
                poses = self.network(torch.from_numpy(windows.inputs())).numpy()
            for middle, pose in zip(some, poses, strict=True):
                sums[middle : middle + self.frames] += bell * pose
                weights[middle : middle + self.frames] += bell
        return sight.turned_back(sums[half:-half] / weights[half:-half])


def extract_temporal_attention(network: GSFormer, flat: Keypoints2D, frame: int) -> TemporalAttention:
    """Read the window round one frame."""
    (slopes, kinds), length, reading = _seen(flat), network.config.frames, Reading()
    frames = window_frames(len(slopes), min(round(frame * RATE / flat.fps), len(slopes) - 1), length)
    with torch.inference_mode():
        network(
            torch.from_numpy(sight_of(slopes[None, frames], kinds[None, frames] == JointStatus.END).inputs()), reading
        )
    assert reading.edges is not None
    means = [layer[0].mean(0).numpy() for layer in reading.weights]
    weights = np.stack([np.kron(len(mean) * mean, np.ones((length // len(mean),) * 2)) for mean in means])
    return TemporalAttention(weights, len(network.encoder), reading.edges[0].numpy(), RATE)


def _slopes(flat: Keypoints2D) -> Floats:
    slopes = (flat.places - (np.array(flat.size) - 1) / 2) / (flat.focal or USUAL_FOCAL * max(flat.size))
    return np.where(np.isin(flat.kinds, (JointStatus.HIDDEN, JointStatus.ABSENT))[..., None], np.nan, slopes)


def _seen(flat: Keypoints2D) -> tuple[Floats, Indices]:
    """Return the slopes and kinds at the lifter's own frame rate."""
    last = len(flat.places) - 1
    frames = (np.arange(int(np.ceil(last * RATE / flat.fps - 1e-6)) + 1) * flat.fps / RATE).clip(0, last)
    return _between(_slopes(flat), frames), flat.kinds[frames.round().astype(int)]


def _between(values: Floats, frames: Floats) -> Floats:
    """Interpolate. Beside a gap, the nearer frame stands alone."""
    frames = frames.clip(0, len(values) - 1)
    share = frames[:, None, None] % 1
    mixed: Floats = values[frames.astype(int)] * (1 - share) + values[np.ceil(frames).astype(int)] * share
    return np.where(np.isnan(mixed), values[frames.round().astype(int)], mixed)
