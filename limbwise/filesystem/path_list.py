"""Lists of paths that are kept in the user's data folder, and that several processes can change at once."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from limbwise import user


@dataclass(frozen=True)
class PathList:
    """A folder with one small file for each path. If the data folder cannot be written, the list stays empty."""

    name: str

    def add(self, path: Path) -> None:
        entry = self._entry(path)
        with suppress(OSError):
            if not (entry.is_file() and entry.stat().st_size):
                entry.parent.mkdir(parents=True, exist_ok=True)
                entry.write_bytes(os.fsencode(path))

    def discard(self, path: Path) -> None:
        with suppress(OSError):
            self._entry(path).unlink()

    def read(self) -> list[Path]:
        paths = []
        for entry in (user.data_folder() / self.name).glob("*"):
            with suppress(OSError):
                paths.append(Path(os.fsdecode(entry.read_bytes())))
        return [path for path in paths if path.is_absolute()]

    def _entry(self, path: Path) -> Path:
        return user.data_folder() / self.name / hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
