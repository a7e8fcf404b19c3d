"""What a clinician writes on a gait report."""

from dataclasses import asdict, dataclass, replace
from typing import Self

from limbwise.errors import LimbwiseError

MAX_NOTE_LENGTH = 4000


@dataclass(frozen=True)
class VisitNotes:
    """Free text about one recording of one person."""

    date: str = ""
    """Of the recording."""
    clinician: str = ""
    components: str = ""
    alignment: str = ""
    walking_aid: str = ""
    comments: str = ""

    def __post_init__(self) -> None:
        for title, text in self.by_title().items():
            if len(text) > MAX_NOTE_LENGTH:
                raise LimbwiseError(f"{title.capitalize()}: is longer than the limit of {MAX_NOTE_LENGTH:,} letters.")

    @classmethod
    def from_titles(cls, texts: dict[str, str]) -> Self:
        """Read what `by_title` returns."""
        return cls(**{title.replace(" ", "_"): text for title, text in texts.items()})

    def by_title(self) -> dict[str, str]:
        """Return each note under a title such as "walking aid"."""
        return {name.replace("_", " "): text for name, text in asdict(self).items()}

    def updated(self, newer: "VisitNotes") -> Self:
        """Return these notes, with each one that `newer` has in place of its own."""
        return replace(self, **{name: text for name, text in asdict(newer).items() if text})
