"""The store's format: telling which version a file has, and migrating it to the current one."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from limbwise.errors import DamagedProject, LimbwiseError

FIRST_FORMAT = 4
"""The first format that was released."""
NO_FORMAT = 0
"""Stands for the format of a file that has no tables yet."""
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
"""The first script makes the tables of `FIRST_FORMAT`. Each later one leads to the next format."""

_APPLICATION_ID = int.from_bytes(b"Limb")
_TABLES_AND_COLUMNS = (
    "SELECT item.name, (SELECT group_concat(name) FROM pragma_table_info(item.name)) "
    "FROM sqlite_master AS item WHERE type = 'table'"
)
_ACTIVE_OBJECTS = (
    "SELECT name FROM sqlite_master WHERE type IN ('trigger', 'view') OR (type = 'table' AND NOT rootpage)"
)
"""Triggers, views and virtual tables, which would act when the store is used."""


def current_format() -> int:
    return FIRST_FORMAT + len(MIGRATIONS) - 1


def read_format(connection: sqlite3.Connection, path: Path) -> int:
    """Return the store's format. It may be from anyone, so it must have our tables and no active objects."""
    application, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != _APPLICATION_ID or version < FIRST_FORMAT:
        raise DamagedProject(path, "it is empty, or not a Limbwise project")
    if version > current_format():
        raise LimbwiseError(f"{path}: was written by a newer Limbwise. Upgrade to open it.")
    expected_tables = _list_tables(*MIGRATIONS[: _count_applied(version)])
    has_active_objects = connection.execute(_ACTIVE_OBJECTS).fetchall()
    if has_active_objects or not expected_tables.issubset(connection.execute(_TABLES_AND_COLUMNS)):
        raise DamagedProject(path, "its tables are not as Limbwise writes them")
    return int(version)


def is_old(version: int) -> bool:
    return version < current_format()


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring a store to the current format in one transaction. After a failure, closing the connection rolls it back."""
    scripts = _read_scripts(*MIGRATIONS[_count_applied(version) :])
    header = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {current_format()};"
    connection.executescript(f"BEGIN; {scripts}\n{header} COMMIT;")


def _count_applied(version: int) -> int:
    """Return how many of the scripts a store of this format has had."""
    return 0 if version == NO_FORMAT else version - FIRST_FORMAT + 1


def _read_scripts(*scripts: Path) -> str:
    return "\n".join(script.read_text(encoding="utf-8") for script in scripts)


@cache
def _list_tables(*scripts: Path) -> set[tuple[str, str]]:
    """Return the name and the columns of each table that these scripts make."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_read_scripts(*scripts))
        return set(connection.execute(_TABLES_AND_COLUMNS))
