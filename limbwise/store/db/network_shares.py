"""The network shares that this user has taken videos from.

Windows logs in to a share as soon as a path on it is looked at. So no other is followed from a project or from labels,
which anyone may have written.
"""

import hashlib
import ntpath
import os
from pathlib import Path

from limbwise import user
from limbwise.filesystem.atomic import reporting_write_errors


def network_share(path: Path) -> str:
    """Return the server and share of a path, or nothing if it is local or on a drive with a letter."""
    drive = ntpath.splitdrive(ntpath.normcase(path))[0]
    return drive if drive.startswith("\\") else ""


def is_allowed(path: Path, named_in: Path) -> bool:
    return network_share(path) in ("", network_share(named_in)) or _mark(path).exists()


def resolve_path(name: str, folder: Path) -> Path:
    """Return where a name leads from a folder. A share that is not allowed is taken as a folder within it."""
    path = Path(os.path.normpath(folder / name))
    return path if is_allowed(path, folder) else folder / str(path).lstrip("\\/")


def allow(path: Path) -> None:
    if network_share(path):
        mark = _mark(path)
        with reporting_write_errors(mark.parent):
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()


def _mark(path: Path) -> Path:
    return user.data_folder() / "shares" / hashlib.sha256(os.fsencode(network_share(path))).hexdigest()
