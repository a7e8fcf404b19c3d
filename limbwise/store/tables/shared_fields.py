"""Which of people's fields may leave the project. None may until the user chooses it."""

from collections.abc import Iterable

from limbwise.store.db.database import Database
from limbwise.store.db.settings import read_setting, write_setting

_SETTING = "shared person fields"


class SharedFields:
    """Whatever writes a person's fields to a file or to another project reads them here, not from `People`.

    The choice is a setting, so that neither Undo nor a merge can widen it.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def field_names(self) -> list[str]:
        """Return the fields to choose from: those that anyone has, and those already chosen."""
        filled = {name for (name,) in self._database.rows("SELECT DISTINCT name FROM person_field")}
        return sorted(filled | self.shared_names())

    def shared_names(self) -> frozenset[str]:
        return frozenset(read_setting(self._database, _SETTING) or ())

    def set_shared_names(self, names: Iterable[str]) -> None:
        write_setting(self._database, _SETTING, sorted(set(names)))

    def shared_fields(self, person: int) -> dict[str, str]:
        """Return those of a person's fields that may leave the project."""
        shared = self.shared_names()
        rows = self._database.rows("SELECT name, value FROM person_field WHERE person = ?", [person])
        return {name: value for name, value in rows if name in shared}
