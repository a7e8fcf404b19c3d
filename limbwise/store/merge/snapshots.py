"""Read a video's tracks from either project, in the form that `body_matching.py` matches."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.core.pose import bounding_box
from limbwise.store.db.database import Database
from limbwise.store.merge.body_matching import Extent, Snapshot
from limbwise.store.merge.differences import Digests
from limbwise.store.merge.records import REMOVED, Rows, hash_record, parse_record_frame, parse_record_key, read_records

MARGIN_PIXELS = 10
"""Added round a pose's points, so that a single point has a box too."""
MIN_POINTS_OF_WHOLE_POSE = 8
_EMPTY_MASK = Mask().to_bytes()
_OF_POSE = "WHERE track = ?1 AND frame = ?2"
T = TypeVar("T")


@dataclass(frozen=True)
class TrackRow:
    """A row of the table `track`, with its person."""

    id: int
    uuid: str
    only_frame: int | None
    removed: bool
    person_id: int | None
    person_uuid: str | None
    person_name: str | None

    @property
    def name(self) -> str:
        return self.person_name or "A pose"


def read_tracks(database: Database, video: int | None) -> dict[str, TrackRow]:
    """Return all of a video's tracks by UUID, also those that are removed or empty."""
    rows = database.rows(
        "SELECT track.id, track.uuid, only_frame, removed, person.id, person.uuid, name "
        "FROM track LEFT JOIN person ON person.id = track.person WHERE video = ? ORDER BY track.id",
        [video],
    )
    return {row[1]: TrackRow(*row) for row in rows}


def group_by_frame(records: dict[str, T]) -> dict[int | None, dict[str, T]]:
    """Sort a track's records into its poses. Those of the whole track come under None."""
    frames: dict[int | None, dict[str, T]] = defaultdict(dict)
    for record, value in records.items():
        frames[parse_record_frame(record)][record] = value
    return frames


def take_snapshot(database: Database, tracks: dict[str, TrackRow]) -> Snapshot:
    snapshot = Snapshot(partial(read_extent, database, tracks), set(tracks))
    for key, track in tracks.items():
        if track.removed:
            snapshot.removed.add(key)
        for record, rows in read_records(database, "track", track.id).items():
            if (frame := parse_record_frame(record)) is not None:
                digests = snapshot.poses[frame].setdefault(key, set())
                if _has_position(record, rows):
                    digests.add(hash_record(record, rows) or b"")
    return snapshot


def add_to_base_snapshot(snapshot: Snapshot, track: str, digests: Digests) -> None:
    if digests:
        snapshot.tracks.add(track)
    if digests.get(REMOVED) == hash_record(REMOVED, [(1,)]):
        snapshot.removed.add(track)
    for record, value in digests.items():
        if value and (frame := parse_record_frame(record)) is not None:
            snapshot.poses[frame].setdefault(track, set()).add(value)


def _has_position(record: str, rows: Rows) -> bool:
    """Only what says where someone is can identify them. Anyone may be marked out of the frame, for instance."""
    match parse_record_key(record)[0]:
        case "point":
            _frame, _name, _state, x, *_ = rows[0]
            return x is not None
        case "mask" | "masks":
            return any(mask != _EMPTY_MASK for _frame, _part, mask, *_ in rows)
        case "review" | "event":
            return False
    return True


def read_extent(database: Database, tracks: dict[str, TrackRow], track: str, frame: int) -> Extent | None:
    """Return the box round a pose's mask, its own box, or else the one round its points."""
    key = [tracks[track].id, frame]
    for table in ("mask_label", "mask_proposal"):
        packed = database.value(f"SELECT mask FROM {table} {_OF_POSE} AND part = ?3", [*key, BODY])
        if packed and (mask := Mask.from_bytes(packed)):
            return Extent(mask.box, is_whole=True)
    for box in database.rows(f"SELECT x0, y0, x1, y1 FROM box_label {_OF_POSE}", key):
        return Extent(box, is_whole=True)
    points = {}
    for table in ("point_proposal", "point_label"):
        rows = database.rows(f"SELECT name, x, y FROM {table} {_OF_POSE} AND x NOT NULL", key)
        points.update({name: (x, y) for name, x, y in rows})
    if not (box := bounding_box(points.values())):
        return None
    left, top, right, bottom = box
    padded = left - MARGIN_PIXELS, top - MARGIN_PIXELS, right + MARGIN_PIXELS, bottom + MARGIN_PIXELS
    return Extent(padded, is_whole=len(points) >= MIN_POINTS_OF_WHOLE_POSE)
