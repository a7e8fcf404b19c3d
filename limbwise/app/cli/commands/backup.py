"""`limbwise check`, `restore`, `copy` and `erase`, which look after a project as a whole."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise.app.cli.options import ProjectArgument
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.backup.requests import CopyProjectRequest, IntegrityCheckRequest
from limbwise.app.remaining_copies import ERASURE_WARNING, list_remaining_copies
from limbwise.core.pose import Person
from limbwise.errors import LimbwiseError
from limbwise.store.db import backups
from limbwise.store.db.folder import check_project
from limbwise.store.project import Project


def check(project: ProjectArgument) -> None:
    """Check a project's store, videos, models and releases, and list its backups. Nothing is changed."""
    report = run_job(IntegrityCheckRequest(project).start())
    available = backups.list_backups(project)
    backup_lines = [f"Backup {number}: {backup.title}" for number, backup in enumerate(available, 1)]
    for line in (report.verdict, *report.problems, *report.notes, *(backup_lines or ["There is no backup."])):
        typer.echo(line)
    if report.damage:
        advice = "'limbwise restore' goes back to a backup" if available else "Put back a copy of your own"
        raise LimbwiseError(f"{report.damage.path}: is damaged, and is left as it is. {advice}.")
    if report.problems:
        raise LimbwiseError(f"{project}: not all is well. {report.problems[0]}")


def restore(
    project: ProjectArgument,
    backup: Annotated[int, typer.Option(min=1, help="Its number, as 'check' lists it. 1 is the newest.")] = 1,
) -> None:
    """Go back to a backup. What is there now is kept among the backups."""
    check_project(project)
    available = backups.list_backups(project)
    if backup > len(available):
        raise LimbwiseError(f"{project}: has no backup {backup}. 'limbwise check' lists them.")
    print_message(backups.restore_backup(project, available[backup - 1]))


def copy(project: ProjectArgument, out: Annotated[Path, typer.Argument(help="The copy's folder.")]) -> None:
    """Copy a project, such as from a network drive to this computer, or back. It may be open meanwhile."""
    run_job(CopyProjectRequest(project, out).start())
    print_message(f"Copied {project} to {out}. Its videos stay where they are.")


def erase(
    project: ProjectArgument,
    person: Annotated[str, typer.Argument(help="Their pseudonym.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only say what would happen.")] = False,
) -> None:
    """Erase a person for good, with the undo history and the backups."""
    check_project(project)
    with Project(project, writable=yes) as store:
        found = _find_person(store, person)
        typer.echo("\n".join(list_remaining_copies(store, found)))
        if not yes:
            raise LimbwiseError(f"{project}: nothing was erased. {ERASURE_WARNING} To go ahead, add --yes.")
        store.erasure.erase(found)
    print_message(f"Erased {person}.")


def _find_person(project: Project, name: str) -> Person:
    """Find someone by pseudonym or UUID, even if they were removed."""
    matches = [person for person in project.people.ever_known() if name in (person.name, person.uuid)]
    if not matches:
        raise LimbwiseError(f"{project.folder}: has nobody called {name}.")
    if len(matches) > 1:
        uuids = ", ".join(person.uuid for person in matches)
        raise LimbwiseError(f"{project.folder}: has {len(matches)} people called {name}. Give one's UUID: {uuids}.")
    return matches[0]
