"""Follow a foot that is seen from the side as one rigid thing, from each stance in which it lies flat.

A model's heel and toe miss the foot's angle by 15° or more where it is far from level. That is half an ankle's
range. So they only say where on the flat foot those two points are, and its picture says how it then moves.
"""

import bisect
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.filtering import differentiate, find_runs, fit_local_line, interpolate_gaps
from limbwise.analysis.gait.foot_matching import ANKLE_DEGREES, FootMatches, FootView, turn
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.gait.view import Viewpoint
from limbwise.analysis.temporal.chain_model import infer_choices
from limbwise.arrays import Bitmap, Floats
from limbwise.core.trajectories import LEGS, SIDES, Side, Trajectories

_FLAT_AT = 0.25
"""As a fraction of stance. The other foot has just left the ground, and has not yet come near."""
_MAX_FLAT_DEGREES = 25
"""If the proposed heel and toe slope by more than this then, the person may never get the heel down."""
_MAX_STANCE_SECONDS = 2
_MAX_MATCHES_PER_SECOND = 60
_MIN_LEG_PIXELS = 80
_SIZE_STEP = 1.03
"""The leg's size is rounded to a power of this, so that a correction leaves the other frames' views as they were."""
_LEG_SECONDS = 1

_SCORE_WEIGHT = 40
"""The log likelihood of a correlation of 1, at 30 frames a second."""
_USUAL_ANKLE, _ANKLE_SD = -5, 20
_CHANGE_SD = 9
"""In degrees: what is expected of the ankle, and of its change in a thirtieth of a second, before any match."""
_MIN_SCORE = 0.3
_MAX_SD = 6
"""A foot is lost where its best match is poorer than this, or where its angle is less sure."""
_MIN_FOLLOWED_FRACTION = 0.6
_PLACED_SD = 2


class FootComparison(NamedTuple):
    """A sample in which a foot is looked for, and the one whose flat foot it is compared with."""

    sample: int
    flat: int


@dataclass(frozen=True)
class FootPass:
    """One foot while the person goes one way. `views` are by sample."""

    side: Side
    views: Mapping[int, FootView]
    flats: Sequence[int]
    is_placed: Bitmap
    """For each of the trial's samples, whether a person has placed the heel or the toe."""

    def find_flat(self, sample: int) -> int:
        """Return the nearest sample in which the foot lies flat."""
        after = bisect.bisect(self.flats, sample)
        return min(self.flats[max(after - 1, 0) : after + 1], key=lambda flat: abs(flat - sample))

    def list_comparisons(self) -> list[FootComparison]:
        """Return each sample with its nearest flat foot, and each flat foot with the one before it."""
        nearest = [FootComparison(sample, self.find_flat(sample)) for sample in self.views]
        return nearest + [FootComparison(later, earlier) for earlier, later in itertools.pairwise(self.flats)]


def plan_passes(analysis: GaitAnalysis, placed: Mapping[str, Bitmap]) -> list[FootPass]:
    """Say where to look for each foot that has a heel and a toe, unless a person has mostly `placed` those."""
    paths = analysis.trial.paths_2d
    if paths is None or analysis.viewpoint is not Viewpoint.SIDE or analysis.are_legs_confused:
        return []
    passes = []
    for side, leg in LEGS.items():
        is_placed = np.any([np.zeros(len(paths)), *(placed[name] for name in leg.foot_points if name in placed)], 0)
        has_sole = np.isfinite(_trace_sole(paths, side)[:, 0])
        if 2 * is_placed.sum() < has_sole.sum():
            passes += _plan_foot(analysis, paths, side, is_placed)
    return passes


