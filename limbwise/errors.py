"""The one kind of failure that is shown to people as it stands."""

from pathlib import Path


class LimbwiseError(Exception):
    """Something that the user can put right. The message is one line, with the file and the cause."""


class DamagedProject(LimbwiseError):
    """A project's store that cannot be read, and may have to be restored from a backup."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return (
            f"{self.path}: is damaged: {self.cause}. It is left as it is. "
            "Choose File > Restore a backup, or run 'limbwise check'."
        )
