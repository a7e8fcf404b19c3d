"""Find the frames of a track in which a model has taken left for right."""

import numpy as np

from limbwise.arrays import Bitmap, Floats, Indices

_JOLT = 3
"""What a sudden change of speed costs. In a side view, only this tells one leg from the other."""
_TRUST = 0.4
"""What it costs, for each joint and frame, to say that a sure model was wrong."""
_CHANGE = 3
"""What it costs for a sure model's mistake to begin or end."""
_TORN = 0.35
"""A model that cannot tell the sides apart scores each about this."""
_TOGETHER, _LEAST_NOISE = 0.035, 0.012
"""In the person's heights. Where two joints are this near, a model sees one, and it says nothing of their sides."""
_TOO_LONG, _SLACK = 4, 1.2
"""What it costs for a segment to be twice as long as it can be, which is this many times its usual length."""


def detect_side_swaps(places: Floats, scores: Floats, labelled: Bitmap, size: float) -> Bitmap:
    """Return, for each frame and joint of a pair of limbs, whether to exchange its sides. A label's never are.

    `places` is frames x 2 sides x joints x 2, from the trunk outwards, and `size` is the person's height in pixels.
    The outermost pair goes first, since it moves the furthest apart.
    """
    gaps = np.nan_to_num(places[:, 0] - places[:, 1]) / size
    sureness, is_fixed = ((scores.mean(1) - _TORN) / (1 - _TORN)).clip(0.1, 1) ** 2, labelled.sum(1) > 0
    result = np.zeros(is_fixed.shape, bool)
    for joint in reversed(range(gaps.shape[1])):
        gap = gaps[:, joint]
        apart = np.linalg.norm(gap, axis=1) > _TOGETHER
        costs = np.where(is_fixed[:, joint], 1e9, _TRUST * sureness[:, joint])
        if has_outer := joint + 1 < gaps.shape[1]:
            outer = np.where(result[:, joint + 1, None, None], places[:, ::-1, joint + 1], places[:, :, joint + 1])
            costs += _strain(places[:, :, joint], outer)
        if len(frames := np.flatnonzero(apart)) > 2:
            result[frames, joint] = _smoothest(frames, gap[frames], costs[frames], sureness[frames, joint])
            result[:, joint] = np.interp(np.arange(len(gap)), frames, result[frames, joint]) > 0.5
        elif has_outer:
            result[:, joint] = result[:, joint + 1]
        result[:, joint] &= ~is_fixed[:, joint]
    return result


def _strain(inner: Floats, outer: Floats) -> Floats:
    """Return what exchanging the inner joints adds to the cost of segments that are too long."""
    lengths = np.nan_to_num([np.linalg.norm(way - outer, axis=-1) for way in (inner, inner[:, ::-1])])
    longest = _SLACK * np.percentile(lengths.max(2).min(0), 75) + 1e-6
    kept, exchanged = (lengths / longest - 1).clip(0, 1).sum(2)
    return np.asarray(_TOO_LONG * (exchanged - kept))


def _smoothest(frames: Indices, gaps: Floats, costs: Floats, sureness: Floats) -> list[int]:
    """Choose each gap's sign by Viterbi's method, where each sudden change of speed has a price."""
    ways, spans = gaps[:, None] * [[1], [-1]], np.diff(frames)[:, None, None, None]
    speeds = (ways[1:, None] - ways[:-1, :, None]) / spans
    jolts = np.linalg.norm(speeds[1:, None] - speeds[:-1, :, :, None], axis=-1)
    # Fast motion at a low frame rate jolts in every frame, and then a jolt says little.
    usual = max(float(np.median(jolts.min((1, 2, 3)))), _LEAST_NOISE)
    changes = _CHANGE * np.minimum(sureness[1:], sureness[:-1])[:, None, None] * (1 - np.eye(2))
    steps = _JOLT * np.log1p((jolts / (2 * usual)) ** 2) + changes[1:, None]
    own = costs[:, None] * [0, 1]

    cost, origins = own[0][:, None] + own[1] + changes[0], []
    for step, here in zip(steps, own[2:], strict=True):
        options = cost[..., None] + step
        origins.append(options.argmin(0))
        cost = options.min(0) + here
    path = [int(state) for state in np.unravel_index(cost.argmin(), cost.shape)][::-1]
    for origin in reversed(origins):
        path.append(int(origin[path[-1], path[-2]]))
    return path[::-1]
