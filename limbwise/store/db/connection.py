"""Connect to a store's file, check it, and turn SQLite's errors into messages that a user can act on."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath

from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.store.db import schema
from limbwise.store.db.location import describe_sharing

_FULL_DISK_BYTES = 1 << 20
"""A disk with less free space than this counts as full."""
_PRIMARY_CODE_MASK = 0xFF
"""Takes the primary result code out of one of SQLite's extended codes."""


def sqlite_uri(path: PurePath) -> str:
    """Return an absolute path as a URI. SQLite takes no host in one, so a Windows share's server goes in the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def connect(path: Path, query: str = "mode=rw") -> sqlite3.Connection:
    return _connect(f"{sqlite_uri(path.absolute())}?{query}")


def private_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    """Copy the state that `source` sees to a temporary store, which has no name and goes when it is closed."""
    with ExitStack() as unless_copied:
        copy = unless_copied.enter_context(closing(_connect("")))
        source.backup(copy)
        unless_copied.pop_all()
    return copy


def _connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def connect_to_read(path: Path) -> sqlite3.Connection:
    """Connect in a way that changes no byte of the store, and leaves no file behind.

    If there is a log, the connection must be read-only, or closing it would move the log into the store. If there is
    none, it must not be, or closing it would leave an empty log.
    """
    if not path.is_file():
        raise DamagedProject(path, "it is missing")
    if not path.stat().st_size:  # SQLite would delete its log.
        raise DamagedProject(path, "it is empty")
    if wal_path(path).exists():
        return connect(path, "mode=ro")
    may_be_edited = os.access(path.parent, os.W_OK) and not describe_sharing(path.parent)
    return connect(path, "mode=rw" if may_be_edited else "immutable=1")


def wal_path(path: Path) -> Path:
    """Return the path of a store's write-ahead log."""
    return path.with_name(f"{path.name}-wal")


def verify_format(path: Path, check: str | None) -> int:
    """Return the store's format. `check` is `quick_check`, or `integrity_check`, which also reads the indexes."""
    with open_verified(path, check) as connection:
        return schema.read_format(connection, path)


@contextmanager
def open_verified(path: Path, check: str | None) -> Iterator[sqlite3.Connection]:
    """Give a connection to a store that has passed `check`.

    A store that is in use is checked in a copy, since a long read would keep new edits out of its file.
    """
    with explaining_errors(path, "cannot be read"), ExitStack() as stack:
        is_in_use = wal_path(path).exists()
        connection = stack.enter_context(closing(connect_to_read(path)))
        schema.read_format(connection, path)
        if check and is_in_use:
            connection = stack.enter_context(closing(private_copy(connection)))
        if check and connection.execute(f"PRAGMA {check}(1)").fetchall() != [("ok",)]:
            raise DamagedProject(path, "a part of it cannot be read")
        yield connection


@contextmanager
def explaining_errors(path: Path, consequence: str) -> Iterator[None]:
    """Turn SQLite's errors in this block into ours. `consequence` is such as "cannot be read"."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise explain_error(error, path, consequence) from error
    except UnicodeDecodeError as error:  # SQLite's message quotes what it could not read.
        raise DamagedProject(path, "its tables are garbled") from error


def explain_error(error: sqlite3.DatabaseError, path: Path, consequence: str) -> Exception:
    """Return the error to show a user. A broken constraint or bad SQL is our own bug, and is raised as it is."""
    if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
        raise error
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & _PRIMARY_CODE_MASK
    cause = str(error)
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return DamagedProject(path, cause)
    if code == sqlite3.SQLITE_FULL or (code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN) and _is_disk_full(path)):
        cause = "the disk is full. Earlier edits are safe: free some space, and try again"
    elif code == sqlite3.SQLITE_IOERR and error.sqlite_errorcode == sqlite3.SQLITE_IOERR_SHMMAP:
        cause = "memory is short, or it is on a network drive. Close other programs, or copy it to this computer"
    elif code == sqlite3.SQLITE_IOERR:
        cause += ". Earlier edits are safe: see that the disk is connected and has room, and try again"
    elif code == sqlite3.SQLITE_BUSY:
        cause = "another program is using it. Close that, and try again"
    return LimbwiseError(f"{path}: {consequence}: {cause}.")


def _is_disk_full(path: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(path.parent).free < _FULL_DISK_BYTES
    return False
