"""Give each true pose its prediction, for the scores that compare poses one to one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.scoring.pose_arrays import GroundTruth, Predictions
from limbwise.arrays import Bitmap, Floats, Indices
from limbwise.core.skeleton import SIGMAS


@dataclass(frozen=True)
class PairedPoses:
    """Each array has a row for each true pose. A point with no prediction is infinitely far off."""

    found: Bitmap
    distances: Floats
    confidence: Floats
    similarity: Floats


def group_by_image(truth: GroundTruth, guesses: Predictions) -> Iterator[tuple[int, Indices, Indices]]:
    """Yield each picture that has a labelled person, with the rows of those and of its predictions."""
    true, guessed = defaultdict(list), defaultdict(list)
    for row in np.flatnonzero(truth.labelled.any(1)).tolist():
        true[int(truth.picture[row])].append(row)
    for row, picture in enumerate(guesses.picture.tolist()):
        guessed[picture].append(row)
    for picture, rows in true.items():
        yield picture, np.array(rows), np.array(guessed[picture], int)


def distances_between(truth: GroundTruth, guesses: Predictions, true: Indices, guessed: Indices) -> Floats:
    """Return predictions x true poses x 25."""
    points = guesses.points[guessed][:, None]
    distances = np.linalg.norm(points[..., :2] - truth.points[true][..., :2], axis=-1)
    return np.where(points.any(-1), distances, np.inf)


def pair_poses(truth: GroundTruth, guesses: Predictions) -> PairedPoses:
    """In each picture, the most similar pair comes first. Among equals, the nearer, and then the higher score."""
    found, labelled = np.zeros(len(truth.points), bool), truth.labelled
    distances, confidence = np.full(labelled.shape, np.inf), np.zeros(labelled.shape)
    for _, true, guessed in group_by_image(truth, guesses):
        apart, counts = distances_between(truth, guesses, true, guessed), labelled[true]
        oks = (_similarity(apart, truth.areas[true]) * counts).sum(-1) / counts.sum(-1)
        nearness = (np.minimum(apart, 1e9) * counts).sum(-1) / counts.sum(-1)
        used = set()
        for pair in np.lexsort([-np.repeat(guesses.scores[guessed], len(true)), nearness.ravel(), -oks.ravel()]):
            guess, row = divmod(int(pair), len(true))
            if guess not in used and not found[true[row]]:
                used.add(guess)
                found[true[row]], distances[true[row]] = True, apart[guess, row]
                confidence[true[row]] = guesses.points[guessed[guess], :, 2]
    return PairedPoses(found, distances, confidence, _similarity(distances, truth.areas))


def _similarity(distances: Floats, areas: Floats) -> Floats:
    return np.asarray(np.exp(-(distances**2) / (2 * (areas[:, None] + np.spacing(1)) * (2 * np.array(SIGMAS)) ** 2)))
