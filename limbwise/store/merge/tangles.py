"""Find the groups of a video's tracks between which either project has moved poses, or removed them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from limbwise.store.db.database import Database
from limbwise.store.merge.base import MergeBase
from limbwise.store.merge.body_matching import Body, Snapshot, match_bodies
from limbwise.store.merge.snapshots import TrackRow, add_to_base_snapshot, take_snapshot


@dataclass
class Tangle:
    """Tracks that cannot be merged one by one, with their bodies."""

    tracks: set[str] = field(default_factory=set)
    bodies: list[Body] = field(default_factory=list)


@dataclass
class VideoTracks:
    """One video's tracks in both projects."""

    our_database: Database
    their_database: Database
    base: MergeBase
    ours: dict[str, TrackRow]
    theirs: dict[str, TrackRow]
    erased: set[str]
    """Their tracks of people who were erased here. Nothing of these people is merged."""
    erased_frames: dict[str, set[int]]
    """By their track: the frames in which it holds a pose that was erased here."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Where both projects made a new track for one person, as in the same split: our UUID for theirs."""
    removed_in_base: set[str] = field(default_factory=set)

    def our_key(self, track: str) -> str:
        return self.aliases.get(track, track)

    def find_tangles(self) -> list[Tangle]:
        """Match up the poses, fill in `aliases`, add to `erased`, and return the groups that need more than that."""
        base = Snapshot()
        for track in self.theirs:
            is_known = track in self.ours or track in self.erased
            add_to_base_snapshot(base, track, self.base.digests(track, is_known=is_known))
        if not (base.tracks or self.ours.keys() & self.theirs.keys() or any(self.erased_frames.values())):
            return []
        self.removed_in_base = base.removed
        ours = take_snapshot(self.our_database, self.ours)
        theirs = take_snapshot(self.their_database, self.theirs)
        bodies, censored = self._drop_erased(match_bodies(base, ours, theirs))
        self._find_aliases(bodies)
        for body in bodies:
            body.our_place = body.our_place and self.our_key(body.our_place)
            body.their_place = body.their_place and self.our_key(body.their_place)
        return [group for group in self._group(bodies) if group.tracks & censored or self._is_tangled(group)]

    def _drop_erased(self, bodies: list[Body]) -> tuple[list[Body], set[str]]:
        """Return the bodies of those who were not erased, and the other tracks that held an erased one's poses."""
        censored = {body.theirs for body in bodies if body.theirs and self._was_erased(body)}
        censored |= {track for track, frames in self.erased_frames.items() if frames}
        self.erased |= censored - self.ours.keys()
        kept = []
        for body in bodies:
            is_erased = self._was_erased(body) or (body.base or body.theirs) in self.erased
            is_erased = is_erased or body.our_place in self.erased
            if is_erased and body.ours:
                kept.append(Body(body.frame, ours=body.ours, our_place=body.ours, their_place=body.ours))
            elif not is_erased:
                if body.their_place in self.erased:
                    body.their_place = body.our_place
                kept.append(body)
        return kept, censored - self.erased

    def _was_erased(self, body: Body) -> bool:
        return body.base in self.erased or body.frame in self.erased_frames.get(body.theirs or "", ())

    def _find_aliases(self, bodies: list[Body]) -> None:
        pairs = Counter((body.theirs, body.ours) for body in bodies if body.theirs and body.ours)
        for (theirs, ours), _ in pairs.most_common():
            are_new = theirs not in self.ours and ours not in self.theirs and theirs not in self.erased
            are_free = theirs not in self.aliases and ours not in self.aliases.values()
            if are_new and are_free and self.theirs[theirs].only_frame == self.ours[ours].only_frame:
                self.aliases[theirs] = ours

    def _group(self, bodies: list[Body]) -> list[Tangle]:
        """Return the groups of tracks that share bodies, without those that only we have."""
        their_tracks = [self.our_key(track) for track in self.theirs if track not in self.erased]
        groups = {track: Tangle({track}) for track in (*their_tracks, *self.ours)}
        for body in bodies:
            linked = (body.base, body.our_place, body.their_place)
            first, *others = (groups[self.our_key(track)] for track in linked if track)
            first.bodies.append(body)
            for other in {id(other): other for other in others if other is not first}.values():
                first.tracks |= other.tracks
                first.bodies += other.bodies
                groups.update(dict.fromkeys(other.tracks, first))
        return list({id(groups[track]): groups[track] for track in their_tracks}.values())

    def _is_tangled(self, group: Tangle) -> bool:
        track, *others = group.tracks
        if others or track in self.aliases.values():
            return True
        if track not in self.ours:
            return False
        bodies_in_frame: dict[int, int] = defaultdict(int)
        for body in group.bodies:
            bodies_in_frame[body.frame] += 1
            if (
                bodies_in_frame[body.frame] > 1
                or not (body.our_place and body.their_place)
                or body.theirs in self.erased
            ):
                return True
        return self.ours[track].removed != self.theirs[track].removed
