"""Let two legs, or two arms, that are seen from the side pass each other.

From there a model can hardly tell left from right, and may give every leading limb the same side. Optical flow is lost
where one hides the other, so the two would seem to bounce apart at each step. Their momentum says that they go on.
A lead is how far the left joint is to the right of the right one in the picture, in the person's sizes.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.temporal.chain_model import infer_choices
from limbwise.analysis.temporal.evidence import Stretch, compute_rolling_percentile, measure_distance
from limbwise.analysis.temporal.paths import PointPath
from limbwise.arrays import Bitmap, Floats

_APART = 0.07
"""A model draws two joints that are nearer than this towards each other."""
_MAX_HIP_GAP = 0.06
"""With hips further apart than this, someone is not seen from the side, and the model knows the sides."""
# Frames and speeds are at the usual frame rate.
_MAX_MEETING_FRAMES = 12
_SPEED_FRAMES = 4
_MIN_SPEED = 0.012
_MIN_KEPT_SPEED = 0.4
"""Feet that pass keep this much of their speed on the way. Those that are set down side by side do not."""
_BOUNCE_ODDS = 1e-5
_UNEXPLAINED_ODDS = 1e-4
"""The odds that passing limbs bounce, and that the sides change where momentum gives no reason."""
_VOTE_WEIGHT = 0.03
"""The log odds that a cue gives in each frame. A model repeats its mistakes, so they are small."""
_MIN_PASS_FRAMES = 8
_CURVE_DEGREE = 4
_NEAR_WEIGHT = 0.3
_ROBUST_PASSES = 4
_STRAYED = 0.025
_MAX_BRIDGED_FRAMES = 5
_BRIDGED_SUPPORT = 0.5


@dataclass(frozen=True)
class SideCues:
    """What tells the two limbs apart, other than their motion."""

    hips: Sequence[Floats]
    """Frames x 2, for the left and the right hip."""
    likely_leads: Sequence[Floats]
    """Each has, for every frame, a number with the sign that the outer joints' lead probably has, or else NaN."""
    is_side_known: Bitmap


def let_limbs_pass(
    paths: Sequence[Sequence[PointPath]], cues: SideCues, stretch: Stretch
) -> tuple[list[list[PointPath]], Bitmap]:
    """Return the inner and the outer joints' paths, each by side, and the frames in which the limbs are passing."""
    places = np.array([[path.places for path in sides] for sides in paths])
    ratings = np.array([[np.column_stack([path.scores, path.support]) for path in sides] for sides in paths])
    joints = np.concatenate([places, ratings], -1)
    leads = _measure_leads(joints[1], stretch)
    spells = _find_spells_apart(leads)
    is_side_on = measure_hip_gaps(cues.hips, stretch) < _MAX_HIP_GAP
    meetings = list(itertools.pairwise(spells))
    do_pass = _find_passes(leads, meetings, is_side_on, stretch)
    is_passing = np.zeros(len(stretch), bool)
    if any(do_pass):
        is_exchanged = _choose_sides(leads, spells, do_pass, cues, stretch)
        joints = np.where(is_exchanged[:, None], joints[:, ::-1], joints)
        leads = np.where(is_exchanged, -leads, leads)
        for before, after in itertools.compress(meetings, do_pass):
            first, last = (spell.start + int(abs(leads[spell]).argmax()) for spell in (before, after))
            frames = slice(first, last + 1)
            if leads[first] * leads[last] < 0 and last - first >= _MIN_PASS_FRAMES:
                for sides in joints:
                    is_passing[frames] |= _follow_pass(sides, frames, np.sign(leads[first]), cues, stretch)
    return [[PointPath(side[:, :2], side[:, 2], side[:, 3]) for side in sides] for sides in joints], is_passing


def measure_hip_gaps(hips: Sequence[Floats], stretch: Stretch) -> Floats:
    """Return how far apart the hips usually are about each frame, in the person's sizes. From the side it is little."""
    return compute_rolling_percentile(measure_distance(*hips) / stretch.sizes, round(stretch.fps / 2), 50)


def _measure_leads(sides: Floats, stretch: Stretch) -> Floats:
    return np.asarray(np.nan_to_num(sides[0, :, 0] - sides[1, :, 0]) / stretch.sizes)


def _find_spells_apart(leads: Floats) -> list[slice]:
    """Return the runs of frames in which the same joint is clearly ahead."""
    distances = np.pad(abs(leads), 1)
    is_nearest = (distances[1:-1] <= distances[:-2]) & (distances[1:-1] < distances[2:])
    # A runner's feet can pass between two frames.
    is_apart = abs(leads) > np.where(is_nearest, 2 * _APART, _APART)
    goes_on = is_apart[:-1] & is_apart[1:] & (leads[:-1] * leads[1:] > 0)
    starts, lasts = (np.flatnonzero(is_apart & ~flags) for flags in (np.r_[False, goes_on], np.r_[goes_on, False]))
    return [slice(start, last + 1) for start, last in zip(starts.tolist(), lasts.tolist(), strict=True) if last > start]


