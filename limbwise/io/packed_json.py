"""Keep a JSON file's poses compressed until each is read. As Python objects they take five times the file's size."""

import marshal
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

_FASTEST_COMPRESSION = 1


class PackedPose(Mapping[str, Any]):
    """A read-only JSON object that is stored compressed."""

    __slots__ = ("_data",)

    def __init__(self, fields: dict[str, Any]) -> None:
        self._data = zlib.compress(marshal.dumps(fields), _FASTEST_COMPRESSION)

    def unpack(self) -> dict[str, Any]:
        """Return the object's fields, which the caller must not change."""
        return _unpack(self._data)

    def __getitem__(self, key: str) -> Any:
        return self.unpack()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.unpack())

    def __len__(self) -> int:
        return len(self.unpack())


def pack_if_pose(fields: dict[str, Any]) -> Mapping[str, Any]:
    """Pack a COCO annotation or result, and leave any other object as it is. This is an `object_hook` for `json`."""
    return PackedPose(fields) if "image_id" in fields and "keypoints" in fields else fields


@lru_cache(maxsize=1)  # A reader takes all that it wants of one pose before it goes on to the next.
def _unpack(data: bytes) -> dict[str, Any]:
    fields: dict[str, Any] = marshal.loads(zlib.decompress(data))
    return fields
