"""Read the fields that our COCO adds. None of them is required."""

import sys
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from limbwise.core.anatomy import Anatomy, prosthesis_kinds
from limbwise.core.labels import BODY, Origin, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.mask import Mask
from limbwise.core.skeleton import NAMES, Limb
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import (
    NO_PROVENANCE,
    ImportedImage,
    ImportedPerson,
    ImportedPose,
    ImportedTrack,
    ImportedVideo,
    normalise_id,
    parse_triples,
    triples_to_labels,
)
from limbwise.io.formats.coco import rle
from limbwise.io.safe_read import ParseCursor, parse_number, parse_text
from limbwise.store.tables.prostheses import ProsthesisSpan, overlay_span
from limbwise.video.index import validate_index
from limbwise.video.source import VideoSource


class CocoExtras:
    def __init__(self, document: dict[str, Any], path: Path, cursor: ParseCursor) -> None:
        cursor.place = "a video"
        self.clips = {normalise_id(v["id"]): _clip(v, path) for v in document.get("videos") or () if "frames" in v}
        cursor.place = "a person"
        self._people = {normalise_id(one["id"]): _someone(one) for one in document.get("people") or () if "uuid" in one}
        cursor.place = "a track"
        self._threads = {normalise_id(t["id"]): self._thread(t) for t in document.get("tracks") or () if "uuid" in t}

    def place(self, picture: ImportedImage, image: dict[str, Any]) -> None:
        picture.clip = self.clips.get(normalise_id(image.get("video_id")))
        if picture.clip or "frame_index" in image:
            picture.frame = int(image["frame_index"])
        if picture.clip:
            if picture.frame is None or not 0 <= picture.frame < len(index := picture.clip.source.index):
                raise ValueError(f"its video has no frame {picture.frame}")
            if picture.size != index.size(picture.frame):
                raise ValueError("it is not of its video's size")

    def complete(self, figure: ImportedPose, annotation: dict[str, Any]) -> None:
        figure.track = self._threads.get(normalise_id(annotation.get("track_id")), figure.track)
        if (person := annotation.get("person_id")) is not None:
            figure.person = self._people.setdefault(normalise_id(person), ImportedPerson())
        figure.uuid = parse_text(annotation["uuid"]) if annotation.get("uuid") and not figure.track else None
        add_presence(figure, annotation)
        for name, worn in (annotation.get("prosthesis") or {}).items():
            if worn is not None:
                figure.worn[Limb(name)] = bool(worn), _kind(name, (annotation.get("prosthesis_kinds") or {}).get(name))
        _add_points(figure, annotation)
        _add_masks(figure, annotation)

    def _thread(self, track: dict[str, Any]) -> ImportedTrack:
        clip: ImportedVideo | None = self.clips.get(key := normalise_id(track.get("video_id")))
        thread = ImportedTrack(
            f"track {parse_text(track['id'])}", parse_text(track["uuid"]), _wanted(track["id"]), clip
        )
        for limb, start, stop, worn, kind in track.get("prostheses", ()) if clip else ():
            span = ProsthesisSpan(_frames(start, stop, self.clips[key]), bool(worn), _kind(limb, kind))
            thread.spans[Limb(limb)] = overlay_span(thread.spans.get(Limb(limb), []), span.frames, span)
        for gone in track.get("not_there", ()) if clip else ():
            thread.gone[_frames(gone["frame"], gone["frame"] + 1, self.clips[key]).start] = _stamp(gone)
        return thread


def add_presence(figure: ImportedPose, annotation: dict[str, Any]) -> None:
    if presence := annotation.get("presence"):
        present = frozenset(name for name, has in zip(NAMES, presence, strict=True) if int(has))
        try:
            anatomy = Anatomy(present, bool(annotation.get("anatomy_declared", True)))
        except LimbwiseError as error:
            raise ValueError(str(error).removesuffix(".")) from error
        if anatomy != Anatomy():
            figure.person = figure.person or ImportedPerson()
            figure.person.anatomy = anatomy


