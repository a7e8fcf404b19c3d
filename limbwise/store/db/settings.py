"""Named JSON values that are kept with a project, outside its undo history."""

import json
from typing import Any

from limbwise.store.db.database import Database


def read_setting(database: Database, name: str) -> Any:
    """Return a setting's value, or None if it was never set."""
    stored = database.value("SELECT value FROM setting WHERE name = ?", [name])
    return json.loads(stored) if stored else None


def write_setting(database: Database, name: str, value: Any) -> None:
    with database.transaction():
        database.execute("REPLACE INTO setting VALUES (?, ?)", [name, json.dumps(value)])


def delete_setting(database: Database, name: str) -> None:
    database.execute("DELETE FROM setting WHERE name = ?", [name])


def scene_cuts_setting(video: int) -> str:
    """Return the name of the setting that lists a video's scene cuts, once they have been searched for."""
    return f"cuts in {video}"
