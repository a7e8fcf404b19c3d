"""Find the image file that a file of labels names."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_SUBSET_FILE = re.compile(
    r"(?:person_keypoints|instances)_(?P<named>.+)|(?:.*[\W_])?(?P<usual>(?:train|val|valid|validation|test)\d*)",
    re.IGNORECASE,
)
_ROBOFLOW_ENDING = re.compile(r"(_[a-z]{3,4})?\.rf\.\w+$", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"(?<!\d)(\d{1,18})\D*$")


def find_subset(listed_in: str) -> str:
    """Return the "val" of a labels file called "person_keypoints_val.json" or "val.json", or "" if it is of none."""
    match = _SUBSET_FILE.fullmatch(PurePosixPath(listed_in).stem)
    return (match["named"] or match["usual"]) if match else ""


def split_frame_number(name: str) -> tuple[str, int | None]:
    """Return an image's name up to the last number in it, and that number. Roboflow's hash does not count."""
    path = PurePosixPath(name)
    stem = _ROBOFLOW_ENDING.sub("", path.stem)
    folder = "" if name == path.name else f"{path.parent}/"
    match = _LAST_NUMBER.search(stem)
    return (folder + stem[: match.start()], int(match[1])) if match else (folder + stem, None)


def candidate_image_paths(name: str, listed_in: str, subset: str = "") -> Iterator[str]:
    """Yield where an image may be, relative to the folder of the labels file `listed_in`, the likeliest first."""
    subset = subset or find_subset(listed_in)
    last_word = PurePosixPath(listed_in).stem.rpartition("_")[2]
    # Subsets repeat each other's names, so a subset's own folder comes before any that they share.
    own_folders = (f"images/{subset}/", f"{subset}/") if subset else ()
    folders = dict.fromkeys([*own_folders, "", "images/", f"images/{last_word}/", f"{last_word}/"])
    all_parts = PurePosixPath(name).parts
    parts = [part for part in all_parts if not part.endswith(("/", ":"))]
    # An absolute path is from another machine, so any tail of it may be right here.
    starts = range(len(parts)) if len(parts) < len(all_parts) else [0]
    for start in starts:
        tail = "/".join(parts[start:])
        for folder in folders:
            for above in ("", "../", "../../"):
                yield above + folder + tail
    if parts:
        yield parts[-1]


class ImageFileFinder:
    """Looks files up whatever their letter case and form of accents, since those change between systems."""

    def __init__(self) -> None:
        self._listings: dict[Path, tuple[set[str], dict[str, str]]] = {}
        """For each folder: the names in it, and the same by their folded form."""

    def find(self, name: str, listed_in: Path, subset: str = "") -> Path | None:
        """Return the image that a labels file names, from any of the places where it may be."""
        for relative in candidate_image_paths(name, listed_in.name, subset):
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