def _clip(video: dict[str, Any], path: Path) -> ImportedVideo:
    name = PurePosixPath(parse_text(video["name"]).replace("\\", "/").replace("\0", "")).name
    source = VideoSource(path.parent / name, validate_index(video["frames"]), parse_text(video["fingerprint"]))
    clip = ImportedVideo(source, name, parse_text(video["uuid"]), None, _wanted(video["id"]), _fields(video))
    clip.segments = [_frames(start, stop, clip) for start, stop in video.get("segments", ())]
    return clip


def _someone(person: dict[str, Any]) -> ImportedPerson:
    name, confirmed = parse_text(person.get("name") or ""), list(map(parse_text, person.get("confirmed_by") or ()))
    return ImportedPerson(parse_text(person["uuid"]), name, _wanted(person["id"]), None, confirmed, _fields(person))


def _add_points(figure: ImportedPose, annotation: dict[str, Any]) -> None:
    points = figure.points
    for name, triple in (annotation.get("extra_keypoints") or {}).items():
        points |= triples_to_labels(parse_triples(triple, [parse_text(name)]))
    for name, state in zip(NAMES, annotation.get("keypoint_states") or (), strict=False):
        if state == PointState.OUTSIDE:
            points[name] = PointLabel(PointState.OUTSIDE, None, NO_PROVENANCE)
        elif state == PointState.OCCLUDED and isinstance(label := points.get(name), PointLabel):
            points[name] = replace(label, state=PointState.OCCLUDED)
    for name, source in (annotation.get("keypoint_sources") or {}).items():
        point = points.get(name := parse_text(name))
        x, y = (annotation.get("outside_places") or {}).get(name) or (point and point.place) or (None, None)
        place = None if x is None else (parse_number(x), parse_number(y))
        if "model" not in source:
            state = point.state if isinstance(point, PointLabel) else PointState.OUTSIDE
            points[name] = PointLabel(state, place, _stamp(source))
        elif place:
            scores = parse_number(source["score"]), parse_number(source["presence"])
            points[name] = PointProposal(place, *scores, sys.intern(parse_text(source["model"])))


def _add_masks(figure: ImportedPose, annotation: dict[str, Any]) -> None:
    if not (size := figure.picture.size):
        return
    outlines = {Limb(limb).value: outline for limb, outline in (annotation.get("prosthesis_masks") or {}).items()}
    for part, outline in (outlines | ({BODY: annotation["body_mask"]} if annotation.get("body_mask") else {})).items():
        figure.masks[part] = rle.decode_mask(outline, size).to_bytes(), NO_PROVENANCE
    for part, source in (annotation.get("mask_sources") or {}).items():
        packed, _ = figure.masks.get(part := part if part == BODY else Limb(part).value, (Mask().to_bytes(), None))
        figure.masks[part] = (
            packed,
            (parse_number(source["score"]), parse_text(source["model"])) if "model" in source else _stamp(source),
        )


def _stamp(source: dict[str, Any]) -> Provenance:
    return Provenance(
        sys.intern(parse_text(source["annotator"])), parse_number(source["time"]), Origin(source["origin"])
    )


def _frames(start: Any, stop: Any, clip: ImportedVideo) -> range:
    if not 0 <= int(start) < int(stop) <= len(clip.source.index):
        raise ValueError(f"frames {start} to {stop} are not within its video")
    return range(int(start), int(stop))


def _kind(limb: str, kind: Any) -> str | None:
    return str(kind) if kind in prosthesis_kinds(Limb(limb)) else None


def _fields(owner: dict[str, Any]) -> dict[str, str]:
    return {parse_text(name): parse_text(value) for name, value in (owner.get("fields") or {}).items()}


def _wanted(key: Hashable) -> int | None:
    return key if type(key) is int and 0 < key < 2**31 else None
