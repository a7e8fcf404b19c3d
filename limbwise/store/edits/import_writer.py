"""Write an import's videos, people, tracks and poses into the store."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskLabel, PointLabel, Provenance
from limbwise.core.mask import Mask
from limbwise.core.pose import PoseRecord, bounding_box
from limbwise.core.skeleton import Limb
from limbwise.core.suggestion import LimbSuggestions
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedPerson, ImportedPose, ImportedVideo
from limbwise.store.tables.label_rows import provenance_columns, put_box_label, put_mask_label, put_point_label
from limbwise.store.tables.people import People
from limbwise.store.tables.poses import Poses
from limbwise.store.tables.proposals import ensure_model, put_point
from limbwise.store.tables.prostheses import Prostheses, ProsthesisSpan, overlay_spans
from limbwise.store.tables.suggestions import put_suggestions, read_suggestions
from limbwise.store.tables.videos import insert_hidden, is_hidden
from limbwise.video.index import pack_index

_SAME_BOX_PIXELS = 1e-6


class ImportWriter:
    """Writes one import as one step of the history. What the project already has stays, unless `overwrite` is set.

    Call the methods within `writing`. Each such block is one transaction.
    """

    def __init__(self, database: Database, history: History, people: People, poses: Poses, step: Step) -> None:
        self._database = database
        self._history = history
        self._people = people
        self._poses = poses
        self._prostheses = Prostheses(database, history)
        self._step_number = history.open(step)
        self._start_time = time.time()
        self._writer: StepWriter
        self.annotator = ""
        """The name given to labels whose file does not say who made them."""
        self.overwrite = False
        self.tally: Counter[str] = Counter()
        """Counts the `labels` and `proposals` that were added, and our labels that were `replaced` or `kept`."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._history.extend(self._step_number) as self._writer:
            yield

    def close(self) -> None:
        self._history.close(self._step_number, is_edit=True)

    def add_video(self, video: ImportedVideo) -> int:
        """Add a video, or bring back one that was removed, and return its id."""
        if video.video_id is None:
            source = video.source
            key = video.uuid or str(uuid.uuid4())
            row = key, video.name, source.fingerprint, len(source.index), pack_index(source.index)
            video.video_id = insert_hidden(self._database, row, source.path.resolve(), video.wanted_id)
        if is_hidden(self._database, video.video_id):
            for segment in video.segments:
                self._writer.put("segment", video.video_id, segment.start, segment.stop)
        self._writer.delete("removed_video", video.video_id)
        self._put_fields("video", video.video_id, video.fields)
        return video.video_id

    def known_track(self, key: str | None, video: int, only_frame: int | None = None) -> int | None:
        """Return the id of the track with this UUID, if the video has it and it is not removed."""
        sql = "SELECT id FROM track WHERE uuid = ? AND video = ? AND only_frame IS ? AND NOT removed"
        track: int | None = self._database.value(sql, [key, video, only_frame])
        return track

    def add_person(self, person: ImportedPerson) -> int:
        """Return the person's id, adding them if their UUID is new."""
        known = self._database.value("SELECT id FROM person WHERE uuid = ?", [person.uuid])
        return int(known or self._people.insert_person(person.name, person.uuid, person.wanted_id))

    def add_track(
        self, video: int, person: int | None, frame: int | None, key: str | None, wanted_id: int | None = None
    ) -> int:
        """Add a track, which is loose if it has a `frame`. It keeps the UUID `key` unless another track has that."""
        is_taken = self._database.value("SELECT 1 FROM track WHERE uuid = ?", [key])
        return self._people.insert_track(video, person, frame, None if is_taken else key, wanted_id)

    def write_pose(self, track: int, frame: int, pose: ImportedPose, stored: PoseRecord | None) -> None:
        """Write a pose's points, masks and box. `stored` is what the track already has in this frame."""
        old = stored or PoseRecord({}, {}, {}, {}, {}, None)
        self._write_points(track, frame, pose, old)
        self._write_masks(track, frame, pose, old)
        if pose.box and not pose.is_box_proposed and self._needs_box(pose, old):
            put_box_label(self._writer, track, frame, pose.box, self._complete(NO_PROVENANCE), area=pose.area)

    def write_absence(self, track: int, frames: Mapping[int, Provenance]) -> None:
        """Say that the person is not in these frames."""
        for frame, provenance in frames.items():
            old = self._poses.read_record(track, frame, proposals=False).mask_labels.get(BODY)
            label = MaskLabel(Mask(), self._complete(provenance))
            if self._should_write(old, label):
                put_mask_label(self._writer, track, frame, BODY, label)

    def write_prostheses(self, track: int, limb: Limb, spans: list[ProsthesisSpan]) -> None:
        known = self._prostheses.spans(track, limb)
        combined = overlay_spans(known, spans) if self.overwrite else overlay_spans(spans, known)
        self._prostheses.put(self._writer, track, limb, combined)

    def write_suggestions(self, track: int, suggestions: LimbSuggestions) -> None:
        known = read_suggestions(self._database, track)
        combined = {**known, **suggestions} if self.overwrite else {**suggestions, **known}
        put_suggestions(self._database, self._writer, track, combined)

    def write_anatomy(self, track: int, anatomy: Anatomy, person: ImportedPerson) -> None:
        """Set the anatomy and fields of the track's person. The file's sign-offs count only for its own anatomy."""
        person_id = self._people.ensure_person(self._writer, track)
        signed_by = person.confirmed_by if anatomy == person.anatomy else []
        self._people.put_anatomy(self._writer, person_id, anatomy, signed_by)
        self._put_fields("person", person_id, person.fields)

    def placed_counts(self, tracks: list[int]) -> dict[str, int]:
        """Return how often each keypoint is labelled as visible or occluded in these tracks."""
        sql = (
            "SELECT name, count(*) FROM point_label "
            "WHERE track IN (SELECT value FROM json_each(?)) AND state != 'outside' GROUP BY name"
        )
        return dict(self._database.rows(sql, [json.dumps(tracks)]))

    def _write_points(self, track: int, frame: int, pose: ImportedPose, old: PoseRecord) -> None:
        for name, point in pose.points.items():
            if isinstance(point, PointLabel):
                if self._should_write(old.point_labels.get(name), point):
                    label = PointLabel(point.state, point.place, self._complete(point.provenance))
                    put_point_label(self._writer, track, frame, name, label)
            elif old.point_proposals.get(name) != point:
                put_point(self._database, self._writer, "point_proposal", (track, frame, name), point)
                self.tally["proposals"] += 1

    def _write_masks(self, track: int, frame: int, pose: ImportedPose, old: PoseRecord) -> None:
        """The masks come packed, and are unpacked only to be compared with one that is already there."""
        for part, (packed, source) in pose.masks.items():
            if isinstance(source, Provenance):
                known = old.mask_labels.get(part)
                if self._should_write(known, MaskLabel(Mask.from_bytes(packed), source) if known else None):
                    columns = provenance_columns(self._complete(source))
                    self._writer.put("mask_label", track, frame, part, packed, *columns)
            else:
                score, model = source
                model_id = ensure_model(self._database, model)
                self._writer.put("mask_proposal", track, frame, part, packed, score, model_id)

    def _needs_box(self, pose: ImportedPose, old: PoseRecord) -> bool:
        """A box is stored only for a pose that has no mask, and only if it says more than the pose's points do."""
        has_new_mask = any(Mask.from_bytes(packed) for packed, _ in pose.masks.values())
        has_old_mask = old.mask_proposals or any(label.mask for label in old.mask_labels.values())
        if has_new_mask or has_old_mask or _is_box_round_points(pose):
            return False
        is_labelled = any(isinstance(point, PointLabel) for point in pose.points.values())
        return not old.box or (self.overwrite and is_labelled and old.box != pose.box)

    def _should_write(self, old: PointLabel | MaskLabel | None, new: PointLabel | MaskLabel | None) -> bool:
        """Say whether to write an imported label, and count it. `new` is needed only if there is an `old`."""
        if old is None:
            self.tally["labels"] += 1
            return True
        if new and _content_of(old) == _content_of(new):
            return False
        self.tally["replaced" if self.overwrite else "kept"] += 1
        return self.overwrite

    def _put_fields(self, owner: str, owner_id: int, fields: Mapping[str, str]) -> None:
        table = f"{owner}_field"
        known = dict(self._database.rows(f"SELECT name, value FROM {table} WHERE {owner} = ?", [owner_id]))
        combined = {**known, **fields} if self.overwrite else {**fields, **known}
        self._writer.put_fields(table, owner_id, combined)

    def _complete(self, provenance: Provenance) -> Provenance:
        """Credit the importer with a label whose file does not say who made it."""
        if provenance == NO_PROVENANCE:
            return Provenance(self.annotator, self._start_time, provenance.origin)
        return provenance


def _content_of(label: PointLabel | MaskLabel) -> object:
    """Return what a label says, without who said it."""
    if isinstance(label, MaskLabel):
        return label.mask
    return label.state, label.place if label.state.has_place else None


def _is_box_round_points(pose: ImportedPose) -> bool:
    """Our COCO export gives a pose that has no box the one round its points."""
    implied = bounding_box(point.place for point in pose.points.values() if point.place)
    if not (implied and pose.box):
        return False
    return all(abs(first - second) < _SAME_BOX_PIXELS for first, second in zip(implied, pose.box, strict=True))
