"""The videos of a project: adding and removing them, and finding their files, which are never copied or changed."""

import os
import time
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.store.db import network_shares
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step
from limbwise.store.db.settings import delete_setting, scene_cuts_setting
from limbwise.video.index import FileIndex, FolderIndex, VideoIndex, pack_index, unpack_index
from limbwise.video.source import UNSEEN_PREFIX, VideoSource


@dataclass(frozen=True)
class Video:
    """A video in a project. `Videos.source` finds its file."""

    id: int
    uuid: str
    name: str
    frame_count: int


def stored_paths(project: Path, path: Path) -> tuple[bytes | None, bytes]:
    """Return a video's relative and absolute paths, as they are stored. One on another drive has no relative path.

    The user has chosen this file, so its network share, if it is on one, is allowed from now on.
    """
    network_shares.allow_share(path)
    project = project.resolve()
    relative = None
    if path.drive == project.drive:
        relative = os.fsencode(Path(os.path.relpath(path, project)).as_posix())
    return relative, os.fsencode(path)


def candidate_paths(project: Path, relative: bytes | None, absolute: bytes) -> list[Path]:
    """Return the paths at which to look for a video, given those that are stored."""
    return [network_shares.resolve_path(os.fsdecode(path), project.resolve()) for path in (relative, absolute) if path]


def drop_local_paths(database: Database) -> None:
    """Remove our paths from a project that is sent away. Its videos are then sought only in or beside its folder."""
    for video, relative, absolute in database.rows("SELECT id, relative_path, absolute_path FROM video"):
        nearby = None if not relative or relative.startswith(b"../..") else relative
        row = [nearby, os.fsencode(Path(os.fsdecode(absolute)).name), video]
        database.execute("UPDATE video SET relative_path = ?, absolute_path = ? WHERE id = ?", row)


