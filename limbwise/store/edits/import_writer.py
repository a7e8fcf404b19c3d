"""Write an import's poses and people into the store. What is there already stays, unless `overwrite`."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskLabel, Origin, PointLabel, Provenance
from limbwise.core.mask import Mask
from limbwise.core.pose import PoseRecord, bounding_box
from limbwise.core.skeleton import Limb
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedPerson, ImportedPose, ImportedVideo
from limbwise.store.tables.people import People
from limbwise.store.tables.poses import Poses
from limbwise.store.tables.proposals import model_id, put_point
from limbwise.store.tables.prostheses import Prostheses, ProsthesisSpan, overlay_span
from limbwise.store.tables.videos import insert_hidden
from limbwise.video.index import pack_index


class ImportWriter:
    """One step of the history, written in as many transactions as there are blocks of `writing`."""

    def __init__(self, database: Database, history: History, people: People, poses: Poses, step: Step) -> None:
        self._database, self._history, self._people, self._poses = database, history, people, poses
        self._prostheses, self._number = Prostheses(database, history), history.open(step)
        self._writer: StepWriter
        self.annotator, self.overwrite, self._time = "", False, time.time()
        self.tally: Counter[str] = Counter()
        """Of `labels` and `proposals` that were written, labels that were `replaced`, and labels that were `kept`."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._history.extend(self._number) as self._writer:
            yield

    def close(self) -> None:
        self._history.close(self._number, is_edit=True)

    def add_video(self, clip: ImportedVideo) -> int:
        if clip.video_id is None:
            source = clip.source
            row = (
                clip.uuid or str(uuid.uuid4()),
                clip.name,
                source.fingerprint,
                len(source.index),
                pack_index(source.index),
            )
            clip.video_id = insert_hidden(self._database, row, source.path.resolve(), clip.wanted_id)
        if self._database.value("SELECT time = 0 FROM removed_video WHERE video = ?", [clip.video_id]):
            for kept in clip.segments:
                self._writer.put("segment", clip.video_id, kept.start, kept.stop)
        self._writer.delete("removed_video", clip.video_id)
        self._put_fields("video", clip.video_id, clip.fields)
        return clip.video_id

    def known_track(self, key: str | None, video: int, only_frame: int | None = None) -> int | None:
        sql = "SELECT id FROM track WHERE uuid = ? AND video = ? AND only_frame IS ? AND NOT removed"
        track: int | None = self._database.value(sql, [key, video, only_frame])
        return track

    def add_person(self, someone: ImportedPerson) -> int:
        known = self._database.value("SELECT id FROM person WHERE uuid = ?", [someone.uuid])
        return int(known or self._people.insert_person(someone.name, someone.uuid, someone.wanted_id))

    def add_track(
        self, video: int, person: int | None, frame: int | None, key: str | None, wanted_id: int | None = None
    ) -> int:
        is_taken = self._database.value("SELECT 1 FROM track WHERE uuid = ?", [key])
        return self._people.insert_track(video, person, frame, None if is_taken else key, wanted_id)

    def write_pose(self, track: int, frame: int, figure: ImportedPose, stored: PoseRecord | None) -> None:
        writer, old = self._writer, stored or PoseRecord({}, {}, {}, {}, {}, None)
        for name, point in figure.points.items():
            if isinstance(point, PointLabel):
                if self._takes(old.point_labels.get(name), point):
                    place = point.place or (None, None)
                    writer.put("point_label", track, frame, name, point.state, *place, *self._stamp(point.stamp))
            elif old.point_proposals.get(name) != point:
                put_point(self._database, writer, "point_proposal", (track, frame, name), point)
                self.tally["proposals"] += 1
        for part, (packed, source) in figure.masks.items():
            if not isinstance(source, Provenance):
                writer.put("mask_proposal", track, frame, part, packed, source[0], model_id(self._database, source[1]))
            elif self._takes(known := old.mask_labels.get(part), known and MaskLabel(Mask.from_bytes(packed), source)):
                writer.put("mask_label", track, frame, part, packed, *self._stamp(source))
        masks = [*(Mask.from_bytes(m) for m, _ in figure.masks.values()), *(m.mask for m in old.mask_labels.values())]
        if figure.box and not (any(masks) or old.mask_proposals or _is_implied(figure)):
            is_labelled = any(isinstance(point, PointLabel) for point in figure.points.values())
            if not old.box or (self.overwrite and is_labelled and old.box != figure.box):
                writer.put("box_label", track, frame, *figure.box, *self._stamp(NO_PROVENANCE), figure.area)

    def write_absence(self, track: int, frames: Mapping[int, Provenance]) -> None:
        for frame, stamp in frames.items():
            if self._takes(
                self._poses.read_record(track, frame, False).mask_labels.get(BODY), MaskLabel(Mask(), stamp)
            ):
                self._writer.put("mask_label", track, frame, BODY, Mask().to_bytes(), *self._stamp(stamp))

    def write_prostheses(self, track: int, limb: Limb, spans: list[ProsthesisSpan]) -> None:
        known = self._prostheses.spans(track, limb)
        result, winners = (known, spans) if self.overwrite else (spans, known)
        for span in winners:
            result = overlay_span(result, span.frames, span)
        self._prostheses.put(self._writer, track, limb, result)

    def write_anatomy(self, track: int, anatomy: Anatomy, someone: ImportedPerson) -> None:
        person = self._people.ensure_person(self._writer, track)
        self._people.put_anatomy(self._writer, person, anatomy, someone.confirmed_by * (anatomy == someone.anatomy))
        self._put_fields("person", person, someone.fields)

    def placed_counts(self, tracks: list[int]) -> dict[str, int]:
        sql = "SELECT name, count(*) FROM point_label WHERE track IN (SELECT value FROM json_each(?))"
        return dict(self._database.rows(f"{sql} AND state != 'outside' GROUP BY name", [json.dumps(tracks)]))

    def _takes(self, old: PointLabel | MaskLabel | None, new: PointLabel | MaskLabel | None) -> bool:
        if old and new and _says(old) == _says(new):
            return False
        self.tally["labels" if not old else "replaced" if self.overwrite else "kept"] += 1
        return not old or self.overwrite

    def _put_fields(self, owner: str, number: int, fields: Mapping[str, str]) -> None:
        known = dict(self._database.rows(f"SELECT name, value FROM {owner}_field WHERE {owner} = ?", [number]))
        self._writer.put_fields(
            f"{owner}_field", number, {**known, **fields} if self.overwrite else {**fields, **known}
        )

    def _stamp(self, stamp: Provenance) -> tuple[str, float, Origin]:
        return (
            (self.annotator, self._time, stamp.origin)
            if stamp == NO_PROVENANCE
            else (stamp.annotator, stamp.time, stamp.origin)
        )


def _says(label: PointLabel | MaskLabel) -> object:
    return label.mask if isinstance(label, MaskLabel) else (label.state, label.state.has_place and label.place)


def _is_implied(figure: ImportedPose) -> bool:
    """Our COCO gives a pose that has no box the one round its points."""
    box = bounding_box(point.place for point in figure.points.values() if point.place)
    return bool(box and figure.box and max(abs(a - b) for a, b in zip(box, figure.box, strict=True)) < 1e-6)
