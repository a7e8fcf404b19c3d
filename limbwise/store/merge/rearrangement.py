"""Merge a tangle of tracks body by body, so that labels follow a split, join or swap made in the other project.

An arrangement says which track each body is in, and which tracks are removed. If only one project changed it, that
one's is used. If both did, or if it leaves no place for what the other project labelled, a person chooses.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from limbwise.arrays import Box
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store.db.database import Database
from limbwise.store.db.history import StepWriter
from limbwise.store.merge.body_matching import Body
from limbwise.store.merge.differences import (
    ARRANGEMENT,
    Difference,
    Digests,
    Outcome,
    Owner,
    blank_digest,
    compare_three_ways,
)
from limbwise.store.merge.records import (
    ANATOMY,
    LABEL_KINDS,
    PERSON,
    RECORD_KINDS,
    REMOVED,
    Rows,
    hash_record,
    parse_record_key,
    read_records,
    write_record,
)
from limbwise.store.merge.snapshots import TrackRow, group_by_frame, read_extent
from limbwise.store.merge.tangles import Tangle, VideoTracks

_Poses = dict[int | None, dict[str, Rows]]
"""A track's things, by frame."""


@dataclass(eq=False)
class MergedBody:
    body: Body
    outcome: Outcome
    our_labels: int
    """How many of its labels we have made or changed since the base."""
    their_labels: int
    is_empty: bool
    """Whether nothing is left of its pose once merged."""


@dataclass
class Arrangement:
    places: dict[MergedBody, str] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)
    contested: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By a track's name: the frames in which the other project has another body that would belong there."""
    left_out: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    """By frame: how many of the other project's new labels have no place, or are in a removed track."""
    left_out_details: list[str] = field(default_factory=list)
    """Those who are removed, though the other project has said more about them, such as their anatomy."""


@dataclass
class Rearrangement:
    """How to merge one tangle."""

    title: str
    tracks: list[str]
    bodies: list[MergedBody]
    ours: Arrangement
    theirs: Arrangement
    takes_theirs: bool
    """Which arrangement is used, unless there is a `conflict` to answer."""
    conflict: Difference | None
    new_base: dict[tuple[str, str], bytes | None]
    """By their track and thing: the digests to note."""
    fingerprint: bytes
    """Of our tracks as they were compared."""

    @property
    def conflicts(self) -> list[Difference]:
        of_labels = [conflict for merged in self.bodies for conflict in merged.outcome.conflicts]
        return [self.conflict, *of_labels] if self.conflict else of_labels

    def chosen(self, take_theirs: Mapping[Difference, bool]) -> Arrangement:
        takes_theirs = take_theirs[self.conflict] if self.conflict else self.takes_theirs
        return self.theirs if takes_theirs else self.ours

    def count_labels(self, take_theirs: Mapping[Difference, bool]) -> int:
        """Return how many of their labels are taken into a track that is shown."""
        arrangement = self.chosen(take_theirs)
        shown = [merged for merged, track in arrangement.places.items() if track not in arrangement.removed]
        return sum(
            parse_record_key(taken.record)[0] in LABEL_KINDS for merged in shown for taken in merged.outcome.taken
        )

    def check_unedited(self, database: Database) -> None:
        if _fingerprint(_read_poses(database, track) for track in self.tracks) != self.fingerprint:
            raise LimbwiseError(f"{self.title} was edited since the comparison. Nothing was merged: merge again.")

    def apply(self, database: Database, writer: StepWriter, take_theirs: Mapping[Difference, bool]) -> None:
        """Write the merged poses. All the tracks must be in the project by now."""
        arrangement = self.chosen(take_theirs)
        old = {track: _read_poses(database, track) for track in self.tracks}
        new: dict[str, dict[str, Rows]] = {track: {} for track in self.tracks}
        for merged, track in arrangement.places.items():
            body, outcome = merged.body, merged.outcome
            if body.ours:
                new[track].update(old[body.ours][body.frame])
            chosen = [conflict for conflict in outcome.conflicts if take_theirs[conflict]]
            new[track].update({difference.record: difference.theirs for difference in (*outcome.taken, *chosen)})
        for track in self.tracks:
            number = _track_id(database, track) or 0
            before = {
                thing: rows for frame, pose in old[track].items() if frame is not None for thing, rows in pose.items()
            }
            for thing in dict.fromkeys([*before, *new[track]]):
                if before.get(thing, []) != (rows := new[track].get(thing, [])):
                    write_record(database, writer, number, thing, rows)
            write_record(database, writer, number, REMOVED, [(int(track in arrangement.removed),)])


