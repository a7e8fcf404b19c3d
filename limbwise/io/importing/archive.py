"""Unpack what came inside a file, since a project refers to its pictures and never holds them in its store."""

import hashlib
import shutil
import zipfile
from collections.abc import Generator
from pathlib import Path, PurePosixPath, PureWindowsPath

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_directory, reporting_write_errors
from limbwise.io.safe_read import ZIP_ERRORS
from limbwise.progress import Progress

MAX_UNPACKED = 200 << 30
MAX_MEMBERS = 2_000_000
_MOST_SHRINKING = 200
_UTF8_FLAG = 0x800


def unpack_zip(path: Path, into: Path) -> Generator[Progress, None, Path]:
    """Return a folder in `into` with the zip's contents. The same contents always get the same folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_size(path, members)
            key = hashlib.sha256(repr([(one.filename, one.CRC, one.file_size) for one in members]).encode())
            folder = into / f"{path.stem[:60]}-{key.hexdigest()[:8]}"
            if folder.exists():
                return folder
            with reporting_write_errors(into):
                into.mkdir(parents=True, exist_ok=True)
            with atomic_directory(folder) as partial:
                for count, member in enumerate(members):
                    if count % 50 == 0:
                        yield Progress("Unpacking", count, len(members))
                    (target := partial / _name(path, member)).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as packed, target.open("wb") as file:
                        shutil.copyfileobj(packed, file)
            return folder
    except (OSError, *ZIP_ERRORS) as error:
        raise LimbwiseError(f"{path}: the zip cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def _check_size(path: Path, members: list[zipfile.ZipInfo]) -> None:
    limit = min(MAX_UNPACKED, max(_MOST_SHRINKING * path.stat().st_size, 1 << 28))
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > limit:
        raise LimbwiseError(
            f"{path}: would unpack to more than the limit of {limit >> 20:,} MiB or {MAX_MEMBERS:,} files."
        )


def _name(path: Path, member: zipfile.ZipInfo) -> PurePosixPath:
    """Many tools write UTF-8 names without saying so."""
    name = (
        member.filename if member.flag_bits & _UTF8_FLAG else member.filename.encode("cp437").decode(errors="replace")
    )
    relative = PurePosixPath(name.replace("\\", "/"))
    # On Windows, Python 3.11 starts afresh at a drive in any part.
    has_drive = ":" in str(relative).partition("/")[0] or any(PureWindowsPath(part).drive for part in relative.parts)
    if relative.is_absolute() or ".." in relative.parts or has_drive:
        raise LimbwiseError(f"{path}: holds {name!r}, which would land outside its folder.")
    return relative
