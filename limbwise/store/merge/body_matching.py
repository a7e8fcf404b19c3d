"""Tell which pose in one project is which in another, after tracks were split, joined or swapped in either.

Those edits move poses between tracks without changing them, so a pose is recognised by the digests of its points and
masks. One that has changed altogether is recognised by where it is in the picture, or by the frames around it.
Nothing here relies on a record of the edits, so it works whichever version of Limbwise made them.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from limbwise.arrays import Box
from limbwise.core.mask import box_iou

MIN_BOX_IOU = 0.5
"""Poses of different tracks are taken for one body only if their boxes overlap this much."""
SAME_POSE_IOU = 0.9
"""Boxes that overlap this much are one body even where two people might be crossing."""
EXPECTED_TRACK_BONUS = 0.25
"""Added to the IoU of two poses that the frames around them suggest are one body."""
REMOVED_TRACK_WEIGHT = 0.5
"""Multiplies the IoU with a removed track's pose, which is often a duplicate of a pose that was kept."""


class Extent(NamedTuple):
    """Where a pose is in the picture."""

    box: Box
    is_whole: bool
    """Whether the box is round the whole person, and not only round a few labelled points."""


@dataclass
class Snapshot:
    """A video's tracks in our project, in theirs, or in the base: as they last passed between the two."""

    extent_of: Callable[[str, int], Extent | None] = lambda track, frame: None
    tracks: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    poses: dict[int, dict[str, set[bytes]]] = field(default_factory=lambda: defaultdict(dict))
    """By frame and track UUID: the digests by which the pose can be recognised."""

    def poses_at(self, frame: int) -> dict[str, set[bytes]]:
        """Return a frame's poses, without the copies that joining leaves behind in the removed track."""
        poses = self.poses.get(frame, {})
        kept = {track: digests for track, digests in poses.items() if track not in self.removed}
        # Of two removed tracks, the longer is the one that the other was joined to.
        for track in sorted(poses.keys() & self.removed, key=lambda track: (-self._pose_counts[track], track)):
            if not any(poses[track] & digests for digests in kept.values()):
                kept[track] = poses[track]
        return kept

    @cached_property
    def _pose_counts(self) -> Counter[str]:
        return Counter(track for poses in self.poses.values() for track in poses)


@dataclass(slots=True, eq=False)
class Body:
    """One person in one frame. Each field but the frame names a track, by its UUID."""

    frame: int
    base: str | None = None
    """The track that the body belonged to in the base, whether or not that had a pose in this frame."""
    in_base: bool = False
    ours: str | None = None
    """The track that holds its pose in our project, if any does."""
    theirs: str | None = None
    our_place: str | None = None
    """The track that it belongs in as we have arranged the tracks. None if that cannot be told."""
    their_place: str | None = None

    @property
    def is_disputed(self) -> bool:
        """Whether both projects have a pose of it, in different tracks."""
        return bool(self.ours and self.theirs) and self.our_place != self.their_place


class _Timeline:
    """For each track, the track that it corresponds to in the frames where that is known."""

    def __init__(self, links: Iterable[tuple[int, str | None, str | None]]) -> None:
        """Take (frame, track, corresponding track), in the order of the frames."""
        self._frames: dict[str, list[int]] = defaultdict(list)
        self._others: dict[str, list[str]] = defaultdict(list)
        for frame, track, other in links:
            if track and other:
                self._frames[track].append(frame)
                self._others[track].append(other)

    def candidates(self, track: str, frame: int) -> set[str]:
        """Return what the track corresponds to in this frame, or else in the nearest frame on either side."""
        frames = self._frames.get(track)
        if not frames:
            return {track}
        index = bisect_left(frames, frame)
        if index < len(frames) and frames[index] == frame:
            return {self._others[track][index]}
        return set(self._others[track][max(index - 1, 0) : index + 1])

    def follow(self, track: str, frame: int) -> str | None:
        """Return the corresponding track, or None if the frames before and after disagree."""
        candidates = self.candidates(track, frame)
        return candidates.pop() if len(candidates) == 1 else None


