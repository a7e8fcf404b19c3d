"""Unpack a zip of labels and images into a project's folder, since a project refers to images and never holds them."""

import hashlib
import shutil
import zipfile
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_directory, reporting_write_errors
from limbwise.io.safe_read import ZIP_ERRORS, open_zip
from limbwise.progress import Progress
from limbwise.store.db.folder import IMPORTED

MAX_UNPACKED_BYTES = 200 << 30
MAX_MEMBERS = 2_000_000
_ALWAYS_ALLOWED_BYTES = 256 << 20
_MAX_COMPRESSION_RATIO = 200
_MAX_STEM_LENGTH = 60
_MEMBERS_PER_REPORT = 50


def unpack_zip(path: Path, into: Path) -> Generator[Progress, None, Path]:
    """Return a folder in `into` with the zip's contents. The same contents always get the same folder."""
    try:
        with open_zip(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_size(path, members)
            folder = into / f"{path.stem[:_MAX_STEM_LENGTH]}-{_hash_contents(members)}"
            if folder.exists():
                return folder
            with reporting_write_errors(into):
                into.mkdir(parents=True, exist_ok=True)
            with atomic_directory(folder) as partial:
                for done, member in enumerate(members):
                    if done % _MEMBERS_PER_REPORT == 0:
                        yield Progress("Unpacking", done, len(members))
                    target = partial / _check_name(path, member.filename)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as packed, target.open("wb") as file:
                        shutil.copyfileobj(packed, file)
            return folder
    except (OSError, *ZIP_ERRORS) as error:
        raise LimbwiseError(f"{path}: the zip cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def discard_unpacked(unpacked: list[Path]) -> None:
    """Remove the folders that were made for an import which then did not happen."""
    for folder in unpacked:
        if folder.parent.name == IMPORTED:
            shutil.rmtree(folder, ignore_errors=True)
            parents = [folder.parent]
        else:  # The project's own folder.
            parents = [folder / IMPORTED, folder]
        for parent in parents:
            with suppress(OSError):  # It goes only if it is empty.
                parent.rmdir()


def _hash_contents(members: Sequence[zipfile.ZipInfo]) -> str:
    listing = [(member.filename, member.CRC, member.file_size) for member in members]
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:8]


def _check_size(path: Path, members: Sequence[zipfile.ZipInfo]) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(_MAX_COMPRESSION_RATIO * path.stat().st_size, _ALWAYS_ALLOWED_BYTES))
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > limit:
        raise LimbwiseError(
            f"{path}: would unpack to more than the limit of {limit >> 20:,} MiB or {MAX_MEMBERS:,} files."
        )


def _check_name(path: Path, name: str) -> PurePosixPath:
    """Return a member's name as a path that stays within the folder, on any system."""
    relative = PurePosixPath(name.replace("\\", "/"))
    # On Windows, Python 3.11 starts afresh at a drive in any part.
    has_drive = ":" in str(relative).partition("/")[0] or any(PureWindowsPath(part).drive for part in relative.parts)
    if relative.is_absolute() or ".." in relative.parts or has_drive:
        raise LimbwiseError(f"{path}: holds {name!r}, which would land outside its folder.")
    return relative
