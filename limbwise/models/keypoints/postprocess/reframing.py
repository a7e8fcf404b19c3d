"""Show the network all of a prosthesis. SAM often leaves one out of its wearer, whose crop then cuts it off."""

from dataclasses import replace

import numpy as np

from limbwise.arrays import Box, Floats
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, PersonPrediction

_MAX_TRIES = 2
_UNSEEN_REACH = 0.1
"""How much further a prosthesis that is cut off is taken to go, as a fraction of the box's longer side."""
_OUTWARDS = np.array([-1, -1, 1, 1])


def predict_whole(estimator: Estimator, person: BoxedPerson, prediction: PersonPrediction) -> PersonPrediction:
    """Predict again in a larger box, for as long as a prosthesis runs off the crop's edge."""
    for _ in range(_MAX_TRIES):
        if not (prediction.masks and prediction.masks.cuts_off_prosthesis()):
            break
        overhang = measure_overhang(person.box, prediction)
        if not overhang.any():
            break
        box = grow_box(person.box, overhang + _UNSEEN_REACH * (overhang > 0))
        person = replace(person, box=box, degrees=prediction.masks.crop.degrees)
        (prediction,) = estimator.predict([person])
    return prediction


def measure_overhang(box: Box, prediction: PersonPrediction) -> Floats:
    """Return how far the prostheses reach beyond the box's left, top, right and bottom, in its longer sides."""
    prostheses = prediction.masks.any_prosthesis() if prediction.masks else None
    return measure_excess(box, prostheses.box) if prostheses else np.zeros(4)


def measure_excess(box: Box, other: Box) -> Floats:
    """Return how far another box reaches beyond this one, as `measure_overhang` does."""
    return np.asarray((np.subtract(other, box) * _OUTWARDS / _measure_size(box)).clip(0))


def grow_box(box: Box, overhang: Floats) -> Box:
    """Move each side of a box outwards, by the amounts that `measure_overhang` gives."""
    left, top, right, bottom = (box + overhang * _OUTWARDS * _measure_size(box)).tolist()
    return left, top, right, bottom


def _measure_size(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1], 1)
