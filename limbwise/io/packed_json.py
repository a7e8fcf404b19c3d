"""Keep a JSON file's poses compressed until each is read. As Python objects they take five times the file's size."""

import marshal
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any


class PackedPose(Mapping[str, Any]):
    __slots__ = ("_data",)

    def __init__(self, values: dict[str, Any]) -> None:
        self._data = zlib.compress(marshal.dumps(values), 1)

    def __getitem__(self, key: str) -> Any:
        return _unpacked(self._data)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_unpacked(self._data))

    def __len__(self) -> int:
        return len(_unpacked(self._data))


def pack_if_pose(values: dict[str, Any]) -> Mapping[str, Any]:
    """An `object_hook` for `json`."""
    return PackedPose(values) if "image_id" in values and "keypoints" in values else values


@lru_cache(maxsize=1)  # A reader takes all that it wants of one before the next.
def _unpacked(data: bytes) -> dict[str, Any]:
    values: dict[str, Any] = marshal.loads(zlib.decompress(data))
    return values
