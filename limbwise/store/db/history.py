"""Undo and redo, kept in the project.

A step holds the other version of each row that it changed, so undoing and redoing are the same act: a swap.
A running job is an open step, which lies over the whole history and joins it when it ends. Edits made
meanwhile come before it, so they can be undone while it runs, and outlast its own undoing.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from limbwise.store.db.database import Database

MAX_STEPS = 10_000
_OPEN = "SELECT id FROM step WHERE undone = 0 AND position IS NULL"


@dataclass(frozen=True)
class Step:
    """What a step is called, and where to look to see it."""

    title: str
    video: int | None = None
    frame: int | None = None
    track: int | None = None


class _Table:
    """The statements for one table and its twin. Names come from the schema, never from a user."""

    def __init__(self, database: Database, name: str) -> None:
        info = database.rows("SELECT name, pk FROM pragma_table_info(?)", [name])
        self.name = name
        self.keys = ", ".join(column for column, key in info if key)
        self.values = ", ".join(column for column, key in info if not key)
        self.match = " AND ".join(f"{column} = ?" for column, key in info if key)
        self.key_count = sum(bool(key) for _, key in info)


TABLES = (
    *("removed_video", "person", "confirmation", "track", "prosthesis", "prompt"),
    *("point_label", "point_proposal", "mask_label", "mask_proposal", "box_label"),
    *("point_spread", "person_field", "video_field", "segment", "batch", "review", "common", "gait_event"),
)


class StepWriter:
    """Changes rows on behalf of one step."""

    def __init__(self, database: Database, tables: dict[str, _Table], step: int) -> None:
        self._database, self._tables, self._step = database, tables, step
        self._other_jobs = [job for (job,) in database.rows(_OPEN) if job != step]

    def put(self, table: str, *row: Any) -> None:
        """Set a whole row, keys first."""
        described = self._tables[table]
        key, values = row[: described.key_count], row[described.key_count :]
        if self._remember(described, key, values):
            self._database.execute(f"REPLACE INTO {table} VALUES ({_marks(row)})", row)

    def delete(self, table: str, *key: Any) -> None:
        described = self._tables[table]
        if self._remember(described, key, None):
            self._database.execute(f"DELETE FROM {table} WHERE {described.match}", key)

    def replace(self, table: str, old: Iterable[Sequence[Any]], new: Sequence[Sequence[Any]]) -> None:
        """Put the new rows, and delete those of the old that none of them replaces."""
        count = self._tables[table].key_count
        for key in {tuple(row[:count]) for row in old} - {tuple(row[:count]) for row in new}:
            self.delete(table, *key)
        for row in new:
            self.put(table, *row)

    def put_fields(self, table: str, owner: int, fields: Mapping[str, str]) -> None:
        """Set named texts. An empty one goes."""
        for name, value in fields.items():
            self.put(table, owner, name, value.strip()) if value.strip() else self.delete(table, owner, name)

    def _remember(self, table: _Table, key: Sequence[Any], new: Sequence[Any] | None) -> bool:
        """Keep what the row was before this step. Return whether it is about to change."""
        execute, past = self._database.execute, f"past_{table.name}"
        old = execute(f"SELECT {table.values} FROM {table.name} WHERE {table.match}", key).fetchone()
        if old == new:
            return False
        for job in self._other_jobs:  # What the job wrote there is gone, so the row's past is now this step's.
            execute(f"UPDATE {past} SET step = ? WHERE step = ? AND {table.match}", [self._step, job, *key])
        row = [self._step, old is not None, *key, *(old or ())]
        columns = f"step, existed, {table.keys}" + (f", {table.values}" if old else "")
        execute(f"INSERT OR IGNORE INTO {past} ({columns}) VALUES ({_marks(row)})", row)
        return True


class History:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._tables = {name: _Table(database, name) for name in TABLES}

    @contextmanager
    def edit(self, step: Step) -> Iterator[StepWriter]:
        """Make one step in one transaction. One that changes nothing leaves no trace."""
        with self._database.transaction():
            number = self.open(step)
            yield StepWriter(self._database, self._tables, number)
            self.close(number, is_edit=True)

    @contextmanager
    def amend(self, number: int, otherwise: Step) -> Iterator[StepWriter]:
        """Add what follows from an edit to that edit, so that one undo takes both. If it is too late, make a step."""
        with self._database.transaction():
            is_last = self.latest() == number
            target = number if is_last else self.open(otherwise)
            yield StepWriter(self._database, self._tables, target)
            if not is_last:
                self.close(target)

    def latest(self) -> int:
        """Return the number of the step that is next to be undone."""
        return self._next(undone=False)[0]

    def open(self, step: Step) -> int:
        sql = "INSERT INTO step (title, video, frame, track) VALUES (?, ?, ?, ?)"
        with self._database.transaction():
            return self._database.execute(sql, [step.title, step.video, step.frame, step.track]).lastrowid or 0

    @contextmanager
    def extend(self, number: int) -> Iterator[StepWriter]:
        """Add to an open step, in one transaction."""
        with self._database.transaction():
            yield StepWriter(self._database, self._tables, number)

    def close(self, number: int, is_edit: bool = False) -> None:
        """Make an open step the next to be undone. After a job, what can be redone stays, so that it costs no edit."""
        execute = self._database.execute
        with self._database.transaction():
            if not self._has_changes(number):
                execute("DELETE FROM step WHERE id = ?", [number])
                return
            if is_edit:
                execute("DELETE FROM step WHERE undone = 1")
            position = 1 + (self._database.value("SELECT max(position) FROM step WHERE undone = 0") or 0)
            execute("UPDATE step SET position = position + 1 WHERE undone = 1")
            execute("UPDATE step SET position = ? WHERE id = ?", [position, number])
            execute("DELETE FROM step WHERE undone = 0 AND position <= ?", [position - MAX_STEPS])
            execute("DELETE FROM step WHERE undone = 1 AND position > ?", [position + MAX_STEPS])

    def close_abandoned(self) -> None:
        """Keep, as ordinary steps, the jobs that a crash cut short."""
        for (number,) in self._database.rows(_OPEN):
            self.close(number)

    def next_undo(self) -> Step | None:
        return self._next(undone=False)[1]

    def next_redo(self) -> Step | None:
        return self._next(undone=True)[1]

    def undo(self) -> Step | None:
        return self._turn(undone=False)

    def redo(self) -> Step | None:
        return self._turn(undone=True)

    def _next(self, undone: bool) -> tuple[int, Step | None]:
        rows = self._database.rows(
            "SELECT id, title, video, frame, track FROM step WHERE undone = ? AND position IS NOT NULL "
            f"ORDER BY position {'ASC' if undone else 'DESC'} LIMIT 1",
            [undone],
        )
        return (rows[0][0], Step(*rows[0][1:])) if rows else (0, None)

    def _turn(self, undone: bool) -> Step | None:
        with self._database.transaction():
            number, step = self._next(undone)
            if step:
                jobs = [job for (job,) in self._database.rows(_OPEN)]
                for table in self._changed_tables(number):
                    for layer in (*jobs, number, *jobs):  # Lift the running jobs off these rows, and lay them back.
                        self._swap(table, layer, number)
                self._database.execute("UPDATE step SET undone = ? WHERE id = ?", [not undone, number])
            return step

    def _changed_tables(self, number: int) -> list[_Table]:
        sql = "SELECT 1 FROM past_{} WHERE step = ? LIMIT 1"
        return [table for name, table in self._tables.items() if self._database.value(sql.format(name), [number])]

    def _has_changes(self, number: int) -> bool:
        return bool(self._changed_tables(number))

    def _swap(self, table: _Table, layer: int, keys_of: int) -> None:
        """Exchange the table's rows with those that step `layer` holds, for the rows that `keys_of` changed."""
        execute, name, keys, values = self._database.execute, table.name, table.keys, table.values
        held = (
            f"(SELECT {keys} FROM past_{name} WHERE step = {keys_of}) "
            f"CROSS JOIN past_{name} AS held USING ({keys}) WHERE held.step = {layer}"
        )
        execute(f"CREATE TEMP TABLE incoming AS SELECT existed, {keys}, {values} FROM {held}")
        execute(
            f"REPLACE INTO past_{name} SELECT {layer}, {name}.{keys.partition(',')[0]} IS NOT NULL, {keys}, {values} "
            f"FROM (SELECT {keys} FROM incoming) LEFT JOIN {name} USING ({keys})"
        )
        execute(f"DELETE FROM {name} WHERE ({keys}) IN (SELECT {keys} FROM incoming WHERE NOT existed)")
        execute(f"REPLACE INTO {name} SELECT {keys}, {values} FROM incoming WHERE existed")
        execute("DROP TABLE incoming")


def _marks(row: Sequence[Any]) -> str:
    return ", ".join("?" * len(row))
