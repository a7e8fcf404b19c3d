"""Read other people's JSON, YAML and arrays, and say where it is not as expected."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from limbwise.errors import LimbwiseError
from limbwise.io.packed_json import pack_if_pose

MAX_JSON_BYTES = 2**31
MAX_ARRAY_BYTES = 2**32
MAX_TEXT_BYTES, MAX_YAML_BYTES = 10 << 20, 1 << 20
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeError)
_LARGEST = 1e12


def read_json(path: Path) -> Any:
    return parse_json(read_bytes(path, MAX_JSON_BYTES), path)


def parse_json(data: bytes, path: Path) -> Any:
    try:
        return json.loads(data, object_hook=pack_if_pose)
    except RecursionError as error:
        raise LimbwiseError(f"{path}: its lists or objects are nested past the limit of 500 deep.") from error
    except ValueError as error:
        raise LimbwiseError(f"{path}: not valid JSON: {error}.") from error


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Decode a file as its byte order mark says, or else as UTF-8, or else as Windows-1252, which Excel saves."""
    from bs4 import UnicodeDammit  # It is slow to import, and every command imports this module.

    return UnicodeDammit(read_bytes(path, limit), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_yaml(path: Path) -> Any:
    try:
        document = read_text(path, MAX_YAML_BYTES)
        _count_values(yaml.compose(document, yaml.SafeLoader))
        return yaml.safe_load(document)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise LimbwiseError(f"{path}: not valid YAML: {' '.join(str(error).split())}.") from error


def _count_values(root: yaml.Node | None) -> None:
    """A few aliases of aliases can stand for billions of values."""
    waiting: list[Any] = [root]
    for node in waiting:
        if isinstance(node, yaml.CollectionNode | tuple):
            waiting += node if isinstance(node, tuple) else node.value
        if len(waiting) > MAX_YAML_BYTES:
            raise ValueError(f"it holds more than the limit of {MAX_YAML_BYTES:,} values")


@contextmanager
def open_arrays(path: Path) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
                raise LimbwiseError(f"{path}: would unpack to more than the limit of {MAX_ARRAY_BYTES >> 30} GiB.")
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as saved:
            yield saved
    except (OSError, MemoryError, *ZIP_ERRORS) as error:
        raise LimbwiseError(f"{path}: cannot be read as .npz: {getattr(error, 'strerror', None) or error}.") from error


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise LimbwiseError(f"{path}: is larger than the limit of {limit >> 20:,} MiB.")
        if path.is_char_device():
            raise LimbwiseError(f"{path}: is a device, and not a file.")
        return path.read_bytes()
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror or error}.") from error


@dataclass
class ParseCursor:
    place: str = "the file"


@contextmanager
def parse_errors(path: Path, kind: str) -> Iterator[ParseCursor]:
    """Turn a missing or ill-typed value into a message. The block keeps the cursor on what it is reading."""
    cursor = ParseCursor()
    try:
        yield cursor
    except KeyError as error:
        raise LimbwiseError(f"{path}: not {kind}: {cursor.place} has no {error}.") from error
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise LimbwiseError(f"{path}: {cursor.place} is not as in {kind}: {error}.") from error


def parse_number(value: Any) -> float:
    if not (math.isfinite(result := float(value)) and abs(result) < _LARGEST):
        raise ValueError(f"{value!r} is not a number that can be used")
    return result


def parse_text(value: Any) -> str:
    """JSON can hold half of a character, which nothing else can."""
    return str(value).encode(errors="replace").decode()
