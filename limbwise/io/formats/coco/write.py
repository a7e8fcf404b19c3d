"""Write COCO. The fields that we add are listed in docs/formats.md."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from limbwise import __version__
from limbwise.core.labels import BODY, MaskLabel, MaskProposal, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.pose import Pose, Track
from limbwise.core.skeleton import BONES, INDEX, NAMES, SIGMAS, Limb
from limbwise.io.formats.coco import rle
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.formats.coco.read import POSE_MASKS
from limbwise.io.safe_read import compact_json
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, FormatWriter, coco_triple, select_videos
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video

CATEGORY = {
    "id": 1,
    "name": "person",
    "supercategory": "person",
    "keypoints": NAMES,
    "skeleton": [[INDEX[first] + 1, INDEX[second] + 1] for first, second in BONES],
    "sigmas": SIGMAS,
}


class JsonList:
    """The items of a list, written as they come, each on its own line."""

    def __init__(self, file: IO[str]) -> None:
        self.file, self.count = file, 0

    def add(self, item: object) -> None:
        self.file.write(f"{',' if self.count else ''}\n{compact_json(item)}")
        self.count += 1


class CocoFile:
    """Images wait in a temporary file, so that memory does not grow with them."""

    def __init__(self, project: Project, proposals: bool, file: IO[str], files: ExitStack) -> None:
        self._project, self._file, self._annotations = project, files.enter_context(file), JsonList(file)
        self._images = JsonList(files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")))  # noqa: SIM115
        self._numbering = ImageNumbering(project)
        self.tracks: dict[int, Track] = {}
        info = {"description": "Exported by Limbwise", "version": __version__, "includes_proposals": proposals}
        file.write(
            f'{{"info":{compact_json(info)},\n"licenses":[],\n"categories":[{compact_json(CATEGORY)}],\n"annotations":['
        )

    def add(self, shot: ExportFrame, name: str) -> None:
        image_id = self._numbering.id_of(shot.video.id, shot.frame)
        self._images.add({"id": image_id, "file_name": name} | build_image(shot))
        for pose in shot.poses:
            ids = {"id": self._annotations.count + 1, "image_id": image_id}
            self._annotations.add(ids | build_annotation(shot, pose) | _additions(shot, pose))
            if pose.track.person:
                self.tracks[pose.track.id] = pose.track

    def finish(self, videos: Sequence[Video]) -> None:
        project, tracks = self._project, self.tracks.values()
        self._file.write('],\n"images":[')
        self._images.file.seek(0)
        shutil.copyfileobj(self._images.file, self._file)
        self._then("videos", (_video(project, video) for video in videos))
        self._then("tracks", (_track(project, track) for track in tracks if not track.loose))
        self._then(
            "people",
            (
                {"id": one.id, "uuid": one.uuid, "name": one.name}
                | {"confirmed_by": project.people.confirmed_by(one.id), "fields": project.sharing.shared_fields(one.id)}
                for one in dict.fromkeys(track.person for track in tracks)
                if one
            ),
        )
        self._file.write("]}\n")
        self._file.close()

    def _then(self, name: str, items: Iterable[object]) -> None:
        self._file.write(f'],\n"{name}":[')
        written = JsonList(self._file)
        for item in items:
            written.add(item)


class CocoWriter(FormatWriter):
    """One file."""

    def __init__(self, project: Project, scope: ExportFilter, out: Path) -> None:
        super().__init__(project, scope, out)
        self._file = CocoFile(project, scope.proposals, self.open(out), self.files)

    def add(self, shot: ExportFrame) -> None:
        self._file.add(shot, shot.name)

    def finish(self, written: ExportSummary) -> None:
        self._file.finish(select_videos(self.project, self.scope))


class CocoFolderWriter(FormatWriter):
    """A file for each split, or one for all, beside the pictures and `pose_mask.json`."""

    def __init__(self, project: Project, scope: ExportFilter, out: Path) -> None:
        super().__init__(project, scope, out)
        self._parts = {
            split: CocoFile(project, scope.proposals, self.open(out / f"{split or 'annotations'}.json"), self.files)
            for split in dict.fromkeys(scope.splits.values()) or [""]
        }

    def add(self, shot: ExportFrame) -> None:
        self._parts[shot.split].add(shot, shot.name)

    def finish(self, written: ExportSummary) -> None:
        videos = select_videos(self.project, self.scope)
        for split, file in self._parts.items():
            file.finish([video for video in videos if self.scope.splits.get(video.id, "") == split])
        self.write(self.out / POSE_MASKS, _pose_masks(t for file in self._parts.values() for t in file.tracks.values()))


class InclusiveVidPoseWriter(FormatWriter):
    """A folder for each video, as the benchmark's authors appear to keep theirs."""

    def __init__(self, project: Project, scope: ExportFilter, out: Path) -> None:
        super().__init__(project, scope, out)
        self._open: tuple[ExportFrame, CocoFile] | None = None

    def image_path(self, shot: ExportFrame) -> Path:
        return self.out / shot.split / shot.folder / "images" / Path(shot.name).name

    def add(self, shot: ExportFrame) -> None:
        if not self._open or self._open[0].video != shot.video:
            self.finish(ExportSummary())
            file = self.open(self.image_path(shot).parents[1] / "instances_default.json")
            self._open = shot, CocoFile(self.project, self.scope.proposals, file, self.files)
        self._open[1].add(shot, Path(shot.name).name)

    def finish(self, written: ExportSummary) -> None:
        if self._open:
            shot, file = self._open
            file.finish([shot.video])
            self.files.close()
            self.write(self.image_path(shot).parents[1] / POSE_MASKS, _pose_masks(file.tracks.values()))


