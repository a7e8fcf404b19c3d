"""Work out how to merge one tangle of tracks, body by body, and whether a person must be asked who is who.

If only one project has rearranged the tracks, its arrangement is used. If both have, or if the arrangement leaves no
place for what the other project has labelled, that is a conflict.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter

from limbwise.arrays import Box
from limbwise.progress import format_count
from limbwise.store.db.database import Database
from limbwise.store.merge.body_matching import Body
from limbwise.store.merge.differences import ARRANGEMENT, Difference, Digests, Owner, blank_digest, compare_three_ways
from limbwise.store.merge.rearrangement import (
    Arrangement,
    MergedBody,
    Rearrangement,
    RecordsByFrame,
    hash_tracks,
    read_track_records,
)
from limbwise.store.merge.records import (
    ANATOMY,
    PERSON,
    RECORD_KINDS,
    REMOVED,
    Rows,
    hash_record,
    parse_record_key,
    read_records,
)
from limbwise.store.merge.snapshots import TrackRow, group_by_frame, read_extent
from limbwise.store.merge.tangles import Tangle, VideoTracks


@dataclass
class _Side:
    """One project's view of the tangle."""

    possessive: str
    """Either "our" or "their"."""
    database: Database
    video_tracks: dict[str, TrackRow]
    """All of the video's tracks, by this side's UUIDs."""
    tracks: dict[str, TrackRow]
    """The tangle's tracks, by our UUIDs wherever we have one."""
    records: dict[str, RecordsByFrame]
    """By this side's UUIDs."""
    track_of: Callable[[Body], str | None]
    place_of: Callable[[Body], str | None]
    count_new_labels: Callable[[MergedBody], int]

    def read_pose(self, body: Body) -> dict[str, Rows]:
        track = self.track_of(body)
        return self.records[track][body.frame] if track else {}


