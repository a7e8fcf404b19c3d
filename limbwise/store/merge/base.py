"""The base of a three-way merge: a digest of each record as it last passed between two projects.

A hand-out holds the digests of what it was given. The project that merges it notes those that have changed since.
"""

import struct
from contextlib import suppress

from limbwise.store.db.database import Database
from limbwise.store.db.settings import read_setting
from limbwise.store.merge.differences import Digests

COPY_SETTING = "copy"
SOURCE_SETTING = "handed out from"
"""In a hand-out, the copy id of the project that it was made from. The first release did not store it."""
MILESTONE_KEY = ("", '["milestone"]')
"""The owner and record under which the time of the newest label that was merged is noted."""
_TIME = struct.Struct("<d")
_LABEL_TABLES = ("point_label", "mask_label", "box_label", "gait_event")


def read_copy_id(database: Database) -> str:
    """Return the UUID that a hand-out was given when it was made, or "" for any other project."""
    return str(read_setting(database, COPY_SETTING) or "")


def is_base_of_another(ours: Database, theirs: Database) -> bool:
    """Say whether theirs shares our videos, but was handed out from another copy of this project than ours.

    Its base then counts that copy's labels as ours, and a merge would take them for ones that we had deleted.
    """
    source = read_setting(theirs, SOURCE_SETTING)
    if source is None or source == read_copy_id(ours):
        return False
    return not set(ours.column("SELECT uuid FROM video")).isdisjoint(theirs.column("SELECT uuid FROM video"))


class MergeBase:
    """Reads the base for a merge with the project whose copy id is `copy`."""

    def __init__(self, ours: Database, theirs: Database, copy: str) -> None:
        self._ours = ours
        self._theirs = theirs
        self._copy = copy
        self.has_forked = not self._continues_last_merge()
        """Whether theirs is an older or a parallel copy of the project last merged, so that our notes do not apply."""

    def digests(self, owner: str, *, is_known: bool) -> Digests:
        """Return the base of the person, video or track with this UUID. One that we never had has none."""
        noted = {} if self.has_forked else self._read(self._ours, owner)
        if not (is_known or noted):
            return {}
        return self._read(self._theirs, owner) | noted

    def milestone(self) -> bytes | None:
        """Return the time of their newest label, by which a later state of the same copy will be known."""
        times = [self._theirs.value(f"SELECT max(time) FROM {table}") for table in _LABEL_TABLES]
        with suppress(TypeError, ValueError, struct.error):  # There are no labels, or a time is not a number.
            return _TIME.pack(max(time for time in times if time is not None))
        return None

    def _continues_last_merge(self) -> bool:
        owner, record = MILESTONE_KEY
        milestone = self._read(self._ours, owner).get(record)
        if not isinstance(milestone, bytes) or len(milestone) != _TIME.size:
            return True
        tables = [*_LABEL_TABLES, *(f"past_{table}" for table in _LABEL_TABLES)]
        sql = "SELECT 1 FROM {} WHERE time = ? LIMIT 1"
        return any(self._theirs.value(sql.format(table), _TIME.unpack(milestone)) for table in tables)

    def _read(self, database: Database, owner: str) -> Digests:
        return dict(database.rows("SELECT thing, digest FROM common WHERE copy = ? AND owner = ?", [self._copy, owner]))
