"""Import the fields that our own COCO adds, so that an export comes back as it left. None of them is required."""

import sys
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from limbwise.core.anatomy import Anatomy, Level, prosthesis_kinds
from limbwise.core.labels import BODY, Origin, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb
from limbwise.core.suggestion import LimbSuggestion
from limbwise.io.bundle import Triple, normalise_id, triples_to_labels
from limbwise.io.formats.coco.parse import CocoDocument
from limbwise.io.formats.coco.pose_masks import add_presence
from limbwise.io.formats.coco.rle import decode_mask
from limbwise.io.formats.coco.schema import CocoAnnotation, CocoImage, LabelSource
from limbwise.io.safe_read import Flag, InvalidDataError, Number, ParseCursor, Scalar, convert, parse_text
from limbwise.store.edits.imported import (
    NO_PROVENANCE,
    ImportedImage,
    ImportedPerson,
    ImportedPose,
    ImportedTrack,
    ImportedVideo,
)
from limbwise.store.tables.prostheses import ProsthesisSpan, overlay_span
from limbwise.video.index import FileIndex, FolderIndex, VideoIndex, validate_index
from limbwise.video.source import VideoSource

_MAX_WANTED_ID = 2**31 - 1


class _Video(msgspec.Struct):
    id: Scalar
    uuid: Scalar
    name: Scalar
    fingerprint: Scalar
    frames: dict[str, Any]
    segments: list[tuple[int, int]] = []
    fields: dict[str, Any] | None = None


class _Person(msgspec.Struct):
    id: Scalar
    uuid: Scalar
    name: Scalar | None = None
    confirmed_by: list[Scalar] | None = None
    fields: dict[str, Any] | None = None


class _Absence(msgspec.Struct):
    frame: int
    annotator: Scalar
    time: Number
    origin: Origin


class _Track(msgspec.Struct):
    id: Scalar
    uuid: Scalar
    video_id: Scalar | None = None
    prostheses: list[tuple[Limb, int, int, Flag, str | None]] = []
    """Each is a limb, its first frame, one past its last, whether one is worn, and its kind."""
    not_there: list[_Absence] = []


class CocoExtras:
    """The videos, people and tracks that one file lists, by their ids there."""

    def __init__(self, document: CocoDocument, cursor: ParseCursor) -> None:
        cursor.place = "a video"
        videos = convert(document.list_own_entries("videos", "frames"), list[_Video])
        self.videos = {normalise_id(video.id): _parse_video(video, document.path) for video in videos}
        cursor.place = "a person"
        people = convert(document.list_own_entries("people", "uuid"), list[_Person])
        self._people = {normalise_id(person.id): _parse_person(person) for person in people}
        cursor.place = "a track"
        tracks = convert(document.list_own_entries("tracks", "uuid"), list[_Track])
        self._tracks = {
            normalise_id(track.id): _parse_track(track, self._find_video(track.video_id)) for track in tracks
        }

    def place_image(self, image: ImportedImage, entry: CocoImage) -> None:
        """Say which frame of which video an image is, as far as the file tells."""
        image.video = self._find_video(entry.video_id)
        image.frame = entry.frame_index
        if image.video:
            index = image.video.source.index
            if image.frame is None or not 0 <= image.frame < len(index):
                raise InvalidDataError(f"its video has no frame {image.frame}")
            if image.size != index.size(image.frame):
                raise InvalidDataError("it is not of its video's size")

    def complete_pose(self, pose: ImportedPose, annotation: CocoAnnotation) -> None:
        """Add the pose's identity, anatomy, prostheses, further points and masks, and who made each."""
        pose.track = self._tracks.get(annotation.track_key or "", pose.track)
        if annotation.person_id is not None:
            pose.person = self._people.setdefault(normalise_id(annotation.person_id), ImportedPerson())
        if annotation.uuid and not pose.track:
            pose.uuid = parse_text(annotation.uuid)
        add_presence(pose, annotation.presence, is_declared=bool(annotation.anatomy_declared))
        kinds = annotation.prosthesis_kinds or {}
        for limb, is_worn in (annotation.prosthesis or {}).items():
            if is_worn is not None:
                pose.worn[limb] = bool(is_worn), _check_kind(limb, kinds.get(limb))
        _separate_suggestions(pose, annotation)
        _add_points(pose, annotation)
        _add_point_sources(pose, annotation)
        _add_masks(pose, annotation)

    def _find_video(self, video_id: Scalar | None) -> ImportedVideo | None:
        return None if video_id is None else self.videos.get(normalise_id(video_id))


def read_person_uuids(document: CocoDocument) -> dict[str, str]:
    """Return the UUID of each person that the file lists, by their id there."""
    people = convert(document.list_own_entries("people", "uuid"), list[_Person])
    return {normalise_id(person.id): parse_text(person.uuid) for person in people}


def _parse_video(entry: _Video, path: Path) -> ImportedVideo:
    name = PurePosixPath(parse_text(entry.name).replace("\\", "/").replace("\0", "")).name
    index = _parse_index(entry.frames)
    return ImportedVideo(
        VideoSource(path.parent / name, index, parse_text(entry.fingerprint)),
        name,
        uuid=parse_text(entry.uuid),
        wanted_id=_parse_wanted_id(entry.id),
        fields=_parse_fields(entry.fields),
        segments=[_check_frames(start, stop, index) for start, stop in entry.segments],
    )