class RearrangementPlanner:
    """Works out the `Rearrangement` of one tangle."""

    def __init__(self, video: Owner, tracks: VideoTracks, tangle: Tangle) -> None:
        self._video = video
        self._tracks = tracks
        self._bodies = sorted(tangle.bodies, key=lambda body: body.frame)
        self._our_rows = {key: tracks.ours[key] for key in sorted(tangle.tracks) if key in tracks.ours}
        self._their_rows = {
            tracks.our_key(key): row for key, row in tracks.theirs.items() if tracks.our_key(key) in tangle.tracks
        }
        self._keys = list(self._our_rows | self._their_rows)
        self._ours = {key: _read_poses(tracks.our_database, key) for key in self._keys}
        their_keys = {row.uuid for row in self._their_rows.values()}
        self._theirs = {
            key: _read_poses(tracks.their_database, key)
            for key in their_keys | {body.theirs for body in tangle.bodies if body.theirs}
        }
        self._base = {key: group_by_frame(tracks.base.digests(key, key in tracks.ours)) for key in their_keys}

    def plan(self) -> Rearrangement | None:
        """Return None if they have changed nothing in these tracks."""
        new_base = self._list_new_base()
        removed = [key for key, row in self._our_rows.items() if row.removed and key in self._their_rows]
        if not (new_base or any(self._has_new_details(key, is_theirs=True) for key in removed)):
            return None
        bodies = [self._merge_body(body) for body in self._bodies]
        ours = self._arrange(bodies, is_theirs=False)
        theirs = self._arrange(bodies, is_theirs=True)
        our_changes = self._describe_changes(is_theirs=False)
        their_changes = self._describe_changes(is_theirs=True)
        takes_theirs = bool(their_changes and not our_changes)
        # With no side's arrangement to prefer, two poses that are far apart must not displace each other unasked.
        candidates = [theirs if takes_theirs else ours] if our_changes or their_changes else [ours, theirs]
        loses_work = any(candidate.left_out or candidate.left_out_details for candidate in candidates)
        names = sorted({self._name(key, is_theirs=False) for key in self._keys})
        title = f"{' and '.join(names)} in {self._video.title}"
        conflict = None
        disputed = [body.frame for body in self._bodies if body.is_disputed]
        are_different = disputed or ours.removed != theirs.removed
        if (our_changes and their_changes and are_different) or loses_work:
            owner = Owner("video", self._video.uuid, title, self._video.uuid)
            our_text = _describe(our_changes, ours, "their")
            their_text = _describe(their_changes, theirs, "our")
            frame = min([*ours.left_out, *theirs.left_out] or disputed or [body.frame for body in self._bodies] or [0])
            our_row = our_text, frame, self._list_boxes(ours, frame, is_theirs=False)
            their_row = their_text, frame, self._list_boxes(theirs, frame, is_theirs=True)
            conflict = Difference(owner, ARRANGEMENT, [our_row], [their_row])
        fingerprint = _fingerprint(self._ours[key] for key in self._keys)
        return Rearrangement(title, self._keys, bodies, ours, theirs, takes_theirs, conflict, new_base, fingerprint)

    def _list_new_base(self) -> dict[tuple[str, str], bytes | None]:
        """Return what differs between the base and their tracks as they are now."""
        new = {(row.uuid, REMOVED): hash_record(REMOVED, [(int(row.removed),)]) for row in self._their_rows.values()}
        for row in self._their_rows.values():
            if row.removed:  # It may hold copies that a join left behind, which are no bodies.
                poses = (pose for frame, pose in self._theirs[row.uuid].items() if frame is not None)
                new.update(
                    {(row.uuid, thing): hash_record(thing, rows) for pose in poses for thing, rows in pose.items()}
                )
        for body in self._bodies:
            if body.theirs:
                # Nothing is noted of an erased person's track, so a body that they moved there is noted where it stays.
                track = body.our_place if body.theirs in self._tracks.erased else body.theirs
                pose = self._theirs[body.theirs][body.frame]
                new.update({(track or "", thing): hash_record(thing, rows) for thing, rows in pose.items()})
        old = {
            (track, thing): value
            for track, poses in self._base.items()
            for frame, pose in poses.items()
            for thing, value in pose.items()
            if frame is not None or thing == REMOVED
        }
        return {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}

    def _merge_body(self, body: Body) -> MergedBody:
        mine = self._ours[body.ours][body.frame] if body.ours else {}
        yours = self._theirs[body.theirs][body.frame] if body.theirs else {}
        base = self._base[body.base][body.frame] if body.base and body.in_base else {}
        track = body.our_place or body.their_place or self._tracks.our_key(body.base or "")
        owner = Owner("track", track, f"{self._name(track, is_theirs=False)} in {self._video.title}", self._video.uuid)
        outcome = compare_three_ways(owner, mine, yours, base, {})
        result = mine | {difference.record: difference.theirs for difference in outcome.taken}
        is_empty = not (any(result.values()) or outcome.conflicts)
        outcome.noted.clear()
        return MergedBody(body, outcome, _count_new_labels(mine, base), _count_new_labels(yours, base), is_empty)

    def _arrange(self, bodies: list[MergedBody], is_theirs: bool) -> Arrangement:
        own_rows, other_rows = (self._their_rows, self._our_rows) if is_theirs else (self._our_rows, self._their_rows)
        arrangement = Arrangement(removed={key for key, row in (other_rows | own_rows).items() if row.removed})
        occupied = set()
        # Where two bodies belong in one track, the one that this side has a pose of stays.
        for merged in sorted(bodies, key=lambda merged: not (merged.body.theirs if is_theirs else merged.body.ours)):
            body = merged.body
            if merged.is_empty:
                continue
            place, other_place = (body.their_place, body.our_place) if is_theirs else (body.our_place, body.their_place)
            if place and (place, body.frame) in occupied:
                arrangement.contested[self._name(place, is_theirs)].append(body.frame)
            elif place:
                occupied.add((place, body.frame))
                arrangement.places[merged] = place
            is_shown = merged in arrangement.places and place not in arrangement.removed
            was_shown = other_place in other_rows and not other_rows[other_place].removed
            labels = merged.our_labels if is_theirs else merged.their_labels
            if labels and was_shown and not is_shown:
                arrangement.left_out[body.frame] += labels
        for key in sorted(arrangement.removed & other_rows.keys()):
            if not other_rows[key].removed and self._has_new_details(key, is_theirs=not is_theirs):
                arrangement.left_out_details.append(other_rows[key].name)
        return arrangement

    def _has_new_details(self, key: str, is_theirs: bool) -> bool:
        """Say whether this side has changed the track's prostheses, who it is, or that person's anatomy."""
        tracks, their_key = self._tracks, self._their_rows[key].uuid
        if not (base := self._base[their_key][None]):
            return False
        database = tracks.their_database if is_theirs else tracks.our_database
        row = self._their_rows[key] if is_theirs else self._our_rows[key]
        details = self._theirs[their_key][None] if is_theirs else self._ours[key][None]
        ignored = {REMOVED} if key == their_key else {REMOVED, PERSON}  # Each side made its own person for it.
        if any(_differs(thing, rows, base) for thing, rows in details.items() if thing not in ignored):
            return True
        anatomy = read_records(database, "person", row.person_id).get(ANATOMY, [])
        return bool(anatomy) and _differs(ANATOMY, anatomy, tracks.base.digests(row.person_uuid or "", is_known=True))

    def _describe_changes(self, is_theirs: bool) -> list[str]:
        """Return a sentence for each way in which this side has rearranged the tracks since the base."""
        moved: dict[tuple[str | None, str], list[int]] = defaultdict(list)
        for body in self._bodies:
            place = body.their_place if is_theirs else body.our_place
            base = body.base and self._tracks.our_key(body.base)
            has_pose = body.theirs if is_theirs else body.ours
            if place and has_pose and (place != base if base else body.is_disputed):
                moved[base, place].append(body.frame)
        sentences = []
        for (base, place), frames in moved.items():
            who = f"the person who was {self._name(base, is_theirs)}" if base else "the person in question"
            sentences.append(f"In {_describe_frames(frames)}, {who} is {self._name(place, is_theirs)}.")
        for row in (self._their_rows if is_theirs else self._our_rows).values():
            their_row = self._their_rows.get(self._tracks.our_key(row.uuid))
            was_removed = bool(their_row and their_row.uuid in self._tracks.removed_in_base)
            if bool(row.removed) != was_removed:
                sentences.append(f"{row.name} is {'removed' if row.removed else 'brought back'}.")
        return sentences

    def _list_boxes(self, arrangement: Arrangement, frame: int, is_theirs: bool) -> list[tuple[str, Box]]:
        """Return the name and box of each person whom this arrangement would show in the frame."""
        tracks, boxes = self._tracks, []
        for merged, track in arrangement.places.items():
            body = merged.body
            if body.frame != frame or track in arrangement.removed:
                continue
            if body.theirs and (is_theirs or not body.ours):
                extent = read_extent(tracks.their_database, tracks.theirs, body.theirs, frame)
            else:
                extent = read_extent(tracks.our_database, tracks.ours, body.ours or "", frame)
            if extent:
                boxes.append((self._name(track, is_theirs), extent.box))
        return boxes

    def _name(self, key: str, is_theirs: bool) -> str:
        first, second = (self._their_rows, self._our_rows) if is_theirs else (self._our_rows, self._their_rows)
        row: TrackRow = first.get(key) or second[key]
        return row.name


