"""Work out what merging another project would do, without changing either.

Each record is compared three ways: ours, theirs, and how it was when it last passed between the two. What only they
changed is taken. What both changed differently is a conflict, which a person must settle.
"""

import json
import re
from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from limbwise.errors import LimbwiseError
from limbwise.progress import Progress, format_count
from limbwise.store.db.database import Database
from limbwise.store.db.settings import read_setting, scene_cuts_setting
from limbwise.store.edits.erasure import make_tombstone
from limbwise.store.merge.base import MergeBase, is_base_of_another, read_copy_id
from limbwise.store.merge.differences import REMOVED_VIDEO, Difference, Differences, Digests, Owner, compare_three_ways
from limbwise.store.merge.rearrangement import Rearrangement
from limbwise.store.merge.rearrangement_planner import RearrangementPlanner
from limbwise.store.merge.records import (
    NAME,
    PERSON,
    REMOVED,
    Rows,
    hash_record,
    is_label,
    parse_record_frame,
    parse_record_key,
    read_records,
)
from limbwise.store.merge.snapshots import TrackRow, read_tracks
from limbwise.store.merge.tangles import VideoTracks
from limbwise.store.tables.erased_poses import ErasedPoses
from limbwise.store.tables.videos import candidate_paths
from limbwise.video.index import have_same_shapes

DEFAULT_NAME = re.compile(r"Person (\d{1,9})")
_SPLIT_OFF = " UNION ".join(
    f"SELECT past.track FROM step JOIN past_{table} AS past ON past.step = step.id "
    "WHERE step.track = ?1 AND NOT undone AND title LIKE 'Split %'"
    for table in ("point_label", "mask_label", "box_label", "point_proposal", "mask_proposal")
)
"""Selects the tracks that took part in a split of a given track, by the undo history."""


class TheirVideo(NamedTuple):
    """A video of the other project."""

    id: int
    name: str
    fingerprint: str
    frame_count: int
    frame_index: bytes
    path: Path
    cuts: list[int] | None


@dataclass
class MergePlan:
    """What merging would do."""

    name: str
    """The name of the other project's folder."""
    copy: str
    """The id under which the base of merges with that project is noted."""
    has_forked: bool = False
    milestone: bytes | None = None
    """For these two, see `MergeBase`."""
    videos: dict[str, TheirVideo] = field(default_factory=dict)
    """By their UUID."""
    names: dict[str, str] = field(default_factory=dict)
    """The people of both projects, by UUID."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Our UUID for each of their tracks and people that we have under another."""
    taken: Differences = field(default_factory=Differences)
    noted: Differences = field(default_factory=Differences)
    """They changed these, and ours stay: both came out the same, or they are only proposals."""
    rearrangements: list[Rearrangement] = field(default_factory=list)
    conflicts: list[Difference] = field(default_factory=list)
    """All of them, also those within `rearrangements`."""
    labels: int = 0
    """How many of those `taken` are labels."""
    answers: Mapping[Difference, bool] = field(default_factory=dict)
    """Once it is applied: whether theirs was taken, for each conflict."""

    def summary(self) -> str:
        if not (self.taken or self.conflicts or self.rearrangements):
            return f"{self.name} has nothing new."
        answers = dict.fromkeys(self.conflicts, False) | dict(self.answers)
        labels = self.labels + sum(rearrangement.count_labels(answers) for rearrangement in self.rearrangements)
        settled = format_count(len(self.conflicts), "conflict")
        return f"Merged {self.name}: {format_count(labels, 'label')} taken, {settled} settled."

    def find(self, database: Database, kind: str, key: str) -> int | None:
        """Return our id for their person, video or track. A video that both added is known by its fingerprint."""
        number: int | None = database.value(f"SELECT id FROM {kind} WHERE uuid = ?", [self.aliases.get(key, key)])
        if number is None and kind == "video":
            video = self.videos[key]
            candidates = database.rows(
                "SELECT id, frame_index FROM video WHERE fingerprint = ? AND frame_count = ? "
                "AND uuid NOT IN (SELECT value FROM json_each(?))",
                [video.fingerprint, video.frame_count, json.dumps(list(self.videos))],
            )
            number = next((ours for ours, index in candidates if have_same_shapes(index, video.frame_index)), None)
        return number


@dataclass(frozen=True)
class HandOutScope:
    """What leaves a project in a hand-out. Removed tracks never do."""

    videos: Sequence[int]
    person_fields: Collection[str]


