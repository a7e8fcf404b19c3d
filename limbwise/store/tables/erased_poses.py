"""Recognise an erased pose when it comes back without the UUID that would say whose it is.

Other tools' formats have no UUIDs, and splitting a track gives its poses a new one. So erasing keeps a short hash of
each point, grouped by frame. One such hash fits very many places, but a pose of which several points fit the same
frame's hashes is the erased pose. A box, and a pose with too few labels to be told in this way, get longer hashes.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from limbwise.arrays import Box
from limbwise.core.labels import Point2D
from limbwise.core.mask import Mask
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.settings import read_setting, write_setting
from limbwise.video.index import FolderIndex, VideoIndex

_SETTING = "erased poses"
_SHORT_DIGITS = 4
_LONG_DIGITS = 8
_MIN_SHORT_MATCHES = 5
"""With 100 short hashes of a frame, another person's 25 points match by chance less than once in a billion times."""
_POINT_TABLES = ("point_label", "point_proposal", "point_spread")
_MASK_TABLES = ("mask_label", "mask_proposal")
_OF_TRACKS = "track IN (SELECT value FROM json_each(?))"

_Hashes = defaultdict[int, set[str]]
"""Long hashes, by frame."""


class ErasedPoses:
    """The hashes that a project holds, read once. Videos are named by their number in that project."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._by_picture: dict[str, list[tuple[int, str]]] = read_setting(database, _SETTING) or {}
        """By a frame's number, and by its file's name: the video and the space-separated hashes of each such frame."""

    def __bool__(self) -> bool:
        return bool(self._by_picture)

    def add(self, video: int, index: VideoIndex, tracks: Sequence[int]) -> None:
        """Hash what these tracks of one video hold, and all that the history has of them. Then call `save`."""
        database = self._database
        remaining = database.column("SELECT id FROM track WHERE video = ? AND NOT removed", [video])
        others = [track for track in remaining if track not in tracks]
        # After a split, swap or join, these tracks' history holds poses that are now someone else's.
        others_points = _hash_points(database, others)
        others_boxes = _hash_boxes(database, others)
        points = _hash_points(database, tracks, with_history=True)
        boxes = _hash_boxes(database, tracks, with_history=True)
        labels = _hash_points(database, tracks, tables=["point_label"])
        for frame in points.keys() | boxes.keys():
            hashes = {digest[:_SHORT_DIGITS] for digest in points[frame] - others_points[frame]}
            hashes |= boxes[frame] - others_boxes[frame]
            if len(labels[frame]) < _MIN_SHORT_MATCHES:
                hashes |= labels[frame] - others_points[frame]
            if not hashes:
                continue
            file_names = index.files[frame : frame + 1] if isinstance(index, FolderIndex) else []
            for key in [str(frame), *map(_key_of_file, file_names)]:
                self._by_picture.setdefault(key, []).append((video, " ".join(sorted(hashes))))

    def save(self) -> None:
        write_setting(self._database, _SETTING, self._by_picture)

    def has_pose(
        self, video: int | None, frame: int | None, picture_name: str, points: Mapping[str, Point2D], box: Box | None
    ) -> bool:
        """Say whether a pose from a file was erased. `points` have our names. With no `video`, it may be from any."""
        hashes = {_hash_place(name, place) for name, place in points.items()}
        if box and not points:
            hashes.add(_hash_place("box", box))
        # Exported pictures are numbered afresh when they are imported, but their names keep the frame or the file.
        numbers = re.findall(r"\d{1,9}", PurePosixPath(picture_name).stem)[-1:]
        keys = {str(frame), _key_of_file(picture_name), *(str(int(number)) for number in numbers)}
        return self._has_hashes(video, keys, hashes)

    def find_frames(self, video: int | None, other: Database, track: int) -> set[int]:
        """Return the frames in which a track of another project holds a pose that was erased from `video`."""
        if not self or video is None:
            return set()
        points = _hash_points(other, [track])
        boxes = _hash_boxes(other, [track])
        frames = points.keys() | boxes.keys()
        return {frame for frame in frames if self._has_hashes(video, [str(frame)], points[frame] | boxes[frame])}

    def _has_hashes(self, video: int | None, keys: Iterable[str], hashes: set[str]) -> bool:
        for key in keys:
            for erased_from, joined in self._by_picture.get(key, ()):
                if video in (None, erased_from):
                    erased = set(joined.split())
                    if (
                        hashes & erased
                        or sum(digest[:_SHORT_DIGITS] in erased for digest in hashes) >= _MIN_SHORT_MATCHES
                    ):
                        return True
        return False


def _key_of_file(name: str) -> str:
    return f"#{_hash(PurePosixPath(name).stem.casefold())[:_SHORT_DIGITS]}"


def _hash_points(
    database: Database, tracks: Sequence[int], *, with_history: bool = False, tables: Sequence[str] = _POINT_TABLES
) -> _Hashes:
    hashes: _Hashes = defaultdict(set)
    for frame, name, x, y in _select(database, "name, x, y", tables, tracks, with_history):
        hashes[frame].add(_hash_place(name, (x, y)))
    return hashes


def _hash_boxes(database: Database, tracks: Sequence[int], *, with_history: bool = False) -> _Hashes:
    hashes: _Hashes = defaultdict(set)
    for frame, *box in _select(database, "x0, y0, x1, y1", ["box_label"], tracks, with_history):
        hashes[frame].add(_hash_place("box", box))
    for frame, packed in _select(database, "mask", _MASK_TABLES, tracks, with_history):
        with suppress(LimbwiseError):  # A damaged mask must not keep anyone from being erased.
            if mask := Mask.from_bytes(packed):
                hashes[frame].add(_hash_place("box", mask.box))
    return hashes


def _select(
    database: Database, columns: str, tables: Sequence[str], tracks: Sequence[int], with_history: bool
) -> Iterator[Any]:
    """Yield the frame and these columns of each row in which none of them is empty."""
    for table in [*tables, *(f"past_{name}" for name in tables if with_history)]:
        rows = database.execute(f"SELECT frame, {columns} FROM {table} WHERE {_OF_TRACKS}", [json.dumps(list(tracks))])
        yield from (row for row in rows if None not in row)


def _hash_place(name: str, coordinates: Sequence[float]) -> str:
    """A tenth of a pixel survives every format. YOLO's shares of the picture come back to within a hundredth."""
    return _hash(f"{name} {[round(round(value, 2) * 10) for value in coordinates]}")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_LONG_DIGITS]
