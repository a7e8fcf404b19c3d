"""Tell whether a folder is on a network drive or is synced to a cloud. A project is not edited in either.

SQLite's log needs memory that is shared on one machine. A sync program copies the store and its log apart, may replace
either, and lets two computers edit at once.
"""

import os
import re
from pathlib import Path

import psutil

from limbwise import user
from limbwise.errors import LimbwiseError

_NETWORK_FILE_SYSTEMS = re.compile(
    r"nfs\d?|cifs|smb\d?|smbfs|afpfs|webdav|davfs|afs|ceph|lustre|gpfs|beegfs|vboxsf"
    r"|fuse\.(sshfs|rclone|gvfsd-fuse|kio-fuse|s3fs|gcsfuse|glusterfs|ceph-fuse|onedriver|google-drive-ocamlfuse)"
)
_WINDOWS_SHARE = re.compile(r"\\\\(\?\\UNC\\|[^?.])", re.IGNORECASE)
_SYNCED_NAMES = {
    "Dropbox": r"Dropbox( \(.+\))?|.+ Dropbox",
    "OneDrive": r"OneDrive( ?-.+)?",
    "Google Drive": r"Google Drive|My Drive|Shared drives",
    "iCloud": r"Mobile Documents|iCloud ?Drive",
    "Nextcloud": r"Nextcloud",
    "ownCloud": r"ownCloud",
    "Box": r"Box Sync",
    "a cloud service": r"CloudStorage",
}
_SYNCED_MARKERS = {
    ".dropbox.cache": "Dropbox",
    ".849C9593-D756-4E56-8D6E-42412F2A707B": "OneDrive",
    ".shortcut-targets-by-id": "Google Drive",
    ".tmp.driveupload": "Google Drive",
    ".nextcloudsync.log": "Nextcloud",
    ".owncloudsync.log": "ownCloud",
    ".stfolder": "Syncthing",
    ".sync/ID": "Resilio Sync",
}
"""What each program keeps at the top of a folder that it syncs, whatever that is called."""
_ICLOUD_DRIVE = "Library/Mobile Documents/com~apple~CloudDocs"


class SharedLocationError(LimbwiseError):
    """A project cannot be edited where it is."""


def describe_sharing(folder: Path) -> str | None:
    """Return how a folder is shared, such as "on a network drive", or None if it is this computer's alone."""
    folder = folder.resolve()  # On Windows, this also turns a mapped drive's letter into its share.
    if _WINDOWS_SHARE.match(folder.drive) or _NETWORK_FILE_SYSTEMS.fullmatch(_file_system(folder)):
        return "on a network drive"
    for parent in (folder, *folder.parents):
        if service := _sync_service(parent):
            return f"in a folder that {service} syncs"
    return None


def check_local(folder: Path) -> None:
    """Raise SharedLocationError, with the way on, unless a project may be edited in this folder."""
    if not (sharing := describe_sharing(folder)):
        return
    if folder.resolve().is_relative_to(user.data_folder().resolve()):
        way_on = "Make a new project on this computer's own disk, or set XDG_DATA_HOME to a folder there"
    elif folder.exists():
        way_on = "It can be read and exported there. To edit, put it on this computer's own disk with 'limbwise copy'"
    else:
        way_on = "Make it on this computer's own disk"
    raise SharedLocationError(f"{folder}: is {sharing}, where editing a project could lose work. {way_on}.")


def _file_system(folder: Path) -> str:
    if folder.drive:  # Asking Windows about every drive would wait for those that are disconnected.
        return ""
    types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((types[parent] for parent in (folder, *folder.parents) if parent in types), "")


def _sync_service(folder: Path) -> str | None:
    """Return the service that syncs from this very folder down, if any."""
    for service, pattern in _SYNCED_NAMES.items():
        if re.fullmatch(pattern, folder.name):
            return service
    for marker, service in _SYNCED_MARKERS.items():
        if os.path.lexists(folder / marker):
            return service
    # With "Desktop & Documents Folders" on, iCloud Drive holds a link to each of the two.
    if folder.name in ("Desktop", "Documents") and os.path.islink(folder.parent / _ICLOUD_DRIVE / folder.name):  # noqa: PTH114
        return "iCloud"
    return None
