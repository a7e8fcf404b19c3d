"""Pair each true pose with one prediction, for the scores that compare poses one to one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.scoring.pose_arrays import GroundTruth, Predictions
from limbwise.arrays import Bitmap, Floats, Indices
from limbwise.core.skeleton import BENCHMARK_SKELETON

_FAR_PIXELS = 1e9
"""Stands in for the infinite distance of a point that was not predicted, so that it can be averaged."""


@dataclass(frozen=True)
class PairedPoses:
    """For each true pose, how its prediction did. All but `found` are true poses x 25 keypoints."""

    found: Bitmap
    """Whether the pose has a prediction."""
    distances: Floats
    """In pixels. A point with no prediction is infinitely far off."""
    confidence: Floats
    similarity: Floats
    """COCO's keypoint similarity, from 0 to 1."""


def group_by_image(truth: GroundTruth, predictions: Predictions) -> Iterator[tuple[int, Indices, Indices]]:
    """Yield each image that has a labelled person, with the rows of its true poses and of its predictions."""
    true_rows = defaultdict(list)
    for row in np.flatnonzero(truth.labelled.any(1)).tolist():
        true_rows[int(truth.image_rows[row])].append(row)
    predicted_rows = defaultdict(list)
    for row, image in enumerate(predictions.image_rows.tolist()):
        predicted_rows[image].append(row)
    for image, rows in true_rows.items():
        yield image, np.array(rows), np.array(predicted_rows[image], int)


def measure_distances(
    truth: GroundTruth, predictions: Predictions, true_rows: Indices, predicted_rows: Indices
) -> Floats:
    """Return predictions x true poses x 25, in pixels. It is infinite for a point that was not predicted."""
    points = predictions.points[predicted_rows][:, None]
    distances = np.linalg.norm(points[..., :2] - truth.points[true_rows][..., :2], axis=-1)
    return np.where(points.any(-1), distances, np.inf)


def pair_poses(truth: GroundTruth, predictions: Predictions) -> PairedPoses:
    """Pair greedily in each image: the most similar first. Ties go to the nearer, and then to the higher score."""
    labelled = truth.labelled
    found = np.zeros(len(labelled), bool)
    distances = np.full(labelled.shape, np.inf)
    confidence = np.zeros(labelled.shape)
    for _, true_rows, predicted_rows in group_by_image(truth, predictions):
        candidates = measure_distances(truth, predictions, true_rows, predicted_rows)
        oks = _average_labelled(_compute_similarity(candidates, truth.areas[true_rows]), labelled[true_rows])
        mean_distances = _average_labelled(np.minimum(candidates, _FAR_PIXELS), labelled[true_rows])
        scores = np.repeat(predictions.scores[predicted_rows], len(true_rows))
        used = set()
        for pair in np.lexsort([-scores, mean_distances.ravel(), -oks.ravel()]):
            prediction, pose = divmod(int(pair), len(true_rows))
            row = true_rows[pose]
            if prediction not in used and not found[row]:
                used.add(prediction)
                found[row] = True
                distances[row] = candidates[prediction, pose]
                confidence[row] = predictions.points[predicted_rows[prediction], :, 2]
    return PairedPoses(found, distances, confidence, _compute_similarity(distances, truth.areas))


def _average_labelled(values: Floats, labelled: Bitmap) -> Floats:
    return np.asarray((values * labelled).sum(-1) / labelled.sum(-1))


def _compute_similarity(distances: Floats, areas: Floats) -> Floats:
    """Return COCO's keypoint similarity, for distances of ... x poses x 25 and each pose's area."""
    variances = (2 * np.array(BENCHMARK_SKELETON.sigmas)) ** 2
    return np.asarray(np.exp(-(distances**2) / (2 * (areas[:, None] + np.spacing(1)) * variances)))