def _plan_foot(analysis: GaitAnalysis, paths: Trajectories, side: Side, is_placed: Bitmap) -> list[FootPass]:
    heading = estimate_heading(analysis.paths)[:, 0]
    hip, knee, _ = paths.limb_chain(LEGS[side])
    hip, knee, ankle = (interpolate_gaps(path, paths.fps) for path in (hip, knee, paths.foot(side)))
    sizes = np.linalg.norm(knee - hip, axis=1) + np.linalg.norm(ankle - knee, axis=1)
    sizes = fit_local_line(sizes, _LEG_SECONDS * paths.fps)
    shanks = _measure_pitch(ankle - knee, heading) + 90
    is_seen = np.isfinite(shanks) & (sizes >= _MIN_LEG_PIXELS)
    sizes = (_SIZE_STEP ** (np.log(np.where(is_seen, sizes, 1)) / np.log(_SIZE_STEP)).round()).round()
    travels = np.nan_to_num(100 * _to_forwards(differentiate(ankle, 1), heading) / sizes[:, None]).round().astype(int)

    def view(sample: int) -> FootView:
        x, y, _ = ankle[sample].round().astype(int).tolist()
        faces_right = bool(heading[sample] > 0)
        return FootView((x, -y), int(sizes[sample]), faces_right, round(shanks[sample]), tuple(travels[sample]))

    is_level = abs(_measure_pitch(_trace_sole(paths, side), heading)) < _MAX_FLAT_DEGREES
    flats = _find_flats(analysis, side, is_level & is_seen & np.isfinite(paths.foot(side)[:, 0]))
    step = max(round(paths.fps / _MAX_MATCHES_PER_SECOND), 1)
    passes = []
    for run in (*find_runs(is_seen & (heading > 0)), *find_runs(is_seen & (heading < 0))):
        if own_flats := [flat for flat in flats if run.start <= flat < run.stop]:
            samples = sorted({*range(run.start, run.stop, step), *own_flats})
            passes.append(FootPass(side, {sample: view(sample) for sample in samples}, own_flats, is_placed))
    return passes


def _find_flats(analysis: GaitAnalysis, side: Side, may_be_flat: Bitmap) -> list[int]:
    """Return a sample of each stance or, for someone who takes no steps, the one in which they stand tallest."""
    paths = analysis.paths
    own = (event for event in analysis.events if event.side == side)
    flats = [
        paths.sample_at(strike.time + _FLAT_AT * min(off.time - strike.time, _MAX_STANCE_SECONDS))
        for strike, off in itertools.pairwise(own)
        if (strike.kind, off.kind) == ("strike", "off")
    ]
    if not analysis.events:
        heights = np.nan_to_num((paths.midpoint("hip") - paths.foot(side))[:, 1])
        flats = [int((heights * may_be_flat).argmax())]
    return [flat for flat in flats if may_be_flat[flat]]


def apply_passes(
    trial: GaitTrial, passes: Sequence[FootPass], matches: Sequence[Mapping[FootComparison, FootMatches]]
) -> GaitTrial:
    """Return the trial with the heel and toe of each foot that could be followed. They have gaps where it was lost."""
    paths = trial.paths_2d
    assert paths is not None
    points, hidden, followed = dict(paths.points), dict(trial.hidden), []
    for side in SIDES:
        sole = np.full((2, len(paths), 3), np.nan)
        own = [(one, found) for one, found in zip(passes, matches, strict=True) if one.side == side]
        for one, found in own:
            sole[:, min(one.views) : max(one.views) + 1] = _follow(one, found, paths)
        tried = [sample for one, _ in own for sample in one.views]
        if tried and np.isfinite(sole[0, tried, 0]).mean() >= _MIN_FOLLOWED_FRACTION:
            is_placed = own[0][0].is_placed
            followed.append(side)
            for name, path in zip(LEGS[side].foot_points, sole, strict=True):
                points[name] = np.where(is_placed[:, None], points[name], path)
                hidden.pop(name, None)
    return replace(trial, paths_2d=replace(paths, points=points), hidden=hidden, followed_feet=followed)


