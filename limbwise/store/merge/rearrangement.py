"""The merge of one tangle of tracks, in which labels follow a split, join or swap made in the other project."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import StepWriter
from limbwise.store.merge.body_matching import Body
from limbwise.store.merge.differences import Difference
from limbwise.store.merge.records import REMOVED, Rows, is_label, read_records, write_record
from limbwise.store.merge.snapshots import group_by_frame

RecordsByFrame = dict[int | None, dict[str, Rows]]
"""A track's records. Those of the whole track come under None."""


@dataclass(eq=False)
class MergedBody:
    """One body's pose, compared three ways whichever tracks hold it."""

    body: Body
    taken: list[Difference]
    conflicts: list[Difference]
    our_labels: int
    """How many of its labels we have made or changed since the base."""
    their_labels: int
    is_empty: bool
    """Whether nothing is left of its pose once it is merged."""


@dataclass
class Arrangement:
    """Which track each body is in, and which tracks are removed, as one of the two projects has it."""

    changes: list[str]
    """A sentence for each way in which it differs from the base."""
    removed: set[str]
    places: dict[MergedBody, str] = field(default_factory=dict)
    contested: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By a person's name: the frames in which the other project has another body that would belong in their track."""
    left_out: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    """By frame: how many of the other project's new labels have no place, or are in a removed track."""
    left_out_details: list[str] = field(default_factory=list)
    """Those who are removed, though the other project has said more about them, such as their anatomy."""

    @property
    def loses_work(self) -> bool:
        return bool(self.left_out or self.left_out_details)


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
    """By their track and record: the digests to note."""
    fingerprint: bytes
    """A hash of our tracks as they were compared."""

    @property
    def conflicts(self) -> list[Difference]:
        of_labels = [conflict for merged in self.bodies for conflict in merged.conflicts]
        return [self.conflict, *of_labels] if self.conflict else of_labels

    def count_labels(self, take_theirs: Mapping[Difference, bool]) -> int:
        """Return how many of their labels are taken into a track that is shown."""
        arrangement = self._choose(take_theirs)
        shown = [merged for merged, track in arrangement.places.items() if track not in arrangement.removed]
        return sum(is_label(taken.record) for merged in shown for taken in merged.taken)

    def check_unedited(self, database: Database) -> None:
        if hash_tracks(read_track_records(database, track) for track in self.tracks) != self.fingerprint:
            raise LimbwiseError(f"{self.title} was edited since the comparison. Nothing was merged: merge again.")

    def apply(self, database: Database, writer: StepWriter, take_theirs: Mapping[Difference, bool]) -> None:
        """Write the merged poses. All the tracks must be in the project by now."""
        arrangement = self._choose(take_theirs)
        old = {track: read_track_records(database, track) for track in self.tracks}
        new: dict[str, dict[str, Rows]] = {track: {} for track in self.tracks}
        for merged, track in arrangement.places.items():
            if merged.body.ours:
                new[track].update(old[merged.body.ours][merged.body.frame])
            chosen = [conflict for conflict in merged.conflicts if take_theirs[conflict]]
            new[track].update({difference.record: difference.theirs for difference in (*merged.taken, *chosen)})
        for track in self.tracks:
            track_id = _find_track(database, track) or 0
            old_poses = (pose for frame, pose in old[track].items() if frame is not None)
            before = {record: rows for pose in old_poses for record, rows in pose.items()}
            for record in before | new[track]:
                rows = new[track].get(record, [])
                if rows != before.get(record, []):
                    write_record(database, writer, track_id, record, rows)
            write_record(database, writer, track_id, REMOVED, [(int(track in arrangement.removed),)])

    def _choose(self, take_theirs: Mapping[Difference, bool]) -> Arrangement:
        takes_theirs = take_theirs[self.conflict] if self.conflict else self.takes_theirs
        return self.theirs if takes_theirs else self.ours


def read_track_records(database: Database, track: str) -> RecordsByFrame:
    """Return the records of the track with this UUID, or none if the project lacks it."""
    return group_by_frame(read_records(database, "track", _find_track(database, track)))


def hash_tracks(tracks: Iterable[RecordsByFrame]) -> bytes:
    hasher = hashlib.blake2b()
    for poses in tracks:
        for pose in poses.values():
            if pose:
                hasher.update(repr(pose).encode())
    return hasher.digest()


def _find_track(database: Database, track: str) -> int | None:
    track_id: int | None = database.value("SELECT id FROM track WHERE uuid = ?", [track])
    return track_id
