"""Made-up training examples."""

import numpy as np

from limbwise.core.examples import Example
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON

WHOLE_BODY = BENCHMARK_SKELETON.mask(COCO_SKELETON)


def make_example(person, frame):
    """Return someone with whole limbs, whose keypoints lie on a line in a picture of noise."""
    points = np.column_stack([np.linspace(40, 60, 25), np.linspace(0, 300, 25)])
    picture = np.random.default_rng(frame).integers(0, 255, (200, 100, 3), np.uint8)
    box = 0, 0, 100, 200
    return Example(lambda: picture, box, points, WHOLE_BODY, ~WHOLE_BODY, origin=person, moment=("video", frame))


def make_examples(**frame_counts):
    """Return consecutive frames of each named person."""
    return [make_example(person, frame) for person, count in frame_counts.items() for frame in range(count)]
