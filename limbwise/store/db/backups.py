"""Make, list and restore the copies of the store in a project's `backups` folder."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder, reporting_write_errors
from limbwise.store.db.connection import explaining_errors, open_verified, sqlite_uri, verify_format, wal_path
from limbwise.store.db.folder import BACKUPS, FILE_NAME, check_links, check_project, lock_project

INTERVAL = timedelta(minutes=15)
"""The least time between two rolling backups."""

_TIME_FORMAT = "%Y-%m-%d %H-%M-%S.%f"
_NAME = re.compile(r"(?P<time>\d{4}-\d\d-\d\d \d\d-\d\d-\d\d\.\d{6}) UTC(?: (?P<reason>[\w ]+))?\.sqlite")
_DAY_FORMAT = "%Y %j"
_WEEK_FORMAT = "%G %V"
_KEPT_PER_PERIOD = {_TIME_FORMAT: 3, _DAY_FORMAT: 4, _WEEK_FORMAT: 4}
"""The last three rolling backups are kept, with the last of each of four days and of each of four weeks."""
_SPARE_BYTES = 16 << 20
_STORE_SUFFIXES = ("", "-wal", "-shm", "-journal")


@dataclass(frozen=True)
class Backup:
    """One copy of the store."""

    path: Path
    time: datetime
    reason: str
    """Empty for a rolling backup. A backup with a reason is never deleted to save space."""

    @property
    def title(self) -> str:
        local_time = f"{self.time.astimezone():%Y-%m-%d %H:%M:%S}"
        return f"{local_time}, {self.reason}" if self.reason else local_time


def list_backups(folder: Path) -> list[Backup]:
    """Return a project's backups, the newest first."""
    backups = []
    for path in sorted(folder.glob(f"{BACKUPS}/*.sqlite"), reverse=True):
        if match := _NAME.fullmatch(path.name):
            with suppress(ValueError):  # The name only looks like a date.
                time = datetime.strptime(match["time"], _TIME_FORMAT).replace(tzinfo=UTC)
                backups.append(Backup(path, time, match["reason"] or ""))
    return backups


def is_due(folder: Path) -> bool:
    """Say whether the project has no backup, or has changed since its last and that one is old enough."""
    backups = list_backups(folder)
    if not backups:
        return True
    last_time = backups[0].time
    has_changed = _read_change_time(folder / FILE_NAME) > last_time.timestamp()
    return has_changed and abs(datetime.now(UTC) - last_time) >= INTERVAL


def make_backup(folder: Path, reason: str = "") -> Backup:
    """Copy the store if it passes SQLite's check, and thin out older backups. Edits may go on meanwhile."""
    store = folder / FILE_NAME
    time = datetime.now(UTC)
    path = folder / BACKUPS / f"{_format_name(time, reason)}.sqlite"
    check_links(folder)
    with open_verified(store, "quick_check") as connection, output_folder(path.parent):
        for unfinished in path.parent.glob(".limbwise-*.partial*"):
            if time.timestamp() - unfinished.stat().st_mtime > INTERVAL.total_seconds():
                unfinished.unlink()
        if shutil.disk_usage(folder).free < store.stat().st_size + _SPARE_BYTES:
            raise LimbwiseError(f"{folder}: no backup was made, since the disk is nearly full. Free some space.")
        with atomic_write(path) as partial, explaining_errors(store, "no backup was made"):
            connection.execute("VACUUM INTO ?", [sqlite_uri(partial.absolute())])
        _thin_out(folder)
    return Backup(path, time, reason)


def restore_backup(folder: Path, backup: Backup) -> str:
    """Put a backup in the store's place. Return a message that says where the replaced store is kept."""
    check_project(folder)
    with lock_project(folder):
        verify_format(backup.path, "integrity_check")
        with atomic_write(folder / FILE_NAME) as partial:
            shutil.copyfile(backup.path, partial)
            kept: Path | None
            try:
                kept = make_backup(folder, "before restoring").path
            except DamagedProject:
                kept = _move_damaged_store(folder)
            # SQLite must never apply the old log to the new store. Until that is in place, the project counts as
            # damaged.
            for file in _list_store_files(folder):
                file.unlink()
    message = f"Restored the backup of {backup.title}."
    return f"{message} What was there is kept as {kept}." if kept else message


def _read_change_time(store: Path) -> float:
    # The log comes first, since the store's own file is written a moment after each edit.
    for file in (wal_path(store), store):
        if file.exists() and file.stat().st_size:
            return file.stat().st_mtime
    return 0


def _move_damaged_store(folder: Path) -> Path | None:
    """Move the store's files into a folder among the backups. Return that folder, or None if there are no files."""
    files = _list_store_files(folder)
    if not files:
        return None
    destination = folder / BACKUPS / _format_name(datetime.now(UTC), "damaged")
    with reporting_write_errors(destination):
        destination.mkdir()
        for file in files:
            file.rename(destination / file.name)
    return destination


def _list_store_files(folder: Path) -> list[Path]:
    files = (folder / f"{FILE_NAME}{suffix}" for suffix in _STORE_SUFFIXES)
    return [file for file in files if file.exists()]


def _format_name(time: datetime, reason: str) -> str:
    return f"{time:{_TIME_FORMAT}} UTC {reason}".strip()


def _thin_out(folder: Path) -> None:
    oldest_first = [backup for backup in reversed(list_backups(folder)) if not backup.reason]
    kept = set[Backup]()
    for period_format, count in _KEPT_PER_PERIOD.items():
        last_of_each_period = {backup.time.strftime(period_format): backup for backup in oldest_first}
        kept.update(list(last_of_each_period.values())[-count:])
    for backup in set(oldest_first) - kept:
        backup.path.unlink(missing_ok=True)