def build_image(shot: ExportFrame) -> dict[str, Any]:
    (width, height), seconds = shot.size, round(shot.index.timestamp(shot.frame), 6)
    return {
        "width": width,
        "height": height,
        "video_id": shot.video.id,
        "frame_index": shot.frame,
        "timestamp": seconds,
    }


def build_annotation(shot: ExportFrame, pose: Pose) -> dict[str, Any]:
    """Return what scoring needs."""
    left, top, right, bottom = shot.box(pose)
    scores = [pose.points[name].score for name in pose.placed if name in INDEX]
    return {
        "category_id": 1,
        "iscrowd": 0,
        "bbox": [round(value, 6) for value in (left, top, right - left, bottom - top)],
        "area": round(shot.area(pose), 6),
        "keypoints": [value for name in NAMES for value in coco_triple(pose, name)],
        "num_keypoints": len(scores),
        "score": round(sum(scores) / max(len(scores), 1), 4),
        "track_id": None if pose.track.loose else pose.track.id,
        "person_id": pose.track.person.id if pose.track.person else None,
        "presence": presence_flags(pose.track),
        "anatomy_declared": pose.track.anatomy.declared,
    }


def presence_flags(track: Track) -> list[int]:
    return [int(name in track.anatomy.present) for name in NAMES]


def _additions(shot: ExportFrame, pose: Pose) -> dict[str, Any]:
    devices = {
        part: rle.encode_mask(one.mask, shot.size) for part, one in pose.parts.items() if part != BODY and one.mask
    }
    return {
        "segmentation": rle.encode_mask(pose.mask, shot.size) if BODY in pose.parts and pose.mask else [],
        "uuid": pose.track.uuid if pose.track.loose else None,
        "prosthesis": pose.worn,
        "prosthesis_kinds": {limb: kind for limb, kind in pose.kinds.items() if pose.worn[Limb(limb)]},
        "prosthesis_masks": devices,
        "body_mask": rle.encode_mask(pose.parts[BODY].mask, shot.size) if devices and BODY in pose.parts else None,
        "extra_keypoints": {
            n: coco_triple(pose, n) for n, point in pose.points.items() if n not in INDEX and point.source
        },
        "keypoint_states": [pose.state(name) for name in NAMES],
        "keypoint_sources": {name: _source(point.source) for name, point in pose.points.items() if point.source},
        "outside_places": {
            name: p.place for name, p in pose.points.items() if p.state is PointState.OUTSIDE and p.place
        },
        "mask_sources": {part: _source(mask) for part, mask in pose.parts.items()},
    }


def _source(source: PointLabel | PointProposal | MaskLabel | MaskProposal) -> dict[str, Any]:
    if isinstance(source, PointLabel | MaskLabel):
        return _stamp(source.stamp)
    return {key: getattr(source, key) for key in ("score", "presence", "model") if hasattr(source, key)}


def _stamp(stamp: Provenance) -> dict[str, Any]:
    return {"annotator": stamp.annotator, "time": stamp.time, "origin": stamp.origin}


def _video(project: Project, video: Video) -> dict[str, Any]:
    return asdict(video) | {
        "fields": project.curation.fields(video.id),
        "segments": [[one.start, one.stop] for one in project.curation.segments(video) if len(one) < video.frame_count],
        "fingerprint": project.videos.fingerprint(video.id),
        "frames": vars(project.videos.index(video.id)),
    }


def _track(project: Project, track: Track) -> dict[str, Any]:
    spans = [(limb, span) for limb in Limb for span in project.prostheses.spans(track.id, limb)]
    return {
        "id": track.id,
        "uuid": track.uuid,
        "video_id": track.video,
        "prostheses": [[limb, span.frames.start, span.frames.stop, span.worn, span.kind] for limb, span in spans],
        "not_there": [
            {"frame": frame} | _stamp(stamp) for frame, stamp in project.poses.absent_frames(track.id).items()
        ],
    }


def _pose_masks(tracks: Iterable[Track]) -> str:
    """It has no way to say that an anatomy was only assumed, so those are left out."""
    known = (track for track in tracks if track.anatomy.declared and not track.loose)
    return compact_json([{"track_id": track.id, "pose_mask": presence_flags(track)} for track in known]) + "\n"