def _find_passes(
    leads: Floats, meetings: Sequence[tuple[slice, slice]], is_side_on: Bitmap, stretch: Stretch
) -> list[bool]:
    """Say of each meeting whether the joints pass. Someone who crosses the picture is side-on only near its middle.

    So in a row of quick meetings, one that is seen from the side vouches for all.
    """
    do_pass: list[bool] = []
    for is_quick, group in itertools.groupby(meetings, lambda pair: _keep_speed(leads, pair[0], pair[1], stretch)):
        frames = [after.start for _, after in group]
        do_pass += [is_quick and bool(is_side_on[frames].any())] * len(frames)
    return do_pass


def _keep_speed(leads: Floats, before: slice, after: slice, stretch: Stretch) -> bool:
    """Say whether the joints close quickly, part quickly, and do not linger between these two spells."""
    reach = max(round(_SPEED_FRAMES / stretch.frame_time), 1)
    last, first = before.stop - 1, after.start
    earlier, later = max(last - reach, before.start), min(first + reach, after.stop - 1)
    distances = abs(leads)
    closing = (distances[earlier] - distances[last]) / (last - earlier)
    parting = (distances[later] - distances[first]) / (later - first)
    through = (distances[last] + distances[first]) / (first - last)
    is_brief = (first - last) * stretch.frame_time <= _MAX_MEETING_FRAMES
    is_quick = min(closing, parting) >= _MIN_SPEED * stretch.frame_time
    return bool(is_brief and is_quick and through >= _MIN_KEPT_SPEED * (closing + parting) / 2)


def _choose_sides(
    leads: Floats, spells: Sequence[slice], do_pass: Sequence[bool], cues: SideCues, stretch: Stretch
) -> Bitmap:
    """Return the frames in which the sides are exchanged. A spell goes whole, from midway through a meeting."""
    votes = _VOTE_WEIGHT * stretch.frame_time * np.nansum(np.sign(leads * np.array(cues.likely_leads)), 0)
    likelihoods = [np.array([1, np.exp(-votes[spell].sum()) * ~cues.is_side_known[spell].any()]) for spell in spells]
    transitions = []
    for (before, after), passes in zip(itertools.pairwise(spells), do_pass, strict=True):
        odds = _BOUNCE_ODDS ** -np.sign(leads[before.start] * leads[after.start]) if passes else _UNEXPLAINED_ODDS
        transitions.append([np.array([[1, odds], [odds, 1]])])
    choices, _ = infer_choices(likelihoods, transitions)
    middles = [(before.stop + after.start) // 2 for before, after in itertools.pairwise(spells)]
    is_exchanged = choices[np.searchsorted(middles, range(len(leads)), side="right"), 0] > 0
    return np.asarray(is_exchanged & ~cues.is_side_known)


def _follow_pass(sides: Floats, frames: slice, first_sign: float, cues: SideCues, stretch: Stretch) -> Bitmap:
    """Make a pair of joints cross just once in these frames, and return those in which they are near each other.

    `sides` is 2 x frames x (x, y, score, support), and is changed in place. Knees cross some frames before ankles do.
    """
    leads = _measure_leads(sides, stretch)[frames]
    joints, sizes, is_free = sides[:, frames], stretch.sizes[frames], ~cues.is_side_known[frames]
    count = len(leads)
    if min(abs(leads[[0, -1]])) < _APART / 2 or not np.isfinite(joints).all():
        return np.zeros(count, bool)
    powers = np.vander(np.linspace(-1, 1, count), _CURVE_DEGREE + 1)
    # They cross after the frame that makes their lead most like a cubic.
    options = np.where(np.tri(count - 1, count), first_sign, -first_sign) * abs(leads)
    options = np.where(is_free, options, leads)
    misses = options - options @ powers[:, 1:] @ np.linalg.pinv(powers[:, 1:])
    is_exchanged = options[(misses**2).sum(1).argmin()] * leads < 0
    joints[:] = np.where(is_exchanged[:, None], joints[::-1], joints)

    # Where they are near, the model often puts both on one leg. The other then goes on along its own curve.
    is_near = abs(leads) <= _APART
    for joint in joints:
        weights = np.where(is_near, _NEAR_WEIGHT, 1)
        for _ in range(_ROBUST_PASSES):
            curve = powers @ np.linalg.lstsq(powers * weights[:, None], joint[:, :2] * weights[:, None])[0]
            strays = measure_distance(curve, joint[:, :2]) / (_STRAYED * sizes)
            weights = np.where(is_near, _NEAR_WEIGHT / (1 + strays**2), 1)
        has_strayed = is_near & is_free & (strays > 1)
        if has_strayed.sum() * stretch.frame_time <= _MAX_BRIDGED_FRAMES:
            joint[has_strayed, :2] = curve[has_strayed]
            joint[has_strayed, 2:] = 1, _BRIDGED_SUPPORT
    return np.asarray(is_near)