def insert_hidden(database: Database, row: Sequence[Any], path: Path, wanted_id: int | None = None) -> int:
    """Add a video as removed, so that the step which shows it can be undone.

    `row` has its UUID, name, fingerprint, frame count and packed index.
    """
    video = database.free_id("video", wanted_id)
    paths = stored_paths(database.path.parent, path)
    sql = "INSERT INTO video (id, uuid, name, fingerprint, frame_count, frame_index, relative_path, absolute_path)"
    database.execute(f"{sql} VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [video, *row, *paths])
    database.execute("INSERT INTO removed_video VALUES (?, 0)", [video])
    return video


def is_hidden(database: Database, video: int) -> bool:
    """Say whether a video came from `insert_hidden` and has not been shown, as opposed to one that a user removed."""
    return bool(database.value("SELECT time = 0 FROM removed_video WHERE video = ?", [video]))


class Videos:
    """Reads and edits the list of videos. A removed video keeps its row and its labels."""

    def __init__(self, database: Database, history: History) -> None:
        self._database = database
        self._history = history
        self._folder = database.path.parent.resolve()
        self._cached_index: tuple[int, VideoIndex] | None = None

    def all(self) -> list[Video]:
        sql = "SELECT id, uuid, name, frame_count FROM video WHERE id NOT IN (SELECT video FROM removed_video)"
        return [Video(*row) for row in self._database.rows(f"{sql} ORDER BY id")]

    def ever_added(self) -> list[Video]:
        """Return all videos, including those that were removed."""
        return [Video(*row) for row in self._database.rows("SELECT id, uuid, name, frame_count FROM video ORDER BY id")]

    def candidate_sources(self, video: int) -> list[VideoSource]:
        """Return a source for each path at which the video may be."""
        sql = "SELECT relative_path, absolute_path, fingerprint FROM video WHERE id = ?"
        relative, absolute, fingerprint = self._database.rows(sql, [video])[0]
        return [
            VideoSource(path, self.index(video), fingerprint)
            for path in candidate_paths(self._folder, relative, absolute)
        ]

    def get(self, video: int) -> Video:
        return Video(*self._database.rows("SELECT id, uuid, name, frame_count FROM video WHERE id = ?", [video])[0])

    def index(self, video: int) -> VideoIndex:
        """Return a video's frame times and sizes, without opening its file."""
        if self._cached_index is None or self._cached_index[0] != video:
            packed = self._database.value("SELECT frame_index FROM video WHERE id = ?", [video])
            try:
                self._cached_index = video, unpack_index(packed)
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError, zlib.error) as error:
                raise DamagedProject(self._database.path, f"{self.get(video).name}'s list of frames") from error
        return self._cached_index[1]

    def source(self, video: int) -> VideoSource:
        """Find the video by its path from the project, or else by its full path."""
        for source in self.candidate_sources(video):
            if source.is_available():
                return source
        if source.fingerprint.startswith(UNSEEN_PREFIX):
            raise LimbwiseError(
                f"{source.path}: these imported labels' pictures are not there. Relink to their folder to see them."
            )
        named = Path(os.fsdecode(self._database.value("SELECT absolute_path FROM video WHERE id = ?", [video])))
        if not network_shares.is_allowed(named, self._folder):
            raise LimbwiseError(
                f"{named}: is on a network share that you have not used here, so it was not looked for. "
                "Its labels are safe: open it from there, or relink."
            )
        raise source.missing_error()

    def add(self, source: VideoSource) -> Video:
        """Add a video. One that the project knows, even from another place, keeps its labels and frame numbers."""
        path = source.path.resolve()
        with self._database.transaction():
            video = self._find_known(source)
            if video is None:
                name = os.fsencode(path.name).decode(errors="replace")
                row = [str(uuid.uuid4()), name, source.fingerprint, len(source.index), pack_index(source.index)]
                sql = "INSERT INTO video VALUES (NULL, ?, ?, NULL, '', ?, ?, ?)"
                video = self._database.execute(sql, row).lastrowid or 0
            self.relink(video, path)
            with self._history.edit(Step("Add video", video)) as writer:
                writer.delete("removed_video", video)
        return self.get(video)

    def adopt_index(self, source: VideoSource) -> VideoSource:
        """Return a video file with the frames that the project numbers it by, if the project has it."""
        video = self._find_known(source) if isinstance(source.index, FileIndex) else None
        return source if video is None else replace(source, index=self.index(video))

    def relink(self, video: int, path: Path, project_folder: Path | None = None) -> None:
        """Record where a video is. Give `project_folder` for a project that is about to move there."""
        sql = "UPDATE video SET relative_path = ?, absolute_path = ? WHERE id = ?"
        with self._database.transaction():
            self._database.execute(sql, [*stored_paths(project_folder or self._folder, path.resolve()), video])
            if self.fingerprint(video).startswith(UNSEEN_PREFIX):  # These may be other pictures than before.
                delete_setting(self._database, scene_cuts_setting(video))

    def fingerprint(self, video: int) -> str:
        return str(self._database.value("SELECT fingerprint FROM video WHERE id = ?", [video]))

    def remove(self, video: int) -> None:
        with self._history.edit(Step("Remove video", video)) as writer:
            writer.put("removed_video", video, time.time())

    def _find_known(self, source: VideoSource) -> int | None:
        """Return the id under which the project already has this video, if it has."""
        for video, fingerprint in self._database.rows("SELECT id, fingerprint FROM video"):
            if fingerprint.startswith(UNSEEN_PREFIX):
                # Names and sizes are all that is known of these pictures, and anyone else's may have the same.
                linked = self.candidate_sources(video)
                if any(link.path.resolve() == source.path.resolve() and link.is_available() for link in linked):
                    return int(video)
            elif isinstance(source.index, FolderIndex):
                # A folder may have gained pictures, so it is checked against the list that was stored.
                # A HEIC that was added as a video file is only its first tile, so the whole picture is another.
                index = self.index(video)
                if isinstance(index, FolderIndex) and VideoSource(source.path, index, fingerprint).is_available():
                    return int(video)
            elif fingerprint == source.fingerprint:
                return int(video)
        return None
