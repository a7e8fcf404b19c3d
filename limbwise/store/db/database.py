"""An open store: runs statements and transactions, for writing or only for reading."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.filesystem.atomic import atomic_write
from limbwise.store.db import backups, schema
from limbwise.store.db.checkpoints import Checkpointer, ReadTransaction
from limbwise.store.db.connection import (
    connect,
    connect_to_read,
    explain_error,
    explaining_errors,
    private_copy,
    verify_format,
)
from limbwise.store.db.folder import FILE_NAME, check_links, check_project, is_project, lock_project

_MAX_BYTES_CHECKED_ON_OPENING = 64 << 20
"""A larger store would keep the user waiting. It is checked with its next backup."""
_MAX_LOG_BYTES = 16 << 20
_WRITER_PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",  # Without it, macOS reports as written what is still in the drive's cache.
    "journal_mode = WAL",
    f"journal_size_limit = {_MAX_LOG_BYTES}",
)


class Database:
    """The connection to a project's store. One program at a time may have it `writable`, and any number may read it.

    A `staged` store is being built in a hidden folder that nothing else opens. It has no log, so it may be anywhere.
    """

    def __init__(self, folder: Path, *, writable: bool, staged: bool = False) -> None:
        self.path = folder / FILE_NAME
        self.damage: LimbwiseError | None = None
        """Once this is set, no edit is taken."""
        self._checkpointer: Checkpointer | None = None
        self._probe: sqlite3.Connection | None = None
        """A reader's second connection, by which it notices another program's edits."""
        self._reading: ReadTransaction | None = None
        with ExitStack() as stack, explaining_errors(self.path, "cannot be opened"):
            if staged:
                self._connection = _open_staged(folder, stack)
            elif writable:
                self._connection = _open_for_writing(folder, stack)
                self._checkpointer = Checkpointer(self.path)
                stack.enter_context(self._checkpointer.running())
            else:
                self._connection = _open_for_reading(folder, stack)
                self._probe = stack.enter_context(closing(connect_to_read(self.path)))
            self._opened_file = self.path.stat() if writable else None
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._resources.close()

    @property
    def is_file_replaced(self) -> bool:
        """Say whether the file that is open is no longer the project's. SQLite would go on writing to it."""
        with suppress(OSError):
            return bool(self._opened_file and not os.path.samestat(self._opened_file, self.path.stat()))
        return True

    def execute(self, sql: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        try:
            if self._reading:
                with self._reading.lock:
                    return self._reading.connection.execute(sql, values)
            return self._connection.execute(sql, values)
        except sqlite3.DatabaseError as error:
            raise self._explain(error, "the change was not saved") from error

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        try:
            if self._reading:
                with self._reading.lock:
                    return self._reading.connection.execute(sql, values).fetchall()
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explain(error, "cannot be read") from error

    def value(self, sql: str, values: Sequence[Any] = ()) -> Any:
        """Return the first column of the first row, or None."""
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def column(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Return the first column of every row."""
        return [row[0] for row in self.rows(sql, values)]

    def free_id(self, table: str, wanted: int | None) -> int:
        """Return `wanted` if no row of the table has that id, and otherwise the one after the highest."""
        if wanted and not self.value(f"SELECT 1 FROM {table} WHERE id = ?", [wanted]):
            return wanted
        return int(1 + (self.value(f"SELECT max(id) FROM {table}") or 0))

    def empty_log(self) -> bool:
        """Move the whole log into the store's file, and cut it to nothing. Return False if a reader prevents it."""
        with explaining_errors(self.path, "cannot be written"):
            return self._checkpointer.empty_log() if self._checkpointer else True

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Save all of the block's changes or none, and let its reads see one state of the store.

        The changes are on disk when the block ends. A transaction inside another is part of the outer one.
        """
        if self._reading or self._connection.in_transaction:
            yield
            return
        if self.damage:
            raise self.damage.with_traceback(None)
        if self.is_file_replaced:
            raise LimbwiseError(
                f"{self.path}: was moved or replaced while it was open, so the change was not saved. Open it again."
            )
        try:
            if self._probe:
                self._reading = ReadTransaction(self._connection, self._probe)
                with self._reading.running():
                    yield
            else:
                self._connection.execute("BEGIN")
                with self._connection:
                    yield
        except sqlite3.DatabaseError as error:
            raise self._explain(error, "cannot be read" if self._probe else "the change was not saved") from error
        finally:
            self._reading = None

    def _explain(self, error: sqlite3.DatabaseError, consequence: str) -> Exception:
        """Return the error to raise. If it shows damage, refuse all later edits."""
        failure = explain_error(error, self.path, consequence)
        if isinstance(failure, DamagedProject):
            self.damage = failure
        return failure


def _open_staged(folder: Path, stack: ExitStack) -> sqlite3.Connection:
    path = folder / FILE_NAME
    version = verify_format(path, None) if path.exists() else schema.NO_FORMAT
    connection = stack.enter_context(closing(connect(path, "mode=rwc")))
    if schema.is_old(version):
        schema.migrate(connection, version)
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


def _open_for_writing(folder: Path, stack: ExitStack) -> sqlite3.Connection:
    path = folder / FILE_NAME
    stack.enter_context(lock_project(folder))
    if not is_project(folder):
        with atomic_write(path) as partial, closing(connect(partial)) as new:
            new.execute("PRAGMA journal_mode = OFF")
            schema.migrate(new, schema.NO_FORMAT)
    is_small = path.is_file() and path.stat().st_size < _MAX_BYTES_CHECKED_ON_OPENING
    version = verify_format(path, "quick_check" if is_small else None)
    if schema.is_old(version):
        backups.make_backup(folder, f"before upgrading from format {version}")
    connection = stack.enter_context(closing(connect(path)))
    for pragma in _WRITER_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    if schema.is_old(version):
        schema.migrate(connection, version)
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


def _open_for_reading(folder: Path, stack: ExitStack) -> sqlite3.Connection:
    """A store of an older format is left as it is, and a temporary copy is migrated and read instead."""
    check_project(folder)
    check_links(folder)
    connection = stack.enter_context(closing(connect_to_read(folder / FILE_NAME)))
    version = schema.read_format(connection, folder / FILE_NAME)
    if schema.is_old(version):
        connection = stack.enter_context(closing(private_copy(connection)))
        schema.migrate(connection, version)
    connection.execute("PRAGMA query_only = ON")
    return connection
