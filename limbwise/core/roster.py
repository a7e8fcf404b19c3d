"""What a roster says of one person, and how its names are compared."""

import unicodedata
from dataclasses import dataclass

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb

NAME_FIELD = "name"
"""The field for a person's name, where a roster has that beside their pseudonym."""


@dataclass(frozen=True)
class RosterEntry:
    """One row of a roster. `name` is the pseudonym."""

    name: str
    levels: dict[Limb, Level]
    """The limbs whose cells are filled."""
    fields: dict[str, str]

    def apply_to(self, anatomy: Anatomy) -> Anatomy:
        """Return the anatomy, declared, with these levels. Its other limbs stay as they are."""
        for limb, level in self.levels.items():
            anatomy = anatomy.with_level(limb, level)
        return anatomy


def roster_key(name: str) -> str:
    """Return a name without the differences in case, spacing and accents' form that typing it twice may make."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
