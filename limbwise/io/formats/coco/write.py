"""Write COCO keypoints. The fields that we add to the standard ones are listed in docs/formats.md."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from limbwise import __version__
from limbwise.core.labels import BODY, MaskLabel, MaskProposal, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.pose import Person, Pose, Track
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.formats.coco.pose_masks import presence_flags
from limbwise.io.formats.coco.rle import encode_mask
from limbwise.io.json_stream import AnnotationFile
from limbwise.io.writer import (
    ExportFilter,
    ExportFrame,
    ExportSummary,
    FormatWriter,
    coco_triple,
    list_extra_points,
    select_videos,
)
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import list_index_fields

CATEGORY = {
    "id": 1,
    "name": "person",
    "supercategory": "person",
    "keypoints": BENCHMARK_SKELETON.names,
    "skeleton": [[BENCHMARK_SKELETON.index(name) + 1 for name in edge] for edge in BENCHMARK_SKELETON.edges],
    "sigmas": BENCHMARK_SKELETON.sigmas,
}


class CocoFile:
    """One COCO file of an export, which is written as its frames come."""

    def __init__(self, writer: FormatWriter, path: Path) -> None:
        self._project = writer.project
        self._numbering = ImageNumbering(writer.project)
        self.tracks: dict[int, Track] = {}
        """Those with a person that have been written, by id."""
        info = {
            "description": "Exported by Limbwise",
            "version": __version__,
            "includes_proposals": writer.selection.proposals,
        }
        header: dict[str, object] = {"info": info, "licenses": [], "categories": [CATEGORY]}
        self._file = AnnotationFile(writer.open(path), header, writer.resources)

    def add(self, frame: ExportFrame, file_name: str) -> None:
        """Write an image and its annotations."""
        image_id = self._numbering.id_of(frame.video.id, frame.frame)
        self._file.images.add({"id": image_id, "file_name": file_name} | build_image(frame))
        for pose in frame.poses:
            ids = {"id": self._file.annotations.count + 1, "image_id": image_id}
            self._file.annotations.add(ids | build_annotation(frame, pose) | _build_extras(frame, pose))
            if pose.track.person:
                self.tracks[pose.track.id] = pose.track

    def finish(self, videos: Sequence[Video]) -> None:
        """List these videos, and the tracks and people that were written, and close the file."""
        project = self._project
        people = dict.fromkeys(track.person for track in self.tracks.values() if track.person)
        self._file.finish(
            videos=(_build_video(project, video) for video in videos),
            tracks=(_build_track(project, track) for track in self.tracks.values() if not track.loose),
            people=(_build_person(project, person) for person in people),
        )


class CocoWriter(FormatWriter):
    """One file for all videos."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._file = CocoFile(self, out)

    def add(self, frame: ExportFrame) -> None:
        """Add the frame to the file."""
        self._file.add(frame, frame.name)

    def finish(self, summary: ExportSummary) -> None:
        """Finish the file."""
        self._file.finish(select_videos(self.project, self.selection))


class CocoFolderWriter(FormatWriter):
    """A file for each split, or one for all, laid out as COCO's own are and as CVAT expects.

    CVAT takes any JSON file with an underscore in its name for annotations, so there is no `pose_mask.json`.
    """

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        splits = dict.fromkeys(selection.splits.values()) or [""]
        self.files = {split: CocoFile(self, out / self.name_file(split)) for split in splits}

    def name_file(self, split: str) -> str:
        """Return where in the folder a split's file goes. Without splits, that is ""."""
        return f"annotations/person_keypoints_{split or 'default'}.json"

    def add(self, frame: ExportFrame) -> None:
        """Add the frame to its split's file."""
        self.files[frame.split].add(frame, frame.name)

    def finish(self, summary: ExportSummary) -> None:
        """Finish each file."""
        videos = select_videos(self.project, self.selection)
        for split, file in self.files.items():
            file.finish([video for video in videos if self.selection.splits.get(video.id, "") == split])


def build_image(frame: ExportFrame) -> dict[str, Any]:
    """Return an image's fields, but for its id and file name."""
    width, height = frame.size
    return {
        "width": width,
        "height": height,
        "video_id": frame.video.id,
        "frame_index": frame.frame,
        "timestamp": frame.timestamp,
    }


