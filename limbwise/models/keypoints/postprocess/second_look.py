"""Look again at someone who may have a limb difference, where there is only one picture to judge their limbs by.

The second look takes in all of the box that they were given, since SAM often leaves a prosthesis out of its wearer.
It is averaged with its mirror image, in which the network makes other mistakes.
"""

from dataclasses import replace

from limbwise.arrays import Box
from limbwise.core.skeleton import Limb
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, PersonPrediction
from limbwise.models.keypoints.postprocess.reframing import grow_box, measure_excess, measure_overhang

_SURELY_WHOLE = 0.98
"""A limb is not in doubt if its wrist or ankle has this presence."""
_MIN_LEFT_OUT = 0.05
_MAX_SLACK = 0.3
"""A given box that reaches this far beyond the person and their prostheses, over all four sides, is too loose."""


def look_again(
    estimator: Estimator, person: BoxedPerson, first: PersonPrediction, given: Box | None
) -> PersonPrediction:
    """Return a second prediction, or the first if the person surely has four whole limbs.

    `given` is the box that a user or the detector drew. What is declared plays no part, so declaring moves no point.
    """
    if first.masks is None:
        return first
    person = replace(person, degrees=first.masks.crop.degrees)
    box = _fit_box(person.box, first)
    left_out = measure_excess(box, given or box)
    may_differ = _is_in_doubt(first)
    if not may_differ and left_out.max() < _MIN_LEFT_OUT:
        return first

    box = grow_box(box, left_out)
    (second,) = estimator.predict([replace(person, box=box)], flip_test=True)
    if not (may_differ or _is_in_doubt(second)):
        return first
    fitted = _fit_box(person.box, second)
    if measure_excess(fitted, box).sum() > _MAX_SLACK:
        (second,) = estimator.predict([replace(person, box=fitted)], flip_test=True)
    return second


def _fit_box(box: Box, prediction: PersonPrediction) -> Box:
    return grow_box(box, measure_overhang(box, prediction))


def _is_in_doubt(prediction: PersonPrediction) -> bool:
    return any(prediction.candidates[limb.joints[2]].presence < _SURELY_WHOLE for limb in Limb)
