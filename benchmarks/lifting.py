"""The lifter's error and speed, beside a plain MLP: python -m benchmarks.lifting DATA

The MLP and the short runs are trained first, unless build/lifting has them. That takes about half an hour.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor, nn

from benchmarks.measuring import show
from limbwise.analysis.scoring.errors_3d import score_poses_3d
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import JOINTS, SLOTS, USUAL_LENGTHS, JointStatus, Keypoints2D, propagate_absence
from limbwise.models.lifting import weights
from limbwise.models.lifting.gsformer import GSFormer, SkippedAttention
from limbwise.models.lifting.lifter import Lifter
from limbwise.models.lifting.train import read_motion, train_lifter
from scripts.train_lifter import CONFIG, STEPS
from tests.support.cameras import Camera
from tests.support.gait_laboratory import read_walks

_BUILD, _SHORT, _AZIMUTHS = Path("build/lifting"), 600, np.radians(np.arange(0, 360, 30))
_CAMERAS = {
    "The standard one": Camera(),
    "Upright phone, 4 m away, panning": Camera((1080, 1920), 1600, 1.5, 4, False, True),
    "Wide lens, 4.5 m away, 0.8 m high": Camera((1280, 720), 700, 0.8, 4.5),
    "Long lens, 10 m away": Camera((3840, 2160), 6000, 1.5, 10),
    "2.6 m high, looking down": Camera((1000, 1000), 1145, 2.6, 6, False),
}
Change = Callable[[Floats, np.random.Generator], tuple[Keypoints2D, Floats]]


class Mlp(nn.Module):
    """Three residual blocks of width 384, on 7 frames."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(7 * 4 * len(JOINTS), 384), nn.Linear(384, 3 * len(JOINTS))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(384), nn.Linear(384, 384), nn.ReLU(), nn.Linear(384, 384)) for _ in range(3)
        )

    def forward(self, joints: Tensor) -> tuple[Tensor, None]:
        near = (torch.arange(joints.shape[1])[:, None] + torch.arange(-3, 4)).clamp(0, joints.shape[1] - 1)
        features = self.first(joints[:, near].flatten(2))
        for block in self.blocks:
            features = features + block(features)
        return 0.1 * self.last(features).unflatten(-1, (len(JOINTS), 3)), None


def trained(data: Path) -> dict[str, Lifter]:
    _BUILD.mkdir(parents=True, exist_ok=True)
    lifters = {}
    for name, steps in (("skipped", _SHORT), ("full", _SHORT), ("mlp", STEPS)):
        torch.manual_seed(0)
        network = Mlp() if name == "mlp" else GSFormer(replace(CONFIG, skipped=name == "skipped"))
        for _ in train_lifter(network, CONFIG.frames, data / "mocap", steps, _BUILD / f"{name}.pt"):
            pass
        lifters[name] = (
            Lifter.from_network(network) if isinstance(network, GSFormer) else Lifter(_poses(network), CONFIG.frames)
        )
    return lifters


def scored(lifter: Lifter, clips: list[Floats], camera: Camera, change: Change | None = None) -> dict[str, float]:
    """A pose that comes within a metre of the camera is left out. The draw is the same for every model."""
    random, found, truths = np.random.default_rng(0), [], []
    for clip in clips:
        for azimuth in _AZIMUTHS if camera == Camera() and not change else random.choice(_AZIMUTHS, 3, False):
            seen = camera.seen(clip, clip[:, 0], azimuth)
            flat, truth = change(seen, random) if change else (camera.flat(seen), seen)
            is_clear = np.nanmin(seen[..., 2], 1) > 1
            found.append(lifter.lift(flat)[is_clear])
            truths.append(truth[is_clear])
    return score_poses_3d(np.concatenate(found), np.concatenate(truths))


