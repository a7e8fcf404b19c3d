"""Choose the joints of a left and a right limb together, through time.

Each joint has a few candidates in each frame: the model's peaks for either side, and places that the flow carries
there from labels and from frames where it was clearly seen. A hidden Markov model weighs all their combinations.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.temporal.chain_model import infer_choices
from limbwise.analysis.temporal.crossings import SideCues, let_limbs_pass, measure_hip_gaps
from limbwise.analysis.temporal.evidence import (
    PointEvidence,
    Stretch,
    compute_rolling_percentile,
    measure_distance,
    measure_nearness,
)
from limbwise.analysis.temporal.label_trails import Trail, follow_labels
from limbwise.analysis.temporal.paths import PointPath, fit_path, measure_steps
from limbwise.arrays import Bitmap, Floats

_EVIDENCE_WEIGHT = 0.6
"""A model makes the same mistake in neighbouring frames, so each frame counts as only part of an observation."""
_MAX_FRAME_TIME = 1.5
_PEAK_RADIUS = 0.035
_UNSEEN = 0.01
"""The likelihood of a place where the model has no peak."""
_LIMBS_SWAPPED = 0.04
_JOINTS_SWAPPED = 0.005
"""The odds that the model has swapped the two limbs, and that it has swapped them at one joint only."""
_LEGS_SWAPPED_SIDE_ON = 0.3
_SIDE_ON_HIP_GAP = 0.08
"""With the hips nearer than this, the model can hardly tell which leg is which."""
_KNOWN_SIDE_DOUBT = 1e-3
_SHARED_RADIUS = 0.04
_SHARED_COST = 1.5
"""For a left and a right joint in one place."""
_MAX_STRETCH = 1.15
_STRETCH_SD = 0.2
_MIN_BONE = 0.12
_SHORT_BONE = 0.4
_SHORT_COST = 1.0
_MAX_BONE_COST = 5
_OTHER_ROOT_COST = 1.0
_JUMP = 0.04
_JUMP_PER_STEP = 0.4
_JUMP_PER_PACE = 2
"""The flow often loses a quick limb, so its steps may miss by more."""
_JUMP_POWER = 3.2
"""A step that misses the flow by `_JUMP` is this power of a half as likely."""
_STILL_PENALTY = 0.02
"""The flow may be wrong, so staying in place is a second guess, which is this much worse."""
_TRAIL_ODDS = 4
"""How much likelier a place is for lying on a fully trusted trail."""
_AGREED_TRUST = 0.3
"""A label that agrees with the model gives little reason to prefer the flow to it, so its trail counts this much."""
_TRAIL_RADIUS = 0.025
_OVERRULED = 0.97
_CLEAR_SCORE = 0.35
_CARRY_FRAMES = 15
_SAME_CANDIDATE = 0.012
_TOLERANCE = 0.07
"""Candidates about this near one another count as one answer, when the chance of a choice being right is summed."""
_MAX_CANDIDATES = 10
_MIN_UNCLAIMED = 0.1
_USUAL_SCORE = 0.85
"""Below this a place's weight falls steeply, so that the flow from clear frames outweighs a row of weak peaks."""


@dataclass(frozen=True)
class LimbPair:
    """A left and a right limb, each of two joints. Lists are by joint, the inner first, and then by side."""

    joints: Sequence[Sequence[PointEvidence]]
    has_joint: Sequence[Sequence[bool]]
    """A joint that the person lacks takes no place. The model's peaks for it may still belong to the other side."""
    anchors: Sequence[Sequence[Floats] | None]
    """For each joint: frames x 2 for each side, the known joint that a further bone ties it to, if there is one."""
    is_side_known: Bitmap
    """The frames in which the model's left is surely the person's."""
    hips: Sequence[Floats] = ()
    likely_leads: Sequence[Floats] = ()
    """Both are as in `SideCues`. Only two limbs that both have an outer joint have leads."""
    are_legs: bool = False


