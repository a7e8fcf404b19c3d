"""The network shares that this user has taken videos from.

Windows logs in to a share as soon as a path on it is looked at. Anyone may have written a project or a file of
labels, so a path in one is followed only to a share that the user has used before.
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
    """Say whether a path may be looked at, which the file or folder `named_in` gave."""
    return network_share(path) in ("", network_share(named_in)) or _marker_file(path).exists()


def resolve_path(name: str, folder: Path) -> Path:
    """Return where a name leads from a folder. A share that is not allowed is taken as a folder within it."""
    path = Path(os.path.normpath(folder / name))
    return path if is_allowed(path, folder) else folder / str(path).lstrip("\\/")


def allow_share(path: Path) -> None:
    """Remember that the user has chosen a file on this path's share, if it is on one."""
    if network_share(path):
        marker = _marker_file(path)
        with reporting_write_errors(marker.parent):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()


def _marker_file(path: Path) -> Path:
    return user.data_folder() / "shares" / hashlib.sha256(os.fsencode(network_share(path))).hexdigest()