class _Moves:
    """Where one project has put the base's poses."""

    def __init__(self, links: list[tuple[int, str | None, str | None]]) -> None:
        self.from_base = _Timeline(links)
        self._to_base = _Timeline((frame, track, base) for frame, base, track in links)

    def guess_base(self, track: str, frame: int, base_poses: Iterable[str], found: set[str | None]) -> str | None:
        """Return the base track that an unrecognised pose continues. Those in `found` are accounted for."""
        candidates = {
            base
            for base in self._to_base.candidates(track, frame) | {track}
            if base not in found and self.from_base.follow(base, frame) == track
        }
        candidates = candidates.intersection(base_poses) or candidates
        if track in candidates:
            return track
        return candidates.pop() if len(candidates) == 1 else None


def match_bodies(base: Snapshot, ours: Snapshot, theirs: Snapshot) -> list[Body]:
    """Return every body that has a pose in any of the three, in the order of the frames."""
    frames = sorted(base.poses.keys() | ours.poses.keys() | theirs.poses.keys())
    recognised = {frame: _recognise(frame, base, ours, theirs) for frame in frames}
    our_moves, their_moves = _find_moves([body for frame in frames for body in recognised[frame]])
    bodies = []
    for frame in frames:
        bodies += _FrameMatcher(frame, recognised[frame], ours, theirs).match(our_moves, their_moves)
    _place(bodies)
    return bodies


def _find_moves(bodies: list[Body]) -> tuple[_Moves, _Moves]:
    return (
        _Moves([(body.frame, body.base, body.ours) for body in bodies]),
        _Moves([(body.frame, body.base, body.theirs) for body in bodies]),
    )


def _recognise(frame: int, base: Snapshot, ours: Snapshot, theirs: Snapshot) -> list[Body]:
    """Return a body for each of the base's poses, with the tracks that still hold some of that pose unchanged."""
    poses = base.poses_at(frame)
    in_ours = _pair_by_digests(poses, ours.poses_at(frame))
    in_theirs = _pair_by_digests(poses, theirs.poses_at(frame))
    return [Body(frame, track, in_base=True, ours=in_ours.get(track), theirs=in_theirs.get(track)) for track in poses]


def _pair_by_digests(before: dict[str, set[bytes]], after: dict[str, set[bytes]]) -> dict[str, str]:
    scores: dict[tuple[str, str], float] = {}
    for old, old_digests in before.items():
        for new, new_digests in after.items():
            if shared := len(old_digests & new_digests):
                scores[old, new] = shared + (EXPECTED_TRACK_BONUS if old == new else 0)
    return _pair_best_first(scores)