def _follow(foot: FootPass, matches: Mapping[FootComparison, FootMatches], paths: Trajectories) -> Floats:
    """Return the heel's and the toe's places, 2 x samples x 3, from the pass's first sample to its last."""
    samples = np.array(list(foot.views))
    views = list(foot.views.values())
    nearest = [matches[FootComparison(sample, foot.find_flat(sample))] for sample in foot.views]
    scores = np.array([found.scores for found in nearest])
    shanks = np.array([view.shank_degrees for view in views])
    heading = np.full(len(paths), 1 if views[0].faces_right else -1)
    placed = np.where(foot.is_placed, _measure_pitch(_trace_sole(paths, foot.side), heading), np.nan)[samples]
    chances = _weigh_angles(scores, placed - shanks, samples / paths.fps)
    angles = chances @ ANKLE_DEGREES
    likeness = (chances * scores).sum(1)
    is_lost = (likeness < _MIN_SCORE) | (chances @ ANKLE_DEGREES**2 - angles**2 > _MAX_SD**2)

    soles = _place_soles(foot, matches, paths, heading)
    offsets = turn(np.array([soles[foot.find_flat(sample)] for sample in foot.views]), (shanks + angles)[:, None])
    offsets += (chances[..., None] * [found.shifts for found in nearest]).sum(1)[:, None]
    offsets *= np.array([view.leg_pixels for view in views])[:, None, None] / 100 * (heading[0], 1)
    places = offsets + np.array([view.ankle for view in views])[:, None] * (1, -1)
    places = np.pad(places, [(0, 0), (0, 0), (0, 1)])
    places[is_lost] = np.nan
    every = np.arange(samples[0], samples[-1] + 1)
    places = np.apply_along_axis(lambda values: np.interp(every, samples, values), 0, places)
    return places.swapaxes(0, 1)


def _weigh_angles(scores: Floats, placed: Floats, times: Floats) -> Floats:
    """Return samples x `ANKLE_DEGREES` probabilities, from the matches and the angles that a person has `placed`."""
    frame_times = 30 * np.diff(times)
    evidence = _SCORE_WEIGHT * scores - ((ANKLE_DEGREES - _USUAL_ANKLE) / _ANKLE_SD) ** 2 / 2
    evidence *= min(np.median([*frame_times, 1]), 1)
    stated = -(((ANKLE_DEGREES - placed[:, None]) / _PLACED_SD) ** 2) / 2
    evidence = np.where(np.isnan(stated), evidence, stated)
    likelihoods = np.exp(evidence - evidence.max(1, keepdims=True)) + 1e-12
    changes = (ANKLE_DEGREES - ANKLE_DEGREES[:, None]) / _CHANGE_SD
    _, marginals = infer_choices(list(likelihoods), [[np.exp(-(changes**2) / 2 / time)] for time in frame_times])
    return np.array(marginals)[:, 0]


def _place_soles(
    foot: FootPass, matches: Mapping[FootComparison, FootMatches], paths: Trajectories, heading: Floats
) -> dict[int, Floats]:
    """Return where the heel and the toe are from each flat foot's ankle, 2 x 2, forwards and up.

    The ankle's point lies a little differently on each, so they are matched with one another. The heel and the toe are
    then the same two spots of the foot in them all.
    """
    links = (matches[FootComparison(later, earlier)] for earlier, later in itertools.pairwise(foot.flats))
    drifts = np.cumsum([np.zeros(2), *(link.shifts[link.scores.argmax()] for link in links)], 0)[:, None]
    proposed = np.stack([paths.trajectory(name) - paths.foot(foot.side) for name in LEGS[foot.side].foot_points])
    sizes = np.array([foot.views[flat].leg_pixels for flat in foot.flats])[:, None, None]
    offsets = 100 * _to_forwards(proposed, heading)[:, foot.flats].swapaxes(0, 1) / sizes
    sole = np.median(offsets - drifts, 0)
    sole[:, 1] = sole[:, 1].min()
    return dict(zip(foot.flats, sole + drifts, strict=True))


def _trace_sole(paths: Trajectories, side: Side) -> Floats:
    return paths.trajectory(f"{side}_toe") - paths.trajectory(f"{side}_heel")


def _to_forwards(vectors: Floats, heading: Floats) -> Floats:
    """Turn ... x samples x 3 vectors of the picture into how far each goes forwards and up."""
    return np.stack([vectors[..., 0] * heading, vectors[..., 1]], -1)


def _measure_pitch(vectors: Floats, heading: Floats) -> Floats:
    """Return the degrees above straight ahead. They run from -270 to 90, so that a runner's shank makes no jump."""
    return np.asarray(np.degrees(np.arctan2(vectors[:, 0] * heading, -vectors[:, 1])) - 90)
