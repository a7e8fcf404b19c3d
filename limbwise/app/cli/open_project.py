"""Open a project for a command that changes it."""

from pathlib import Path

from limbwise.app.cli.terminal import print_message
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.store.db import backups
from limbwise.store.db.connection import verify_format
from limbwise.store.db.folder import FILE_NAME, check_project, is_project, lock_project
from limbwise.store.project import Project


def open_for_editing(folder: Path) -> Project:
    """Open a project, which is made if it is new, after a backup if one is due."""
    back_up_if_due(folder)
    return Project(folder, writable=True)


def open_existing(folder: Path) -> Project:
    """Do as `open_for_editing`, but refuse a folder that is not a project yet."""
    check_project(folder)
    return open_for_editing(folder)


def back_up_if_due(folder: Path) -> None:
    """Stop at a damaged store. If a backup fails for another reason, such as a full disk, say so and go on."""
    if not (is_project(folder) and backups.is_due(folder)):
        return
    with lock_project(folder):
        verify_format(folder / FILE_NAME, None)
        try:
            backups.make_backup(folder)
        except DamagedProject:
            raise
        except LimbwiseError as error:
            print_message(str(error))