class MergePlanner:
    """Compares two projects, and makes the `MergePlan`. Both must be in a transaction while it works."""

    def __init__(self, ours: Database, theirs: Database, erased_marks: set[str], scope: HandOutScope | None) -> None:
        self._ours = ours
        self._theirs = theirs
        self._erased_marks = erased_marks
        self._erased_poses = ErasedPoses(ours)
        self._scope = scope
        folder = theirs.path.parent
        copy = read_copy_id(theirs) or f"video {theirs.value('SELECT uuid FROM video ORDER BY id')}"
        if copy == read_copy_id(ours) or ours.path.samefile(theirs.path):
            raise LimbwiseError(f"{folder}: is this same project, or a plain copy of it. Use a hand-out instead.")
        if is_base_of_another(ours, theirs):
            raise LimbwiseError(
                f"{folder}: was handed out from another copy of this project, whose labels would be missed. "
                "Merge it back into the project that it came from, and then bring that project's work here."
            )
        self._base = MergeBase(ours, theirs, copy)
        self._merge = MergePlan(folder.name, copy, self._base.has_forked, None if scope else self._base.milestone())
        self._merge.names = dict(row for side in (theirs, ours) for row in side.rows("SELECT uuid, name FROM person"))
        self._people: dict[Owner, int] = {}

    def plan(self) -> Generator[Progress, None, MergePlan]:
        merge = self._merge
        merge.videos = self._read_their_videos()
        for done, key in enumerate(merge.videos):
            for fraction in self._compare_video(key):
                yield Progress("Comparing", done + fraction, len(merge.videos))
        for owner, number in self._people.items():
            self._compare_person(owner, number)
        return merge

    def _read_their_videos(self) -> dict[str, TheirVideo]:
        videos = {}
        for number, key, *details, relative, absolute in self._theirs.rows(
            "SELECT id, uuid, name, fingerprint, frame_count, frame_index, relative_path, absolute_path FROM video "
            "WHERE id NOT IN (SELECT video FROM removed_video)"
        ):
            if (self._scope is None or number in self._scope.videos) and make_tombstone(key) not in self._erased_marks:
                places = candidate_paths(self._theirs.path.parent, relative, absolute)
                path = next((path for path in places if path.exists()), places[-1])
                name, fingerprint, frame_count, frame_index = details
                cuts = self._read_their_cuts(number, frame_count)
                videos[key] = TheirVideo(number, name, fingerprint, frame_count, frame_index, path, cuts)
        return videos

    def _read_their_cuts(self, video: int, frame_count: int) -> list[int] | None:
        cuts = read_setting(self._theirs, scene_cuts_setting(video))
        are_frames = isinstance(cuts, list) and all(isinstance(cut, int) and 0 <= cut < frame_count for cut in cuts)
        return cuts if are_frames else None

    def _compare_video(self, key: str) -> Generator[float, None, None]:
        """Compare a video and its tracks, and yield the fraction of them that is done."""
        merge = self._merge
        video = merge.videos[key]
        owner = Owner("video", key, video.name, key)
        number = merge.find(self._ours, "video", key)
        work_before = merge.labels, len(merge.conflicts), len(merge.rearrangements)
        yield 0
        our_records = read_records(self._ours, "video", number)
        base = self._base.digests(key, is_known=True) if number else {}
        self._compare(owner, our_records, read_records(self._theirs, "video", video.id), base)

        their_rows = read_tracks(self._theirs, video.id)
        if self._scope:
            their_rows = {track: row for track, row in their_rows.items() if not row.removed}
        our_rows = read_tracks(self._ours, number)
        erased = self._find_erased(their_rows, our_rows)
        frames = {key: self._erased_poses.find_frames(number, self._theirs, row.id) for key, row in their_rows.items()}
        tracks = VideoTracks(self._ours, self._theirs, self._base, our_rows, their_rows, erased, frames)
        tangled = set()
        tangles = [] if self._scope else tracks.find_tangles()  # A new hand-out has nothing to be tangled with.
        for tangle in tangles:
            tangled |= tangle.tracks
            if rearrangement := RearrangementPlanner(owner, tracks, tangle).plan():
                merge.rearrangements.append(rearrangement)
                merge.conflicts += rearrangement.conflicts
        self._adopt_aliases(tracks)
        for done, (track, row) in enumerate(their_rows.items()):
            yield done / len(their_rows)
            if track not in tracks.erased:
                self._compare_track(owner, row, is_tangled=tracks.our_key(track) in tangled)

        has_new_work = work_before != (merge.labels, len(merge.conflicts), len(merge.rearrangements))
        if has_new_work and self._ours.value("SELECT time != 0 FROM removed_video WHERE video = ?", [number]):
            ours = [("The video is removed. Choosing this leaves out the work that they have done on it.",)]
            theirs = [("They have worked on the video. Choosing this brings it back.",)]
            merge.conflicts.append(Difference(owner, REMOVED_VIDEO, ours, theirs))

    def _find_erased(self, their_rows: dict[str, TrackRow], our_rows: dict[str, TrackRow]) -> set[str]:
        """Return their tracks of erased people, with the new tracks that their history shows were split off those."""
        pending = [
            row
            for row in their_rows.values()
            if self._erased_marks
            and self._erased_marks & {make_tombstone(row.uuid), make_tombstone(row.person_uuid or "")}
        ]
        by_id = {row.id: row for row in their_rows.values() if row.uuid not in our_rows}
        erased = set()
        while pending:
            row = pending.pop()
            erased.add(row.uuid)
            pending += [by_id.pop(track) for track in self._theirs.column(_SPLIT_OFF, [row.id]) if track in by_id]
        return erased

    def _adopt_aliases(self, tracks: VideoTracks) -> None:
        """Where both made a new track for one body, the new people that they made for it are one person too."""
        is_known = "SELECT 1 FROM person WHERE uuid = ?"
        for their_track, our_track in tracks.aliases.items():
            self._merge.aliases[their_track] = our_track
            theirs = tracks.theirs[their_track].person_uuid
            ours = tracks.ours[our_track].person_uuid
            if theirs and ours and not (self._ours.value(is_known, [theirs]) or self._theirs.value(is_known, [ours])):
                self._merge.aliases.setdefault(theirs, ours)

    def _compare_track(self, video: Owner, row: TrackRow, is_tangled: bool) -> None:
        owner = Owner("track", row.uuid, f"{row.name} in {video.title}", video.uuid, row.only_frame)
        our_records = read_records(self._ours, "track", self._merge.find(self._ours, "track", row.uuid))
        their_records = read_records(self._theirs, "track", row.id)
        base = self._base.digests(row.uuid, is_known=True) if our_records else {}
        if is_tangled:  # Its poses, and whether it is removed, are merged with the rest of its tangle.
            their_records = {
                record: rows
                for record, rows in their_records.items()
                if record != REMOVED and parse_record_frame(record) is None
            }
            base = {
                record: value
                for record, value in base.items()
                if record != REMOVED and parse_record_frame(record) is None
            }
        if row.person_id and row.person_uuid:
            their_records[PERSON] = [(self._merge.aliases.get(row.person_uuid, row.person_uuid),)]
            self._people[Owner("person", row.person_uuid, row.name)] = row.person_id
        self._compare(owner, our_records, their_records, base)

    def _compare_person(self, owner: Owner, number: int) -> None:
        our_records = read_records(self._ours, "person", self._merge.find(self._ours, "person", owner.uuid))
        their_records = read_records(self._theirs, "person", number)
        base = self._base.digests(owner.uuid, is_known=True) if our_records else {}
        if self._scope:
            their_records = {
                record: rows for record, rows in their_records.items() if not _is_private(record, self._scope)
            }
        if our_records:
            _prefer_chosen_name(our_records[NAME], their_records[NAME], base)
        self._compare(owner, our_records, their_records, base)

    def _compare(
        self, owner: Owner, our_records: dict[str, Rows], their_records: dict[str, Rows], base: Digests
    ) -> None:
        merge = self._merge
        outcome = compare_three_ways(owner, our_records, their_records, base, merge.names)
        merge.taken.put(owner, outcome.taken)
        merge.noted.put(owner, outcome.noted)
        merge.conflicts += outcome.conflicts
        merge.labels += sum(is_label(taken.record) for taken in outcome.taken)


def _is_private(record: str, scope: HandOutScope) -> bool:
    kind, key = parse_record_key(record)
    return kind == "person_field" and key[0] not in scope.person_fields


def _prefer_chosen_name(ours: Rows, theirs: Rows, base: Digests) -> None:
    """Adjust the base, so that a name that someone chose wins over a default one without a conflict."""
    they_renamed = hash_record(NAME, theirs) != base.get(NAME)
    if DEFAULT_NAME.fullmatch(theirs[0][0]) and NAME not in base:
        base[NAME] = hash_record(NAME, theirs)
    elif DEFAULT_NAME.fullmatch(ours[0][0]) and they_renamed:
        base[NAME] = hash_record(NAME, ours)
