"""Predict keypoints in the true boxes of a COCO set, as COCO results."""

from collections.abc import Mapping, Sequence
from typing import Any

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.io.formats.coco.dataset import DatasetEntry
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.postprocess.limb_ends import guess_ends
from limbwise.progress import Progress

_BATCH_SIZE = 32
_MIN_COUNTED_SCORE = 0.2
"""A person's score is the mean of their points' scores above this, as in HTPE."""


def predict(
    entries: Sequence[DatasetEntry], model: str, models: ModelCache, *, flip_test: bool = False
) -> Task[list[dict[str, Any]]]:
    """Return one result for each entry, in order."""
    estimator = yield from models.estimator(model)
    results: list[dict[str, Any]] = []
    for first in range(0, len(entries), _BATCH_SIZE):
        yield Progress("Predicting", first, len(entries))
        batch = entries[first : first + _BATCH_SIZE]
        poses = estimator.estimate(
            [BoxedPerson(entry.example.picture(), entry.example.box) for entry in batch], flip_test=flip_test
        )
        results += (
            _build_result(entry, points | guess_ends(points, Mask()))
            for entry, points in zip(batch, poses, strict=True)
        )
    return results


def _build_result(entry: DatasetEntry, points: Mapping[str, PointProposal]) -> dict[str, Any]:
    wanted = [None if row is None else points[entry.example.skeleton.names[row]] for row in entry.rows]
    triples = [(*point.place, round(point.score * point.presence, 5)) if point else (0, 0, 0) for point in wanted]
    counted = [score for _, _, score in triples if score > _MIN_COUNTED_SCORE]
    return {
        "image_id": entry.image_id,
        "category_id": entry.category_id,
        "keypoints": [value for triple in triples for value in triple],
        "score": round(sum(counted) / max(len(counted), 1), 5),
    }