def _pair_best_first(scores: dict[tuple[str, str], float]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for first, second in sorted(scores, key=scores.__getitem__, reverse=True):
        if first not in pairs and second not in pairs.values():
            pairs[first] = second
    return pairs


class _Unpaired(NamedTuple):
    """A pose for which the other project's pose of the same body is still to be found."""

    base: str | None
    is_recognised: bool
    """Whether `base` is known from digests, and not guessed from the frames around."""


class _FrameMatcher:
    """Pairs up the poses of one frame that digests alone could not."""

    def __init__(self, frame: int, recognised: list[Body], ours: Snapshot, theirs: Snapshot) -> None:
        self._frame = frame
        self._ours = ours
        self._theirs = theirs
        self._by_base = {body.base: body for body in recognised if body.base}
        self._new: list[Body] = []

    def match(self, our_moves: _Moves, their_moves: _Moves) -> list[Body]:
        bodies = self._by_base.values()
        ours = self._list_unpaired(self._ours, our_moves, [(body.base, body.ours, body.theirs) for body in bodies])
        theirs = self._list_unpaired(
            self._theirs, their_moves, [(body.base, body.theirs, body.ours) for body in bodies]
        )
        pairs = _pair_best_first(self._score_pairs(ours, theirs)) if ours and theirs else {}
        # Recognised poses go first, so that no guess takes their body.
        for our_track in sorted(
            pairs, key=lambda track: not (ours[track].is_recognised or theirs[pairs[track]].is_recognised)
        ):
            their_track = pairs[our_track]
            body = self._body_of_pair(ours.pop(our_track), theirs.pop(their_track))
            body.ours = our_track
            body.theirs = their_track
        for track, pose in ours.items():
            if not pose.is_recognised:
                self._unclaimed_body(pose.base).ours = track
        for track, pose in theirs.items():
            if not pose.is_recognised:
                self._unclaimed_body(pose.base).theirs = track
        return [*self._by_base.values(), *self._new]

    def _list_unpaired(
        self, side: Snapshot, moves: _Moves, links: list[tuple[str | None, str | None, str | None]]
    ) -> dict[str, _Unpaired]:
        """`links` has each recognised body's track in the base, on this side and on the other."""
        unpaired = {track: _Unpaired(base, is_recognised=True) for base, track, other in links if track and not other}
        recognised_tracks = {track for _, track, _ in links}
        found = {base for base, track, _ in links if track}
        for track in side.poses_at(self._frame):
            if track not in recognised_tracks:
                base = moves.guess_base(track, self._frame, self._by_base, found)
                unpaired[track] = _Unpaired(base, is_recognised=False)
        return unpaired

    def _score_pairs(self, ours: dict[str, _Unpaired], theirs: dict[str, _Unpaired]) -> dict[tuple[str, str], float]:
        our_extents = {track: self._ours.extent_of(track, self._frame) for track in ours}
        their_extents = {track: self._theirs.extent_of(track, self._frame) for track in theirs}
        scores = {}
        for our_track, our_pose in ours.items():
            for their_track, their_pose in theirs.items():
                if our_pose.is_recognised and their_pose.is_recognised:
                    continue
                first, second = our_extents[our_track], their_extents[their_track]
                iou = box_iou(first.box, second.box) if first and second else 0
                is_expected = our_pose.base == their_pose.base and (our_pose.base or our_track == their_track)
                are_apart = first and second and first.is_whole and second.is_whole and iou == 0
                if is_expected and not are_apart:
                    scores[our_track, their_track] = iou + EXPECTED_TRACK_BONUS
                elif iou >= self._min_iou(our_track, our_pose, their_track, their_pose):
                    is_removed = our_track in self._ours.removed or their_track in self._theirs.removed
                    scores[our_track, their_track] = iou * REMOVED_TRACK_WEIGHT if is_removed else iou
        return scores

    def _min_iou(self, our_track: str, our_pose: _Unpaired, their_track: str, their_pose: _Unpaired) -> float:
        """Return the overlap from which poses in different tracks are one body."""
        had_pose = our_pose.base in self._by_base or their_pose.base in self._by_base
        are_both_new = our_track not in self._theirs.tracks and their_track not in self._ours.tracks
        is_removed = our_track in self._ours.removed or their_track in self._theirs.removed
        if had_pose:
            return MIN_BOX_IOU
        if is_removed:
            return math.inf
        # Two known people, each newly followed into this frame by one project, may just be crossing there.
        return MIN_BOX_IOU if are_both_new else SAME_POSE_IOU

    def _body_of_pair(self, ours: _Unpaired, theirs: _Unpaired) -> Body:
        for pose in (ours, theirs):
            if pose.is_recognised and pose.base:
                return self._by_base[pose.base]
        return self._unclaimed_body(ours.base if ours.base == theirs.base else None)

    def _unclaimed_body(self, base: str | None) -> Body:
        """Return that base track's body if neither project has a pose of it yet, and otherwise a new body."""
        if base:
            body = self._by_base.setdefault(base, Body(self._frame, base))
            if not (body.ours or body.theirs):
                return body
        self._new.append(Body(self._frame))
        return self._new[-1]


def _place(bodies: list[Body]) -> None:
    """Say where each body belongs in the project that has no pose of it, going by the frames around."""
    our_moves, their_moves = _find_moves(bodies)
    to_ours = _Timeline((body.frame, body.theirs, body.ours) for body in bodies)
    to_theirs = _Timeline((body.frame, body.ours, body.theirs) for body in bodies)
    for body in bodies:
        if body.base:
            body.our_place = body.ours or our_moves.from_base.follow(body.base, body.frame)
            body.their_place = body.theirs or their_moves.from_base.follow(body.base, body.frame)
        else:
            body.our_place = body.ours or to_ours.follow(body.theirs or "", body.frame)
            body.their_place = body.theirs or to_theirs.follow(body.ours or "", body.frame)
