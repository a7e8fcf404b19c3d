"""Undo and redo, kept in the project.

Each table has a twin, `past_<table>`, in which a step keeps the other version of each row that it changed. Undoing and
redoing are therefore the same operation: swap the table's rows with the twin's.

A running job is an open step. It lies on top of the whole history, and joins it when the job ends. Edits that are made
meanwhile come before it, so they can be undone while it runs, and they stay when the job is undone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from limbwise.store.db.database import Database

MAX_STEPS = 10_000
TABLES = (
    "removed_video",
    "person",
    "confirmation",
    "track",
    "prosthesis",
    "prompt",
    "point_label",
    "point_proposal",
    "mask_label",
    "mask_proposal",
    "box_label",
    "point_spread",
    "person_field",
    "video_field",
    "segment",
    "batch",
    "review",
    "common",
    "gait_event",
    "suggestion",
)
"""The tables that undo covers."""


@dataclass(frozen=True)
class Step:
    """One entry of the history: its title, and the video, frame and track to show when it is undone."""

    title: str
    video: int | None = None
    frame: int | None = None
    track: int | None = None


class _TableSql:
    """Pieces of SQL for one table and its twin. The names come from the schema, never from a user."""

    def __init__(self, database: Database, name: str) -> None:
        columns = database.rows("SELECT name, pk FROM pragma_table_info(?)", [name])
        key_columns = [column for column, is_key in columns if is_key]
        self.name = name
        self.twin = f"past_{name}"
        self.first_key = key_columns[0]
        self.key_count = len(key_columns)
        self.keys = ", ".join(key_columns)
        self.values = ", ".join(column for column, is_key in columns if not is_key)
        self.key_matches = " AND ".join(f"{column} = ?" for column in key_columns)


class StepWriter:
    """Changes rows on behalf of one step, and keeps their earlier versions for undo."""

    def __init__(self, database: Database, tables: dict[str, _TableSql], step: int) -> None:
        self._database = database
        self._tables = tables
        self._step = step
        self._other_jobs = [job for job in _list_open_steps(database) if job != step]

    def put(self, table: str, *row: Any) -> None:
        """Set a whole row. Its key columns come first."""
        sql = self._tables[table]
        if self._keep_old_row(sql, key=row[: sql.key_count], new=row[sql.key_count :]):
            self._database.execute(f"REPLACE INTO {table} VALUES ({_placeholders(row)})", row)

    def delete(self, table: str, *key: Any) -> None:
        sql = self._tables[table]
        if self._keep_old_row(sql, key, new=None):
            self._database.execute(f"DELETE FROM {table} WHERE {sql.key_matches}", key)

    def replace(self, table: str, old: Iterable[Sequence[Any]], new: Sequence[Sequence[Any]]) -> None:
        """Put the new rows, and delete each old row that no new one replaces."""
        key_count = self._tables[table].key_count
        old_keys = {tuple(row[:key_count]) for row in old}
        new_keys = {tuple(row[:key_count]) for row in new}
        for key in old_keys - new_keys:
            self.delete(table, *key)
        for row in new:
            self.put(table, *row)

    def put_fields(self, table: str, owner: int, fields: Mapping[str, str]) -> None:
        """Set a person's or a video's fields. An empty value deletes its field."""
        for name, value in fields.items():
            if value.strip():
                self.put(table, owner, name, value.strip())
            else:
                self.delete(table, owner, name)

    def _keep_old_row(self, table: _TableSql, key: Sequence[Any], new: Sequence[Any] | None) -> bool:
        """Copy the row to the twin, as it was before this step. Return False if `new` would not change it."""
        execute = self._database.execute
        old = execute(f"SELECT {table.values} FROM {table.name} WHERE {table.key_matches}", key).fetchone()
        if old == new:
            return False
        # This step overwrites what a running job wrote there. So it takes over that job's copy of the earlier row.
        for job in self._other_jobs:
            execute(f"UPDATE {table.twin} SET step = ? WHERE step = ? AND {table.key_matches}", [self._step, job, *key])
        columns = f"step, existed, {table.keys}"
        row = [self._step, old is not None, *key]
        if old is not None:
            columns += f", {table.values}"
            row += old
        execute(f"INSERT OR IGNORE INTO {table.twin} ({columns}) VALUES ({_placeholders(row)})", row)
        return True


class History:
    """The project's steps, in order. Every change to a table in `TABLES` goes through one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tables = {name: _TableSql(database, name) for name in TABLES}
        self.listeners: list[Callable[[], None]] = []
        """Each is called, within the transaction, when a step is closed with changes, amended, undone or redone."""

    @contextmanager
    def edit(self, step: Step) -> Iterator[StepWriter]:
        """Make one step in one transaction. A step that changes nothing leaves no trace."""
        with self._database.transaction():
            number = self.open(step)
            yield StepWriter(self._database, self._tables, number)
            self.close(number, is_edit=True)

    @contextmanager
    def amend(self, number: int, otherwise: Step) -> Iterator[StepWriter]:
        """Add to step `number`, so that one undo takes back both. If it is no longer the last, make a new step."""
        with self._database.transaction():
            if self.latest() == number:
                yield StepWriter(self._database, self._tables, number)
                self._notify()
            else:
                new_number = self.open(otherwise)
                yield StepWriter(self._database, self._tables, new_number)
                self.close(new_number)

    def latest(self) -> int:
        """Return the number of the step that is next to be undone, or 0 if there is none."""
        return self._find_next(undone=False)[0]

    def open(self, step: Step) -> int:
        """Begin a step that spans several transactions, and return its number."""
        sql = "INSERT INTO step (title, video, frame, track) VALUES (?, ?, ?, ?)"
        with self._database.transaction():
            return self._database.execute(sql, [step.title, step.video, step.frame, step.track]).lastrowid or 0

    @contextmanager
    def extend(self, number: int) -> Iterator[StepWriter]:
        """Add to an open step, in one transaction."""
        with self._database.transaction():
            yield StepWriter(self._database, self._tables, number)

    def close(self, number: int, *, is_edit: bool = False) -> None:
        """Make an open step the next to be undone. An edit discards what could be redone, but a job does not."""
        execute = self._database.execute
        with self._database.transaction():
            if not self._list_changed_tables(number):
                execute("DELETE FROM step WHERE id = ?", [number])
                return
            if is_edit:
                execute("DELETE FROM step WHERE undone = 1")
            position = 1 + (self._database.value("SELECT max(position) FROM step WHERE undone = 0") or 0)
            execute("UPDATE step SET position = position + 1 WHERE undone = 1")
            execute("UPDATE step SET position = ? WHERE id = ?", [position, number])
            execute("DELETE FROM step WHERE undone = 0 AND position <= ?", [position - MAX_STEPS])
            execute("DELETE FROM step WHERE undone = 1 AND position > ?", [position + MAX_STEPS])
            self._notify()

    def close_abandoned(self) -> None:
        """Turn the jobs that a crash cut short into ordinary steps."""
        for number in _list_open_steps(self._database):
            self.close(number)

    def next_undo(self) -> Step | None:
        return self._find_next(undone=False)[1]

    def next_redo(self) -> Step | None:
        return self._find_next(undone=True)[1]

    def undo(self) -> Step | None:
        """Undo the last step and return it, or return None if there is none."""
        return self._reverse_next(undone=False)

    def redo(self) -> Step | None:
        """Redo the step that was last undone and return it, or return None if there is none."""
        return self._reverse_next(undone=True)

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()

    def _find_next(self, *, undone: bool) -> tuple[int, Step | None]:
        """Return the first of the steps that are undone, or the last of those that are not, with its number."""
        order = "ASC" if undone else "DESC"
        rows = self._database.rows(
            "SELECT id, title, video, frame, track FROM step WHERE undone = ? AND position IS NOT NULL "
            f"ORDER BY position {order} LIMIT 1",
            [undone],
        )
        if not rows:
            return 0, None
        number, *fields = rows[0]
        return number, Step(*fields)

    def _reverse_next(self, *, undone: bool) -> Step | None:
        with self._database.transaction():
            number, step = self._find_next(undone=undone)
            if step is None:
                return None
            jobs = _list_open_steps(self._database)
            for table in self._list_changed_tables(number):
                # Running jobs lie on top. Lift them off these rows, swap the step, and lay them back.
                for layer in (*jobs, number, *jobs):
                    self._swap_rows(table, layer, changed_by=number)
            self._database.execute("UPDATE step SET undone = ? WHERE id = ?", [not undone, number])
            self._notify()
            return step

    def _list_changed_tables(self, number: int) -> list[_TableSql]:
        return [
            table
            for table in self._tables.values()
            if self._database.value(f"SELECT 1 FROM {table.twin} WHERE step = ? LIMIT 1", [number])
        ]

    def _swap_rows(self, table: _TableSql, layer: int, changed_by: int) -> None:
        """Exchange the table's rows with those that step `layer` keeps, for the rows that step `changed_by` changed."""
        execute = self._database.execute
        columns = f"{table.keys}, {table.values}"
        execute(
            f"CREATE TEMP TABLE incoming AS SELECT existed, {columns} "
            f"FROM (SELECT {table.keys} FROM {table.twin} WHERE step = {changed_by}) "
            f"CROSS JOIN {table.twin} AS kept USING ({table.keys}) WHERE kept.step = {layer}"
        )
        execute(
            f"REPLACE INTO {table.twin} SELECT {layer}, {table.name}.{table.first_key} IS NOT NULL, {columns} "
            f"FROM (SELECT {table.keys} FROM incoming) LEFT JOIN {table.name} USING ({table.keys})"
        )
        execute(
            f"DELETE FROM {table.name} WHERE ({table.keys}) IN (SELECT {table.keys} FROM incoming WHERE NOT existed)"
        )
        execute(f"REPLACE INTO {table.name} SELECT {columns} FROM incoming WHERE existed")
        execute("DROP TABLE incoming")


def _list_open_steps(database: Database) -> list[int]:
    return database.column("SELECT id FROM step WHERE undone = 0 AND position IS NULL")


def _placeholders(row: Sequence[Any]) -> str:
    return ", ".join("?" * len(row))
