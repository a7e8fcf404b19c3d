"""Erase a person for good. The history and the backups hold them too, so both go."""

import hashlib
import json
import shutil
from dataclasses import dataclass, replace
from typing import Any

from limbwise.annotation.files import writing
from limbwise.annotation.pose import Person
from limbwise.annotation.store import backups
from limbwise.annotation.store.database import Database
from limbwise.annotation.store.folder import BACKUPS
from limbwise.annotation.store.history import TABLES
from limbwise.annotation.store.people import IN_USE
from limbwise.annotation.store.videos import Videos
from limbwise.annotation.video.index import FolderIndex, pack
from limbwise.errors import LimbwiseError

_ERASED, _UNFINISHED = "erased", "erasing"
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Reach:
    """The videos that a person is in, or was removed from."""

    alone: list[int]
    """Nobody else is labelled in these, so they leave the project."""
    shared: list[int]


class Erasure:
    def __init__(self, database: Database, videos: Videos) -> None:
        self._database, self._videos = database, videos

    def marks(self) -> set[str]:
        """Return the `mark` of each person, track and video that was erased. No merge or import brings them back."""
        return set(json.loads(self._database.value("SELECT value FROM setting WHERE name = ?", [_ERASED]) or "[]"))

    def reach(self, person: Person) -> Reach:
        theirs = self._column("SELECT DISTINCT video FROM track WHERE person = ?", person.id)
        others = self._column(f"SELECT DISTINCT video FROM track WHERE person IS NOT ? AND {IN_USE}", person.id)
        return Reach([video for video in theirs if video not in others], [video for video in theirs if video in others])

    def erase(self, person: Person) -> None:
        execute = self._database.execute
        with self._database.transaction():
            reach = self.reach(person)
            alone, videos = json.dumps(reach.alone), json.dumps(reach.alone + reach.shared)
            execute("DELETE FROM step")
            # A track that was removed, or joined to theirs, may be of them too. With no history, it is of no use.
            sql = f"SELECT id FROM track WHERE person = ? OR (video {_AMONG} AND NOT ({IN_USE}))"
            keys = self._delete("track", self._column(sql, person.id, videos)) + self._delete("person", [person.id])
            keys += self._column(f"SELECT uuid FROM video WHERE id {_AMONG}", alone)
            for video in reach.alone:
                self._blank(video)
            execute(f"DELETE FROM common WHERE owner {_AMONG}", [json.dumps(keys)])
            for name, value in ((_ERASED, sorted(self.marks().union(map(mark, keys)))), (_UNFINISHED, True)):
                execute("REPLACE INTO setting VALUES (?, ?)", [name, json.dumps(value)])
        self.finish()

    def finish(self) -> None:
        """Deleted rows stay in the file until it is written afresh. After a crash, this runs on the next opening."""
        database, folder = self._database, self._database.path.parent
        if not database.value("SELECT 1 FROM setting WHERE name = ?", [_UNFINISHED]):
            return
        with writing(folder / BACKUPS):
            for copies in (folder / BACKUPS, folder / "models" / "unfinished"):
                if copies.exists():
                    shutil.rmtree(copies)
            for partial in folder.glob(".limbwise-*.partial"):
                partial.unlink()
        database.execute("VACUUM")
        if not database.empty_log():
            raise LimbwiseError(
                f"{folder}: another program is reading it, so traces of the erased person are still in its files. "
                "Close that, and open the project again."
            )
        database.execute("DELETE FROM setting WHERE name = ?", [_UNFINISHED])
        backups.make(folder)

    def _delete(self, owner: str, numbers: list[int]) -> list[str]:
        """Delete these tracks or people with all that is theirs, and return their UUIDs."""
        keys = self._column(f"SELECT uuid FROM {owner} WHERE id {_AMONG}", listed := json.dumps(numbers))
        for table in self._referring_to(owner):
            self._database.execute(f"DELETE FROM {table} WHERE {owner} {_AMONG}", [listed])
        self._database.execute(f"DELETE FROM {owner} WHERE id {_AMONG}", [listed])
        return keys

    def _blank(self, video: int) -> None:
        """Its names and fields may say who they are. Its row stays, so that its number is never used again."""
        index, execute = self._videos.index(video), self._database.execute
        if isinstance(index, FolderIndex):
            index = replace(index, files=list(map(str, range(len(index)))))
        for table in self._referring_to("video"):
            execute(f"DELETE FROM {table} WHERE video = ?", [video])
        execute(
            "UPDATE video SET name = 'Erased', relative_path = NULL, absolute_path = ?, fingerprint = uuid, "
            "frame_index = ? WHERE id = ?",
            [b"Erased", pack(index), video],
        )
        execute("INSERT INTO removed_video VALUES (?, 1)", [video])

    def _referring_to(self, owner: str) -> list[str]:
        sql = 'SELECT 1 FROM pragma_foreign_key_list(?) WHERE "table" = ?'
        return [table for table in TABLES if self._database.value(sql, [table, owner])]

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [cell for (cell,) in self._database.rows(sql, values)]


def mark(uuid: str) -> str:
    return hashlib.sha256(uuid.encode()).hexdigest()[:16]