def estimate_pair(pair: LimbPair, stretch: Stretch) -> list[list[PointPath]]:
    """Return each joint's path, by joint and then by side."""
    trails = [
        [[follow_labels(sides[side], sides[1 - side], stretch, step) for step in (1, -1)] for side in (0, 1)]
        for sides in pair.joints
    ]
    pools = [
        np.concatenate(
            [
                *(point.labels[:, None] for point in sides),
                *(trail.places[:, None] for both in trails[joint] for trail in both),
                *(point.peaks[:, :1] for point in sides),
                *(np.where(point.scores[:, 1:, None] > 0, point.peaks[:, 1:], np.nan) for point in sides),
            ],
            axis=1,
        )
        for joint, sides in enumerate(pair.joints)
    ]
    first = _choose(pair, pools, trails, stretch)
    for joint, sides in enumerate(first):
        carried = [
            _carry_from_clear(sides[side], sides[1 - side], stretch, step) for side in (0, 1) for step in (1, -1)
        ]
        pools[joint] = np.concatenate([pools[joint], np.stack(carried, 1)], 1)
    chosen = _choose(pair, pools, trails, stretch)
    is_passing = np.zeros(len(stretch), bool)
    if pair.likely_leads:
        is_known = np.any([pair.is_side_known, *(point.is_labelled for sides in pair.joints for point in sides)], 0)
        chosen, is_passing = let_limbs_pass(chosen, SideCues(pair.hips, pair.likely_leads, is_known), stretch)
    return [
        [
            _smooth(path, pair.joints[joint][side], trails[joint][side], is_passing, stretch)
            for side, path in enumerate(sides)
        ]
        for joint, sides in enumerate(chosen)
    ]


def _choose(
    pair: LimbPair, pools: Sequence[Floats], trails: Sequence[Sequence[Sequence[Trail]]], stretch: Stretch
) -> list[list[PointPath]]:
    candidates, counts = zip(*(_thin(pool, stretch) for pool in pools), strict=True)
    weight = _weigh_frame(stretch)
    (inner_kept, inner_swapped), (outer_kept, outer_swapped) = (
        _rate_joint(pair, joint, candidates[joint], trails[joint], stretch) for joint in (0, 1)
    )
    doubt = np.where(pair.is_side_known, _KNOWN_SIDE_DOUBT, 1)[:, None, None]
    is_side_on = measure_hip_gaps(pair.hips, stretch) < _SIDE_ON_HIP_GAP if pair.are_legs else np.zeros(len(stretch))
    limbs_swapped = np.where(is_side_on, _LEGS_SWAPPED_SIDE_ON, _LIMBS_SWAPPED)[:, None, None]
    limb_odds, joint_odds = ((odds * doubt) ** weight for odds in (limbs_swapped, _JOINTS_SWAPPED))
    inner_tables = np.stack([inner_kept, inner_swapped], -1)
    outer_tables = np.stack(
        [outer_kept + joint_odds * outer_swapped, joint_odds * outer_kept + limb_odds * outer_swapped], 1
    )
    left_bones, right_bones = (np.exp(-weight * _cost_lower_bone(pair, side, candidates, stretch)) for side in (0, 1))
    steps = [
        _rate_steps(places, _measure_pace(sides, stretch), stretch)
        for places, sides in zip(candidates, pair.joints, strict=True)
    ]
    likelihoods, transitions = [], []
    for frame, (inner, outer) in enumerate(zip(*counts, strict=True)):
        # The axes are the left and right inner joints, and then the left and right outer joints.
        seen = inner_tables[frame, :inner, :inner] @ outer_tables[frame, :, :outer, :outer].reshape(2, -1)
        bones = left_bones[frame, :inner, None, :outer, None] * right_bones[frame, :inner, None, :outer]
        likelihoods.append(seen.reshape(bones.shape) * bones)
        if frame:
            first, second = (
                steps[one][frame - 1, : count[frame - 1], : count[frame]] for one, count in enumerate(counts)
            )
            transitions.append([first, first, second, second])
    choices, marginals = infer_choices(likelihoods, transitions)

    def read_path(joint: int, side: int) -> PointPath:
        axis = 2 * joint + side
        places = candidates[joint][np.arange(len(stretch)), choices[:, axis]]
        chances = np.zeros(candidates[joint].shape[:2])
        for frame, marginal in enumerate(marginals):
            chances[frame, : len(marginal[axis])] = marginal[axis]
        agreement = measure_nearness(candidates[joint], places[:, None], _TOLERANCE * stretch.sizes[:, None])
        opposite = candidates[joint][np.arange(len(stretch)), choices[:, axis ^ 1]]
        support = _measure_support(pair.joints[joint], places, opposite, stretch)
        return PointPath(places, (chances * agreement).sum(1), support)

    return [[read_path(joint, side) for side in (0, 1)] for joint in (0, 1)]


