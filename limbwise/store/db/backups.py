"""Copies of the store in the project's `backups` folder. Only a store that passes SQLite's check is copied."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder, reporting_write_errors
from limbwise.store.db.connection import explaining_errors, sqlite_uri, verified, verify_format, wal_path
from limbwise.store.db.folder import BACKUPS, FILE_NAME, check_links, check_project, lock_project

INTERVAL = timedelta(minutes=15)
_KEPT = {"%Y %j %H %M %S %f": 3, "%Y %j": 4, "%G %V": 4}
"""The last three stay, and the last of each of four days, and of four weeks."""
_STAMP = "%Y-%m-%d %H-%M-%S.%f"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d \d\d-\d\d-\d\d\.\d{6}) UTC(?: ([\w ]+))?\.sqlite")
_SPARE_BYTES = 16 << 20


@dataclass(frozen=True)
class Backup:
    path: Path
    time: datetime
    reason: str
    """Empty for a rolling one. The others are never thinned out."""

    @property
    def title(self) -> str:
        return f"{self.time.astimezone():%Y-%m-%d %H:%M:%S}" + (f", {self.reason}" if self.reason else "")


def list_backups(folder: Path) -> list[Backup]:
    """The newest first."""
    found = []
    for path in sorted(folder.glob(f"{BACKUPS}/*.sqlite"), reverse=True):
        if match := _NAME.fullmatch(path.name):
            with suppress(ValueError):
                found.append(Backup(path, datetime.strptime(match[1], _STAMP).replace(tzinfo=UTC), match[2] or ""))
    return found


def is_due(folder: Path) -> bool:
    if not (last := next(iter(list_backups(folder)), None)):
        return True
    # The log comes first, since the store's own file is written a moment after each edit.
    files = filter(Path.exists, (wal_path(folder / FILE_NAME), folder / FILE_NAME))
    changed_at = next((file.stat().st_mtime for file in files if file.stat().st_size), 0)
    is_changed = changed_at > last.time.timestamp()
    return is_changed and abs(datetime.now(UTC) - last.time) >= INTERVAL


def make_backup(folder: Path, reason: str = "") -> Backup:
    """Edits may go on meanwhile."""
    store, time = folder / FILE_NAME, datetime.now(UTC)
    path = folder / BACKUPS / f"{_name(time, reason)}.sqlite"
    check_links(folder)
    with verified(store, "quick_check") as connection, output_folder(path.parent):
        for left in path.parent.glob(".limbwise-*.partial*"):
            if time.timestamp() - left.stat().st_mtime > INTERVAL.total_seconds():
                left.unlink()
        if shutil.disk_usage(folder).free < store.stat().st_size + _SPARE_BYTES:
            raise LimbwiseError(f"{folder}: no backup was made, since the disk is nearly full. Free some space.")
        with atomic_write(path) as partial, explaining_errors(store, "no backup was made"):
            connection.execute("VACUUM INTO ?", [sqlite_uri(partial.absolute())])
        rolling = [backup for backup in list_backups(folder) if not backup.reason]
        for backup in set(rolling) - _worth_keeping(rolling):
            backup.path.unlink(missing_ok=True)
    return Backup(path, time, reason)


def restore_backup(folder: Path, backup: Backup) -> str:
    """Put a backup in the store's place, and say where what was there is kept."""
    check_project(folder)
    with lock_project(folder):
        verify_format(backup.path, "integrity_check")
        store = folder / FILE_NAME
        with atomic_write(store) as partial:
            shutil.copyfile(backup.path, partial)
            try:
                kept: Path | None = make_backup(folder, "before restoring").path
            except DamagedProject:
                kept = _set_aside(folder)
            # The old log must never meet the new store. Until that is in place, the project counts as damaged.
            for file in _files(folder):
                file.unlink()
    return f"Restored the backup of {backup.title}." + (f" What was there is kept as {kept}." if kept else "")


def _set_aside(folder: Path) -> Path | None:
    if not (files := _files(folder)):
        return None
    aside = folder / BACKUPS / _name(datetime.now(UTC), "damaged")
    with reporting_write_errors(aside):
        aside.mkdir()
        for file in files:
            file.rename(aside / file.name)
    return aside


def _files(folder: Path) -> list[Path]:
    return list(filter(Path.exists, (folder / f"{FILE_NAME}{end}" for end in ("", "-wal", "-shm", "-journal"))))


def _name(time: datetime, reason: str) -> str:
    return f"{time:{_STAMP}} UTC {reason}".strip()


def _worth_keeping(newest_first: list[Backup]) -> set[Backup]:
    kept = set[Backup]()
    for period, count in _KEPT.items():
        last_of_each = {backup.time.strftime(period): backup for backup in reversed(newest_first)}
        kept.update(list(last_of_each.values())[-count:])
    return kept
