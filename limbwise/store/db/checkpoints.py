"""Keep the store's file up to date, so that a copy of it without its log holds every edit.

SQLite commits to a log, and a checkpoint moves what is there into the file. A checkpoint cannot pass a reader that
still sees an older state. So the writer checkpoints often, and a long read moves to a private copy of what it sees.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from limbwise.store.db.connection import connect, private_copy

_CHECKPOINT_SECONDS = 0.25
_LONG_READ_SECONDS = 0.5
_CLOSING_WAIT_MILLISECONDS = 2000


class Checkpointer:
    """Checkpoints on a thread and a connection of its own, so that no edit waits for it."""

    def __init__(self, path: Path) -> None:
        self._connection = connect(path)
        self._lock = threading.Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        with closing(self._connection):
            self._connection.execute("PRAGMA checkpoint_fullfsync = ON")
            try:
                with _repeated(self._catch_up, _CHECKPOINT_SECONDS):
                    yield
            finally:
                # SQLite leaves the log as it is when a worker still has the store open.
                self._connection.execute(f"PRAGMA busy_timeout = {_CLOSING_WAIT_MILLISECONDS}")
                with suppress(sqlite3.DatabaseError):
                    self._checkpoint("FULL")

    def empty_log(self) -> bool:
        """Checkpoint, and cut the log to nothing. Return False if a reader prevents it."""
        return self._checkpoint("TRUNCATE")

    def _catch_up(self) -> None:
        with suppress(sqlite3.DatabaseError):  # The log keeps the edits, as on a full disk, until a later try succeeds.
            self._checkpoint("PASSIVE")

    def _checkpoint(self, mode: str) -> bool:
        with self._lock:
            ((is_blocked, _, _),) = self._connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()
        return not is_blocked


class ReadTransaction:
    """One state of the store, which stays readable without holding back the writer's checkpoints.

    Hold `lock` while using `connection`. `probe` is a second connection to the store, which notices edits.
    """

    def __init__(self, connection: sqlite3.Connection, probe: sqlite3.Connection) -> None:
        self.connection = connection
        self.lock = threading.Lock()
        self._store = connection
        self._probe = probe
        self._first_version = self._data_version()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._store.execute("BEGIN")
        try:
            with _repeated(self._move_to_copy_if_edited, _LONG_READ_SECONDS):
                yield
        finally:
            self._store.rollback()
            if self.connection is not self._store:
                self.connection.close()

    def _move_to_copy_if_edited(self) -> None:
        with suppress(sqlite3.DatabaseError):  # Without room for a copy, the read goes on in the store.
            if self.connection is self._store and self._data_version() != self._first_version:
                with self.lock:
                    self.connection = private_copy(self._store)
                    self.connection.execute("PRAGMA query_only = ON")
                    self._store.rollback()

    def _data_version(self) -> int:
        return int(self._probe.execute("PRAGMA data_version").fetchall()[0][0])


@contextmanager
def _repeated(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `action` on another thread at this interval, until the block ends."""

    def repeat() -> None:
        while not ended.wait(seconds):
            action()

    ended = threading.Event()
    thread = threading.Thread(target=repeat, name="checkpoints", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
