"""A project's contents as records: the units that a merge compares, in a form that means the same in any project.

A record belongs to one person, video or track. It is named by a JSON list of its kind and key, such as
`["point", 7, "nose"]`, and its value is a list of rows. These names and their digests are stored, in the table
`common`, so the kinds below and the order of their columns must not change.
"""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from limbwise.store.db.database import Database
from limbwise.store.db.history import StepWriter
from limbwise.store.tables.proposals import ensure_model

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class RecordKind:
    """The rows of `table` that agree in the `key` columns are one record, which is merged as a whole."""

    owner: str
    """One of "person", "video" and "track"."""
    table: str
    key: tuple[str, ...]
    content: tuple[str, ...]
    carried: tuple[str, ...] = ()
    """Columns that are merged along with the record, but that do not make two records differ."""
    disputable: bool = True
    """Whether a person must settle it when both sides changed it. What a model proposed is not worth asking about."""

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.key, *self.content, *self.carried


_PROVENANCE = ("annotator", "time", "origin")
_POINT = ("name", "x", "y", "score", "presence", "model")
_POINT_EXTRAS = ("visibility", "peaks")
RECORD_KINDS = {
    "name": RecordKind("person", "person", (), ("name",)),
    "anatomy": RecordKind("person", "person", (), ("anatomy",)),
    "confirmation": RecordKind("person", "confirmation", ("annotator",), (), ("time",)),
    "person_field": RecordKind("person", "person_field", ("name",), ("value",)),
    "video_field": RecordKind("video", "video_field", ("name",), ("value",)),
    "segments": RecordKind("video", "segment", (), ("start", "stop")),
    "batch": RecordKind("video", "batch", ("uuid",), ("annotator", "start", "stop", "time", "seed", "status")),
    "person": RecordKind("track", "track", (), ("person",)),
    "removed": RecordKind("track", "track", (), ("removed",)),
    "prosthesis": RecordKind("track", "prosthesis", ("limb",), ("start", "stop", "worn", "kind")),
    "point": RecordKind("track", "point_label", ("frame", "name"), ("state", "x", "y"), _PROVENANCE),
    "mask": RecordKind("track", "mask_label", ("frame", "part"), ("mask",), _PROVENANCE),
    "box": RecordKind("track", "box_label", ("frame",), ("x0", "y0", "x1", "y1"), (*_PROVENANCE, "area")),
    "review": RecordKind("track", "review", ("batch", "frame", "name"), ("agreed", "reviewer", "comment")),
    "event": RecordKind("track", "gait_event", ("frame", "side", "kind"), ("is_there",), ("annotator", "time")),
    "prompt": RecordKind("track", "prompt", ("frame", "part"), ("box", "clicks"), disputable=False),
    "points": RecordKind("track", "point_proposal", ("frame",), _POINT, _POINT_EXTRAS, disputable=False),
    "spread": RecordKind("track", "point_spread", ("frame",), _POINT, _POINT_EXTRAS, disputable=False),
    "masks": RecordKind("track", "mask_proposal", ("frame",), ("part", "mask", "score", "model"), disputable=False),
    "suggestions": RecordKind("track", "suggestion", (), ("limb", "level", "worn", "kind"), disputable=False),
}
NAME = '["name"]'
ANATOMY = '["anatomy"]'
PERSON = '["person"]'
REMOVED = '["removed"]'

_LABEL_KINDS = ("point", "mask", "box")
_DIGEST_BYTES = 12
_PORTABLE = {
    "model": "(SELECT name FROM model WHERE id = model)",
    "person": "(SELECT uuid FROM person WHERE person.id = track.person)",
}
"""For each column that holds an id, what to read in its place, since ids differ between projects."""


@lru_cache(maxsize=1)  # Each is asked for several times running.
def parse_record_key(record: str) -> tuple[str, list[Any]]:
    """Return a record's kind and key."""
    kind, *key = json.loads(record)
    return kind, key


def is_label(record: str) -> bool:
    return parse_record_key(record)[0] in _LABEL_KINDS


def parse_record_frame(record: str) -> int | None:
    """Return the frame of a record that is part of a pose, and None for any other."""
    kind, key = parse_record_key(record)
    columns = RECORD_KINDS[kind].key
    return key[columns.index("frame")] if "frame" in columns else None


def hash_record(record: str, rows: Rows) -> bytes | None:
    """Return the digest of a record's key and content, or None if it has no rows."""
    kind = RECORD_KINDS[parse_record_key(record)[0]]
    content = [row[: len(kind.key) + len(kind.content)] for row in rows]
    return hashlib.blake2b(repr(content).encode(), digest_size=_DIGEST_BYTES).digest() if rows else None


def read_records(database: Database, owner: str, owner_id: int | None) -> dict[str, Rows]:
    """Return all that belongs to the person, video or track with this id."""
    records: dict[str, Rows] = defaultdict(list)
    for name, kind in RECORD_KINDS.items():
        if kind.owner == owner:
            columns = ", ".join(_PORTABLE.get(column, column) for column in kind.columns)
            for row in database.rows(f"SELECT {columns} FROM {kind.table} WHERE {_owner_condition(kind)}", [owner_id]):
                records[json.dumps([name, *row[: len(kind.key)]])].append(row)
    return {record: sorted(rows, key=repr) for record, rows in records.items()}


def write_record(database: Database, writer: StepWriter, owner_id: int, record: str, rows: Rows) -> None:
    """Set one record of the person, video or track with this id. With no rows, the record is deleted."""
    name, key = parse_record_key(record)
    kind = RECORD_KINDS[name]
    condition = " AND ".join([_owner_condition(kind), *(f"{column} = ?" for column in kind.key)])
    cursor = database.execute(f"SELECT * FROM {kind.table} WHERE {condition}", [owner_id, *key])
    columns = [column for column, *_ in cursor.description]
    old = cursor.fetchall()
    new = []
    for row in rows:
        values = dict(zip(kind.columns, row, strict=True))
        if "model" in values:
            values["model"] = ensure_model(database, values["model"])
        if "person" in values:
            values["person"] = database.value("SELECT id FROM person WHERE uuid = ?", [values["person"]])
        # A record such as a name is only one column of its owner's row.
        rest = dict(zip(columns, old[0], strict=True)) if kind.table == kind.owner else {kind.owner: owner_id}
        new.append(tuple((rest | values)[column] for column in columns))
    writer.replace(kind.table, old, new)


def _owner_condition(kind: RecordKind) -> str:
    return "id = ?" if kind.table == kind.owner else f"{kind.owner} = ?"
