"""Which paths belong to a project or a release, and which projects this user has."""

import os
from collections.abc import Iterator
from pathlib import Path

from limbwise.errors import LimbwiseError
from limbwise.filesystem.path_list import PathList
from limbwise.store.db.folder import BACKUPS, FILE_NAME, IMPORTED, is_project

_OWN_FOLDERS = (BACKUPS, IMPORTED, "releases", "models")
_RELEASE_FILES = ("release.json", "SHA256SUMS")
_KNOWN_PROJECTS = PathList("known-projects")


def check_unowned(path: Path) -> None:
    """Refuse a path that lies in a release, or among a project's own files, by its name or through any link."""
    if path.name.casefold().startswith(FILE_NAME):
        raise LimbwiseError(f"{path}: that is the name of a project's own file. Choose another.")
    as_named = Path(os.path.realpath(path.parent), path.name)
    for place in dict.fromkeys([Path(os.path.normpath(as_named)), Path(os.path.realpath(path))]):
        for entry in (place, *place.parents):
            if _is_release(entry):
                raise LimbwiseError(f"{path}: is in the release {entry}, which is frozen. Choose another place.")
            if _is_own_name(entry.name) and is_project(entry.parent):
                raise LimbwiseError(f"{path}: belongs to the project {entry.parent}. Choose another place.")


def list_own_files(project: Path) -> Iterator[Path]:
    """Yield a project's store, backups, imported files, releases and models."""
    for entry in project.iterdir():
        if _is_own_name(entry.name):
            yield from entry.rglob("*") if entry.is_dir() else [entry]


def list_own_folders(project: Path) -> list[Path]:
    """Return the folders in which Limbwise writes a project's files."""
    return [project, *(project / name for name in _OWN_FOLDERS)]


def remember_project(folder: Path) -> None:
    """Note a project, so that no output replaces one of its videos, whichever project that output comes from."""
    _KNOWN_PROJECTS.add(folder.resolve())


def list_known_projects() -> list[Path]:
    """Return the projects that this user has edited, and that are still there."""
    projects = []
    for folder in _KNOWN_PROJECTS.read():
        if os.path.isfile(folder / FILE_NAME):  # noqa: PTH113  Unlike Path.is_file, it never raises.
            projects.append(folder)
        elif os.path.isdir(folder.parent):  # noqa: PTH112  Otherwise its drive may only be unplugged.
            _KNOWN_PROJECTS.discard(folder)
    return projects


def _is_release(folder: Path) -> bool:
    return all(os.path.isfile(folder / name) for name in _RELEASE_FILES)  # noqa: PTH113


def _is_own_name(name: str) -> bool:
    """Windows and macOS ignore letter case, and Windows also dots and spaces at the end of a name."""
    name = name.casefold().rstrip(". ")
    return name in (*_OWN_FOLDERS, "project.lock") or name.startswith(FILE_NAME)
