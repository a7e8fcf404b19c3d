"""Hand videos out as a project of their own, and merge such a project back."""

import uuid
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence

from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.db.settings import read_setting, scene_cuts_setting, write_setting
from limbwise.store.edits.erasure import Erasure
from limbwise.store.merge.base import COPY_SETTING, MILESTONE_KEY, SOURCE_SETTING, read_copy_id
from limbwise.store.merge.differences import REMOVED_VIDEO, Difference, Owner
from limbwise.store.merge.plan import DEFAULT_NAME, HandOutScope, MergePlan, MergePlanner
from limbwise.store.merge.records import ANATOMY, NAME, hash_record, parse_record_key, read_records, write_record
from limbwise.store.tables.people import default_name
from limbwise.store.tables.shared_fields import SharedFields
from limbwise.store.tables.videos import drop_local_paths, insert_hidden, is_hidden


class Team:
    """Makes hand-outs, and merges other projects into this one. A merge is first compared, and then applied."""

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
            write_setting(self._database, COPY_SETTING, merge.copy)
            write_setting(self._database, SOURCE_SETTING, read_copy_id(source._database))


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
        merge = self._merge
        for rearrangement in merge.rearrangements:
            rearrangement.check_unedited(self._database)
        if merge.has_forked:
            noted = self._database.rows("SELECT * FROM common WHERE copy = ?", [merge.copy])
            self._writer.replace("common", noted, [])
        for key in merge.videos:
            self._add_video(key)
        self._restore_videos()
        self._write_owners()
        for rearrangement in merge.rearrangements:
            rearrangement.apply(self._database, self._writer, self._answers)
            for (track, record), digest in rearrangement.new_base.items():
                self._note(track, record, digest)
        if merge.milestone and (merge.taken or merge.noted or merge.conflicts or merge.rearrangements):
            self._note(*MILESTONE_KEY, merge.milestone)

    def _note(self, owner: str, record: str, digest: bytes | None) -> None:
        self._writer.put("common", self._merge.copy, owner, record, digest)

    def _restore_videos(self) -> None:
        for conflict in self._merge.conflicts:
            if conflict.record == REMOVED_VIDEO and self._answers[conflict]:
                self._writer.delete("removed_video", self._merge.find(self._database, "video", conflict.owner.uuid))

    def _write_owners(self) -> None:
        """Write the people, the videos' records, and all of the tracks' that is not part of a rearrangement."""
        merge = self._merge
        in_tangles = {conflict for rearrangement in merge.rearrangements for conflict in rearrangement.conflicts}
        conflicts = defaultdict(list)
        for conflict in merge.conflicts:
            if conflict.record != REMOVED_VIDEO and conflict not in in_tangles:
                conflicts[conflict.owner].append(conflict)
        owners = dict.fromkeys([*merge.taken.owners, *conflicts, *merge.noted.owners])
        for owner in sorted(owners, key=lambda owner: owner.kind != "person"):  # Tracks refer to people.
            taken = merge.taken.for_owner(owner)
            self._take(owner, taken, conflicts[owner])
            for change in (*taken, *conflicts[owner], *merge.noted.for_owner(owner)):
                self._note(owner.uuid, change.record, hash_record(change.record, change.theirs))

    def _add_video(self, key: str) -> None:
        theirs = self._merge.videos[key]
        video = self._merge.find(self._database, "video", key)
        if video is None:
            row = key, theirs.name, theirs.fingerprint, theirs.frame_count, theirs.frame_index
            video = insert_hidden(self._database, row, theirs.path)
        if is_hidden(self._database, video):
            self._writer.delete("removed_video", video)
        if theirs.cuts is not None and read_setting(self._database, scene_cuts_setting(video)) is None:
            write_setting(self._database, scene_cuts_setting(video), theirs.cuts)

    def _take(self, owner: Owner, taken: list[Difference], conflicts: list[Difference]) -> None:
        taken = [*taken, *(conflict for conflict in conflicts if self._answers[conflict])]
        if not taken:
            return
        number = self._merge.find(self._database, owner.kind, owner.uuid)
        records = read_records(self._database, owner.kind, number)
        if any(records.get(change.record, []) != change.ours for change in taken):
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
            name = default_name(number)
        self._database.execute("INSERT INTO person (id, uuid, name) VALUES (?, ?, ?)", [number, owner.uuid, name])
        return number

    def _insert_track(self, owner: Owner) -> int:
        row = [owner.uuid, self._merge.find(self._database, "video", owner.video or ""), owner.only_frame]
        sql = "INSERT INTO track (uuid, video, only_frame) VALUES (?, ?, ?)"
        return self._database.execute(sql, row).lastrowid or 0
