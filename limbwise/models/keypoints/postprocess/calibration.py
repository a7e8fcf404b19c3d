"""Turn a network's raw score into the chance that the point lies within its tolerance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from limbwise.annotation.skeleton import END_NAMES
from limbwise.arrays import Bitmap, Floats

KINDS = ("nose", "eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "end")
_PULL = 2.0
"""How strongly a kind with few points is held to the common line."""


@dataclass(frozen=True)
class Calibration:
    """A logistic curve on -log(1 - s) of the raw score s, with an offset and a slope for each kind of keypoint."""

    weights: Sequence[Sequence[float]]

    def __post_init__(self) -> None:
        if not (np.shape(self.weights) == (len(KINDS), 2) and np.isfinite(self.weights).all()):
            raise ValueError("a calibration needs two numbers for each kind of keypoint")

    def __call__(self, names: Sequence[str], raw: Floats) -> Floats:
        """`raw` has a row for each name."""
        return _sigmoid((_terms(raw) * np.array(self.weights)[_kinds(names), None]).sum(-1))

    @classmethod
    def fit(cls, names: Sequence[str], raw: Floats, right: Bitmap) -> Self:
        """Fit it to points that the network was not trained on, by Newton's method."""
        groups = np.column_stack([np.ones(len(raw)), np.eye(len(KINDS))[_kinds(names)]])
        features = (groups[:, :, None] * _terms(raw)[:, None]).reshape(len(raw), -1)
        pull, weights = np.repeat([0.01, *[_PULL] * len(KINDS)], 2), np.zeros(features.shape[1])
        for _ in range(25):
            chance = _sigmoid(features @ weights)
            curvature = features.T * (chance * (1 - chance)) @ features + np.diag(pull)
            weights -= np.linalg.solve(curvature, features.T @ (chance - right) + pull * weights)
        return cls((weights[:2] + weights[2:].reshape(-1, 2)).round(4).tolist())


def _kinds(names: Sequence[str]) -> list[int]:
    return [KINDS.index("end" if name in END_NAMES else name.rpartition("_")[2]) for name in names]


def _terms(scores: Floats) -> Floats:
    scores = np.clip(scores, 0, 1 - 1e-4)
    return np.stack([np.ones_like(scores), -np.log(1 - scores)], -1)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
