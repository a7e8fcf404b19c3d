"""Side repair and smoothing, on and off, where the true paths are known: python -m benchmarks.temporal_postprocess DATA

No video with labelled keypoints is at hand, so both kinds of clip are synthetic.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import MOCAP_JOINTS, percent, read_examples
from benchmarks.limb_differences import shortened
from benchmarks.measuring import show
from limbwise.analysis.temporal.postprocess import remove_jitter, repair_side_swaps
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.arrays import Floats
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import COCO_NAMES, END_SEGMENT, INDEX, NAMES, Limb, mirror_name
from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator

RATE = 30
_FRAMES, _PEOPLE = 24, 24


@dataclass(frozen=True)
class Clip:
    names: list[str]
    truth: Floats
    poses: list[dict[str, PointProposal]]
    present: list[str]
    size: float


def filmed(example: Example, estimator: Estimator, random: np.random.Generator) -> Clip:
    """A photograph under a swaying camera, with sensor noise and an unsteady box. The errors are the model's own."""
    size = max(example.box[2] - example.box[0], example.box[3] - example.box[1])
    picture, phases, rows = example.picture(), random.uniform(0, 2 * math.pi, 3), example.placed & ~example.absent
    corners = np.array(example.box).reshape(2, 2)
    subjects, truth = [], []
    for frame in range(_FRAMES):
        sway = np.sin(2 * math.pi * frame / RATE + phases)
        camera = Crop(tuple(corners.mean(0) + 0.15 * size * sway[:2]), 300 / size, (520, 520), 8 * sway[2])
        noisy = (camera.cut(picture) + random.normal(0, 4, (520, 520, 1))).clip(0, 255).astype(np.uint8)
        middle, half = camera.to_crop(corners.mean(0)), np.ptp(corners, axis=0) * camera.zoom / 2
        subjects.append(
            BoxedPerson(noisy, tuple(np.concatenate([middle - half, middle + half]) + random.normal(0, 4, 4)))
        )
        truth.append(camera.to_crop(example.points[rows]))
    present = [name for name in NAMES if not example.absent[INDEX[name]]]
    return Clip(
        [name for name in NAMES if rows[INDEX[name]]], np.array(truth), estimator.estimate(subjects), present, 300
    )


def captured(path: Path, random: np.random.Generator, faults: bool) -> Iterator[Clip]:
    """Recorded motion from a random side, with noise of 1% of the height. A tenth of the frames get a limb swapped."""
    for joints in np.load(path).values():
        angle, names = random.uniform(0, 2 * math.pi), list(MOCAP_JOINTS)
        view = np.array([[math.cos(angle), 0], [0, -1], [math.sin(angle), 0]]) * 300 / 1.7
        truth = joints.astype(float)[:, list(MOCAP_JOINTS.values())] @ view
        seen = truth + random.normal(0, 3, truth.shape)
        for start in random.integers(len(seen), size=len(seen) // 40 * faults):
            limb, span = list(Limb)[random.integers(4)], slice(start, start + random.integers(1, 8))
            left = [names.index(name) for name in limb.joints[random.integers(2) :]]
            right = [names.index(mirror_name(names[row])) for row in left]
            seen[span, left + right] = seen[span, right + left]
        poses = [
            {name: PointProposal((x, y), 0.8, 1, "") for name, (x, y) in zip(names, pose, strict=True)} for pose in seen
        ]
        yield Clip(names, truth, poses, names, 300)


def measured(title: str, clips: Sequence[Clip]) -> list[list[str]]:
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for clip in clips:
        no_labels: list[dict[str, tuple[float, float]]] = [{}] * len(clip.poses)
        repaired = repair_side_swaps(clip.poses, no_labels, clip.present, clip.size)
        ways = {
            "off": clip.poses,
            "sides": repaired,
            "smoothing": remove_jitter(clip.poses, no_labels, clip.size, RATE),
            "both": remove_jitter(repaired, no_labels, clip.size, RATE),
        }
        for way, poses in ways.items():
            errors = np.array([[pose[name].place for name in clip.names] for pose in poses]) - clip.truth
            speed, own = np.gradient(clip.truth, axis=0), figures[way]
            own["error"] += (np.linalg.norm(errors, axis=-1) / clip.size).ravel().tolist()
            own["jitter"] += (np.linalg.norm(np.diff(errors, axis=0), axis=-1) / clip.size).ravel().tolist()
            own["behind"].append(-(errors * speed).sum())
            own["speed"].append((speed**2).sum())
            for end in set(clip.names) - set(COCO_NAMES):
                limb = clip.truth[:, clip.names.index(end)] - clip.truth[:, clip.names.index(END_SEGMENT[end][0])]
                outwards = (errors[:, clip.names.index(end)] * limb).sum(1) / np.linalg.norm(limb, axis=1)
                own["drift"] += (outwards / clip.size).tolist()
    return [
        [
            title,
            way,
            *(f"{100 * np.mean(own[name]):.2f}" if own[name] else "" for name in ("error", "jitter", "drift")),
            percent(error > 0.05 for error in own["error"]),
            f"{1000 / RATE * sum(own['behind']) / sum(own['speed']):.1f}",
        ]
        for way, own in figures.items()
    ]


def report(estimator: Estimator, examples: Sequence[Example], mocap: Path) -> None:
    random = np.random.default_rng(0)
    people = [one.example for one in shortened(examples[: 3 * _PEOPLE])][:_PEOPLE]
    rows = measured("Swaying photographs", [filmed(person, estimator, random) for person in people])
    rows += measured("Motion capture", list(captured(mocap, random, faults=False)))
    rows += measured("The same, with swaps", list(captured(mocap, random, faults=True)))
    header = ["Clips", "On", "Error", "Jitter", "Ends' drift outwards", "Over 5% off, %", "Lag, ms"]
    show("Synthetic clips. Distances are in % of the person's height", header, rows)


def main(data: Path, model: str = "starter", device: ComputeDevice = ComputeDevice.AUTO) -> None:
    report(
        run_job(ModelCache(device).estimator(model)),
        read_examples(data / "pose" / "coco-val.zip"),
        data / "mocap" / "val.npz",
    )


if __name__ == "__main__":
    typer.run(main)
