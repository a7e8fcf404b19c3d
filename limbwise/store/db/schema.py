"""The store's formats: telling which one a file has, and bringing it up to date."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from limbwise.errors import DamagedProject, LimbwiseError

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
_APPLICATION_ID = int.from_bytes(b"Limb")
_COLUMNS = (
    "SELECT one.name, (SELECT group_concat(name) FROM pragma_table_info(one.name)) "
    "FROM sqlite_master AS one WHERE type = 'table'"
)
_ACTIVE = "SELECT name FROM sqlite_master WHERE type IN ('trigger', 'view') OR (type = 'table' AND NOT rootpage)"


def read_format(connection: sqlite3.Connection, path: Path) -> int:
    """A project may be from anyone, so it must have our tables, and nothing that would act when they are used."""
    application, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != _APPLICATION_ID or version < 1:
        raise DamagedProject(path, "it is empty, or not a Limbwise project")
    if version > len(MIGRATIONS):
        raise LimbwiseError(f"{path}: was written by a newer Limbwise. Upgrade to open it.")
    if connection.execute(_ACTIVE).fetchall() or not _tables(*MIGRATIONS[:version]) <= {*connection.execute(_COLUMNS)}:
        raise DamagedProject(path, "its tables are not as Limbwise writes them")
    return int(version)


def is_old(version: int) -> bool:
    return version < len(MIGRATIONS)


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """All the way, in one transaction. After a failure, closing the connection rolls it back."""
    scripts = "\n".join(script.read_text(encoding="utf-8") for script in MIGRATIONS[version:])
    connection.executescript(
        f"BEGIN; {scripts}\nPRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {len(MIGRATIONS)}; COMMIT;"
    )


@cache
def _tables(*scripts: Path) -> set[tuple[str, str]]:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("\n".join(script.read_text(encoding="utf-8") for script in scripts))
        return set(connection.execute(_COLUMNS))
