"""Write the files and folders that a user names. Every command and dialog goes through here.

An output may replace an earlier output. It never replaces an input, a recording, a project's video, or a file that
belongs to a project or a release. Files are compared by identity, so links and other spellings change nothing.
"""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from limbwise.errors import LimbwiseError
from limbwise.filesystem import atomic, partials
from limbwise.store.db import ownership
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project
from limbwise.video import images
from limbwise.video.index import FolderIndex
from limbwise.video.origin import FootageOrigin, find_origin

Inputs = Sequence[Path | str]
"""What the output is made from: files, folders of pictures, models' folders and projects. Other names are ignored."""

_READ_FROM_A_FOLDER = (*images.IMAGE_SUFFIXES, ".safetensors", "config.json")
_being_written: set[str] = set()


@contextmanager
def write_file(path: Path, inputs: Inputs) -> Iterator[Path]:
    """Yield a new file, which takes the place of `path` only if the block ends well."""
    check_outputs([path], inputs)
    key = os.path.normcase(os.path.realpath(path))
    if key in _being_written:
        raise LimbwiseError(f"{path}: is named for two outputs. Give each its own name.")
    partials.remove_abandoned([path.parent])
    _being_written.add(key)
    try:
        with atomic.atomic_write(path) as partial:
            yield partial
            if find_origin(path) is FootageOrigin.PNG and find_origin(partial) is not FootageOrigin.PNG:
                raise _refuse(path, "is a picture")
    finally:
        _being_written.discard(key)


@contextmanager
def write_files(folder: Path, names: Sequence[str], inputs: Inputs) -> Iterator[Path]:
    """Yield a hidden folder for files with these names. They move into `folder` only if the block ends well."""
    check_outputs([folder / name for name in names], inputs)
    with atomic.output_folder(folder):
        partials.remove_abandoned([folder])
        with partials.reserve_partial(folder) as partial:
            partial.mkdir()
            yield partial
            for name in dict.fromkeys(names):
                atomic.move_into_place(partial / name, folder / name)


@contextmanager
def write_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder, which becomes `folder` only if the block ends well. `folder` must be new or empty."""
    ownership.check_unowned(folder)
    if folder.is_symlink():
        folder = Path(os.path.realpath(folder))
    with atomic.atomic_directory(folder) as partial:
        yield partial


def check_outputs(paths: Sequence[Path], inputs: Inputs) -> None:
    """Raise unless each of these files may be written. Work that is slow calls this before it starts."""
    existing: dict[Hashable, Path] = {}
    for path in paths:
        with atomic.reporting_write_errors(path):
            ownership.check_unowned(path)
            if path.exists():
                if not path.is_file():
                    kind = "a folder" if path.is_dir() else "a device or a pipe"
                    raise LimbwiseError(f"{path}: cannot be written: it is {kind}.")
                existing[_identify(path)] = path
    if not existing:
        return
    origins = {path: find_origin(path) for path in existing.values()}
    has_hard_links = any(path.stat().st_nlink > 1 for path in origins)
    for protected, reason in _list_protected(inputs, any(origins.values()), has_hard_links):
        with suppress(OSError):
            if output := existing.get(_identify(protected)):
                raise _refuse(output, reason)
    for path, origin in origins.items():
        if origin is FootageOrigin.RECORDING:
            raise _refuse(path, "is a video or photograph that is not marked as made by Limbwise")


def _list_protected(inputs: Inputs, is_footage: bool, has_hard_links: bool) -> Iterator[tuple[Path, str]]:
    """Yield each file that must stay, with the reason. Other projects are opened only if they could own the output."""
    projects = []
    for path in map(Path, inputs):
        with suppress(OSError):
            if is_project(path):
                projects.append(path)
            else:
                yield from ((file, "is an input") for file in _list_read_files(path))
    if is_footage or has_hard_links:
        projects += ownership.list_known_projects()
    for folder in dict.fromkeys(map(Path.resolve, projects)):
        with suppress(LimbwiseError, OSError):
            if has_hard_links:
                yield from ((file, f"belongs to the project {folder}") for file in ownership.list_own_files(folder))
            yield from ((file, f"is a video of the project {folder}") for file in _list_video_files(folder))


def _list_read_files(path: Path) -> Iterable[Path]:
    if path.is_dir():
        return [file for file in path.iterdir() if file.name.lower().endswith(_READ_FROM_A_FOLDER)]
    return [path]


def _list_video_files(folder: Path) -> list[Path]:
    """Return also those of removed videos, which Undo brings back."""
    found = []
    with Project(folder) as project:
        for video in project.videos.ever_added():
            for source in project.videos.candidate_sources(video.id):
                if isinstance(source.index, FolderIndex) and source.path.is_dir():
                    found += [source.path / Path(name).name for name in source.index.files]
                else:
                    found.append(source.path)
    return found


def _identify(path: Path) -> Hashable:
    """Return the same value for every name of a file. Some network drives number no file, and then its path serves."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))


def _refuse(path: Path, reason: str) -> LimbwiseError:
    return LimbwiseError(f"{path}: {reason}, and would be overwritten. Choose another name for the output.")