def _measure_support(sides: Sequence[PointEvidence], places: Floats, opposite: Floats, stretch: Stretch) -> Floats:
    """Return the model's score for a joint's places, or their share of what the opposite joint leaves, if that is more.

    Unsure of the sides, a model gives most of both joints' scores to the clearer limb. The other is no less exact.
    """
    radii = _PEAK_RADIUS * stretch.sizes
    here, there = np.array([point.measure_support(np.stack([places, opposite], 1), radii) for point in sides]).T
    apart = 1 - measure_nearness(places, opposite, 2 * radii)
    unclaimed = (len(sides) - apart * there.sum(1)).clip(_MIN_UNCLAIMED)
    return np.asarray(np.maximum(here.max(1), (apart * here.sum(1) / unclaimed).clip(0, _USUAL_SCORE)))


def _weigh_frame(stretch: Stretch) -> float:
    return _EVIDENCE_WEIGHT * min(stretch.frame_time, _MAX_FRAME_TIME)


def _thin(pool: Floats, stretch: Stretch) -> tuple[Floats, list[int]]:
    """Drop each candidate that repeats an earlier one. Return the rest, first in each frame, and how many they are."""
    gaps = measure_distance(pool[:, :, None], pool[:, None]) / stretch.sizes[:, None, None]
    is_kept = np.isfinite(pool[..., 0]) & ~np.tril(gaps < _SAME_CANDIDATE, -1).any(2)
    is_kept[:, :2] = np.isfinite(pool[:, :2, 0])  # The two sides' labels.
    counts = is_kept.sum(1).clip(1, _MAX_CANDIDATES)
    order = np.argsort(~is_kept, axis=1, kind="stable")[:, : counts.max()]
    kept = np.where(is_kept[..., None], pool, np.nan)
    return np.take_along_axis(kept, order[..., None], 1), counts.tolist()


def _rate_joint(
    pair: LimbPair, joint: int, places: Floats, trails: Sequence[Sequence[Trail]], stretch: Stretch
) -> tuple[Floats, Floats]:
    """Return frames x left x right candidates twice: their likelihood if the model's sides are right, and swapped."""
    weight = _weigh_frame(stretch)
    radii = _PEAK_RADIUS * stretch.sizes
    supports = [point.measure_support(places, radii) for point in pair.joints[joint]]
    # Candidates that crowd one place must not add up to more than one that stands alone.
    crowding = measure_nearness(places[:, :, None], places[:, None], radii[:, None, None]).sum(2).clip(1)
    sides = []
    for side, point in enumerate(pair.joints[joint]):
        overruled = _OVERRULED * np.maximum(*(trail.overruled for trail in trails[side]))[:, None]
        trusted = 1 - overruled * measure_nearness(places, point.peaks[:, :1], 2 * radii[:, None])
        guide = sum(_rate_trail(trail, places, stretch) for trail in trails[side])
        seen = np.array([supports[side], supports[1 - side]]) + _UNSEEN
        seen = seen * trusted * (1 + guide) * np.exp(-_cost_anchor(pair, joint, side, places, stretch))
        is_label = (places == point.labels[:, None]).all(-1)
        rating = np.where(point.is_labelled[:, None], is_label, 1 / crowding) * seen**weight
        sides.append(rating if pair.has_joint[joint][side] else np.ones_like(rating))
    shared = measure_nearness(places[:, :, None], places[:, None], _SHARED_RADIUS * stretch.sizes[:, None, None])
    apart = np.exp(-weight * _SHARED_COST * all(pair.has_joint[joint]) * shared)
    kept, swapped = sides[0][..., None] * sides[1][:, :, None] * apart
    return kept, swapped


def _rate_trail(trail: Trail, places: Floats, stretch: Stretch) -> Floats:
    nearness = measure_nearness(places, trail.places[:, None], _TRAIL_RADIUS * stretch.sizes[:, None])
    trust = trail.trust * (_AGREED_TRUST + (1 - _AGREED_TRUST) * trail.surprise)
    return np.asarray((_TRAIL_ODDS ** trust[:, None] - 1) * nearness)


def _cost_lower_bone(pair: LimbPair, side: int, candidates: Sequence[Floats], stretch: Stretch) -> Floats:
    """Return frames x inner x outer candidates."""
    lengths = measure_distance(candidates[0][:, :, None], candidates[1][:, None])
    inner, outer = ([point.peaks[:, 0] for point in sides] for sides in pair.joints)
    usual = _find_usual_length(inner, outer, stretch)[:, None, None]
    return _cost_bone(lengths / usual) * pair.has_joint[1][side]


