"""Read files from other people within size limits, and check their contents against typed structures.

A reader loads a document, calls `convert` for each part, and raises `InvalidDataError` for anything else that is
wrong. `parse_errors` turns only that error into a message about the file, so our own bugs are never blamed on it.
"""

import codecs
import json
import math
import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import yaml

from limbwise.errors import LimbwiseError
from limbwise.io.packed_json import PackedPose, pack_if_pose

MAX_JSON_BYTES = 2 << 30
MAX_ARRAY_BYTES = 4 << 30
MAX_TEXT_BYTES = 10 << 20
MAX_TABLE_BYTES = 512 << 20
"""For a whole set of labels as CSV or XML."""
MAX_YAML_BYTES = 1 << 20
MAX_YAML_VALUES = 1 << 20
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeError)
"""What `zipfile` raises for a damaged or encrypted archive."""
_MAX_NUMBER = 1e12
_START_BYTES = 1 << 18
_EMPTY_TEXTS = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
"""UnicodeDammit would take these for failures, and print a warning."""

Number = Annotated[float, msgspec.Meta(gt=-_MAX_NUMBER, lt=_MAX_NUMBER)]
"""A finite number of a usable size. `convert` also takes one that is written as text."""
Scalar = str | int | float
"""An id or a name, which tools write as text or as a number."""
Flag = bool | Number
"""True or false, which tools also write as 1 or 0."""

T = TypeVar("T")


class InvalidDataError(ValueError):
    """A file's contents are wrong. The message is a clause that says how, such as "its image is not listed"."""


@dataclass
class ParseCursor:
    """The part of a file that is being read, such as "annotation 3", for the message if it turns out to be wrong."""

    place: str = "the file"


@contextmanager
def parse_errors(path: Path, kind: str) -> Iterator[ParseCursor]:
    """Report an `InvalidDataError` with the file, the cursor's place, and what the file should be (`kind`)."""
    cursor = ParseCursor()
    try:
        yield cursor
    except InvalidDataError as error:
        raise LimbwiseError(f"{path}: {cursor.place} is not as in {kind}: {error}.") from error


def convert(data: object, schema: type[T]) -> T:
    """Return parsed JSON or YAML as a msgspec structure or other type. Fields that it does not name are ignored."""
    try:
        return msgspec.convert(data.unpack() if isinstance(data, PackedPose) else data, schema, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidDataError(_reword(str(error))) from error
    except UnicodeError as error:
        raise InvalidDataError("it holds text that is not valid Unicode") from error


def _reword(message: str) -> str:
    """Turn msgspec's "Expected `float`, got `str` - at `$.bbox[2]`" into a clause about the place being read."""
    fault, _, location = message.partition(" - at ")
    field = location.replace("`", "").replace("$.", "").removeprefix("$")
    subject = f"its {field}" if field else "it"
    if missing := re.fullmatch(r"Object missing required field `(.*)`", fault):
        return f"{subject} has no {missing[1]!r}"
    if re.match(r"Expected `(float|int)` [<>]|Number out of range", fault):
        return f"{subject} is not a number that can be used"
    return f"{subject} is wrong ({fault[0].lower()}{fault[1:]})".replace("`", "")


def parse_number(value: str | float) -> float:
    """Return a `Number` that comes from outside a structure, such as a cell of a text file."""
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not abs(number) < _MAX_NUMBER:
        raise InvalidDataError(f"{value!r} is not a number that can be used")
    return number


def parse_text(value: object) -> str:
    """Return a value as text, with lone surrogates replaced: JSON allows them, but SQLite and UTF-8 files do not."""
    return str(value).encode(errors="replace").decode()


def read_bytes(path: Path, limit: int) -> bytes:
    """Return a file's contents, unless it is larger than `limit` bytes."""
    try:
        if path.stat().st_size > limit:
            raise LimbwiseError(f"{path}: is larger than the limit of {limit >> 20:,} MiB.")
        if path.is_char_device():
            raise LimbwiseError(f"{path}: is a device, and not a file.")
        return path.read_bytes()
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror or error}.") from error


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Decode a file as its byte order mark says, or else as UTF-8, or else as Windows-1252, which Excel saves."""
    return _decode(read_bytes(path, limit))


def read_start(path: Path) -> str:
    """Return enough of a file's text to tell what it is, with its lines ended as on Unix."""
    try:
        with path.open("rb") as file:
            return _decode(file.read(_START_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror or error}.") from error


def _decode(data: bytes) -> str:
    from bs4 import UnicodeDammit  # It is slow to import, and every command imports this module.

    if data in _EMPTY_TEXTS:
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_json(path: Path) -> Any:
    """Return a JSON file's value, as `parse_json` does."""
    return parse_json(read_bytes(path, MAX_JSON_BYTES), path)


def parse_json(data: bytes, path: Path) -> Any:
    """Return the value, with each COCO pose in it as a `PackedPose`.

    Python's parser is used because msgspec's refuses UTF-16, byte order marks and NaN, which real files have.
    """
    try:
        return json.loads(data, object_hook=pack_if_pose)
    except RecursionError as error:
        raise LimbwiseError(f"{path}: its lists or objects are nested past the limit of 500 deep.") from error
    except ValueError as error:
        raise LimbwiseError(f"{path}: not valid JSON: {error}.") from error


def read_yaml(path: Path) -> Any:
    """Return a YAML file's value."""
    text = read_text(path, MAX_YAML_BYTES)
    try:
        _check_value_count(yaml.compose(text, yaml.SafeLoader))
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise LimbwiseError(f"{path}: not valid YAML: {' '.join(str(error).split())}.") from error


def _check_value_count(root: yaml.Node | None) -> None:
    """Refuse a document whose aliases of aliases stand for billions of values."""
    nodes: list[Any] = [root]
    for node in nodes:
        if isinstance(node, yaml.CollectionNode):
            nodes += node.value
        elif isinstance(node, tuple):  # A mapping's key and value.
            nodes += node
        if len(nodes) > MAX_YAML_VALUES:
            raise InvalidDataError(f"it holds more than the limit of {MAX_YAML_VALUES:,} values")


def open_zip(path: Path) -> zipfile.ZipFile:
    """Open a zip to read. Many tools write UTF-8 names without marking them so, and Windows writes its code page."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


@contextmanager
def open_arrays(path: Path) -> Iterator[Any]:
    """Yield a .npz file's arrays by name, each loaded when it is asked for. Pickled objects are never loaded."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
                raise LimbwiseError(f"{path}: would unpack to more than the limit of {MAX_ARRAY_BYTES >> 30} GiB.")
        with path.open("rb") as file, _ArrayFile(file, allow_pickle=False) as arrays:
            yield arrays
    except (OSError, MemoryError, InvalidDataError, *ZIP_ERRORS) as error:
        raise LimbwiseError(f"{path}: cannot be read as .npz: {getattr(error, 'strerror', None) or error}.") from error


class _ArrayFile(np.lib.npyio.NpzFile):
    """Raises `InvalidDataError` for an array that is missing or damaged."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.files:
            raise InvalidDataError(f"it has no {name!r}")
        try:
            array = super().__getitem__(name)
        except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:  # From its header.
            raise InvalidDataError(f"its {name} cannot be read: {error}") from error
        if not isinstance(array, np.ndarray):
            raise InvalidDataError(f"its {name} is not an array")
        return array