def noisy(sigma: float) -> Change:
    """The paper's test: two joints in a tenth of the frames. Sigma is in half widths of the picture."""

    def change(seen: Floats, random: np.random.Generator) -> tuple[Keypoints2D, Floats]:
        flat = Camera().flat(seen)
        for frame in random.choice(len(seen), len(seen) // 10, replace=False):
            flat.places[frame, random.choice(17, 2, False)] += random.normal(0, 1, (2, 2)) * sigma * flat.size[0] / 2
        return flat, seen

    return change


def shortened(seen: Floats, random: np.random.Generator) -> tuple[Keypoints2D, Floats]:
    *_, near, slot = SLOTS[list(Limb)[random.integers(4)]][: random.integers(2, 4)]
    seen, kinds = seen.copy(), np.zeros(seen.shape[:2], int)
    seen[:, slot], kinds[:, slot] = (
        seen[:, near] + random.uniform(0.3, 0.8) * (seen[:, slot] - seen[:, near]),
        JointStatus.END,
    )
    seen[(kinds := propagate_absence(kinds)) == JointStatus.ABSENT] = np.nan
    return replace(Camera().flat(seen), kinds=kinds), seen


def laboratory_clips(data: Path) -> list[Floats]:
    """Their hips, knees and ankles alone, with legs made the usual length, since one picture cannot tell size."""
    clips = []
    for walk in read_walks(data / "gait"):
        paths = walk.at(30)
        clip = np.stack([paths.midpoint("hip"), *map(paths.trajectory, JOINTS[1:])], 1)
        clips.append(
            clip * USUAL_LENGTHS[2:4].sum() / np.linalg.norm(np.diff(clip[:, 1:4], axis=1), axis=-1).sum(1).mean()
        )
    return clips


def main(data: Path, train_only: bool = False) -> None:
    others = trained(data)
    if train_only:
        return
    clips, network = read_motion(data / "mocap", "val")[0], weights.load_shipped()
    models = {"G-SFormer": Lifter.from_network(network), "MLP": others["mlp"]}
    short = {f"{name.capitalize()} attention, {_SHORT} steps": others[name] for name in ("skipped", "full")}
    minute = Camera().flat(Camera().seen(joined := np.concatenate(clips)[:1800], joined[:, 0], 0))
    rows = [
        [
            name,
            *(f"{score:.1f}" for score in scored(one, clips, Camera()).values()),
            f"{_seconds(one.lift, minute):.2f}",
        ]
        for name, one in (models | short).items()
    ]
    show("The validation subjects", ["Model", "MPJPE", "P-MPJPE", "PCK", "AUC", "Seconds for a minute"], rows)

    trials: dict[str, tuple[list[Floats], Camera, Change | None]] = {
        **{name: (clips, camera, None) for name, camera in list(_CAMERAS.items())[1:]},
        "A limb shortened (synthetic)": (clips, Camera(), shortened),
        "Gait laboratories' walkers, legs alone": (laboratory_clips(data), Camera(), None),
        **{f"Noise of {sigma}": (clips, Camera(), noisy(sigma)) for sigma in (0, 0.1, 0.2, 0.4, 0.5, 0.7, 0.8, 1.0)},
    }
    rows = [[name, *(f"{scored(one, *how)['MPJPE']:.1f}" for one in models.values())] for name, how in trials.items()]
    show("MPJPE in mm", ["Trial", *models], rows)

    rows = []
    for frames in (27, 243):
        tokens = torch.randn(7776 // frames, frames, 256)
        skipped, full = (_seconds(SkippedAttention(sets, 0), tokens) for sets in (3, 1))
        rows.append([str(frames), f"{1000 * skipped:.0f}", f"{1000 * full:.0f}", f"{skipped / full:.2f}"])
    show("One attention block on 7,776 frames, in ms", ["Window", "Skipped", "Full", "Ratio"], rows)


def _poses(network: nn.Module) -> Callable[[Tensor], Tensor]:
    return lambda joints: network(joints)[0]


def _seconds(work: Callable[..., object], given: object) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        with torch.inference_mode():
            work(given)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


if __name__ == "__main__":
    typer.run(main)
