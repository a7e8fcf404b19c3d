"""A project's releases: folders that are written once, and never changed."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.io.safe_read import parse_errors, read_json

RELEASE_FORMAT = 1
MANIFEST, CHECKSUMS = "release.json", "SHA256SUMS"


@dataclass(frozen=True)
class Release:
    folder: Path
    number: int
    date: str
    every: int
    poses: int
    videos: dict[str, tuple[str, str]]
    """By UUID: the name and the split."""

    @property
    def name(self) -> str:
        return self.folder.name

    def find_altered_files(self) -> list[str]:
        """Return the files that are missing, or no longer as they were released."""
        if not (self.folder / CHECKSUMS).is_file():
            return [CHECKSUMS]
        listed = set((self.folder / CHECKSUMS).read_text(encoding="utf-8", errors="replace").splitlines())
        return sorted(line[66:] for line in listed - set(compute_checksums(self.folder)))


def list_releases(project: Path) -> list[Release]:
    """The oldest first."""
    found = (path for path in project.glob(f"releases/*/{MANIFEST}") if not path.parent.name.startswith("."))
    return sorted(map(_read, found), key=lambda release: release.number)


def released_splits(project: Path) -> dict[str, str]:
    return {key: split for release in reversed(list_releases(project)) for key, (_, split) in release.videos.items()}


def release_folder(project: Path, name: str) -> Path:
    if not name or name != sanitise_filename(name):
        raise LimbwiseError(f"{name!r} cannot be a release's name. Use letters, digits, dots and dashes, such as v1.0.")
    if name.casefold() in (release.name.casefold() for release in list_releases(project)):
        raise LimbwiseError(f"{project}: already has a release called {name}, which is frozen. Give a new name.")
    return project / "releases" / name


def compute_checksums(folder: Path) -> list[str]:
    """Return lines as `sha256sum` writes them."""
    lines = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.relative_to(folder).as_posix()}")
    return lines


def _read(path: Path) -> Release:
    manifest = read_json(path)
    with parse_errors(path, "a release's manifest"):
        if manifest["format"] > RELEASE_FORMAT:
            raise LimbwiseError(f"{path}: was written by a newer Limbwise. Upgrade to use it.")
        videos = {str(video["uuid"]): (str(video["name"]), video["split"]) for video in manifest["videos"]}
        if not {split for _, split in videos.values()} <= {"train", "val", "test"}:
            raise ValueError("it has an unknown split")
        numbers = int(manifest["number"]), str(manifest["date"]), int(manifest["every"]), int(manifest["poses"])
        return Release(path.parent, *numbers, videos)
