"""Read poses, and the frames that have them, from the store. Nothing here loads a whole track's labels at once."""

import json
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from limbwise.core.end_places import find_segment, measure_fraction, move_ends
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
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.tables.label_rows import LABEL_TABLES
from limbwise.store.tables.people import CONTENT_TABLES, People
from limbwise.store.tables.proposals import unpack_peaks
from limbwise.store.tables.suggestions import read_proposed_range
from limbwise.store.tables.videos import Video, Videos

_OF_POSE = "WHERE track = ? AND frame = ?"
_PROVENANCE = "annotator, time, origin"
_MODEL_NAME = "(SELECT name FROM model WHERE id = model)"
_EMPTY_MASK = Mask().to_bytes()
_LATEST_PLACED_END = """
    SELECT track, frame, x, y FROM point_label INDEXED BY placed_end
    WHERE name = ?1 AND origin = 'placed' AND name GLOB '*_end' AND state IN ('visible', 'occluded')
    AND track IN (SELECT id FROM track WHERE (id = ?2 OR person = ?3) AND only_frame IS NULL AND NOT removed)
    ORDER BY time DESC LIMIT 3
"""


class Coverage(IntEnum):
    """How far a frame has come, as the timeline shows it."""

    NOTHING = 0
    PROPOSED = 1
    LABELLED = 2


