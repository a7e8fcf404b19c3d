"""Find the image file that a file of labels names."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def candidate_image_paths(name: str, listed_in: str) -> Iterator[str]:
    """Yield where an image may be, relative to the folder of the labels file `listed_in`, the likeliest first."""
    subset = PurePosixPath(listed_in).stem.rpartition("_")[2]  # The "val" of "person_keypoints_val.json".
    all_parts = PurePosixPath(name).parts
    parts = [part for part in all_parts if not part.endswith(("/", ":"))]
    # An absolute path is from another machine, so any tail of it may be right here.
    starts = range(len(parts)) if len(parts) < len(all_parts) else [0]
    for start in starts:
        tail = "/".join(parts[start:])
        for folder in ("", "images/", f"images/{subset}/", f"{subset}/"):
            for above in ("", "../", "../../"):
                yield above + folder + tail
    if parts:
        yield parts[-1]


class ImageFileFinder:
    """Looks files up whatever their letter case and form of accents, since those change between systems."""

    def __init__(self) -> None:
        self._listings: dict[Path, tuple[set[str], dict[str, str]]] = {}
        """For each folder: the names in it, and the same by their folded form."""

    def find(self, name: str, listed_in: Path) -> Path | None:
        """Return the image that a labels file names, from any of the places where it may be."""
        for relative in candidate_image_paths(name, listed_in.name):
            if path := self.find_at(relative, listed_in.parent):
                return path
        return None

    def find_at(self, relative: str, folder: Path) -> Path | None:
        """Return the file at one path from a folder."""
        path = folder.absolute()
        for part in relative.split("/"):
            child = part if part == ".." else self._find_child(path, part)
            if child is None:
                return None
            path /= child
        return path.parent.resolve() / path.name if path.is_file() else None

    def _find_child(self, folder: Path, name: str) -> str | None:
        if folder not in self._listings:
            is_readable = folder.is_dir() and os.access(folder, os.R_OK)
            names = [path.name for path in folder.iterdir()] if is_readable else []
            self._listings[folder] = set(names), {_fold(child): child for child in names}
        exact, folded = self._listings[folder]
        return name if name in exact else folded.get(_fold(name))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
