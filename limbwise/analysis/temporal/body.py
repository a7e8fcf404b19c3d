"""Estimate a whole body through a stretch of frames, from a model's peaks, the picture's motion and the labels.

The arms are solved as one pair and the legs as another. The shoulders and hips then take the sides that fit those, and
every other point follows the joint that it hangs from.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from limbwise.analysis.temporal import followers
from limbwise.analysis.temporal.evidence import PointEvidence, Stretch, compute_rolling_percentile, measure_distance
from limbwise.analysis.temporal.limb_pairs import LimbPair, estimate_pair
from limbwise.analysis.temporal.observations import Observation, Observations
from limbwise.analysis.temporal.paths import PointPath
from limbwise.arrays import Bitmap, Floats, Indices
from limbwise.core.end_places import move_to_fraction
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import END_SEGMENT, FULL_SKELETON, Limb, limb_of, mirror_name

_PAIRS = ((Limb.LEFT_ARM, Limb.RIGHT_ARM), (Limb.LEFT_LEG, Limb.RIGHT_LEG))
_ROOTS = tuple(limb.joints[0] for limb in Limb)
_HIDDEN_SUPPORT = 0.12
"""A joint is taken to be hidden where the model gives its place less than this."""
_HIDDEN_VISIBILITY = 0.2
_MAX_BARE_STRETCH = 1.15
"""A bare residual limb is never drawn longer than this multiple of its usual full length."""


def estimate_body(
    frames: Sequence[Observation],
    stretch: Stretch,
    end_fractions: Mapping[str, float],
    corrected: Collection[str] = FULL_SKELETON.names,
) -> list[dict[str, PointProposal]]:
    """Return each frame's points, for all that can follow from the `corrected` ones. Those under labels are left out.

    `end_fractions` has the place along its segment of each residual limb's end for which one is known.
    """
    body = _Body(Observations(frames, stretch.fps), stretch, end_fractions)
    joints = {body.seen.find_joint(name) for name in corrected}
    for pair in _PAIRS:
        if any(joint in joints for limb in pair for joint in limb.joints[1:]):
            body.solve_limbs(pair)
    if body.paths or not joints.isdisjoint(_ROOTS):
        body.solve_trunk()
    moved = set(body.paths)
    for name in FULL_SKELETON:
        parent = _find_parent(name)
        if body.seen.find_joint(name) is None and (name in corrected or parent in moved):
            body.solve_follower(name, parent)
    return body.list_proposals()


def _find_parent(name: str) -> str | None:
    """Return the joint that an end, a tip, a heel or a toe hangs from."""
    limb = limb_of(name)
    return limb and (END_SEGMENT[name][0] if name in END_SEGMENT else limb.joints[2])


class _Body:
    """The paths that have been solved so far. A real joint's name also stands for the prosthesis's in its place."""

    def __init__(self, seen: Observations, stretch: Stretch, end_fractions: Mapping[str, float]) -> None:
        self.seen = seen
        self.paths: dict[str, PointPath] = {}
        self._stretch = stretch
        self._end_fractions = end_fractions
        self._sides: dict[str, Indices] = {}
        """For each path and frame, 1 where it lies on what was proposed for the other side."""

    def solve_limbs(self, limbs: Sequence[Limb]) -> None:
        roots, *joints = zip(*(limb.joints for limb in limbs), strict=True)
        anchors = [self.seen.read_first_peaks(root) for root in roots]
        hips = [self.seen.read_first_peaks(leg.joints[0]) for leg in _PAIRS[1]]
        leads = self._guess_leads(limbs) if all(map(self.seen.has_joint, joints[-1])) else []
        self._solve_pair(joints, [anchors, None], self.seen.find_known_sides(limbs), hips, leads)

    def _guess_leads(self, limbs: Sequence[Limb]) -> list[Floats]:
        """The stored places may be an overlapping stretch's solution. A leg swings against the arm of its own side."""
        pairs = [[self.seen.read_proposed(limb.joints[2]) for limb in limbs]]
        if not limbs[0].is_arm:
            pairs += [[self._read_places(arm.joints[index]) for arm in _PAIRS[0][::-1]] for index in (1, 2)]
        return [(left - right)[:, 0] for left, right in pairs]

    def solve_trunk(self) -> None:
        roots, middles = ([[limb.joints[index] for limb in pair] for pair in _PAIRS] for index in (0, 1))
        anchors = [[self._read_places(name) for name in names] for names in middles]
        self._solve_pair(roots, anchors, self.seen.find_known_sides([], _ROOTS))

    def _solve_pair(
        self,
        names: Sequence[Sequence[str]],
        anchors: Sequence[Sequence[Floats] | None],
        is_side_known: Bitmap,
        hips: Sequence[Floats] = (),
        likely_leads: Sequence[Floats] = (),
    ) -> None:
        evidence = [[self.seen.read_joint(name) for name in sides] for sides in names]
        has_joint = [[self.seen.has_joint(name) for name in sides] for sides in names]
        are_legs = names[0][0] == Limb.LEFT_LEG.joints[1]
        pair = LimbPair(evidence, has_joint, anchors, is_side_known, hips, likely_leads, are_legs)
        solved = estimate_pair(pair, self._stretch)
        for sides, paths in zip(names, solved, strict=True):
            for name, path in zip(sides, paths, strict=True):
                if self.seen.has_joint(name):
                    self.paths[name] = path
                    self._sides[name] = self._match_sides(name).argmax(1)

    def solve_follower(self, name: str, parent: str | None) -> None:
        evidence = self.seen.read_point(name)
        if not (evidence.scores.any() or evidence.is_labelled.any()):
            return
        self._sides[name] = np.zeros(len(self._stretch), int)
        joint = None
        if parent and self.seen.has_joint(parent):
            joint = self._read_places(parent)
            sides = [evidence, self.seen.read_point(mirror_name(name))]
            matches = self._match_sides(parent)
            if name in END_SEGMENT:  # An end that the model does not believe in is only a guess.
                matches = matches * np.column_stack([self.seen.weigh_end(end) for end in (name, mirror_name(name))])
            evidence, self._sides[name] = followers.choose_side(name, sides, joint, matches, self._stretch)
        if name in END_SEGMENT and joint is not None:
            evidence = self._hold_length(name, evidence, joint)
        self.paths[name] = followers.estimate_point(evidence, joint, self._stretch)

    def _hold_length(self, end: str, evidence: PointEvidence, starts: Floats) -> PointEvidence:
        """Put an end at its one place along its segment. A bare limb has no segment, and is only kept from growing."""
        places = evidence.peaks[:, 0].copy()
        stops = self._read_places(END_SEGMENT[end][1])
        if end in self._end_fractions and np.isfinite(stops).any():
            for frame in np.flatnonzero((measure_distance(starts, stops) > 0) & np.isfinite(places[:, 0])):
                place, start, stop = (tuple(some[frame].tolist()) for some in (places, starts, stops))
                places[frame] = move_to_fraction(place, (start, stop), self._end_fractions[end])
        else:
            sizes = self._stretch.sizes
            lengths = measure_distance(places, starts) / sizes
            longest = _MAX_BARE_STRETCH * compute_rolling_percentile(lengths, round(self._stretch.fps), 70)
            shortened = starts + (places - starts) * np.minimum(longest / lengths.clip(1e-6), 1)[:, None]
            places = np.where(np.isfinite(shortened), shortened, places)
        return replace(evidence, peaks=places[:, None])

    def _read_places(self, joint: str) -> Floats:
        return self.paths[joint].places if joint in self.paths else self.seen.read_shown(joint)

    def _match_sides(self, joint: str) -> Floats:
        proposed = [self.seen.read_proposed(name) for name in (joint, mirror_name(joint))]
        return followers.match_sides(self._read_places(joint), proposed, self._stretch)

    def list_proposals(self) -> list[dict[str, PointProposal]]:
        poses: list[dict[str, PointProposal]] = [{} for _ in self.seen.frames]
        for name in FULL_SKELETON:
            joint = self.seen.find_joint(name)
            path = self.paths.get(joint or name)
            if path is None:
                continue
            is_hidden = (path.support < _HIDDEN_SUPPORT) & (joint is not None)
            overrides = self.seen.spread_states(name)
            rows = zip(path.places.round(2).tolist(), path.scores.round(4).tolist(), strict=True)
            is_wanted = self.seen.find_proposable(name) & np.isfinite(path.places[:, 0])
            for frame, ((x, y), score) in enumerate(rows):
                if not is_wanted[frame]:
                    continue
                proposals = self.seen.frames[frame].proposals
                own = proposals.get(name) or PointProposal((x, y), 0, 1, "")
                source = proposals.get(mirror_name(name), own) if self._sides[joint or name][frame] else own
                visibility = _HIDDEN_VISIBILITY if is_hidden[frame] and name in proposals else source.visibility
                visibility = overrides.get(frame, visibility)
                poses[frame][name] = PointProposal((x, y), score, source.presence, own.model, visibility, own.peaks)
        return poses
