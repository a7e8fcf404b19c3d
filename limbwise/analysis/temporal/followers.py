"""Place the points that have no candidates of their own: the face, and those that hang from a limb's joint."""

from collections.abc import Sequence

import numpy as np

from limbwise.analysis.temporal.evidence import PointEvidence, Stretch, measure_distance, measure_nearness
from limbwise.analysis.temporal.label_trails import follow_labels
from limbwise.analysis.temporal.paths import PointPath, fit_path, measure_steps
from limbwise.arrays import Floats, Indices
from limbwise.core.skeleton import FOOT_REACH

_SAME_JOINT = 0.06
_OTHER_SIDE = 0.4
"""The odds that the other side's proposals are meant, where the two joints are in one place."""
_TRAIL_WEIGHT = 3


def match_sides(places: Floats, proposed: Sequence[Floats], stretch: Stretch) -> Floats:
    """Return frames x 2: how well a joint's places match what was proposed for its own side, and for the other."""
    nearness = [measure_nearness(places, side, _SAME_JOINT * stretch.sizes) for side in proposed]
    return np.column_stack([nearness[0], _OTHER_SIDE * nearness[1]])


def choose_side(
    name: str, sides: Sequence[PointEvidence], joint: Floats, matches: Floats, stretch: Stretch
) -> tuple[PointEvidence, Indices]:
    """Return the proposals that belong with a joint, and in each frame 1 if that is the other side's, or else 0."""
    places = np.stack([side.peaks[:, 0] for side in sides], 1)
    scores = np.stack([side.scores[:, 0] for side in sides], 1)
    weights = matches * np.isfinite(places[..., 0])
    if reach := FOOT_REACH.get(name):
        beyond = np.nan_to_num(measure_distance(places, joint[:, None]) / (reach * stretch.sizes[:, None]))
        weights = weights / (1 + beyond**8)
    chosen = (weights + np.array([1e-3, 0])).argmax(1)
    rows = np.arange(len(chosen))
    belief = np.minimum(weights[rows, chosen] / _OTHER_SIDE / 0.7, 1) * scores[rows, chosen]
    return PointEvidence(places[rows, chosen, None], belief[:, None], sides[0].labels), chosen


def estimate_point(point: PointEvidence, joint: Floats | None, stretch: Stretch) -> PointPath:
    """Blend a point's proposals with the trails of its labels. Where both are weak, it moves with its joint."""
    trails = [follow_labels(point, None, stretch, step) for step in (1, -1)]
    overruled = np.maximum(*(trail.overruled for trail in trails))
    scores = point.scores[:, 0] * (1 - overruled)
    places = np.array([point.peaks[:, 0], *(trail.places for trail in trails)])
    weights = np.array([scores**2 + 1e-6, *(_TRAIL_WEIGHT * trail.trust**2 for trail in trails)])
    weights = weights * np.isfinite(places[..., 0])
    total = np.where(weights.any(0), weights.sum(0), np.nan)
    blended = (weights[..., None] * np.nan_to_num(places)).sum(0) / total[:, None]
    blended = np.where(point.is_labelled[:, None], point.labels, blended)
    has_joint = joint is not None and bool(np.isfinite(joint).all())
    steps = np.diff(joint, axis=0) if joint is not None and has_joint else measure_steps(blended, stretch)
    belief = np.max([scores, *(trail.trust for trail in trails)], 0)
    return PointPath(fit_path(blended, belief**2, point.is_labelled, steps, stretch), belief, belief)