def _cost_anchor(pair: LimbPair, joint: int, side: int, places: Floats, stretch: Stretch) -> Floats:
    """The anchors may have their own sides mixed up, so the other side's will do, at a cost."""
    anchors = pair.anchors[joint]
    if anchors is None:
        return np.zeros(places.shape[:2])
    usual = _find_usual_length(anchors, [point.peaks[:, 0] for point in pair.joints[joint]], stretch)[:, None]
    own, other = (_cost_bone(measure_distance(places, anchors[one][:, None]) / usual) for one in (side, 1 - side))
    return np.asarray(np.minimum(own, other + _OTHER_ROOT_COST))


def _find_usual_length(starts: Sequence[Floats], stops: Sequence[Floats], stretch: Stretch) -> Floats:
    """Return a bone's full length in each frame. Turning only ever shortens it, so the longer sightings count."""
    lengths = np.fmax(*(measure_distance(start, stop) for start, stop in zip(starts, stops, strict=True)))
    usual = compute_rolling_percentile(lengths / stretch.sizes, round(stretch.fps), 60)
    return np.asarray(np.fmax(usual, _MIN_BONE) * stretch.sizes)


def _cost_bone(ratios: Floats) -> Floats:
    too_long = ((ratios - _MAX_STRETCH).clip(0) / _STRETCH_SD) ** 2 / 2
    too_short = _SHORT_COST * (1 - ratios / _SHORT_BONE).clip(0)
    return np.asarray(np.nan_to_num(too_long + too_short).clip(0, _MAX_BONE_COST))


def _measure_pace(sides: Sequence[PointEvidence], stretch: Stretch) -> Floats:
    """Return, for each step, how far these joints usually move about then, whichever side the model gives them."""
    peaks = np.stack([point.peaks[:, 0] for point in sides], 1)
    if len(peaks) < 2:
        return np.zeros(0)
    steps = np.fmin.reduce(measure_distance(peaks[1:, :, None], peaks[:-1, None]), 2) / stretch.sizes[1:, None]
    return np.nan_to_num(compute_rolling_percentile(np.fmax.reduce(steps, 1), round(stretch.fps / 2), 50))


def _rate_steps(places: Floats, pace: Floats, stretch: Stretch) -> Floats:
    """Return steps x candidates before x candidates after: how well each move agrees with the picture's."""
    before, after = places[:-1], places[1:, None]
    carried = np.array([stretch.motion.carry(frame, some, 1) for frame, some in enumerate(before)]).reshape(
        before.shape
    )
    sizes = stretch.sizes[1:, None, None]
    travel = measure_distance(carried, before)[..., None] / sizes
    by_flow = measure_distance(carried[:, :, None], after) / sizes
    by_staying = measure_distance(before[:, :, None], after) / sizes + _STILL_PENALTY
    slack = np.maximum(_JUMP_PER_STEP * travel, _JUMP_PER_PACE * pace[:, None, None])
    usual = _JUMP * max(stretch.frame_time, 1) ** 0.5 + slack
    return np.asarray(np.nan_to_num((1 + (np.minimum(by_flow, by_staying) / usual) ** 2) ** -_JUMP_POWER, nan=1))


def _carry_from_clear(path: PointPath, opposite: PointPath, stretch: Stretch, step: int) -> Floats:
    """Return frames x 2: where the flow takes a joint after it was last seen clearly, and apart from the other."""
    shared = measure_nearness(path.places, opposite.places, _SHARED_RADIUS * stretch.sizes)
    is_clear = (path.support * path.scores > _CLEAR_SCORE) & (shared < 0.5)
    carried = np.full_like(path.places, np.nan)
    place, age = None, 0.0
    for frame in range(len(stretch))[::step]:
        if is_clear[frame]:
            place, age = path.places[frame], 0
        elif place is not None and (age := age + stretch.frame_time) <= _CARRY_FRAMES:
            place = carried[frame] = stretch.motion.carry(frame - step, place[None], step)[0]
    return carried


def _smooth(
    path: PointPath, point: PointEvidence, trails: Sequence[Trail], is_passing: Bitmap, stretch: Stretch
) -> PointPath:
    radii = 2 * _TRAIL_RADIUS * stretch.sizes
    followed = np.maximum(*(trail.trust * measure_nearness(path.places, trail.places, radii) for trail in trails))
    belief = np.maximum(path.support, followed)
    is_flow_lost = is_passing[:-1] | is_passing[1:]
    steps = np.where(is_flow_lost[:, None], np.diff(path.places, axis=0), measure_steps(path.places, stretch))
    weights = np.maximum(path.support**3 / _USUAL_SCORE**2, followed)
    places = fit_path(path.places, weights, point.is_labelled, steps, stretch)
    return PointPath(places, path.scores * (_UNSEEN + (1 - _UNSEEN) * belief), belief)