def build_annotation(frame: ExportFrame, pose: Pose) -> dict[str, Any]:
    """Return those of an annotation's fields that scoring needs, but for its ids."""
    left, top, right, bottom = frame.box(pose)
    scores = [pose.points[name].score for name in pose.placed if name in BENCHMARK_SKELETON]
    return {
        "category_id": CATEGORY["id"],
        "iscrowd": 0,
        "bbox": [round(value, 6) for value in (left, top, right - left, bottom - top)],
        "area": round(frame.area(pose), 6),
        "keypoints": [value for name in BENCHMARK_SKELETON for value in coco_triple(pose, name)],
        "num_keypoints": len(scores),
        "score": round(sum(scores) / max(len(scores), 1), 4),
        "track_id": None if pose.track.loose else pose.track.id,
        "person_id": pose.track.person.id if pose.track.person else None,
        "presence": presence_flags(pose.track),
        "anatomy_declared": pose.track.anatomy.declared,
    }


def _build_extras(frame: ExportFrame, pose: Pose) -> dict[str, Any]:
    """Return the masks, and the fields that let the pose be imported again as it is."""
    body = pose.parts.get(BODY)
    prosthesis_masks = {
        name: encode_mask(part.mask, frame.size) for name, part in pose.parts.items() if name != BODY and part.mask
    }
    points = pose.points.items()
    return {
        "segmentation": encode_mask(pose.mask, frame.size) if body and pose.mask else [],
        "uuid": pose.track.uuid if pose.track.loose else None,
        "prosthesis": pose.worn,
        "prosthesis_kinds": {limb: kind for limb, kind in pose.kinds.items() if pose.worn[Limb(limb)]},
        "prosthesis_masks": prosthesis_masks,
        "suggested": {
            limb: {"level": suggested.level, "prosthesis": suggested.is_worn, "kind": suggested.kind}
            for limb, suggested in pose.suggestions.items()
        },
        "body_mask": encode_mask(body.mask, frame.size) if prosthesis_masks and body else None,
        "extra_keypoints": {name: coco_triple(pose, name) for name in list_extra_points(pose)},
        "keypoint_states": [pose.state(name) for name in BENCHMARK_SKELETON],
        "keypoint_sources": {name: _build_source(point.source) for name, point in points if point.source},
        "outside_places": {
            name: point.place for name, point in points if point.state is PointState.OUTSIDE and point.place
        },
        "mask_sources": {name: _build_source(part) for name, part in pose.parts.items()},
    }


def _build_source(source: PointLabel | PointProposal | MaskLabel | MaskProposal) -> dict[str, Any]:
    if isinstance(source, PointProposal):
        visibility = {} if source.visibility is None else {"visibility": source.visibility}
        return {"score": source.score, "presence": source.presence, "model": source.model} | visibility
    if isinstance(source, MaskProposal):
        return {"score": source.score, "model": source.model}
    return _build_provenance(source.provenance)


def _build_provenance(provenance: Provenance) -> dict[str, Any]:
    return {"annotator": provenance.annotator, "time": provenance.time, "origin": provenance.origin}


def _build_video(project: Project, video: Video) -> dict[str, Any]:
    segments = project.curation.segments(video)
    return asdict(video) | {
        "fields": project.curation.fields(video.id),
        "segments": [[segment.start, segment.stop] for segment in segments if len(segment) < video.frame_count],
        "fingerprint": project.videos.fingerprint(video.id),
        "frames": list_index_fields(project.videos.index(video.id)),
    }


def _build_track(project: Project, track: Track) -> dict[str, Any]:
    absences = project.poses.absent_frames(track.id)
    return {
        "id": track.id,
        "uuid": track.uuid,
        "video_id": track.video,
        "prostheses": [
            [limb, span.frames.start, span.frames.stop, span.worn, span.kind]
            for limb in Limb
            for span in project.prostheses.spans(track.id, limb)
        ],
        "not_there": [{"frame": frame} | _build_provenance(provenance) for frame, provenance in absences.items()],
    }


def _build_person(project: Project, person: Person) -> dict[str, Any]:
    return {
        "id": person.id,
        "uuid": person.uuid,
        "name": person.name,
        "confirmed_by": project.people.confirmed_by(person.id),
        "fields": project.sharing.shared_fields(person.id),
    }
