"""Keypoints in the true boxes of a COCO set, as COCO results."""

from collections.abc import Mapping, Sequence
from typing import Any

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import NAMES
from limbwise.io.formats.coco.dataset import DatasetEntry
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.postprocess.limb_ends import guess_ends
from limbwise.progress import Progress

_BATCH = 32
_COUNTED = 0.2
"""A person's score is the mean of their points' scores above this, as in HTPE."""


def predict(
    entries: Sequence[DatasetEntry], model: str, toolbox: ModelCache, flip_test: bool = False
) -> Task[list[dict[str, Any]]]:
    estimator = yield from toolbox.estimator(model)
    results: list[dict[str, Any]] = []
    for first in range(0, len(entries), _BATCH):
        yield Progress("Predicting", first, len(entries))
        batch = entries[first : first + _BATCH]
        poses = estimator.estimate(
            [BoxedPerson(entry.example.picture(), entry.example.box) for entry in batch], flip_test=flip_test
        )
        results += (
            _result(entry, points | guess_ends(points, Mask())) for entry, points in zip(batch, poses, strict=True)
        )
    return results


def _result(entry: DatasetEntry, points: Mapping[str, PointProposal]) -> dict[str, Any]:
    asked = [None if row is None else points[NAMES[row]] for row in entry.rows]
    triples = [(*point.place, round(point.score * point.presence, 5)) if point else (0, 0, 0) for point in asked]
    counted = [score for _, _, score in triples if score > _COUNTED]
    return {
        "image_id": entry.image_id,
        "category_id": entry.category_id,
        "keypoints": [value for triple in triples for value in triple],
        "score": round(sum(counted) / max(len(counted), 1), 5),
    }