def _parse_index(frames: dict[str, Any]) -> VideoIndex:
    typed = convert(frames, FolderIndex) if "files" in frames else convert(frames, FileIndex)
    try:
        return validate_index(vars(typed))
    except (ValueError, OverflowError) as error:
        raise InvalidDataError("its list of frames is damaged") from error


def _parse_person(entry: _Person) -> ImportedPerson:
    return ImportedPerson(
        uuid=parse_text(entry.uuid),
        name=parse_text(entry.name or ""),
        wanted_id=_parse_wanted_id(entry.id),
        confirmed_by=list(map(parse_text, entry.confirmed_by or ())),
        fields=_parse_fields(entry.fields),
    )


def _parse_track(entry: _Track, video: ImportedVideo | None) -> ImportedTrack:
    track = ImportedTrack(f"track {parse_text(entry.id)}", parse_text(entry.uuid), _parse_wanted_id(entry.id), video)
    if not video:
        return track
    index = video.source.index
    for limb, start, stop, is_worn, kind in entry.prostheses:
        span = ProsthesisSpan(_check_frames(start, stop, index), bool(is_worn), _check_kind(limb, kind))
        track.spans[limb] = overlay_span(track.spans.get(limb, []), span.frames, span)
    for absence in entry.not_there:
        _check_frames(absence.frame, absence.frame + 1, index)
        track.absent_frames[absence.frame] = _parse_provenance(absence)
    return track


def _separate_suggestions(pose: ImportedPose, annotation: CocoAnnotation) -> None:
    """Take what was only suggested out of the anatomy and the prostheses, so that importing declares none of it."""
    for limb, entry in (annotation.suggested or {}).items():
        level = Level(entry.level) if entry.level else None
        pose.suggestions[limb] = LimbSuggestion(level, bool(entry.prosthesis), _check_kind(limb, entry.kind))
        if entry.prosthesis:
            pose.worn.pop(limb, None)
        elif entry.kind and limb in pose.worn:
            pose.worn[limb] = pose.worn[limb][0], None
        if level and pose.person and pose.person.anatomy and not pose.person.anatomy.declared:
            stated = Anatomy(pose.person.anatomy.with_level(limb, Level.INTACT).present)
            pose.person.anatomy = stated if stated.is_inferred else None


def _add_points(pose: ImportedPose, annotation: CocoAnnotation) -> None:
    """Add the points beyond the 25, and the states that COCO's v cannot tell."""
    extra = annotation.extra_keypoints or {}
    pose.points |= triples_to_labels(Triple(parse_text(name), *values) for name, values in extra.items())
    for name, state in annotation.states().items():
        point = pose.points.get(name)
        if state is PointState.OUTSIDE:
            pose.points[name] = PointLabel(state, None, NO_PROVENANCE)
        elif state is PointState.OCCLUDED and isinstance(point, PointLabel):
            pose.points[name] = replace(point, state=state)


def _add_point_sources(pose: ImportedPose, annotation: CocoAnnotation) -> None:
    """Make each point the label or the proposal that it was."""
    outside_places = annotation.outside_places or {}
    for key, source in (annotation.keypoint_sources or {}).items():
        name = parse_text(key)
        point = pose.points.get(name)
        place = outside_places.get(name) or (point.place if point else None)
        if source.model is None:
            state = point.state if isinstance(point, PointLabel) else PointState.OUTSIDE
            pose.points[name] = PointLabel(state, place, _parse_provenance(source))
        elif place:
            model = sys.intern(parse_text(source.model))
            pose.points[name] = PointProposal(place, source.score, source.presence, model, source.visibility)


def _add_masks(pose: ImportedPose, annotation: CocoAnnotation) -> None:
    """Part `segmentation` into the body and its prostheses again, each the label or the proposal that it was."""
    if not pose.image.size:
        return
    outlines = {limb.value: outline for limb, outline in (annotation.prosthesis_masks or {}).items()}
    if annotation.body_mask:
        outlines[BODY] = annotation.body_mask
    for part, outline in outlines.items():
        pose.masks[part] = decode_mask(outline, pose.image.size).to_bytes(), NO_PROVENANCE
    for part, source in (annotation.mask_sources or {}).items():
        if part not in (BODY, *Limb):
            raise InvalidDataError(f"its mask_sources has {part!r}, which is neither the body nor a limb")
        packed = pose.masks[part][0] if part in pose.masks else Mask().to_bytes()
        if source.model is None:
            pose.masks[part] = packed, _parse_provenance(source)
        else:
            pose.masks[part] = packed, (source.score, parse_text(source.model))


def _parse_provenance(source: LabelSource | _Absence) -> Provenance:
    if source.annotator is None or source.time is None or source.origin is None:
        raise InvalidDataError("one of its sources has neither a model nor an annotator, time and origin")
    return Provenance(sys.intern(parse_text(source.annotator)), source.time, source.origin)


def _check_frames(start: int, stop: int, index: VideoIndex) -> range:
    if not 0 <= start < stop <= len(index):
        raise InvalidDataError(f"frames {start} to {stop} are not within its video")
    return range(start, stop)


def _check_kind(limb: Limb, kind: str | None) -> str | None:
    return kind if kind in prosthesis_kinds(limb) else None


def _parse_fields(fields: dict[str, Any] | None) -> dict[str, str]:
    return {parse_text(name): parse_text(value) for name, value in (fields or {}).items()}


def _parse_wanted_id(value: Scalar) -> int | None:
    return value if isinstance(value, int) and 0 < value <= _MAX_WANTED_ID else None
