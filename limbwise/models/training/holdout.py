"""Hold out part of a large training set, and measure on it how well a model's scores are calibrated."""

import zlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.examples import Example
from limbwise.core.skeleton import oks_radius
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, box_scale
from limbwise.progress import Progress

HELD_OUT_FRACTION = 0.06
MIN_LARGE_SET = 2000
"""A smaller set has too few people to spare, and too few to calibrate on."""

_BATCH_SIZE = 32


@dataclass(frozen=True)
class CalibrationSamples:
    """For each labelled point: its name, its predicted score, and whether it was found within its OKS radius."""

    names: list[str]
    scores: Floats
    correct: Bitmap


def split(examples: Sequence[Example], fraction: float = HELD_OUT_FRACTION) -> tuple[list[Example], list[Example]]:
    """Return the examples to train on, and those held out. Each origin is on the same side in every run."""
    if len(examples) < MIN_LARGE_SET:
        return list(examples), []
    training: list[Example] = []
    held_out: list[Example] = []
    for example in examples:
        is_held_out = zlib.crc32(example.origin.encode()) / 2**32 < fraction
        (held_out if is_held_out else training).append(example)
    if len(held_out) > 2 * fraction * len(examples):
        # A project of few people would lose most of its labels to this unlucky draw.
        return list(examples), []
    return training, held_out


def collect_calibration_samples(
    estimator: Estimator, examples: Sequence[Example]
) -> Generator[Progress, None, CalibrationSamples]:
    """Predict for the examples, and compare each of the model's keypoints with its label, where it has one."""
    names, scores, correct = [], [], []
    for first in range(0, len(examples), _BATCH_SIZE):
        yield Progress("Checking the scores", first, len(examples))
        batch = examples[first : first + _BATCH_SIZE]
        poses = estimator.estimate([BoxedPerson(example.picture(), example.box) for example in batch])
        for example, pose in zip(batch, poses, strict=True):
            for name, label in example.labelled_points.items():
                if name in pose:
                    names.append(name)
                    scores.append(pose[name].score)
                    correct.append(
                        np.linalg.norm(label - pose[name].place) <= oks_radius(name) * box_scale(example.box)
                    )
    return CalibrationSamples(names, np.array(scores), np.array(correct))
