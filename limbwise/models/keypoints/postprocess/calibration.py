"""Calibrate scores: turn a network's raw score into the probability that the point lies within its OKS radius."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton import END_SEGMENT, STANDS_IN_FOR

BENCHMARK_KINDS = ("nose", "eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "end")
KINDS = (*BENCHMARK_KINDS, "heel", "toe", "device_joint", "tip")
"""Keypoints of one kind share a curve. Models store their curves in this order."""

_SHARED_PENALTY = 0.01
_KIND_PENALTY = 2.0
"""The ridge penalty on each kind's difference from the shared curve. A kind with few points stays near that curve."""
_NEWTON_STEPS = 25
_MAX_SCORE = 1 - 1e-4


@dataclass(frozen=True)
class Calibration:
    """A logistic regression on -log(1 - s), where s is the raw score, for each kind of keypoint."""

    weights: Sequence[Sequence[float]]
    """An offset and a slope for each of `KINDS`, or for `BENCHMARK_KINDS` alone."""

    def __post_init__(self) -> None:
        has_shape = np.shape(self.weights) in ((len(BENCHMARK_KINDS), 2), (len(KINDS), 2))
        if not (has_shape and np.isfinite(self.weights).all()):
            raise ValueError("a calibration needs two numbers for each kind of keypoint")

    def __call__(self, names: Sequence[str], raw_scores: Floats) -> Floats:
        """Calibrate scores of shape names x peaks. A kind that has no curve of its own gets the mean curve."""
        weights = np.tile(np.mean(self.weights, 0), (len(KINDS), 1))
        weights[: len(self.weights)] = self.weights
        return _sigmoid((_features(raw_scores) * weights[_kind_indices(names), None]).sum(-1))

    @classmethod
    def fit(cls, names: Sequence[str], raw_scores: Floats, correct: Bitmap) -> Self:
        """Fit it by Newton's method. Each argument has an item for each point that the network was not trained on."""
        kinds = _kind_indices(names)
        kind_count = len(KINDS) if max(kinds) >= len(BENCHMARK_KINDS) else len(BENCHMARK_KINDS)
        groups = np.column_stack([np.ones(len(kinds)), np.eye(kind_count)[kinds]])
        design = (groups[:, :, None] * _features(raw_scores)[:, None]).reshape(len(kinds), -1)
        penalty = np.repeat([_SHARED_PENALTY, *[_KIND_PENALTY] * kind_count], 2)
        weights = np.zeros(design.shape[1])
        for _ in range(_NEWTON_STEPS):
            probability = _sigmoid(design @ weights)
            gradient = design.T @ (probability - correct) + penalty * weights
            hessian = design.T * (probability * (1 - probability)) @ design + np.diag(penalty)
            weights -= np.linalg.solve(hessian, gradient)
        shared, differences = weights[:2], weights[2:].reshape(-1, 2)
        return cls((shared + differences).round(4).tolist())


def _kind_of(name: str) -> str:
    if name in END_SEGMENT:
        return "end"
    if name in STANDS_IN_FOR:
        return "device_joint"
    return name.rpartition("_")[2]


def _kind_indices(names: Sequence[str]) -> list[int]:
    return [KINDS.index(_kind_of(name)) for name in names]


def _features(scores: Floats) -> Floats:
    """Return 1 and -log(1 - score), on a new last axis."""
    scores = np.clip(scores, 0, _MAX_SCORE)
    return np.stack([np.ones_like(scores), -np.log(1 - scores)], -1)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
