"""Side repair and smoothing, on and off, where the true paths are known: python -m benchmarks.temporal_postprocess DATA

No video with labelled keypoints is at hand, so both kinds of clip are synthetic.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import MOCAP_JOINTS, read_examples, shorten_limbs
from benchmarks.measuring import format_percent, print_table
from limbwise.analysis.temporal.postprocess import remove_jitter, repair_side_swaps
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.arrays import Floats
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import END_SEGMENT, Limb, Skeleton, mirror_name
from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator

_FPS = 30
_FRAMES = 24
_PEOPLE = 24
_PERSON_PIXELS = 300
_PERSON_METRES = 1.7
_IMAGE_SIZE = (520, 520)
_SWAY_IN_HEIGHTS = 0.15
_SWAY_DEGREES = 8
_FRAMES_PER_SWAP = 40
_FAR_OFF = 0.05
Poses = list[dict[str, PointProposal]]


@dataclass(frozen=True)
class NoisyTrack:
    """Noisy poses of one person, and the true paths: frames x the skeleton's keypoints x 2, in pixels."""

    skeleton: Skeleton
    truth: Floats
    poses: Poses
    present: Sequence[str]


@dataclass
class PathErrors:
    """Errors of many tracks, as fractions of the person's height."""

    distances: list[float] = field(default_factory=list)
    jitter: list[float] = field(default_factory=list)
    outward_drift: list[float] = field(default_factory=list)
    error_against_motion: float = 0
    squared_speed: float = 0

    def add(self, track: NoisyTrack, poses: Poses) -> None:
        skeleton = track.skeleton
        errors = np.array([[pose[name].place for name in skeleton] for pose in poses]) - track.truth
        self.distances += (np.linalg.norm(errors, axis=-1) / _PERSON_PIXELS).ravel().tolist()
        self.jitter += (np.linalg.norm(np.diff(errors, axis=0), axis=-1) / _PERSON_PIXELS).ravel().tolist()
        velocities = np.gradient(track.truth, axis=0)
        self.error_against_motion -= (errors * velocities).sum()
        self.squared_speed += (velocities**2).sum()
        for end in skeleton.ends:
            row, parent = skeleton.indices((end, END_SEGMENT[end][0]))
            segment = track.truth[:, row] - track.truth[:, parent]
            outwards = (errors[:, row] * segment).sum(1) / np.linalg.norm(segment, axis=1)
            self.outward_drift += (outwards / _PERSON_PIXELS).tolist()

    def format_cells(self) -> list[str]:
        means = [
            f"{100 * np.mean(values):.2f}" if values else ""
            for values in (self.distances, self.jitter, self.outward_drift)
        ]
        lag_frames = self.error_against_motion / self.squared_speed  # The least-squares fit of error = -lag * velocity.
        return [*means, format_percent(error > _FAR_OFF for error in self.distances), f"{1000 * lag_frames / _FPS:.1f}"]


def film_photograph(example: Example, estimator: Estimator, random: np.random.Generator) -> NoisyTrack:
    """Put a photograph under a swaying camera, with sensor noise and an unsteady box. The errors are the model's."""
    corners = np.array(example.box).reshape(2, 2)
    centre = corners.mean(0)
    extent = np.ptp(corners, axis=0)
    picture = example.picture()
    labelled = example.labelled_points
    phases = random.uniform(0, 2 * math.pi, 3)
    people = []
    truth = []
    for frame in range(_FRAMES):
        sway = np.sin(2 * math.pi * frame / _FPS + phases)
        aim = centre + _SWAY_IN_HEIGHTS * extent.max() * sway[:2]
        camera = Crop(tuple(aim), _PERSON_PIXELS / extent.max(), _IMAGE_SIZE, _SWAY_DEGREES * sway[2])
        image = (camera.cut(picture) + random.normal(0, 4, (*_IMAGE_SIZE, 1))).clip(0, 255).astype(np.uint8)
        middle = camera.to_crop(centre)
        half = extent * camera.zoom / 2
        box = np.concatenate([middle - half, middle + half]) + random.normal(0, 4, 4)
        people.append(BoxedPerson(image, tuple(box)))
        truth.append(camera.to_crop(np.array(list(labelled.values()))))
    present = example.skeleton.select(~example.absent)
    return NoisyTrack(Skeleton(tuple(labelled)), np.array(truth), estimator.estimate(people), present)


def project_mocap(path: Path, random: np.random.Generator, *, swaps: bool) -> Iterator[NoisyTrack]:
    """Show recorded motion from a random side, with noise of 1% of the height. Swaps reach a tenth of the frames."""
    skeleton = Skeleton(tuple(MOCAP_JOINTS))
    for joints in np.load(path).values():
        angle = random.uniform(0, 2 * math.pi)
        view = np.array([[math.cos(angle), 0], [0, -1], [math.sin(angle), 0]]) * _PERSON_PIXELS / _PERSON_METRES
        truth = joints.astype(float)[:, list(MOCAP_JOINTS.values())] @ view
        noisy = truth + random.normal(0, _PERSON_PIXELS / 100, truth.shape)
        for start in random.integers(len(noisy), size=len(noisy) // _FRAMES_PER_SWAP if swaps else 0):
            limb = list(Limb)[random.integers(len(Limb))]
            frames = slice(start, start + random.integers(1, 8))
            names = limb.joints[random.integers(2) :]
            own, other = skeleton.indices(names), skeleton.indices(map(mirror_name, names))
            noisy[frames, own + other] = noisy[frames, other + own]
        poses = [
            {name: PointProposal((x, y), 0.8, 1, "") for name, (x, y) in zip(skeleton, pose, strict=True)}
            for pose in noisy
        ]
        yield NoisyTrack(skeleton, truth, poses, skeleton.names)


def score_methods(title: str, tracks: Sequence[NoisyTrack]) -> list[list[str]]:
    errors: dict[str, PathErrors] = defaultdict(PathErrors)
    for track in tracks:
        no_labels: list[dict[str, tuple[float, float]]] = [{}] * len(track.poses)
        repaired = repair_side_swaps(track.poses, no_labels, track.present, _PERSON_PIXELS)
        errors["off"].add(track, track.poses)
        errors["sides"].add(track, repaired)
        errors["smoothing"].add(track, remove_jitter(track.poses, no_labels, _PERSON_PIXELS, _FPS))
        errors["both"].add(track, remove_jitter(repaired, no_labels, _PERSON_PIXELS, _FPS))
    return [[title, method, *found.format_cells()] for method, found in errors.items()]


def main(data: Path, model: str = "starter", device: ComputeDevice = ComputeDevice.AUTO) -> None:
    estimator = run_job(ModelCache(device).estimator(model))
    examples = read_examples(data / "pose" / "coco-val.zip")
    edits = shorten_limbs(examples[: 3 * _PEOPLE])[:_PEOPLE]
    mocap = data / "mocap" / "val.npz"
    random = np.random.default_rng(0)
    rows = score_methods("Swaying photographs", [film_photograph(edited, estimator, random) for edited in edits])
    rows += score_methods("Motion capture", list(project_mocap(mocap, random, swaps=False)))
    rows += score_methods("The same, with swaps", list(project_mocap(mocap, random, swaps=True)))
    header = ["Clips", "On", "Error", "Jitter", "Ends' drift outwards", "Over 5% off, %", "Lag, ms"]
    print_table("Synthetic clips. Distances are in % of the person's height", header, rows)


if __name__ == "__main__":
    typer.run(main)