def _describe(changes: list[str], arrangement: Arrangement, whose_labels: str) -> str:
    sentences = changes.copy() or ["Nobody is split, joined, swapped or removed."]
    for name, contested in arrangement.contested.items():
        sentences.append(f"In {_describe_frames(contested)}, {name} keeps this side's pose and not the other side's.")
    if arrangement.left_out:
        count = sum(arrangement.left_out.values())
        frames = _describe_frames(arrangement.left_out)
        sentences.append(f"Choosing this leaves out {format_count(count, 'label')} of {whose_labels}s, in {frames}.")
    for name in arrangement.left_out_details:
        sentences.append(
            f"Choosing this leaves out {whose_labels} changes to {name}'s anatomy, prostheses or identity."
        )
    if not (arrangement.left_out or arrangement.left_out_details):
        sentences.append(f"Choosing this keeps {whose_labels} new labels.")
    return " ".join(sentences)


def _describe_frames(frames: Iterable[int]) -> str:
    ordered = sorted(frames)
    return f"frame {ordered[0]}" if ordered[0] == ordered[-1] else f"frames {ordered[0]} to {ordered[-1]}"


def _count_new_labels(pose: dict[str, Rows], base: Digests) -> int:
    labels = (thing for thing in pose if RECORD_KINDS[parse_record_key(thing)[0]].disputable)
    return sum(_differs(thing, pose[thing], base) for thing in labels)


def _differs(thing: str, rows: Rows, base: Digests) -> bool:
    return hash_record(thing, rows) != base.get(thing, blank_digest(thing))


def _track_id(database: Database, track: str) -> int | None:
    number: int | None = database.value("SELECT id FROM track WHERE uuid = ?", [track])
    return number


def _read_poses(database: Database, track: str) -> _Poses:
    return group_by_frame(read_records(database, "track", _track_id(database, track)))


def _fingerprint(tracks: Iterable[_Poses]) -> bytes:
    hasher = hashlib.blake2b()
    for poses in tracks:
        for pose in poses.values():
            if pose:
                hasher.update(repr(pose).encode())
    return hasher.digest()
