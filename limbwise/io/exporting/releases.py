"""List, name and verify a project's releases: folders of labels that are written once, and never changed."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.io.safe_read import convert, parse_errors, parse_text, read_json

RELEASE_FORMAT = 1
MANIFEST = "release.json"
CHECKSUMS = "SHA256SUMS"
_CHECKSUM_SEPARATOR = "  "


@dataclass(frozen=True)
class Release:
    """What a release's manifest says."""

    folder: Path
    number: int
    """Its place among the project's releases, from 1."""
    date: str
    every: int
    poses: int
    videos: dict[str, tuple[str, str]]
    """By UUID: the name and the split."""

    @property
    def name(self) -> str:
        """Such as v1.0."""
        return self.folder.name

    def find_altered_files(self) -> list[str]:
        """Return the files that are missing, or are no longer as they were released."""
        path = self.folder / CHECKSUMS
        if not path.is_file():
            return [CHECKSUMS]
        released = set(path.read_text(encoding="utf-8", errors="replace").splitlines())
        altered = released - set(compute_checksums(self.folder))
        return sorted(line.partition(_CHECKSUM_SEPARATOR)[2] for line in altered)


class _Version(msgspec.Struct):
    format: int


class _ReleasedVideo(msgspec.Struct):
    uuid: str
    name: str
    split: Literal["train", "val", "test"]


class _Manifest(msgspec.Struct):
    number: int
    date: str
    every: int
    poses: int
    videos: list[_ReleasedVideo]


def list_releases(project: Path) -> list[Release]:
    """Return a project's releases, the oldest first."""
    manifests = (path for path in project.glob(f"releases/*/{MANIFEST}") if not path.parent.name.startswith("."))
    return sorted(map(_read_release, manifests), key=lambda release: release.number)


def released_splits(project: Path) -> dict[str, str]:
    """Return the split that each video had in its first release, by the video's UUID."""
    splits: dict[str, str] = {}
    for release in list_releases(project):
        for uuid, (_, split) in release.videos.items():
            splits.setdefault(uuid, split)
    return splits


def release_folder(project: Path, name: str) -> Path:
    """Return the folder for a new release, or raise if its name is taken or cannot be a folder's."""
    if not name or name != sanitise_filename(name):
        raise LimbwiseError(f"{name!r} cannot be a release's name. Use letters, digits, dots and dashes, such as v1.0.")
    if name.casefold() in (release.name.casefold() for release in list_releases(project)):
        raise LimbwiseError(f"{project}: already has a release called {name}, which is frozen. Give a new name.")
    return project / "releases" / name


def compute_checksums(folder: Path) -> list[str]:
    """Return a line for each file in the folder, as `sha256sum` writes them."""
    lines = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS):
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        lines.append(f"{digest}{_CHECKSUM_SEPARATOR}{path.relative_to(folder).as_posix()}")
    return lines


def _read_release(path: Path) -> Release:
    data = read_json(path)
    with parse_errors(path, "a release's manifest"):
        if convert(data, _Version).format > RELEASE_FORMAT:
            raise LimbwiseError(f"{path}: was written by a newer Limbwise. Upgrade to use it.")
        manifest = convert(data, _Manifest)
    videos = {video.uuid: (parse_text(video.name), str(video.split)) for video in manifest.videos}
    return Release(path.parent, manifest.number, parse_text(manifest.date), manifest.every, manifest.poses, videos)
