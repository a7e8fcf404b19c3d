"""Hand videos out as a project of their own, and merge such a project back."""

import json
import uuid
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence

from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.edits.erasure import Erasure
from limbwise.store.merge.base import MILESTONE_KEY
from limbwise.store.merge.differences import REMOVED_VIDEO, Difference, Owner
from limbwise.store.merge.plan import DEFAULT_NAME, HandOutScope, MergePlan, MergePlanner
from limbwise.store.merge.records import ANATOMY, NAME, hash_record, parse_record_key, read_records, write_record
from limbwise.store.tables.shared_fields import SharedFields
from limbwise.store.tables.videos import drop_local_paths, insert_hidden


class Team:
    def __init__(self, database: Database, history: History, erasure: Erasure) -> None:
        self._database = database
        self._history = history
        self._erasure = erasure

    def compare(self, other: "Team", scope: HandOutScope | None = None) -> Generator[Progress, None, MergePlan]:
        """Work out how to bring in the other project, or only a part of it."""
        with self._database.transaction(), other._database.transaction():
            return (yield from MergePlanner(self._database, other._database, self._erasure.tombstones(), scope).plan())

    def apply(self, merge: MergePlan, take_theirs: Mapping[Difference, bool]) -> None:
        """Carry a merge out, as one step. Every conflict needs its answer."""
        if unsettled := len(set(merge.conflicts) - take_theirs.keys()):
            raise LimbwiseError(f"{unsettled} of the conflicts are not settled yet.")
        with self._history.edit(Step(f"Merge {merge.name}")) as writer:
            _MergeWriter(self._database, writer, merge, take_theirs).write()
        merge.answers = take_theirs

    def fill_from(self, source: "Team", videos: Sequence[int]) -> Generator[Progress, None, None]:
        """Make this new, empty project a hand-out of those videos, with their people, labels and proposals."""
        shared_fields = SharedFields(source._database).shared_names()
        merge = yield from self.compare(source, HandOutScope(videos, shared_fields))
        merge.copy = str(uuid.uuid4())
        yield Progress("Writing the project")
        self._database.execute("PRAGMA secure_delete = ON")
        with self._database.transaction():
            self.apply(merge, {})
            self._database.execute("DELETE FROM step")
            drop_local_paths(self._database)
            SharedFields(self._database).set_shared_names(shared_fields)
            self._database.execute("INSERT INTO setting VALUES ('copy', ?)", [json.dumps(merge.copy)])


class _MergeWriter:
    """Writes one merge, and notes the base for the next."""

    def __init__(
        self, database: Database, writer: StepWriter, merge: MergePlan, answers: Mapping[Difference, bool]
    ) -> None:
        self._database = database
        self._writer = writer
        self._merge = merge
        self._answers = answers

    def write(self) -> None:
        merge, writer = self._merge, self._writer
        for rearrangement in merge.rearrangements:
            rearrangement.check_unedited(self._database)
        if merge.has_forked:
            writer.replace("common", self._database.rows("SELECT * FROM common WHERE copy = ?", [merge.copy]), [])
        for key in merge.videos:
            self._add_video(key)

        in_tangles = {conflict for rearrangement in merge.rearrangements for conflict in rearrangement.conflicts}
        conflicts = defaultdict(list)
        for conflict in merge.conflicts:
            if conflict.record == REMOVED_VIDEO:
                if self._answers[conflict]:
                    writer.delete("removed_video", merge.find(self._database, "video", conflict.owner.uuid))
            elif conflict not in in_tangles:
                conflicts[conflict.owner].append(conflict)
        owners = dict.fromkeys([*merge.taken.owners, *conflicts, *merge.noted.owners])
        for owner in sorted(owners, key=lambda owner: owner.kind != "person"):  # Tracks refer to people.
            taken = merge.taken.for_owner(owner)
            self._take(owner, taken, conflicts[owner])
            for change in (*taken, *conflicts[owner], *merge.noted.for_owner(owner)):
                writer.put("common", merge.copy, owner.uuid, change.record, hash_record(change.record, change.theirs))

        for rearrangement in merge.rearrangements:
            rearrangement.apply(self._database, writer, self._answers)
            for (track, thing), value in rearrangement.new_base.items():
                writer.put("common", merge.copy, track, thing, value)
        if merge.milestone and (owners or merge.rearrangements):
            writer.put("common", merge.copy, *MILESTONE_KEY, merge.milestone)

    def _add_video(self, key: str) -> None:
        theirs = self._merge.videos[key]
        video = self._merge.find(self._database, "video", key)
        if video is None:
            row = key, theirs.name, theirs.fingerprint, theirs.frame_count, theirs.frame_index
            video = insert_hidden(self._database, row, theirs.path)
        if self._database.value("SELECT time = 0 FROM removed_video WHERE video = ?", [video]):
            self._writer.delete("removed_video", video)
        if theirs.cuts is not None:
            setting = [f"cuts in {video}", json.dumps(theirs.cuts)]
            self._database.execute("INSERT OR IGNORE INTO setting VALUES (?, ?)", setting)

    def _take(self, owner: Owner, taken: list[Difference], conflicts: list[Difference]) -> None:
        taken = [*taken, *(conflict for conflict in conflicts if self._answers[conflict])]
        if not taken:
            return
        number = self._merge.find(self._database, owner.kind, owner.uuid)
        things = read_records(self._database, owner.kind, number)
        if any(things.get(change.record, []) != change.ours for change in taken):
            raise LimbwiseError(f"{owner.title} was edited since the comparison. Nothing was merged: merge again.")
        if number is None and owner.kind == "person":
            number = self._insert_person(owner)
            taken = [change for change in taken if change.record != NAME]
        number = number or self._insert_track(owner)
        # A sign-off is of one anatomy, so it neither comes nor stays with the other.
        keeps_anatomy = any(conflict.record == ANATOMY and not self._answers[conflict] for conflict in conflicts)
        for change in sorted(taken, key=lambda change: change.record != ANATOMY):
            if change.record == ANATOMY:
                sign_offs = self._database.rows("SELECT * FROM confirmation WHERE person = ?", [number])
                self._writer.replace("confirmation", sign_offs, [])
            if parse_record_key(change.record)[0] != "confirmation" or not keeps_anatomy:
                write_record(self._database, self._writer, number, change.record, change.theirs)

    def _insert_person(self, owner: Owner) -> int:
        """Both projects number their new people, so a default name that is in use here gets a new number."""
        name = owner.title
        default = DEFAULT_NAME.fullmatch(name)
        number = self._database.free_id("person", int(default[1]) if default else None)
        if default and self._database.value("SELECT 1 FROM person WHERE name = ?", [name]):
            name = f"Person {number}"
        self._database.execute("INSERT INTO person (id, uuid, name) VALUES (?, ?, ?)", [number, owner.uuid, name])
        return number

    def _insert_track(self, owner: Owner) -> int:
        row = [owner.uuid, self._merge.find(self._database, "video", owner.video or ""), owner.only_frame]
        return (
            self._database.execute("INSERT INTO track (uuid, video, only_frame) VALUES (?, ?, ?)", row).lastrowid or 0
        )
