"""Requests for the backup jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass, field
from pathlib import Path

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import DamagedProject
from limbwise.progress import format_count


@dataclass
class IntegrityReport:
    """What checking a project found."""

    damage: DamagedProject | None = None
    problems: list[str] = field(default_factory=list)
    """Those that leave the store itself sound."""
    leftovers: list[Path] = field(default_factory=list)
    """Hidden, unfinished output of a Limbwise that was killed."""

    @property
    def notes(self) -> list[str]:
        ending = "It is removed by the next export, or when the project is next opened for editing."
        return [f"{path}: is unfinished output. {ending}" for path in self.leftovers]

    @property
    def verdict(self) -> str:
        if self.damage:
            return f"The store is damaged: {self.damage.cause}."
        if self.problems:
            return f"The store is sound, with {format_count(len(self.problems), 'problem')}."
        return "The store is sound."


@dataclass(frozen=True)
class CopyProjectRequest(Request[None]):
    """Copy a project to a new folder."""

    project: Path
    out: Path

    def start(self) -> Task[None]:
        from limbwise.app.jobs.backup.copy_project import copy_project

        return copy_project(self)


@dataclass(frozen=True)
class BackupRequest(Request[IntegrityReport]):
    """Make a backup of a project's store."""

    project: Path

    def start(self) -> Task[IntegrityReport]:
        from limbwise.app.jobs.backup.maintenance import back_up

        return back_up(self)


@dataclass(frozen=True)
class IntegrityCheckRequest(Request[IntegrityReport]):
    """Check a project's store, videos, models, releases and backups."""

    project: Path

    def start(self) -> Task[IntegrityReport]:
        from limbwise.app.jobs.backup.maintenance import check_integrity

        return check_integrity(self)
