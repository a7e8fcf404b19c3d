"""Compute PoseTrack's average precision for each joint, as poseval does, on any of the benchmark's 25 keypoints."""

import cv2
import numpy as np

from limbwise.analysis.scoring.pairing import group_by_image, measure_distances
from limbwise.analysis.scoring.pose_arrays import GroundTruth, ImageInfo, Predictions
from limbwise.arrays import Bitmap, Floats

_MATCH_DISTANCE_IN_HEADS = 0.5


def compute_joint_aps(truth: GroundTruth, predictions: Predictions) -> Floats:
    """Return each keypoint's AP from 0 to 100, or NaN if it is never labelled.

    A predicted joint is a false positive also where its person has no such label, as on a limb that is not there.
    """
    labelled = truth.labelled
    is_predicted = predictions.is_predicted
    is_counted = np.zeros_like(is_predicted)
    is_correct = np.zeros_like(is_predicted)
    for image_row, true_rows, predicted_rows in group_by_image(truth, predictions):
        image = truth.images[image_row]
        labelled[true_rows] &= _find_unignored(image, truth.points[true_rows])
        is_unignored = _find_unignored(image, predictions.points[predicted_rows])
        is_counted[predicted_rows] = is_predicted[predicted_rows] & is_unignored
        if not len(predicted_rows):
            continue
        distances = measure_distances(truth, predictions, true_rows, predicted_rows)
        matches = distances <= _MATCH_DISTANCE_IN_HEADS * truth.head_sizes[true_rows, None]
        matches &= labelled[true_rows] & is_counted[predicted_rows, None]
        for prediction, pose in _assign_predictions(matches, labelled[true_rows]):
            is_correct[predicted_rows[prediction]] = matches[prediction, pose]
    aps = []
    for joint, counted in enumerate(is_counted.T):
        scores = predictions.points[counted, joint, 2]
        aps.append(average_precision(scores, is_correct[counted, joint], int(labelled[:, joint].sum())))
    return np.array(aps)


def average_precision(scores: Floats, is_correct: Bitmap, positives: int) -> float:
    """Return the area under the precision envelope, from 0 to 100. Equal scores count as one step."""
    if not positives:
        return np.nan
    order = np.argsort(-scores)
    last_of_each_score = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(is_correct[order])[last_of_each_score]
    precision = hits / (last_of_each_score + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return 100 * float(np.diff(hits, prepend=0) @ envelope) / positives


def _assign_predictions(matches: Bitmap, labelled: Bitmap) -> list[tuple[int, int]]:
    """Return (prediction, pose) pairs, from matches of predictions x poses x joints.

    Each prediction keeps the pose that it matches best, and then each pose keeps its best prediction.
    """
    fractions = matches.sum(-1) / np.maximum(labelled.sum(-1), 1)
    is_best_pose = np.arange(len(labelled)) == fractions.argmax(1)[:, None]
    fractions = np.where(is_best_pose, fractions, 0)
    return [(int(fractions[:, pose].argmax()), int(pose)) for pose in np.flatnonzero(fractions.max(0) > 0)]


def _find_unignored(image: ImageInfo, points: Floats) -> Bitmap:
    """Return poses x joints: which points lie outside all of the image's ignore regions."""
    is_outside = np.ones(points.shape[:2], bool)
    for region in image.ignored:
        for index in np.ndindex(is_outside.shape):
            is_outside[index] &= cv2.pointPolygonTest(region, points[index][:2].tolist(), measureDist=False) <= 0
    return is_outside