class RearrangementPlanner:
    """Works out the `Rearrangement` of one tangle."""

    def __init__(self, video: Owner, tracks: VideoTracks, tangle: Tangle) -> None:
        self._video = video
        self._video_tracks = tracks
        self._bodies = sorted(tangle.bodies, key=lambda body: body.frame)
        our_tracks = {key: tracks.ours[key] for key in sorted(tangle.tracks) if key in tracks.ours}
        their_tracks = {
            tracks.our_key(key): row for key, row in tracks.theirs.items() if tracks.our_key(key) in tangle.tracks
        }
        self._keys = list(our_tracks | their_tracks)
        their_uuids = {row.uuid for row in their_tracks.values()}
        # They may have moved a body into the track of someone whom we erased, which is in no tangle.
        their_holders = their_uuids | {body.theirs for body in tangle.bodies if body.theirs}
        self._ours = _Side(
            possessive="our",
            database=tracks.our_database,
            video_tracks=tracks.ours,
            tracks=our_tracks,
            records={key: read_track_records(tracks.our_database, key) for key in self._keys},
            track_of=attrgetter("ours"),
            place_of=attrgetter("our_place"),
            count_new_labels=attrgetter("our_labels"),
        )
        self._theirs = _Side(
            possessive="their",
            database=tracks.their_database,
            video_tracks=tracks.theirs,
            tracks=their_tracks,
            records={key: read_track_records(tracks.their_database, key) for key in their_holders},
            track_of=attrgetter("theirs"),
            place_of=attrgetter("their_place"),
            count_new_labels=attrgetter("their_labels"),
        )
        self._base = {key: group_by_frame(tracks.base.digests(key, is_known=key in tracks.ours)) for key in their_uuids}

    def plan(self) -> Rearrangement | None:
        """Return None if they have changed nothing in these tracks."""
        new_base = self._list_new_base()
        removed = [key for key, row in self._ours.tracks.items() if row.removed and key in self._theirs.tracks]
        if not (new_base or any(self._has_new_details(key, self._theirs) for key in removed)):
            return None
        bodies = [self._merge_body(body) for body in self._bodies]
        ours = self._arrange(bodies, self._ours)
        theirs = self._arrange(bodies, self._theirs)
        names = sorted({self._name(key, self._ours) for key in self._keys})
        title = f"{' and '.join(names)} in {self._video.title}"
        return Rearrangement(
            title=title,
            tracks=self._keys,
            bodies=bodies,
            ours=ours,
            theirs=theirs,
            takes_theirs=bool(theirs.changes and not ours.changes),
            conflict=self._make_conflict(title, ours, theirs) if self._must_ask(ours, theirs) else None,
            new_base=new_base,
            fingerprint=hash_tracks(self._ours.records[key] for key in self._keys),
        )

    def _must_ask(self, ours: Arrangement, theirs: Arrangement) -> bool:
        if ours.changes and theirs.changes:
            are_different = ours.removed != theirs.removed or any(body.is_disputed for body in self._bodies)
            return are_different or ours.loses_work
        if ours.changes:
            return ours.loses_work
        if theirs.changes:
            return theirs.loses_work
        # Neither is to be preferred, so two poses that are far apart must not displace each other unasked.
        return ours.loses_work or theirs.loses_work

    def _make_conflict(self, title: str, ours: Arrangement, theirs: Arrangement) -> Difference:
        disputed_frames = [body.frame for body in self._bodies if body.is_disputed]
        all_frames = [body.frame for body in self._bodies]
        shown_frame = min([*ours.left_out, *theirs.left_out] or disputed_frames or all_frames, default=0)
        our_row = _describe(ours, self._theirs), shown_frame, self._list_boxes(ours, shown_frame, self._ours)
        their_row = _describe(theirs, self._ours), shown_frame, self._list_boxes(theirs, shown_frame, self._theirs)
        return Difference(
            Owner("video", self._video.uuid, title, self._video.uuid), ARRANGEMENT, [our_row], [their_row]
        )

    def _list_new_base(self) -> dict[tuple[str, str], bytes | None]:
        """Return the digests, by their track and record, in which their tracks now differ from the base."""
        new: dict[tuple[str, str], bytes | None] = {}

        def add_pose(track: str, pose: dict[str, Rows]) -> None:
            new.update({(track, record): hash_record(record, rows) for record, rows in pose.items()})

        for row in self._theirs.tracks.values():
            new[row.uuid, REMOVED] = hash_record(REMOVED, [(int(row.removed),)])
            if row.removed:  # It may hold copies that a join left behind, which are not among the bodies.
                for frame, pose in self._theirs.records[row.uuid].items():
                    if frame is not None:
                        add_pose(row.uuid, pose)
        for body in self._bodies:
            # Nothing is noted of an erased person's track, so a body that they moved there is noted where it stays.
            track = body.our_place if body.theirs in self._video_tracks.erased else body.theirs
            if track:
                add_pose(track, self._theirs.read_pose(body))
        old = {
            (track, record): digest
            for track, poses in self._base.items()
            for frame, pose in poses.items()
            for record, digest in pose.items()
            if frame is not None or record == REMOVED
        }
        return {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}

    def _merge_body(self, body: Body) -> MergedBody:
        our_pose = self._ours.read_pose(body)
        their_pose = self._theirs.read_pose(body)
        base = self._base[body.base][body.frame] if body.base and body.in_base else {}
        track = body.our_place or body.their_place or self._video_tracks.our_key(body.base or "")
        owner = Owner("track", track, f"{self._name(track, self._ours)} in {self._video.title}", self._video.uuid)
        outcome = compare_three_ways(owner, our_pose, their_pose, base, {})
        merged_pose = our_pose | {difference.record: difference.theirs for difference in outcome.taken}
        return MergedBody(
            body=body,
            taken=outcome.taken,
            conflicts=outcome.conflicts,
            our_labels=_count_new_labels(our_pose, base),
            their_labels=_count_new_labels(their_pose, base),
            is_empty=not (any(merged_pose.values()) or outcome.conflicts),
        )

    def _arrange(self, bodies: list[MergedBody], side: _Side) -> Arrangement:
        """Put the merged bodies into the tracks in which this side has them, and note what finds no place."""
        other = self._opposite(side)
        removed = {key for key, row in (other.tracks | side.tracks).items() if row.removed}
        arrangement = Arrangement(self._describe_changes(side), removed)
        occupied = set()
        # Where two bodies belong in one track, the one that this side has a pose of stays.
        for merged in sorted(bodies, key=lambda merged: side.track_of(merged.body) is None):
            if merged.is_empty:
                continue
            frame = merged.body.frame
            place = side.place_of(merged.body)
            if place and (place, frame) in occupied:
                arrangement.contested[self._name(place, side)].append(frame)
            elif place:
                occupied.add((place, frame))
                arrangement.places[merged] = place
            is_shown = merged in arrangement.places and place not in removed
            other_track = other.tracks.get(other.place_of(merged.body) or "")
            was_shown = other_track and not other_track.removed
            if was_shown and not is_shown and other.count_new_labels(merged):
                arrangement.left_out[frame] += other.count_new_labels(merged)
        for key in sorted(removed & other.tracks.keys()):
            if not other.tracks[key].removed and self._has_new_details(key, other):
                arrangement.left_out_details.append(other.tracks[key].name)
        return arrangement

    def _has_new_details(self, key: str, side: _Side) -> bool:
        """Say whether this side has changed the track's prostheses, who it is, or that person's anatomy."""
        their_uuid = self._theirs.tracks[key].uuid
        base = self._base[their_uuid][None]
        if not base:
            return False
        row = side.tracks[key]
        # Where both made the track, each also made its own person for it.
        ignored = {REMOVED} if key == their_uuid else {REMOVED, PERSON}
        details = side.records[row.uuid][None]
        if any(_differs(record, rows, base) for record, rows in details.items() if record not in ignored):
            return True
        anatomy = read_records(side.database, "person", row.person_id).get(ANATOMY)
        person_base = self._video_tracks.base.digests(row.person_uuid or "", is_known=True)
        return anatomy is not None and _differs(ANATOMY, anatomy, person_base)

    def _describe_changes(self, side: _Side) -> list[str]:
        """Return a sentence for each way in which this side has rearranged the tracks since the base."""
        our_key = self._video_tracks.our_key
        moves: dict[tuple[str | None, str], list[int]] = defaultdict(list)
        for body in self._bodies:
            place = side.place_of(body)
            base = body.base and our_key(body.base)
            has_moved = place != base if base else body.is_disputed
            if place and side.track_of(body) and has_moved:
                moves[base, place].append(body.frame)
        sentences = []
        for (base, place), frames in moves.items():
            who = f"the person who was {self._name(base, side)}" if base else "the person in question"
            sentences.append(f"In {_describe_frames(frames)}, {who} is {self._name(place, side)}.")
        removed_in_base = {our_key(track) for track in self._video_tracks.removed_in_base}
        for key, row in side.tracks.items():
            if bool(row.removed) != (key in removed_in_base):
                sentences.append(f"{row.name} is {'removed' if row.removed else 'brought back'}.")
        return sentences

    def _list_boxes(self, arrangement: Arrangement, frame: int, side: _Side) -> list[tuple[str, Box]]:
        """Return the name and box of each person whom this side's arrangement would show in the frame."""
        boxes = []
        for merged, track in arrangement.places.items():
            if merged.body.frame != frame or track in arrangement.removed:
                continue
            holder = side if side.track_of(merged.body) else self._opposite(side)
            if extent := read_extent(holder.database, holder.video_tracks, holder.track_of(merged.body) or "", frame):
                boxes.append((self._name(track, side), extent.box))
        return boxes

    def _opposite(self, side: _Side) -> _Side:
        return self._theirs if side is self._ours else self._ours

    def _name(self, key: str, side: _Side) -> str:
        """Return what this side calls a track's person or, if it lacks the track, what the other side does."""
        return (side.tracks.get(key) or self._opposite(side).tracks[key]).name


