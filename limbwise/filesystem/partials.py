"""The hidden files and folders that hold output until it is complete, and the removal of those left by a crash.

A writer holds a lock beside its partial. The system releases the lock however the process ends, so a partial whose
lock is free is abandoned.
"""

import hashlib
import platform
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from limbwise.filesystem.path_list import PathList

_NAME = re.compile(r"\.limbwise-[^@]*(?:@(?P<computer>\w+))?\.partial")
_THIS_COMPUTER = hashlib.sha256(platform.node().encode()).hexdigest()[:6]
_MAX_AGE_SECONDS = 24 * 60 * 60
"""Where a lock cannot tell, as in a folder that is synced with another computer, a partial this old is abandoned."""
_STARTED = PathList("unfinished-output")
_in_this_process: set[str] = set()
"""On NFS, a process can take its own lock a second time."""


@contextmanager
def reserve_partial(folder: Path) -> Iterator[Path]:
    """Yield an unused hidden path in `folder`, and remove whatever is still there when the block ends."""
    partial = folder.absolute() / f".limbwise-{uuid.uuid4().hex[:12]}@{_THIS_COMPUTER}.partial"
    lock = FileLock(_lock_of(partial), blocking=False, thread_local=False)
    _in_this_process.add(partial.name)
    try:
        _lock_of(partial).touch()
        with suppress(OSError, NotImplementedError):  # Some network file systems have no locks.
            lock.acquire()
        _STARTED.add(partial)
        yield partial
    finally:
        lock.release()
        _remove(partial)
        _in_this_process.discard(partial.name)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private temporary folder, which is removed later even if this process is killed."""
    with reserve_partial(Path(tempfile.gettempdir())) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def find_abandoned(folders: Iterable[Path]) -> list[Path]:
    """Return the abandoned partials that lie in these folders, or that this user began anywhere else."""
    nearby = [path.absolute() for folder in folders for path in folder.glob(".limbwise-*.partial")]
    return [path for path in dict.fromkeys([*nearby, *_STARTED.read()]) if _is_abandoned(path)]


def remove_abandoned(folders: Iterable[Path]) -> None:
    """Remove all that `find_abandoned` finds, as far as the system allows."""
    for partial in find_abandoned(folders):
        _remove(partial)


def _is_abandoned(partial: Path) -> bool:
    name = _NAME.fullmatch(partial.name)
    if not name or partial.name in _in_this_process:
        return False
    try:
        age = time.time() - partial.lstat().st_mtime
    except OSError:
        return False
    if name["computer"] not in (None, _THIS_COMPUTER):
        return age > _MAX_AGE_SECONDS
    is_locked = _is_locked(partial)
    return age > _MAX_AGE_SECONDS if is_locked is None else not is_locked


def _is_locked(partial: Path) -> bool | None:
    """Say whether a writer holds the partial's lock, or return None if the file system cannot tell."""
    lock = _lock_of(partial)
    try:
        if lock.is_symlink() or not lock.is_file():
            return False
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True
    except (OSError, NotImplementedError):
        return None


def _remove(partial: Path) -> None:
    with suppress(OSError):
        if partial.is_dir() and not partial.is_symlink():
            shutil.rmtree(partial)
        # The partial itself if it is a file, its lock, and any journal that SQLite kept beside it.
        for ending in ("", "-journal", "-wal", "-shm", ".lock"):
            partial.with_name(partial.name + ending).unlink(missing_ok=True)
        _STARTED.discard(partial)


def _lock_of(partial: Path) -> Path:
    return partial.with_name(f"{partial.name}.lock")
