"""Show the network people the right way up, since it is far less accurate on those who lie or hang head down."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from limbwise.core.head import locate_trunk
from limbwise.core.labels import Point2D
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, KeypointCandidates, PersonPrediction

_MAX_UPRIGHT_DEGREES = 50
"""Up to this lean, the picture is not rotated."""
_QUARTER_TURNS = (0, 90, 180, -90)
_LOW_CONFIDENCE = 0.55
_MIN_CONFIDENCE_GAIN = 0.05
_CONFIDENCE_KEYPOINTS = 10
"""How many of a pose's best keypoints make up its confidence. The others may be out of the frame."""


def pose_confidence(candidates: KeypointCandidates) -> float:
    """Return the mean score of a pose's best COCO keypoints."""
    scores = np.sort([candidates[name].scores[0] for name in COCO_SKELETON])
    return float(scores[-_CONFIDENCE_KEYPOINTS:].mean())


def upright_rotation(points: Mapping[str, Point2D]) -> float:
    """Return the rotation in degrees that would put the shoulders above the hips, or 0 if they are about so."""
    trunk = locate_trunk(points)
    if not trunk:
        return 0.0
    x, y = np.subtract(*trunk)
    degrees = math.degrees(math.atan2(x, -y))
    return degrees if abs(degrees) > _MAX_UPRIGHT_DEGREES else 0.0


def predicted_rotation(candidates: KeypointCandidates) -> float:
    """Return `upright_rotation` for a network's likeliest shoulders and hips."""
    trunk = {name: peaks.proposal().place for name, peaks in candidates.items() if name.endswith(("shoulder", "hip"))}
    return upright_rotation(trunk)


def predict_upright(
    estimator: Estimator, people: Sequence[BoxedPerson], may_search: Sequence[bool]
) -> list[PersonPrediction]:
    """Predict for each person at their given rotation, and where `may_search` allows it, try better rotations."""
    first_tries = estimator.predict(people)
    return [
        _search(estimator, person, prediction) if allowed else prediction
        for person, prediction, allowed in zip(people, first_tries, may_search, strict=True)
    ]


def _search(estimator: Estimator, person: BoxedPerson, prediction: PersonPrediction) -> PersonPrediction:
    """Try the quarter turns if the network is unsure, and then the rotation that the pose itself suggests."""
    confidence = _rate(prediction)
    if confidence < _LOW_CONFIDENCE:
        turned = [replace(person, degrees=degrees) for degrees in _QUARTER_TURNS if degrees != person.degrees]
        best = max(estimator.predict(turned), key=_rate)
        if _rate(best) > confidence + _MIN_CONFIDENCE_GAIN:
            return best
    degrees = predicted_rotation(prediction.candidates)
    if abs(math.remainder(degrees - person.degrees, 360)) > _MAX_UPRIGHT_DEGREES:
        (upright,) = estimator.predict([replace(person, degrees=degrees)])
        return max(prediction, upright, key=_rate)
    return prediction


def _rate(prediction: PersonPrediction) -> float:
    return pose_confidence(prediction.candidates)