def _describe(arrangement: Arrangement, other: _Side) -> str:
    """Say what an arrangement is, and what choosing it would cost the other side."""
    whose = other.possessive
    sentences = arrangement.changes.copy() or ["Nobody is split, joined, swapped or removed."]
    for name, frames in arrangement.contested.items():
        sentences.append(f"In {_describe_frames(frames)}, {name} keeps this side's pose and not the other side's.")
    if arrangement.left_out:
        labels = format_count(sum(arrangement.left_out.values()), "label")
        sentences.append(f"Choosing this leaves out {labels} of {whose}s, in {_describe_frames(arrangement.left_out)}.")
    for name in arrangement.left_out_details:
        sentences.append(f"Choosing this leaves out {whose} changes to {name}'s anatomy, prostheses or identity.")
    if not arrangement.loses_work:
        sentences.append(f"Choosing this keeps {whose} new labels.")
    return " ".join(sentences)


def _describe_frames(frames: Iterable[int]) -> str:
    ordered = sorted(frames)
    return f"frame {ordered[0]}" if ordered[0] == ordered[-1] else f"frames {ordered[0]} to {ordered[-1]}"


def _count_new_labels(pose: dict[str, Rows], base: Digests) -> int:
    labels = (record for record in pose if RECORD_KINDS[parse_record_key(record)[0]].disputable)
    return sum(_differs(record, pose[record], base) for record in labels)


def _differs(record: str, rows: Rows, base: Digests) -> bool:
    return hash_record(record, rows) != base.get(record, blank_digest(record))
