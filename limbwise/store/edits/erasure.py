"""Erase a person for good. The history and the backups hold them too, so both go."""

import hashlib
import json
import shutil
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from limbwise.core.pose import Person
from limbwise.errors import LimbwiseError
from limbwise.filesystem import partials
from limbwise.filesystem.atomic import reporting_write_errors
from limbwise.store.db import backups, ownership
from limbwise.store.db.database import Database
from limbwise.store.db.folder import BACKUPS, IMPORTED
from limbwise.store.db.history import TABLES
from limbwise.store.db.settings import delete_setting, read_setting, write_setting
from limbwise.store.tables.erased_poses import ErasedPoses
from limbwise.store.tables.people import IN_USE
from limbwise.store.tables.videos import Videos
from limbwise.video.index import FolderIndex, pack_index

_TOMBSTONES_SETTING = "erased"
_UNFINISHED_SETTING = "erasing"
"""Set while files may still hold traces. It lists the hashed names of the unpacked folders that are to be deleted."""
_TOMBSTONE_DIGITS = 16
_IN_JSON_LIST = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class ErasureScope:
    """The videos that a person is in, or was removed from."""

    alone: list[int]
    """Nobody else is labelled in these, so they leave the project."""
    shared: list[int]


class Erasure:
    """Erases people, and remembers enough about them to refuse their return."""

    def __init__(self, database: Database, videos: Videos) -> None:
        self._database = database
        self._videos = videos

    def tombstones(self) -> set[str]:
        """Return the tombstone of each erased person, track and video. No merge or import brings them back."""
        return set(read_setting(self._database, _TOMBSTONES_SETTING) or ())

    def read_poses(self) -> ErasedPoses:
        """Return what recognises an erased pose that comes back with no UUID, or under another."""
        return ErasedPoses(self._database)

    def find_scope(self, person: Person) -> ErasureScope:
        column = self._database.column
        with_person = column("SELECT DISTINCT video FROM track WHERE person = ?", [person.id])
        with_others = column(f"SELECT DISTINCT video FROM track WHERE person IS NOT ? AND {IN_USE}", [person.id])
        return ErasureScope(
            alone=[video for video in with_person if video not in with_others],
            shared=[video for video in with_person if video in with_others],
        )

    def erase(self, person: Person) -> None:
        """Delete the person, their tracks, the videos that show only them, the history and the backups."""
        database = self._database
        with database.transaction():
            scope = self.find_scope(person)
            videos = scope.alone + scope.shared
            # A track that was removed, or joined to theirs, may be of them too. With no history, it is of no use.
            tracks = database.column(
                f"SELECT id FROM track WHERE person = ? OR (video {_IN_JSON_LIST} AND NOT ({IN_USE}))",
                [person.id, json.dumps(videos)],
            )
            self._remember_poses(tracks, videos)
            unpacked = [_hash_folder_name(folder) for folder in self.find_unpacked(scope.alone)]
            database.execute("DELETE FROM step")
            uuids = self._delete("track", tracks) + self._delete("person", [person.id])
            uuids += self._list_uuids("video", scope.alone)
            for video in scope.alone:
                self._blank_video(video)
            database.execute(f"DELETE FROM common WHERE owner {_IN_JSON_LIST}", [json.dumps(uuids)])
            write_setting(database, _TOMBSTONES_SETTING, sorted(self.tombstones().union(map(make_tombstone, uuids))))
            write_setting(database, _UNFINISHED_SETTING, unpacked)
        self.finish()

    def finish(self) -> None:
        """Remove an erased person's traces from the project's files. After a crash, this runs on the next opening."""
        database = self._database
        folder = database.path.parent
        unfinished = read_setting(database, _UNFINISHED_SETTING)
        if unfinished is None:
            return
        hashed_names = unfinished if isinstance(unfinished, list) else []  # The first release stored just `true`.
        unpacked = [
            path for path in folder.glob(f"{IMPORTED}/*") if _hash_folder_name(path) in hashed_names and path.is_dir()
        ]
        with reporting_write_errors(folder / BACKUPS):
            for copies in (folder / BACKUPS, folder / "models" / "unfinished", *unpacked):
                if copies.exists():
                    shutil.rmtree(copies)
        partials.remove_abandoned(ownership.list_own_folders(folder))
        database.execute("VACUUM")  # Deleted rows stay in the file until it is written afresh.
        if not database.empty_log():
            raise LimbwiseError(
                f"{folder}: another program is reading it, so traces of the erased person are still in its files. "
                "Close that, and open the project again."
            )
        delete_setting(database, _UNFINISHED_SETTING)
        backups.make_backup(folder)

    def find_unpacked(self, videos: list[int]) -> list[Path]:
        """Return the folders that imports unpacked which hold one of these videos, and no other of the project's."""
        imported = (self._database.path.parent / IMPORTED).resolve()
        videos_by_folder: dict[Path, set[int]] = defaultdict(set)
        tombstones = self.tombstones()
        for video in self._videos.ever_added():
            if make_tombstone(video.uuid) in tombstones:
                continue
            for source in self._videos.candidate_sources(video.id):
                if imported in source.path.parents:
                    videos_by_folder[imported / source.path.relative_to(imported).parts[0]].add(video.id)
        return [folder for folder, held in videos_by_folder.items() if held <= set(videos) and folder.is_dir()]

    def _remember_poses(self, tracks: list[int], videos: list[int]) -> None:
        poses = self.read_poses()
        sql = f"SELECT id FROM track WHERE video = ? AND id {_IN_JSON_LIST}"
        for video in videos:
            poses.add(video, self._videos.index(video), self._database.column(sql, [video, json.dumps(tracks)]))
        poses.save()

    def _list_uuids(self, table: str, ids: list[int]) -> list[str]:
        return self._database.column(f"SELECT uuid FROM {table} WHERE id {_IN_JSON_LIST}", [json.dumps(ids)])

    def _delete(self, owner: str, ids: list[int]) -> list[str]:
        """Delete these rows of `track` or `person`, with every row that refers to them. Return their UUIDs."""
        uuids = self._list_uuids(owner, ids)
        for table in self._list_referring_tables(owner):
            self._database.execute(f"DELETE FROM {table} WHERE {owner} {_IN_JSON_LIST}", [json.dumps(ids)])
        self._database.execute(f"DELETE FROM {owner} WHERE id {_IN_JSON_LIST}", [json.dumps(ids)])
        return uuids

    def _blank_video(self, video: int) -> None:
        """Delete a video's names and fields, which may identify someone. Its row stays, so its id is never reused."""
        execute = self._database.execute
        index = self._videos.index(video)
        if isinstance(index, FolderIndex):
            index = replace(index, files=[str(frame) for frame in range(len(index))])
        for table in self._list_referring_tables("video"):
            execute(f"DELETE FROM {table} WHERE video = ?", [video])
        execute(
            "UPDATE video SET name = 'Erased', relative_path = NULL, absolute_path = ?, fingerprint = uuid, "
            "frame_index = ? WHERE id = ?",
            [b"Erased", pack_index(index), video],
        )
        execute("INSERT INTO removed_video VALUES (?, 1)", [video])

    def _list_referring_tables(self, owner: str) -> list[str]:
        sql = 'SELECT 1 FROM pragma_foreign_key_list(?) WHERE "table" = ?'
        return [table for table in TABLES if self._database.value(sql, [table, owner])]


def make_tombstone(uuid: str) -> str:
    """Return the hash by which an erased UUID is recognised."""
    return hashlib.sha256(uuid.encode()).hexdigest()[:_TOMBSTONE_DIGITS]


def _hash_folder_name(folder: Path) -> str:
    """A folder's name may say whose it is, so only its hash is stored."""
    return make_tombstone(ascii(folder.name))
