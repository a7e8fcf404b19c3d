"""Erase a person for good. The history and the backups hold them too, so both go."""

import hashlib
import json
import shutil
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from limbwise.core.pose import Person
from limbwise.errors import LimbwiseError
from limbwise.filesystem import partials
from limbwise.filesystem.atomic import reporting_write_errors
from limbwise.store.db import backups, ownership
from limbwise.store.db.database import Database
from limbwise.store.db.folder import BACKUPS, IMPORTED
from limbwise.store.db.history import TABLES
from limbwise.store.tables.erased_poses import ErasedPoses
from limbwise.store.tables.people import IN_USE
from limbwise.store.tables.videos import Videos
from limbwise.video.index import FolderIndex, pack_index

_ERASED, _UNFINISHED = "erased", "erasing"
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class ErasureScope:
    """The videos that a person is in, or was removed from."""

    alone: list[int]
    """Nobody else is labelled in these, so they leave the project."""
    shared: list[int]


class Erasure:
    def __init__(self, database: Database, videos: Videos) -> None:
        self._database, self._videos = database, videos

    def tombstones(self) -> set[str]:
        """Return the tombstone of each erased person, track and video. No merge or import brings them back."""
        return set(json.loads(self._database.value("SELECT value FROM setting WHERE name = ?", [_ERASED]) or "[]"))

    def read_poses(self) -> ErasedPoses:
        """Return what recognises an erased pose that comes back with no UUID, or under another."""
        return ErasedPoses(self._database)

    def find_scope(self, person: Person) -> ErasureScope:
        theirs = self._column("SELECT DISTINCT video FROM track WHERE person = ?", person.id)
        others = self._column(f"SELECT DISTINCT video FROM track WHERE person IS NOT ? AND {IN_USE}", person.id)
        return ErasureScope(
            [video for video in theirs if video not in others], [video for video in theirs if video in others]
        )

    def erase(self, person: Person) -> None:
        execute = self._database.execute
        with self._database.transaction():
            reach = self.find_scope(person)
            alone, videos = json.dumps(reach.alone), json.dumps(reach.alone + reach.shared)
            # A track that was removed, or joined to theirs, may be of them too. With no history, it is of no use.
            sql = f"SELECT id FROM track WHERE person = ? OR (video {_AMONG} AND NOT ({IN_USE}))"
            tracks = self._column(sql, person.id, videos)
            self._remember_poses(tracks, reach.alone + reach.shared)
            unpacked = self._list_unpacked(reach.alone)
            execute("DELETE FROM step")
            keys = self._delete("track", tracks) + self._delete("person", [person.id])
            keys += self._column(f"SELECT uuid FROM video WHERE id {_AMONG}", alone)
            for video in reach.alone:
                self._blank(video)
            execute(f"DELETE FROM common WHERE owner {_AMONG}", [json.dumps(keys)])
            for name, value in (
                (_ERASED, sorted(self.tombstones().union(map(make_tombstone, keys)))),
                (_UNFINISHED, unpacked),
            ):
                execute("REPLACE INTO setting VALUES (?, ?)", [name, json.dumps(value)])
        self.finish()

    def finish(self) -> None:
        """Deleted rows stay in the file until it is written afresh. After a crash, this runs on the next opening."""
        database, folder = self._database, self._database.path.parent
        if not (unfinished := database.value("SELECT value FROM setting WHERE name = ?", [_UNFINISHED])):
            return
        # The setting lists the marks of the unpacked folders that are still to be deleted.
        unpacked = [path for path in folder.glob(f"{IMPORTED}/*") if _mark_of(path) in unfinished and path.is_dir()]
        with reporting_write_errors(folder / BACKUPS):
            for copies in (folder / BACKUPS, folder / "models" / "unfinished", *unpacked):
                if copies.exists():
                    shutil.rmtree(copies)
        partials.remove_abandoned(ownership.list_own_folders(folder))
        database.execute("VACUUM")
        if not database.empty_log():
            raise LimbwiseError(
                f"{folder}: another program is reading it, so traces of the erased person are still in its files. "
                "Close that, and open the project again."
            )
        database.execute("DELETE FROM setting WHERE name = ?", [_UNFINISHED])
        backups.make_backup(folder)

    def find_unpacked(self, videos: list[int]) -> list[Path]:
        """Return the folders that imports unpacked which hold one of these videos, and no other of the project's."""
        imported = (self._database.path.parent / IMPORTED).resolve()
        users: dict[Path, set[int]] = defaultdict(set)
        erased = self.tombstones()
        for video in (one for one in self._videos.ever_added() if make_tombstone(one.uuid) not in erased):
            for source in self._videos.candidate_sources(video.id):
                if imported in source.path.parents:
                    users[imported / source.path.relative_to(imported).parts[0]].add(video.id)
        return [folder for folder, using in users.items() if using <= set(videos) and folder.is_dir()]

    def _list_unpacked(self, videos: list[int]) -> list[str]:
        return [_mark_of(folder) for folder in self.find_unpacked(videos)]

    def _remember_poses(self, tracks: list[int], videos: list[int]) -> None:
        poses = self.read_poses()
        for video in videos:
            in_video = self._column(f"SELECT id FROM track WHERE video = ? AND id {_AMONG}", video, json.dumps(tracks))
            poses.add(video, self._videos.index(video), in_video)
        poses.save()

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
            [b"Erased", pack_index(index), video],
        )
        execute("INSERT INTO removed_video VALUES (?, 1)", [video])

    def _referring_to(self, owner: str) -> list[str]:
        sql = 'SELECT 1 FROM pragma_foreign_key_list(?) WHERE "table" = ?'
        return [table for table in TABLES if self._database.value(sql, [table, owner])]

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [cell for (cell,) in self._database.rows(sql, values)]


def _mark_of(folder: Path) -> str:
    """A folder's name may say whose it is."""
    return make_tombstone(ascii(folder.name))


def make_tombstone(uuid: str) -> str:
    return hashlib.sha256(uuid.encode()).hexdigest()[:16]
