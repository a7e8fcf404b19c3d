"""A project's contents as things that mean the same in any project. Each belongs to a person, video or track."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from limbwise.annotation.store.database import Database
from limbwise.annotation.store.history import Writer
from limbwise.annotation.store.proposals import model_id

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Kind:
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
KINDS = {
    "name": Kind("person", "person", (), ("name",)),
    "anatomy": Kind("person", "person", (), ("anatomy",)),
    "confirmation": Kind("person", "confirmation", ("annotator",), (), ("time",)),
    "person_field": Kind("person", "person_field", ("name",), ("value",)),
    "video_field": Kind("video", "video_field", ("name",), ("value",)),
    "segments": Kind("video", "segment", (), ("start", "stop")),
    "batch": Kind("video", "batch", ("uuid",), ("annotator", "start", "stop", "time", "seed", "status")),
    "person": Kind("track", "track", (), ("person",)),
    "removed": Kind("track", "track", (), ("removed",)),
    "prosthesis": Kind("track", "prosthesis", ("limb",), ("start", "stop", "worn", "kind")),
    "point": Kind("track", "point_label", ("frame", "name"), ("state", "x", "y"), _STAMP),
    "mask": Kind("track", "mask_label", ("frame", "part"), ("mask",), _STAMP),
    "box": Kind("track", "box_label", ("frame",), ("x0", "y0", "x1", "y1"), (*_STAMP, "area")),
    "review": Kind("track", "review", ("batch", "frame", "name"), ("agreed", "reviewer", "comment")),
    "event": Kind("track", "gait_event", ("frame", "side", "kind"), ("is_there",), _STAMP[:2]),
    "prompt": Kind("track", "prompt", ("frame", "part"), ("box", "clicks"), disputable=False),
    "points": Kind("track", "point_proposal", ("frame",), _POINT, disputable=False),
    "spread": Kind("track", "point_spread", ("frame",), _POINT, disputable=False),
    "masks": Kind("track", "mask_proposal", ("frame",), ("part", "mask", "score", "model"), disputable=False),
}
LABEL_KINDS = ("point", "mask", "box")
NAME, ANATOMY, PERSON, REMOVED = (json.dumps([kind]) for kind in ("name", "anatomy", "person", "removed"))
_PORTABLE = {
    "model": "(SELECT name FROM model WHERE id = model)",
    "person": "(SELECT uuid FROM person WHERE person.id = track.person)",
}


@lru_cache(maxsize=1)  # Each is asked for several times running.
def parsed(thing: str) -> tuple[str, list[Any]]:
    """Return a thing's kind and key."""
    kind, *key = json.loads(thing)
    return kind, key


def frame_of(thing: str) -> int | None:
    """Return the frame of a thing that is part of a pose, and None for any other."""
    kind, key = parsed(thing)
    columns = KINDS[kind].key
    return key[columns.index("frame")] if "frame" in columns else None


def digest(thing: str, rows: Rows) -> bytes | None:
    kind = KINDS[parsed(thing)[0]]
    content = [row[: len(kind.key) + len(kind.content)] for row in rows]
    return hashlib.blake2b(repr(content).encode(), digest_size=12).digest() if rows else None


def read_things(database: Database, owner: str, number: int | None) -> dict[str, Rows]:
    """Return all that belongs to the person, video or track with this id."""
    things: dict[str, Rows] = defaultdict(list)
    for name, kind in KINDS.items():
        if kind.owner == owner:
            columns = ", ".join(_PORTABLE.get(column, column) for column in kind.columns)
            for row in database.rows(f"SELECT {columns} FROM {kind.table} WHERE {_owned(kind)}", [number]):
                things[json.dumps([name, *row[: len(kind.key)]])].append(row)
    return {thing: sorted(rows, key=repr) for thing, rows in things.items()}


def write_thing(database: Database, writer: Writer, number: int, thing: str, rows: Rows) -> None:
    """Make a thing of this owner be as given. With no rows, it goes."""
    name, key = parsed(thing)
    kind = KINDS[name]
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


def _owned(kind: Kind) -> str:
    return "id = ?" if kind.table == kind.owner else f"{kind.owner} = ?"
