"""Commands that check a project, restore it, copy it, and erase a person from it."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise.app.cli.options import ProjectArgument
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.backup import maintenance
from limbwise.app.jobs.backup.copy_project import copy_project
from limbwise.app.jobs.backup.requests import CopyProjectRequest, IntegrityCheckRequest
from limbwise.app.remaining_copies import ERASURE_WARNING, list_remaining_copies
from limbwise.errors import LimbwiseError
from limbwise.store.db import backups
from limbwise.store.db.folder import check_project
from limbwise.store.project import Project


def check(project: ProjectArgument) -> None:
    """Check a project's store, videos, models and releases, and list its backups. Nothing is changed."""
    found = run_job(maintenance.check_integrity(IntegrityCheckRequest(project)))
    listed = [f"Backup {number}: {backup.title}" for number, backup in enumerate(backups.list_backups(project), 1)]
    typer.echo("\n".join([found.verdict, *found.problems, *found.notes, *(listed or ["There is no backup."])]))
    if found.damage:
        way_on = "'limbwise restore' goes back to a backup" if listed else "Put back a copy of your own"
        raise LimbwiseError(f"{found.damage.path}: is damaged, and is left as it is. {way_on}.")
    if found.problems:
        raise LimbwiseError(f"{project}: not all is well. {found.problems[0]}")


def restore(
    project: ProjectArgument,
    backup: Annotated[int, typer.Option(min=1, help="Its number, as 'check' lists it. 1 is the newest.")] = 1,
) -> None:
    """Go back to a backup. What is there now is kept among the backups."""
    check_project(project)
    if backup > len(listed := backups.list_backups(project)):
        raise LimbwiseError(f"{project}: has no backup {backup}. 'limbwise check' lists them.")
    print_message(backups.restore_backup(project, listed[backup - 1]))


def copy(project: ProjectArgument, out: Annotated[Path, typer.Argument(help="The copy's folder.")]) -> None:
    """Copy a project, such as from a network drive to this computer, or back. It may be open meanwhile."""
    run_job(copy_project(CopyProjectRequest(project, out)))
    print_message(f"Copied {project} to {out}. Its videos stay where they are.")


def erase(
    project: ProjectArgument,
    person: Annotated[str, typer.Argument(help="Their pseudonym.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only say what would happen.")] = False,
) -> None:
    """Erase a person for good, with the undo history and the backups."""
    check_project(project)
    with Project(project, writable=yes) as store:
        named = [one for one in store.people.ever_known() if person in (one.name, one.uuid)]
        if len(named) != 1:
            several = f"has {len(named)} people called {person}. Give one's UUID: {', '.join(p.uuid for p in named)}"
            raise LimbwiseError(f"{project}: {several if named else f'has nobody called {person}'}.")
        typer.echo("\n".join(list_remaining_copies(store, named[0])))
        if not yes:
            raise LimbwiseError(f"{project}: nothing was erased. {ERASURE_WARNING} To go ahead, add --yes.")
        store.erasure.erase(named[0])
    print_message(f"Erased {person}.")
