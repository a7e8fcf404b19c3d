"""A project's contents as things that mean the same in any project. Each belongs to a person, video or track."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from limbwise.store.db.database import Database
from limbwise.store.db.history import StepWriter
from limbwise.store.tables.proposals import model_id

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class RecordKind:
    """The rows of `table` that agree in the `key` columns are one thing, which is merged as a whole."""

    owner: str
    table: str
    key: tuple[str, ...]
    content: tuple[str, ...]
    stamp: tuple[str, ...] = ()
    """Columns that travel with it, but do not make two things differ."""
    disputable: bool = True
    """Whether a person must settle it when both sides changed it. What a model proposed is not worth asking about."""

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.key, *self.content, *self.stamp


_STAMP, _POINT = ("annotator", "time", "origin"), ("name", "x", "y", "score", "presence", "model")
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
    "point": RecordKind("track", "point_label", ("frame", "name"), ("state", "x", "y"), _STAMP),
    "mask": RecordKind("track", "mask_label", ("frame", "part"), ("mask",), _STAMP),
    "box": RecordKind("track", "box_label", ("frame",), ("x0", "y0", "x1", "y1"), (*_STAMP, "area")),
    "review": RecordKind("track", "review", ("batch", "frame", "name"), ("agreed", "reviewer", "comment")),
    "event": RecordKind("track", "gait_event", ("frame", "side", "kind"), ("is_there",), _STAMP[:2]),
    "prompt": RecordKind("track", "prompt", ("frame", "part"), ("box", "clicks"), disputable=False),
    "points": RecordKind("track", "point_proposal", ("frame",), _POINT, disputable=False),
    "spread": RecordKind("track", "point_spread", ("frame",), _POINT, disputable=False),
    "masks": RecordKind("track", "mask_proposal", ("frame",), ("part", "mask", "score", "model"), disputable=False),
}
LABEL_KINDS = ("point", "mask", "box")
NAME, ANATOMY, PERSON, REMOVED = (json.dumps([kind]) for kind in ("name", "anatomy", "person", "removed"))
_PORTABLE = {
    "model": "(SELECT name FROM model WHERE id = model)",
    "person": "(SELECT uuid FROM person WHERE person.id = track.person)",
}


@lru_cache(maxsize=1)  # Each is asked for several times running.
def parse_record_key(thing: str) -> tuple[str, list[Any]]:
    """Return a thing's kind and key."""
    kind, *key = json.loads(thing)
    return kind, key


def frame_of(thing: str) -> int | None:
    """Return the frame of a thing that is part of a pose, and None for any other."""
    kind, key = parse_record_key(thing)
    columns = RECORD_KINDS[kind].key
    return key[columns.index("frame")] if "frame" in columns else None


def hash_record(thing: str, rows: Rows) -> bytes | None:
    kind = RECORD_KINDS[parse_record_key(thing)[0]]
    content = [row[: len(kind.key) + len(kind.content)] for row in rows]
    return hashlib.blake2b(repr(content).encode(), digest_size=12).digest() if rows else None


def read_records(database: Database, owner: str, number: int | None) -> dict[str, Rows]:
    """Return all that belongs to the person, video or track with this id."""
    things: dict[str, Rows] = defaultdict(list)
    for name, kind in RECORD_KINDS.items():
        if kind.owner == owner:
            columns = ", ".join(_PORTABLE.get(column, column) for column in kind.columns)
            for row in database.rows(f"SELECT {columns} FROM {kind.table} WHERE {_owned(kind)}", [number]):
                things[json.dumps([name, *row[: len(kind.key)]])].append(row)
    return {thing: sorted(rows, key=repr) for thing, rows in things.items()}


def write_record(database: Database, writer: StepWriter, number: int, thing: str, rows: Rows) -> None:
    """Make a thing of this owner be as given. With no rows, it goes."""
    name, key = parse_record_key(thing)
    kind = RECORD_KINDS[name]
    match = " AND ".join([_owned(kind), *(f"{column} = ?" for column in kind.key)])
    cursor = database.execute(f"SELECT * FROM {kind.table} WHERE {match}", [number, *key])
    columns, old, new = [column for column, *_ in cursor.description], cursor.fetchall(), []
    for row in rows:
        values = dict(zip(kind.columns, row, strict=True))
        if "model" in values:
            values["model"] = model_id(database, values["model"])
        if "person" in values:
            values["person"] = database.value("SELECT id FROM person WHERE uuid = ?", [values["person"]])
        rest = dict(zip(columns, old[0], strict=True)) if kind.table == kind.owner else {kind.owner: number}
        new.append(tuple((rest | values)[column] for column in columns))
    writer.replace(kind.table, old, new)


def _owned(kind: RecordKind) -> str:
    return "id = ?" if kind.table == kind.owner else f"{kind.owner} = ?"
