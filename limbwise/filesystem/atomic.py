"""Write files and folders so that they appear whole or not at all.

These functions replace whatever they are given, so they are for Limbwise's own files. An output that the user names
goes through `outputs.py`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from limbwise.errors import LimbwiseError
from limbwise.filesystem import partials


def sanitise_filename(name: str) -> str:
    """Return a user's text as one file's name, which every system takes and which leads nowhere else."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]', "_", name).strip(" .") or "_"
    name = f"_{name}" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE) else name
    return name.encode()[-200:].decode(errors="ignore")


@contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    """Report a failure of the file system as one to write `path`."""
    try:
        yield
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be written: {error.strerror or error}.") from error


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a new file beside `path`, which takes its place only if the block ends well.

    The file is made on entry, so work done inside the block never starts for an output that cannot be written.
    """
    with reporting_write_errors(path):
        if path.is_dir():
            raise LimbwiseError(f"{path}: cannot be written: it is a folder.")
        _check_parent(path)
        with partials.reserve_partial(path.parent) as partial:
            partial.touch()
            yield partial
            move_into_place(partial, path)


def move_into_place(partial: Path, path: Path) -> None:
    """Flush a finished file to the disk, and only then give it its name."""
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    partial.replace(path)


@contextmanager
def atomic_directory(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder beside `folder`, which takes its name only if the block ends well."""
    folder = folder.absolute()
    with reporting_write_errors(folder):
        partials.remove_abandoned([folder.parent, folder])
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise LimbwiseError(f"{folder}: already exists. Give a new name, or an empty folder.")
        _check_parent(folder)
        with partials.reserve_partial(folder.parent) as partial:
            partial.mkdir()
            yield partial
            if folder.exists():
                folder.rmdir()
            partial.rename(folder)


@contextmanager
def output_folder(folder: Path) -> Iterator[None]:
    """Make a folder for output. If it is new and the block leaves it empty, it goes again."""
    with reporting_write_errors(folder):
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield
        finally:
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


def _check_parent(path: Path) -> None:
    if not path.parent.is_dir():
        raise LimbwiseError(f"{path}: cannot be written: there is no folder {path.parent}.")
