"""Detect the frames of a track in which a model has taken left for right.

Each frame is either kept or exchanged, and the Viterbi algorithm finds the cheapest sequence of those choices.
"""

import numpy as np

from limbwise.arrays import Bitmap, Floats, Indices

_ACCELERATION_COST = 3
"""For a sudden change of speed. In a side view, only this tells one leg from the other."""
_OVERRULE_COST = 0.4
"""For each joint and frame in which a confident model is said to be wrong."""
_TRANSITION_COST = 3
"""For a confident model's mistake to begin or end."""
_LABEL_COST = 1e9
_OVERSTRETCH_COST = 4
"""For a segment that is twice as long as it can be."""
_MAX_STRETCH = 1.2
"""How long a segment can be, as a multiple of its usual length."""
_USUAL_LENGTH_PERCENTILE = 75
_AMBIGUOUS_SCORE = 0.35
"""A model that cannot tell the sides apart scores each about this."""
_MIN_CERTAINTY = 0.1
_MIN_SEPARATION = 0.035
"""As a fraction of the person's size. A model sees joints that are nearer as one, so they say nothing of sides."""
_MIN_NOISE = 0.012
"""As a fraction of the person's size."""


def detect_side_swaps(points: Floats, scores: Floats, labelled: Bitmap, size: float) -> Bitmap:
    """Return frames x joints for a pair of limbs: whether to exchange the sides. A label's are never exchanged.

    `points` is frames x 2 sides x joints x 2 in pixels, from the trunk outwards. `scores` and `labelled` are
    frames x 2 sides x joints, and `size` is the person's height in pixels. The outermost pair is decided first,
    since it moves the furthest apart.
    """
    gaps = np.nan_to_num(points[:, 0] - points[:, 1]) / size
    certainty = ((scores.mean(1) - _AMBIGUOUS_SCORE) / (1 - _AMBIGUOUS_SCORE)).clip(_MIN_CERTAINTY, 1) ** 2
    is_fixed = labelled.sum(1) > 0
    swaps = np.zeros(is_fixed.shape, bool)
    frame_count, joint_count = swaps.shape
    for joint in reversed(range(joint_count)):
        costs = np.where(is_fixed[:, joint], _LABEL_COST, _OVERRULE_COST * certainty[:, joint])
        has_outer = joint + 1 < joint_count
        if has_outer:
            outer = np.where(swaps[:, joint + 1, None, None], points[:, ::-1, joint + 1], points[:, :, joint + 1])
            costs += _cost_overstretch(points[:, :, joint], outer)
        apart = np.flatnonzero(np.linalg.norm(gaps[:, joint], axis=1) > _MIN_SEPARATION)
        if len(apart) > 2:
            decided = _run_viterbi(apart, gaps[apart, joint], costs[apart], certainty[apart, joint])
            swaps[:, joint] = np.interp(np.arange(frame_count), apart, decided) > 0.5
        elif has_outer:
            swaps[:, joint] = swaps[:, joint + 1]
        swaps[:, joint] &= ~is_fixed[:, joint]
    return swaps


def _cost_overstretch(inner: Floats, outer: Floats) -> Floats:
    """Return, for each frame, what exchanging the inner joints adds to the cost of segments that are too long."""
    lengths = np.nan_to_num([np.linalg.norm(sides - outer, axis=-1) for sides in (inner, inner[:, ::-1])])
    longest = _MAX_STRETCH * np.percentile(lengths.max(2).min(0), _USUAL_LENGTH_PERCENTILE) + 1e-6
    kept, exchanged = (lengths / longest - 1).clip(0, 1).sum(2)
    return np.asarray(_OVERSTRETCH_COST * (exchanged - kept))


def _run_viterbi(frames: Indices, gaps: Floats, swap_costs: Floats, certainty: Floats) -> list[int]:
    """Return 1 for each of these frames that is to be exchanged, and 0 for the others.

    `gaps` is frames x 2, from the right joint to the left. An acceleration takes three frames, so a state is the
    choices in two frames running.
    """
    signed_gaps = gaps[:, None] * [[1], [-1]]
    speeds = (signed_gaps[1:, None] - signed_gaps[:-1, :, None]) / np.diff(frames)[:, None, None, None]
    accelerations = np.linalg.norm(speeds[1:, None] - speeds[:-1, :, :, None], axis=-1)
    # Fast motion at a low frame rate accelerates in every frame, and then an acceleration says little.
    noise = max(float(np.median(accelerations.min((1, 2, 3)))), _MIN_NOISE)
    transitions = _TRANSITION_COST * np.minimum(certainty[1:], certainty[:-1])[:, None, None] * (1 - np.eye(2))
    step_costs = _ACCELERATION_COST * np.log1p((accelerations / (2 * noise)) ** 2) + transitions[1:, None]
    frame_costs = swap_costs[:, None] * [0, 1]

    total = frame_costs[0][:, None] + frame_costs[1] + transitions[0]
    back_pointers = []
    for step_cost, frame_cost in zip(step_costs, frame_costs[2:], strict=True):
        options = total[..., None] + step_cost
        back_pointers.append(options.argmin(0))
        total = options.min(0) + frame_cost
    backwards = [int(choice) for choice in reversed(np.unravel_index(total.argmin(), total.shape))]
    for pointers in reversed(back_pointers):
        backwards.append(int(pointers[backwards[-1], backwards[-2]]))
    return backwards[::-1]