class Poses:
    """Reads poses. With `proposals=False`, a method returns only what people have labelled."""

    def __init__(self, database: Database, videos: Videos, people: People) -> None:
        self._database = database
        self._videos = videos
        self._people = people

    def in_frame(self, video: int, frame: int, *, proposals: bool = True) -> list[Pose]:
        """Return a pose for each track. It is empty if the person is not in the frame."""
        return [self.for_track(track, frame, proposals=proposals) for track in self._list_tracks(video, frame)]

    def for_track(self, track: Track, frame: int, *, proposals: bool = True) -> Pose:
        return self.build(track, frame, self.read_record(track.id, frame, proposals=proposals))

    def build(self, track: Track, frame: int, record: PoseRecord) -> Pose:
        """Return a record's pose. A proposed end lies where the person's latest correction of it says."""
        pose = build_pose(track, frame, self._videos.index(track.video).size(frame), record)
        ends = [end for end in BENCHMARK_SKELETON.ends if end in pose.points and end in record.point_proposals]
        fractions = {end: fraction for end in ends if (fraction := self._read_end_fraction(track, end))}
        return move_ends(pose, record.point_proposals, fractions) if fractions else pose

    def _read_end_fraction(self, track: Track, end: str) -> float | None:
        """Return how far along its segment someone last placed this person's end, in any of their videos."""
        if track.loose:
            return None
        rows = self._database.rows(_LATEST_PLACED_END, [end, track.id, track.person and track.person.id])
        for track_id, frame, x, y in rows:
            labelled = track if track_id == track.id else self._people.track(track_id)
            record = self.read_record(track_id, frame, masks=False)
            pose = build_pose(labelled, frame, self._videos.index(labelled.video).size(frame), record)
            segment = find_segment(end, pose, record.point_proposals)
            if segment and (fraction := measure_fraction((x, y), segment)):
                return fraction
        return None

    def records_in_frame(self, video: int, frame: int) -> dict[int, PoseRecord]:
        """Return each track's record in the frame, by the track's id."""
        return {track.id: self.read_record(track.id, frame) for track in self._list_tracks(video, frame)}

    def read_record(self, track: int, frame: int, *, proposals: bool = True, masks: bool = True) -> PoseRecord:
        """Return all that is stored of a pose, including what the person's anatomy rules out."""
        point_proposals: dict[str, PointProposal] = {}
        mask_proposals: dict[str, MaskProposal] = {}
        if proposals:
            point_proposals = self.point_proposals(track, frame) | self._read_points("point_spread", track, frame)
            mask_proposals = self._read_mask_proposals(track, frame) if masks else {}
        prostheses = self._database.rows(
            "SELECT limb, worn, kind FROM prosthesis WHERE track = ? AND ? BETWEEN start AND stop - 1", [track, frame]
        )
        box = None
        area = None
        if rows := self._database.rows(f"SELECT x0, y0, x1, y1, area FROM box_label {_OF_POSE}", [track, frame]):
            left, top, right, bottom, area = rows[0]
            box = left, top, right, bottom
        return PoseRecord(
            point_labels=self._read_point_labels(track, frame),
            point_proposals=point_proposals,
            mask_labels=self._read_mask_labels(track, frame) if masks else {},
            mask_proposals=mask_proposals,
            worn={limb: bool(worn) for limb, worn, _ in prostheses},
            box=box,
            kinds={limb: kind for limb, _, kind in prostheses if kind},
            area=area,
        )

    def point_proposals(self, track: int, frame: int) -> dict[str, PointProposal]:
        """Return the points as the model proposed them, including those that the anatomy rules out."""
        return self._read_points("point_proposal", track, frame)

    def list_proposed_frames(self, track: int, frames: range) -> list[int]:
        """Return those of these frames in which the model has proposed points, in order."""
        sql = "SELECT DISTINCT frame FROM point_proposal WHERE track = ? AND frame >= ? AND frame < ? ORDER BY frame"
        return self._database.column(sql, [track, frames.start, frames.stop])

    def sample_proposed_frames(self, track: int, count: int) -> list[int]:
        """Return about this many frames, spread evenly from a track's first proposed point to its last."""
        frames = read_proposed_range(self._database, track)
        return list(frames[:: len(frames) // count + 1])

    def read_mask_model(self, track: int, frame: int, part: str) -> str:
        """Return the name of the model that proposed a part's mask, or "" if none did."""
        sql = f"SELECT {_MODEL_NAME} FROM mask_proposal {_OF_POSE} AND part = ?"
        return str(self._database.value(sql, [track, frame, part]) or "")

    def prompt(self, track: int, frame: int, part: str) -> Prompt | None:
        """Return the box and clicks that a part's mask was made from, if it was made from any."""
        rows = self._database.rows(f"SELECT box, clicks FROM prompt {_OF_POSE} AND part = ?", [track, frame, part])
        if not rows:
            return None
        box, clicks = rows[0]
        return Prompt(tuple(json.loads(box)) if box else None, tuple(Click(*click) for click in json.loads(clicks)))

    def anchors(self, track: int, part: str) -> list[int]:
        """Return the frames with a prompted or labelled mask. Tracking starts from these, and never replaces them."""
        return self._database.column(
            "SELECT frame FROM prompt WHERE track = ?1 AND part = ?2 "
            "UNION SELECT frame FROM mask_label WHERE track = ?1 AND part = ?2 ORDER BY frame",
            [track, part],
        )

    def absent_frames(self, track: int) -> dict[int, Provenance]:
        """Return the frames in which someone has said that the person is not there, with who said so."""
        sql = f"SELECT frame, {_PROVENANCE} FROM mask_label WHERE track = ? AND part = ? AND mask = ? ORDER BY frame"
        rows = self._database.rows(sql, [track, BODY, _EMPTY_MASK])
        return {frame: _parse_provenance(*provenance) for frame, *provenance in rows}

    def frames_in_use(self, video: int, proposals: bool) -> list[int]:
        """Return the frames that hold any pose, in order."""
        tracks = "SELECT id FROM track WHERE video = ?1 AND NOT removed"
        tables = CONTENT_TABLES if proposals else LABEL_TABLES
        sql = " UNION ".join(f"SELECT frame FROM {table} WHERE track IN ({tracks})" for table in tables)
        return self._database.column(f"{sql} ORDER BY frame", [video])

    def verify(self, video: Video) -> None:
        """Read every pose of a video, and raise if one is damaged. SQLite's own check does not look into values."""
        frame = None
        try:
            for frame in self.frames_in_use(video.id, proposals=True):
                self.in_frame(video.id, frame)
        except (LimbwiseError, ValueError, TypeError, KeyError, IndexError) as error:
            raise LimbwiseError(f"{video.name}: frame {frame}'s labels cannot be read: {error}") from error

    def loose_coverage(
        self, video: Video, frames: range | None = None, known: NDArray[np.uint8] | None = None
    ) -> NDArray[np.uint8]:
        """Return a `Coverage` for each frame of the video, by the poses that have no track.

        Given an earlier result as `known`, it reads only `frames` again.
        """
        result = known.copy() if frames and known is not None else np.zeros(video.frame_count, np.uint8)
        frames = frames or range(video.frame_count)
        result[frames.start : frames.stop] = Coverage.NOTHING
        for table in CONTENT_TABLES:
            found = self._database.column(
                "SELECT only_frame FROM track WHERE video = ? AND only_frame BETWEEN ? AND ? AND NOT removed "
                f"AND EXISTS (SELECT 1 FROM {table} WHERE track = track.id)",
                [video.id, frames[0], frames[-1]],
            )
            coverage = Coverage.LABELLED if table == "point_label" else Coverage.PROPOSED
            result[found] = np.maximum(result[found], coverage)
        return result

    def coverage(self, track: int, frames: range) -> NDArray[np.uint8]:
        """Return a `Coverage` for each of `frames`: labelled where any point is, and proposed where a mask is."""
        is_marked_absent = f"part = '{BODY}' AND mask = x'{_EMPTY_MASK.hex()}'"
        result = np.zeros(len(frames), np.uint8)
        # Each line overrides those before it.
        for table, condition, coverage in (
            ("mask_proposal", "TRUE", Coverage.PROPOSED),
            ("mask_label", "TRUE", Coverage.PROPOSED),
            ("mask_label", is_marked_absent, Coverage.NOTHING),
            ("point_label", "TRUE", Coverage.LABELLED),
        ):
            offsets = self._database.column(
                f"SELECT DISTINCT frame - ?2 FROM {table} "
                f"WHERE track = ?1 AND frame >= ?2 AND frame < ?3 AND {condition}",
                [track, frames.start, frames.stop],
            )
            result[offsets] = coverage
        return result

    def _list_tracks(self, video: int, frame: int) -> list[Track]:
        return self._people.tracks(video) + self._people.loose_tracks(video, frame)

    def _read_point_labels(self, track: int, frame: int) -> dict[str, PointLabel]:
        sql = f"SELECT name, state, x, y, {_PROVENANCE} FROM point_label {_OF_POSE}"
        labels = {}
        for name, state, x, y, *provenance in self._database.rows(sql, [track, frame]):
            place = None if x is None else (x, y)
            labels[name] = PointLabel(PointState(state), place, _parse_provenance(*provenance))
        return labels

    def _read_points(self, table: str, track: int, frame: int) -> dict[str, PointProposal]:
        sql = f"SELECT name, x, y, score, presence, {_MODEL_NAME}, visibility, peaks FROM {table} {_OF_POSE}"
        return {
            name: PointProposal((x, y), score, presence, model, visibility, unpack_peaks(peaks))
            for name, x, y, score, presence, model, visibility, peaks in self._database.rows(sql, [track, frame])
        }

    def _read_mask_labels(self, track: int, frame: int) -> dict[str, MaskLabel]:
        sql = f"SELECT part, mask, {_PROVENANCE} FROM mask_label {_OF_POSE}"
        return {
            part: MaskLabel(Mask.from_bytes(packed), _parse_provenance(*provenance))
            for part, packed, *provenance in self._database.rows(sql, [track, frame])
        }

    def _read_mask_proposals(self, track: int, frame: int) -> dict[str, MaskProposal]:
        sql = f"SELECT part, mask, score, {_MODEL_NAME} FROM mask_proposal {_OF_POSE}"
        return {
            part: MaskProposal(Mask.from_bytes(packed), score, model)
            for part, packed, score, model in self._database.rows(sql, [track, frame])
        }


def _parse_provenance(annotator: str, time: float, origin: str) -> Provenance:
    return Provenance(annotator, time, Origin(origin))
