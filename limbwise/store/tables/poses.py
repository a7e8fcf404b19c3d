"""Reading frames out of the store. Nothing here loads more than one track's frame numbers at once."""

import json
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limbwise.core.labels import (
    BODY,
    Click,
    MaskLabel,
    MaskProposal,
    Origin,
    PointLabel,
    PointProposal,
    PointState,
    Prompt,
    Provenance,
)
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose, PoseRecord, Track, build_pose
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.tables.people import CONTENT_TABLES, People
from limbwise.store.tables.videos import Video, Videos

_HERE = "WHERE track = ? AND frame = ?"
_STAMP = "annotator, time, origin"
_MODEL = "(SELECT name FROM model WHERE id = model)"
_LABEL_TABLES = ("point_label", "mask_label", "box_label")


class Coverage(IntEnum):
    NOTHING = 0
    PROPOSED = 1
    LABELLED = 2


def _stamp(annotator: str, time: float, origin: str) -> Provenance:
    return Provenance(annotator, time, Origin(origin))


class Poses:
    def __init__(self, database: Database, videos: Videos, people: People) -> None:
        self._database, self._videos, self._people = database, videos, people

    def in_frame(self, video: int, frame: int, proposals: bool = True) -> list[Pose]:
        """Return a pose for each track, empty where the person is not in the frame."""
        tracks = self._people.tracks(video) + self._people.loose_tracks(video, frame)
        return [self.for_track(track, frame, proposals) for track in tracks]

    def for_track(self, track: Track, frame: int, proposals: bool = True) -> Pose:
        size = self._videos.index(track.video).size(frame)
        return build_pose(track, frame, size, self.read_record(track.id, frame, proposals))

    def records_in_frame(self, video: int, frame: int) -> dict[int, PoseRecord]:
        tracks = self._people.tracks(video) + self._people.loose_tracks(video, frame)
        return {track.id: self.read_record(track.id, frame) for track in tracks}

    def read_record(self, track: int, frame: int, proposals: bool = True) -> PoseRecord:
        def rows(columns: str, table: str) -> list[Any]:
            wanted = proposals or table in _LABEL_TABLES
            return self._database.rows(f"SELECT {columns} FROM {table} {_HERE}", [track, frame]) if wanted else []

        sql = "SELECT limb, worn, kind FROM prosthesis WHERE track = ? AND ? BETWEEN start AND stop - 1"
        devices = self._database.rows(sql, [track, frame])
        boxed = next(iter(rows("x0, y0, x1, y1, area", "box_label")), None)
        return PoseRecord(
            {
                name: PointLabel(PointState(state), None if x is None else (x, y), _stamp(*stamp))
                for name, state, x, y, *stamp in rows(f"name, state, x, y, {_STAMP}", "point_label")
            },
            self.point_proposals(track, frame) | self._points("point_spread", track, frame) if proposals else {},
            {
                part: MaskLabel(Mask.from_bytes(mask), _stamp(*stamp))
                for part, mask, *stamp in rows(f"part, mask, {_STAMP}", "mask_label")
            },
            {
                part: MaskProposal(Mask.from_bytes(mask), *rest)
                for part, mask, *rest in rows(f"part, mask, score, {_MODEL}", "mask_proposal")
            },
            {limb: bool(worn) for limb, worn, _ in devices},
            boxed and boxed[:4],
            {limb: kind for limb, _, kind in devices if kind},
            boxed and boxed[4],
        )

    def point_proposals(self, track: int, frame: int) -> dict[str, PointProposal]:
        """Return all that a model proposed, also what the anatomy rules out."""
        return self._points("point_proposal", track, frame)

    def _points(self, table: str, track: int, frame: int) -> dict[str, PointProposal]:
        sql = f"SELECT name, x, y, score, presence, {_MODEL} FROM {table} {_HERE}"
        return {name: PointProposal((x, y), *rest) for name, x, y, *rest in self._database.rows(sql, [track, frame])}

    def prompt(self, track: int, frame: int, part: str) -> Prompt | None:
        sql = f"SELECT box, clicks FROM prompt {_HERE} AND part = ?"
        for box, clicks in self._database.rows(sql, [track, frame, part]):
            return Prompt(tuple(json.loads(box)) if box else None, tuple(Click(*c) for c in json.loads(clicks)))
        return None

    def anchors(self, track: int, part: str) -> list[int]:
        """Return the frames whose mask tracking starts from and never replaces: prompted ones, and labels."""
        select = "SELECT frame FROM {} WHERE track = ?1 AND part = ?2"
        sql = f"{select.format('prompt')} UNION {select.format('mask_label')} ORDER BY frame"
        return [frame for (frame,) in self._database.rows(sql, [track, part])]

    def absent_frames(self, track: int) -> dict[int, Provenance]:
        """Return the frames that someone has marked the person out of."""
        sql = f"SELECT frame, {_STAMP} FROM mask_label WHERE track = ? AND part = ? AND mask = ? ORDER BY frame"
        return {frame: _stamp(*stamp) for frame, *stamp in self._database.rows(sql, [track, BODY, Mask().to_bytes()])}

    def frames_in_use(self, video: int, proposals: bool) -> list[int]:
        tracks = "SELECT id FROM track WHERE video = ?1 AND NOT removed"
        tables = CONTENT_TABLES if proposals else _LABEL_TABLES
        sql = " UNION ".join(f"SELECT frame FROM {table} WHERE track IN ({tracks})" for table in tables)
        return [frame for (frame,) in self._database.rows(f"{sql} ORDER BY frame", [video])]

    def verify(self, video: Video) -> None:
        """Read all that a video holds. SQLite's own check does not look into values."""
        frame = None
        try:
            for frame in self.frames_in_use(video.id, proposals=True):
                self.in_frame(video.id, frame)
        except (LimbwiseError, ValueError, TypeError, KeyError, IndexError) as error:
            raise LimbwiseError(f"{video.name}: frame {frame}'s labels cannot be read: {error}") from error

    def loose_coverage(
        self, video: Video, frames: range | None = None, known: NDArray[np.uint8] | None = None
    ) -> NDArray[np.uint8]:
        """Return each frame's `Coverage` by poses that have no track. Of `known`, only `frames` are read anew."""
        result = known.copy() if frames and known is not None else np.zeros(video.frame_count, np.uint8)
        frames = frames or range(video.frame_count)
        result[frames.start : frames.stop] = Coverage.NOTHING
        sql = "SELECT only_frame FROM track WHERE video = ? AND only_frame BETWEEN ? AND ? AND NOT removed AND EXISTS"
        for table in sorted(CONTENT_TABLES, key="point_label".__eq__):
            rows = self._database.rows(
                f"{sql} (SELECT 1 FROM {table} WHERE track = track.id)", [video.id, frames[0], frames[-1]]
            )
            result[[frame for (frame,) in rows]] = Coverage.LABELLED if table == "point_label" else Coverage.PROPOSED
        return result

    def coverage(self, track: int, frames: range) -> NDArray[np.uint8]:
        """Return a `Coverage` for each frame: labelled where any point is, and proposed where there is a mask."""
        result = np.zeros(len(frames), np.uint8)
        for table, condition, value in (
            ("mask_proposal", "1", Coverage.PROPOSED),
            ("mask_label", "1", Coverage.PROPOSED),
            ("mask_label", f"part = '{BODY}' AND mask = x'{Mask().to_bytes().hex()}'", Coverage.NOTHING),
            ("point_label", "1", Coverage.LABELLED),
        ):
            sql = f"SELECT DISTINCT frame - ?2 FROM {table} WHERE track = ?1 AND frame >= ?2 AND frame < ?3"
            rows = self._database.rows(f"{sql} AND {condition}", [track, frames.start, frames.stop])
            result[[offset for (offset,) in rows]] = value
        return result
