"""The lifter's error and speed, beside a plain MLP: python -m benchmarks.lifting DATA

The short runs that it compares are trained first, unless build/lifting has them. That takes a quarter of an hour.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor, nn

from benchmarks.measuring import format_numbers, print_table
from limbwise.analysis.scoring.errors_3d import score_poses_3d
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import JOINTS, LIMB_SLOTS, MEAN_BONE_LENGTHS, JointStatus, Keypoints2D, propagate_absence
from limbwise.models.lifting import weights
from limbwise.models.lifting.gsformer import GSFormer, GSFormerConfig, SkippedAttention
from limbwise.models.lifting.lifter import Lifter
from limbwise.models.lifting.train import read_motion, train_lifter
from tests.support.cameras import Camera
from tests.support.gait_laboratory import VIDEO_FPS, read_walks

_CHECKPOINTS = Path("build/lifting")
_SHORT_STEPS = 600
_AZIMUTHS = np.radians(np.arange(0, 360, 30))
_MIN_DEPTH_METRES = 1
_NOISE_SIGMAS = (0, 0.1, 0.2, 0.4, 0.5, 0.7, 0.8, 1.0)
_TIMED_RUNS = 7
_OTHER_CAMERAS = {
    "Upright phone, 4 m away, panning": Camera(
        (1080, 1920), focal=1600, height=1.5, distance=4, is_level=False, pans=True
    ),
    "Wide lens, 4.5 m away, 0.8 m high": Camera((1280, 720), focal=700, height=0.8, distance=4.5),
    "Long lens, 10 m away": Camera((3840, 2160), focal=6000, height=1.5, distance=10),
    "2.6 m high, looking down": Camera((1000, 1000), focal=1145, height=2.6, distance=6, is_level=False),
}
Corruption = Callable[[Floats, np.random.Generator], tuple[Keypoints2D, Floats]]
"""From joints in the camera's axes (frames x 17 x 3, metres) to the lifter's input and the true joints."""


class MlpBaseline(nn.Module):
    """Three residual blocks, on each frame with the three before and after it."""

    REACH = 3
    WIDTH = 384
    INPUTS_PER_JOINT = 4

    def __init__(self) -> None:
        super().__init__()
        width = self.WIDTH
        self.first = nn.Linear((2 * self.REACH + 1) * self.INPUTS_PER_JOINT * len(JOINTS), width)
        self.last = nn.Linear(width, 3 * len(JOINTS))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
            for _ in range(3)
        )

    def forward(self, joints: Tensor) -> tuple[Tensor, None]:
        frames = joints.shape[1]
        neighbours = (torch.arange(frames)[:, None] + torch.arange(-self.REACH, self.REACH + 1)).clamp(0, frames - 1)
        features = self.first(joints[:, neighbours].flatten(2))
        for block in self.blocks:
            features = features + block(features)
        return 0.1 * self.last(features).unflatten(-1, (len(JOINTS), 3)), None


@dataclass(frozen=True)
class LiftingTest:
    """Clips of motion capture, and how they are filmed."""

    clips: Sequence[Floats]
    camera: Camera = field(default_factory=Camera)
    corruption: Corruption | None = None

    def score(self, lifter: Lifter) -> dict[str, float]:
        """Film from every azimuth if nothing is varied, and else from three, which are the same for every model."""
        random = np.random.default_rng(0)
        is_standard = self.camera == Camera() and not self.corruption
        lifted = []
        truths = []
        for clip in self.clips:
            for azimuth in _AZIMUTHS if is_standard else random.choice(_AZIMUTHS, 3, replace=False):
                joints = self.camera.to_camera_axes(clip, clip[:, 0], azimuth)
                keypoints, truth = (
                    self.corruption(joints, random) if self.corruption else (self.camera.to_keypoints(joints), joints)
                )
                is_far_enough = np.nanmin(joints[..., 2], 1) > _MIN_DEPTH_METRES
                lifted.append(lifter.lift(keypoints)[is_far_enough])
                truths.append(truth[is_far_enough])
        return score_poses_3d(np.concatenate(lifted), np.concatenate(truths))


def train_short_runs(config: GSFormerConfig, mocap: Path) -> dict[str, Lifter]:
    """Return G-SFormer with skipped and with full attention, and the MLP, each after the same short training."""

    def train(network: nn.Module, name: str) -> None:
        for _ in train_lifter(network, config.frames, mocap, _SHORT_STEPS, _CHECKPOINTS / f"{name}.pt"):
            pass

    _CHECKPOINTS.mkdir(parents=True, exist_ok=True)
    runs = {}
    for name in ("skipped", "full"):
        torch.manual_seed(0)
        network = GSFormer(replace(config, skipped=name == "skipped"))
        train(network, name)
        runs[f"{name.capitalize()} attention, {_SHORT_STEPS} steps"] = Lifter.from_network(network)
    torch.manual_seed(0)
    mlp = MlpBaseline()
    train(mlp, "mlp")
    return runs | {f"MLP, {_SHORT_STEPS} steps": Lifter(lambda joints: mlp(joints)[0], config.frames)}


def add_outliers(sigma: float, joints: Floats, random: np.random.Generator) -> tuple[Keypoints2D, Floats]:
    """The paper's test: move two joints in a tenth of the frames. `sigma` is in half widths of the picture."""
    keypoints = Camera().to_keypoints(joints)
    half_width = keypoints.size[0] / 2
    for frame in random.choice(len(joints), len(joints) // 10, replace=False):
        moved = random.choice(len(JOINTS), 2, replace=False)
        keypoints.places[frame, moved] += random.normal(0, 1, (2, 2)) * sigma * half_width
    return keypoints, joints


def shorten_a_limb(joints: Floats, random: np.random.Generator) -> tuple[Keypoints2D, Floats]:
    """End a random limb part of the way along its upper or lower segment."""
    slots = LIMB_SLOTS[list(Limb)[random.integers(len(Limb))]]
    segment = random.integers(2)
    parent, end = slots[segment], slots[segment + 1]
    joints = joints.copy()
    joints[:, end] = joints[:, parent] + random.uniform(0.3, 0.8) * (joints[:, end] - joints[:, parent])
    statuses = np.zeros(joints.shape[:2], int)
    statuses[:, end] = JointStatus.END
    statuses = propagate_absence(statuses)
    joints[statuses == JointStatus.ABSENT] = np.nan
    return replace(Camera().to_keypoints(joints), kinds=statuses), joints


def read_laboratory_clips(data: Path) -> list[Floats]:
    """Return hips, knees and ankles alone, with the legs made the usual length, since a picture cannot tell size."""
    leg = list(LIMB_SLOTS[Limb.RIGHT_LEG])
    usual_length = MEAN_BONE_LENGTHS[leg[1:]].sum()
    clips = []
    for walk in read_walks(data / "gait"):
        paths = walk.resample(VIDEO_FPS)
        clip = np.stack([paths.midpoint("hip"), *map(paths.trajectory, JOINTS[1:])], 1)
        length = np.linalg.norm(np.diff(clip[:, leg], axis=1), axis=-1).sum(1).mean()
        clips.append(clip * usual_length / length)
    return clips


@torch.inference_mode()
def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(_TIMED_RUNS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def print_accuracy(lifters: dict[str, Lifter], clips: Sequence[Floats]) -> None:
    joints = np.concatenate(clips)[: 60 * VIDEO_FPS]
    a_minute = Camera().to_keypoints(Camera().to_camera_axes(joints, joints[:, 0], 0))
    rows = []
    for name, lifter in lifters.items():
        scores = LiftingTest(clips).score(lifter)
        rows.append(
            [name, *format_numbers(scores.values(), 1), f"{median_seconds(partial(lifter.lift, a_minute)):.2f}"]
        )
    print_table("The validation subjects", ["Model", "MPJPE", "P-MPJPE", "PCK", "AUC", "Seconds for a minute"], rows)


def print_robustness(lifters: dict[str, Lifter], clips: Sequence[Floats], data: Path) -> None:
    tests = {name: LiftingTest(clips, camera) for name, camera in _OTHER_CAMERAS.items()}
    tests["A limb shortened (synthetic)"] = LiftingTest(clips, corruption=shorten_a_limb)
    tests["Gait laboratories' walkers, legs alone"] = LiftingTest(read_laboratory_clips(data))
    for sigma in _NOISE_SIGMAS:
        tests[f"Noise of {sigma}"] = LiftingTest(clips, corruption=partial(add_outliers, sigma))
    rows = [
        [name, *format_numbers((test.score(lifter)["MPJPE"] for lifter in lifters.values()), 1)]
        for name, test in tests.items()
    ]
    print_table("MPJPE in mm", ["Trial", *lifters], rows)


def print_attention_speed() -> None:
    total_frames = 7776
    rows = []
    for window in (27, 243):
        tokens = torch.randn(total_frames // window, window, 256)
        skipped, full = (1000 * median_seconds(partial(SkippedAttention(sets, 0), tokens)) for sets in (3, 1))
        rows.append([str(window), f"{skipped:.0f}", f"{full:.0f}", f"{skipped / full:.2f}"])
    print_table(f"One attention block on {total_frames:,} frames, in ms", ["Window", "Skipped", "Full", "Ratio"], rows)


def main(data: Path) -> None:
    network = weights.load_shipped()
    shipped = {"G-SFormer": Lifter.from_network(network)}
    clips = read_motion(data / "mocap", "val")[0]
    print_accuracy(shipped | train_short_runs(network.config, data / "mocap"), clips)
    print_robustness(shipped, clips, data)
    print_attention_speed()


if __name__ == "__main__":
    typer.run(main)
