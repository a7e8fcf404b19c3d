"""`limbwise roster` and `fields`, which set people's anatomies and choose which of their fields may leave."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise import user
from limbwise.app.cli.open_project import open_existing, open_for_editing
from limbwise.app.cli.options import ProjectArgument
from limbwise.app.cli.terminal import print_message
from limbwise.core.roster import roster_key
from limbwise.errors import LimbwiseError
from limbwise.io.formats.roster import read_roster
from limbwise.progress import format_count
from limbwise.store.project import Project


def roster(
    project: ProjectArgument,
    file: Annotated[Path, typer.Argument(help="A CSV file or Excel workbook, with a row for each person.")],
) -> None:
    """Set many people's anatomies at once, by pseudonym. Only the limbs whose cells are filled change."""
    entries = read_roster(file)
    with open_for_editing(project) as store:
        new_count = store.people.apply_roster(entries, user.login_name())
        anatomies = {roster_key(person.name): person.anatomy for person in store.people.everyone()}
        private = {name for entry in entries for name in entry.fields} - store.sharing.shared_names()
    for entry in entries:
        details = "".join(f"; {name}: {value}" for name, value in entry.fields.items())
        typer.echo(f"{entry.name}: {anatomies[roster_key(entry.name)].summary()}{details}")
    count = format_count(len(entries), "anatomy", "anatomies")
    print_message(f"Set {count}, {new_count} of them for people new to the project.")
    if private:
        print_message(
            f"These fields stay in the project, unless 'limbwise fields' shares them: {', '.join(sorted(private))}."
        )


def fields(
    project: ProjectArgument,
    share: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Let this field leave the project. Give it once for each.")
    ] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Keep this field in the project.")] = None,
) -> None:
    """List people's fields, and choose which go into exports, releases, reports and hand-outs. At first, none do."""
    if share or keep:
        with open_existing(project) as store:
            to_share = _find_fields(store, share or [])
            to_keep = _find_fields(store, keep or [])
            if both := to_share & to_keep:
                raise LimbwiseError(f"{min(both)!r} is given with both --share and --keep.")
            store.sharing.set_shared_names((store.sharing.shared_names() | to_share) - to_keep)
    with Project(project) as store:
        names = store.sharing.field_names()
        shared = store.sharing.shared_names()
    for name in names:
        typer.echo(f"{name}\t{'shared' if name in shared else 'kept in the project'}")
    if not names:
        print_message("Nobody in this project has any fields.")


def _find_fields(store: Project, wanted: list[str]) -> set[str]:
    """Return the project's fields that have these names, in any letter case."""
    names = store.sharing.field_names()
    found = set()
    for name in wanted:
        matches = {known for known in names if roster_key(known) == roster_key(name)}
        if not matches:
            listed = ", ".join(names) or "none"
            raise LimbwiseError(f"{store.folder}: nobody has a field {name!r}. People's fields are: {listed}.")
        found |= matches
    return found
