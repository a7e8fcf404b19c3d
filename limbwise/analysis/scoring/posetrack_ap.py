"""PoseTrack's AP for each joint, as poseval works it out, on any of our 25 points."""

import cv2
import numpy as np

from limbwise.analysis.scoring.pairing import distances_between, group_by_image
from limbwise.analysis.scoring.pose_arrays import GroundTruth, ImageInfo, Predictions
from limbwise.arrays import Bitmap, Floats
from limbwise.core.skeleton import NAMES

HEADS = 0.5
"""A joint matches within this many head sizes."""


def compute_joint_aps(truth: GroundTruth, guesses: Predictions) -> Floats:
    """Return each keypoint's, from 0 to 100, or NaN if it is never labelled.

    A predicted joint is a false positive also where its person has no such label, as on a limb that is not there.
    """
    labelled, given = truth.labelled, guesses.given
    counted, right = np.zeros_like(given), np.zeros_like(given)
    for picture, true, guessed in group_by_image(truth, guesses):
        labelled[true] &= _clear(truth.pictures[picture], truth.points[true])
        counted[guessed] = given[guessed] & _clear(truth.pictures[picture], guesses.points[guessed])
        if not len(guessed):
            continue
        near = distances_between(truth, guesses, true, guessed) <= HEADS * truth.heads[true, None]
        near &= labelled[true] & counted[guessed, None]
        shares = near.sum(-1) / np.maximum(labelled[true].sum(-1), 1)
        shares *= np.arange(len(true)) == shares.argmax(1)[:, None]
        for row in np.flatnonzero(shares.max(0) > 0):
            best = shares[:, row].argmax()
            right[guessed[best]] = near[best, row]
    return np.array(
        [
            average_precision(guesses.points[counted[:, k], k, 2], right[counted[:, k], k], int(labelled[:, k].sum()))
            for k in range(len(NAMES))
        ]
    )


def average_precision(scores: Floats, right: Bitmap, positives: int) -> float:
    """The area under the precision's envelope. Equal scores count as one step, so their order does not matter."""
    if not positives:
        return np.nan
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(right[order])[ends]
    envelope = np.maximum.accumulate((hits / (ends + 1))[::-1])[::-1]
    return 100 * float(np.diff(hits, prepend=0) @ envelope) / positives


def _clear(picture: ImageInfo, points: Floats) -> Bitmap:
    result = np.ones(points.shape[:2], bool)
    for region in picture.ignored:
        for index in np.ndindex(result.shape):
            result[index] &= cv2.pointPolygonTest(region, points[index][:2].tolist(), False) <= 0
    return result
