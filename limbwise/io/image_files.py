"""Find the picture that a file of labels names."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def candidate_image_paths(name: str, listed_in: str) -> Iterator[str]:
    """Yield where it may be, from the folder of the file called `listed_in`, the likeliest first."""
    subset = PurePosixPath(listed_in).stem.rpartition("_")[2]
    parts = [part for part in PurePosixPath(name).parts if not part.endswith(("/", ":"))]
    # A full path is from another machine, so only its tail means anything here.
    tails = range(len(parts)) if len(parts) < len(PurePosixPath(name).parts) else [0]
    for tail in ("/".join(parts[start:]) for start in tails):
        for folder in ("", "images/", f"images/{subset}/", f"{subset}/"):
            yield from (above + folder + tail for above in ("", "../", "../../"))
    yield from parts[-1:]


class ImageFileFinder:
    """Letter case and the form of accents do not matter, since they change between systems."""

    def __init__(self) -> None:
        self._listed: dict[Path, tuple[set[str], dict[str, str]]] = {}

    def find(self, name: str, listed_in: Path) -> Path | None:
        places = (self.at(place, listed_in.parent) for place in candidate_image_paths(name, listed_in.name))
        return next(filter(None, places), None)

    def at(self, place: str, folder: Path) -> Path | None:
        path: Path | None = folder.absolute()
        for part in place.split("/"):
            path = path and (path / part if part == ".." else self._child(path, part))
        return path.parent.resolve() / path.name if path and path.is_file() else None

    def _child(self, folder: Path, name: str) -> Path | None:
        if folder not in self._listed:
            names = os.listdir(folder) if folder.is_dir() and os.access(folder, os.R_OK) else []  # noqa: PTH208
            self._listed[folder] = set(names), {_folded(one): one for one in names}
        exact, folded = self._listed[folder]
        found = name if name in exact else folded.get(_folded(name))
        return folder / found if found else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
