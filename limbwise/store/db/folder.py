"""A project's folder: what is in it, and the lock that keeps out a second writer."""

import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import reporting_write_errors
from limbwise.store.db.location import check_local

FILE_NAME = "project.sqlite"
BACKUPS = "backups"
IMPORTED = "imported"
_LOCK = "project.lock"
_WRITTEN_NAMES = (_LOCK, BACKUPS, IMPORTED, "releases", "models")
_WRITTEN_PATTERNS = (f"{FILE_NAME}*", f"{BACKUPS}/*", f"{IMPORTED}/*", "models/*", "models/unfinished/**/*")


def is_project(folder: Path) -> bool:
    """Say whether a folder is a project. One that has lost its store still is, so that it can be restored."""
    traces = folder / f"{FILE_NAME}-wal", *folder.glob(f"{BACKUPS}/????-??-?? ??-??-??*.sqlite")
    return (folder / FILE_NAME).is_file() or any(map(Path.is_file, traces))


def check_project(folder: Path) -> None:
    if not is_project(folder):
        raise LimbwiseError(f"{folder}: not a Limbwise project: it has no {FILE_NAME}.")


def check_links(folder: Path) -> None:
    """Refuse a project with a link where we write. It may be from anyone, and could make us write elsewhere."""
    named = (folder / name for name in _WRITTEN_NAMES)
    matched = (path for pattern in _WRITTEN_PATTERNS for path in folder.glob(pattern))
    for path in itertools.chain(named, matched):
        if path.is_symlink():
            raise LimbwiseError(f"{path}: is a link, which Limbwise will not write through. Remove the link.")


@contextmanager
def lock_project(folder: Path) -> Iterator[None]:
    """Hold the project's lock for writing. The system releases it when the process ends, even in a crash."""
    with ExitStack() as stack:
        with reporting_write_errors(folder):
            check_local(folder)
            folder.mkdir(parents=True, exist_ok=True)
            if not all(os.access(path, os.W_OK) for path in (folder, *folder.glob(f"{FILE_NAME}*"))):
                raise LimbwiseError(f"{folder}: is read-only. To edit, copy it to a place where you may write.")
            check_links(folder)
            try:
                stack.enter_context(FileLock(folder / _LOCK, blocking=False))
            except Timeout as error:
                raise LimbwiseError(f"{folder}: is open in another Limbwise. Close it there first.") from error
        yield
