"""Write large JSON files piece by piece, so that memory does not grow with them."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO


def compact_json(value: object) -> str:
    """Return JSON without spaces. NaN, which other programs cannot read, raises ValueError."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


class JsonList:
    """The items of a list, written as they come, each on its own line. The brackets are left to the caller."""

    def __init__(self, file: IO[str]) -> None:
        self.file = file
        self.count = 0

    def add(self, item: object) -> None:
        """Write one item."""
        self.file.write(",\n" if self.count else "\n")
        self.file.write(compact_json(item))
        self.count += 1


class AnnotationFile:
    """A JSON object with lists of `annotations` and `images`, which are filled at the same time.

    The images wait in a temporary file until `finish`. Both files are closed with `resources`.
    """

    def __init__(self, file: IO[str], header: dict[str, object], resources: ExitStack) -> None:
        self._file = resources.enter_context(file)
        self.annotations = JsonList(file)
        self.images = JsonList(resources.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")))  # noqa: SIM115
        fields = "".join(f'"{name}":{compact_json(value)},\n' for name, value in header.items())
        file.write(f'{{{fields}"annotations":[')

    def finish(self, **more_lists: Iterable[object]) -> None:
        """Write the images and any further lists, and close the file."""
        self._file.write('],\n"images":[')
        self.images.file.seek(0)
        shutil.copyfileobj(self.images.file, self._file)
        for name, items in more_lists.items():
            self._file.write(f'],\n"{name}":[')
            written = JsonList(self._file)
            for item in items:
                written.add(item)
        self._file.write("]}\n")
        self._file.close()
