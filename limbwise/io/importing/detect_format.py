"""Tell what a file or folder is by its contents, and have the right format's reader read it."""

from collections.abc import Generator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.importing.unread_files import describe_unread
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.registry import list_readers
from limbwise.progress import Progress
from limbwise.video.folder import natural_sort_key

_BYTES_PER_REPORT = 100_000
"""Progress is reported after about this much has been read, since a set may be one huge file or a million tiny ones."""


def read_labels(path: Path, bundle: ImportBundle) -> Generator[Progress, None, None]:
    """Add what a file or a whole folder holds to the bundle, or raise if none of it is in a known format."""
    if not path.exists():
        raise LimbwiseError(f"{path}: there is no such file or folder.")
    if path.is_dir():
        files = list_files(path)
    elif _is_companion(path):
        files = list_files(path.parent)
    else:
        files = [path]
    for is_last_resort in (False, True):
        readers = [reader(bundle, path, files) for reader in list_readers() if reader.is_last_resort is is_last_resort]
        if (yield from _offer_files(readers, files, path, bundle)):
            if not is_last_resort:
                _count_passed_over(files, bundle)
            return
    if kind := describe_unread(path, files):
        raise LimbwiseError(f"{path}: {kind}")
    *others, last = (reader.description for reader in sorted(list_readers(), key=lambda reader: reader.is_last_resort))
    raise LimbwiseError(f"{path}: {'holds no' if path.is_dir() else 'is not'} {', '.join(others)} or {last}.")


def list_files(folder: Path) -> list[Path]:
    """Return the files at any depth in natural order, but for hidden ones and those that macOS adds to a zip."""

    def is_shown(path: Path) -> bool:
        return not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)

    files = (path for path in folder.rglob("*") if path.is_file() and is_shown(path))
    return sorted(files, key=lambda path: (path.parent, natural_sort_key(path)))


def _offer_files(
    readers: Sequence[FormatReader], files: Sequence[Path], chosen: Path, bundle: ImportBundle
) -> Generator[Progress, None, bool]:
    """Give each file to the first reader that recognises it, and return whether any did."""
    suffixes = {suffix for reader in readers for suffix in reader.suffixes}
    paths = [path for path in files if path.suffix.lower() in suffixes and not _is_companion(path)]
    used: dict[FormatReader, None] = {}
    unreported_bytes = _BYTES_PER_REPORT
    for done, path in enumerate(paths):
        unreported_bytes += path.stat().st_size
        if unreported_bytes >= _BYTES_PER_REPORT:
            unreported_bytes = 0
            yield Progress("Reading the labels", done, len(paths), path.name)
        file = LabelFile(path, is_chosen=path == chosen)
        suffix = path.suffix.lower()
        reader = next((reader for reader in readers if suffix in reader.suffixes and reader.recognises(file)), None)
        if reader:
            reader.read(file)
            used[reader] = None
        elif suffix != ".txt":  # Notes, lists of classes and the empty labels of empty images are not worth a mention.
            bundle.skipped[f"{suffix[1:].upper()} files of other kinds"] += 1
    for reader in used:
        reader.finish()
    return bool(used)


def _count_passed_over(files: Sequence[Path], bundle: ImportBundle) -> None:
    """Count the files that a reader of last resort would have been offered, but for a data set's notes."""
    suffixes = {suffix for reader in list_readers() if reader.is_last_resort for suffix in reader.suffixes}
    for path in files:
        if path.suffix.lower() in suffixes and not path.name.lower().startswith(("readme", "licen")):
            bundle.skipped[f"{path.suffix[1:].upper()} files, since the folder has labels in a fuller format"] += 1


def _is_companion(path: Path) -> bool:
    name = path.name.lower()
    return any(fnmatchcase(name, pattern) for reader in list_readers() for pattern in reader.companions)
