"""Export a project, in any format. The output appears whole or not at all."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from limbwise.app.jobs.exchange.requests import ExportFormat, ExportRequest
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.io.exporting import faces
from limbwise.io.exporting.overlay import draw_poses
from limbwise.io.exporting.splits import assign_splits
from limbwise.io.formats import labelme, mmpose, posetrack, tidy_csv, yolo
from limbwise.io.formats.coco import write as coco
from limbwise.io.outputs import write_file, write_folder
from limbwise.io.writer import (
    ExportFilter,
    ExportFrame,
    ExportSummary,
    FormatWriter,
    iter_export_frames,
    select_frames,
    select_videos,
)
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.images import save_image
from limbwise.video.index import mean_fps
from limbwise.video.source import MultiVideoReader, VideoSource
from limbwise.video.writer import mp4_writer

_FILES: dict[ExportFormat, type[FormatWriter]] = {
    ExportFormat.COCO: coco.CocoWriter,
    ExportFormat.CSV: tidy_csv.CsvWriter,
    ExportFormat.MMPOSE: mmpose.MmposeFileWriter,
}
_FOLDERS: dict[ExportFormat, type[FormatWriter]] = {
    ExportFormat.COCO: coco.CocoFolderWriter,
    ExportFormat.INCLUSIVEVIDPOSE: coco.InclusiveVidPoseWriter,
    ExportFormat.MMPOSE: mmpose.MmposeWriter,
    ExportFormat.YOLO: yolo.YoloWriter,
    ExportFormat.POSETRACK: posetrack.PoseTrackWriter,
    ExportFormat.LABELME: labelme.LabelmeWriter,
}


def export(request: ExportRequest) -> Task[ExportSummary]:
    if request.with_images and request.format in (ExportFormat.CSV, ExportFormat.MP4):
        raise LimbwiseError(f"--format {request.format} takes no --images.")
    with (
        Project(request.project) as project,
        project.transaction(),
        write_folder(request.out) if request.is_folder else write_file(request.out, [request.project]) as partial,
    ):
        scope = _scope(project, request)
        if request.format is ExportFormat.MP4:
            written = yield from _films(project, scope, partial, request)
        else:
            sink = (_FOLDERS if request.is_folder else _FILES)[request.format](project, scope, partial)
            written = yield from write_frames(sink, request.with_images, request.blur_faces)
        if request.blur_faces and (request.with_images or request.format is ExportFormat.MP4):
            written.notes.append(faces.REMINDER)
        return written


def write_frames(
    sink: FormatWriter, images: bool = False, blur: bool = False, watch: Callable[[ExportFrame], None] | None = None
) -> Task[ExportSummary]:
    """Pass each shot to the sink, and save its picture."""
    project, scope, written = sink.project, sink.scope, ExportSummary()
    with project.transaction(), sink.files, closing(MultiVideoReader()) as pictures:
        frames = {video: len(select_frames(project, scope, video)) for video in select_videos(project, scope)}
        sources = {video: project.videos.source(video.id) for video, count in frames.items() if images and count}
        blurrer = (yield from FaceBlurrer.load()) if images and blur else None
        for shot in iter_export_frames(project, scope):
            if images or written.images % 100 == 0:
                yield Progress("Exporting", written.images, sum(frames.values()))
            sink.add(shot)
            written.count(shot)
            if watch:
                watch(shot)
            if images:
                picture = pictures.read(sources[shot.video], shot.frame)
                if blurrer:
                    known = project.poses.in_frame(shot.video.id, shot.frame)
                    picture = blurrer.blur(picture, known, sources[shot.video], shot.frame)
                save_image(picture, sink.image_path(shot))
        sink.finish(written)
    return written


def find_videos(project: Project, names: Sequence[str]) -> list[Video]:
    videos = project.videos.all()
    if unknown := set(names) - {video.name for video in videos}:
        raise LimbwiseError(f"{project.folder}: has no video called {min(unknown)}.")
    return [video for video in videos if video.name in names or not names]


def _scope(project: Project, request: ExportRequest) -> ExportFilter:
    videos = [video.id for video in find_videos(project, request.videos)]
    scope = ExportFilter(request.proposals, request.every, videos, suffix=".jpg" if request.with_images else ".png")
    if not (request.split or request.is_divided):
        return scope
    splits = assign_splits(project, request.seed)
    splits = {video: splits[video] for video in videos if video in splits and request.split in (None, splits[video])}
    if request.split and not splits:
        raise LimbwiseError(
            f"{request.project}: no video is in the {request.split} split. It takes three that share no person."
        )
    return replace(scope, videos=splits.keys(), splits=splits)


def _films(project: Project, scope: ExportFilter, out: Path, request: ExportRequest) -> Task[ExportSummary]:
    written, videos = ExportSummary(), select_videos(project, scope)
    if not videos or (len(videos) > 1 and not request.is_folder):
        raise LimbwiseError(
            f"{request.project}: has {len(videos)} videos. Name one with --video, or give a folder as OUT."
        )
    blurrer = (yield from FaceBlurrer.load()) if request.blur_faces else None
    names = [sanitise_filename(Path(video.name).stem).casefold() for video in videos]
    for (video, source), name in zip({v: project.videos.source(v.id) for v in videos}.items(), names, strict=True):
        file = f"{sanitise_filename(Path(video.name).stem)}{f'-{video.id}' * (names.count(name) > 1)}.mp4"
        yield from _film(project, video, source, out / file if request.is_folder else out, request, written, blurrer)
    return written


def _film(
    project: Project,
    video: Video,
    source: VideoSource,
    out: Path,
    request: ExportRequest,
    written: ExportSummary,
    blurrer: FaceBlurrer | None,
) -> Task[None]:
    frames = [frame for kept in project.curation.kept_segments(video) for frame in kept if frame % request.every == 0]
    if not frames:
        raise LimbwiseError(f"{video.name}: --every {request.every} leaves none of its kept frames.")
    with (
        closing(source.open_reader()) as reader,
        mp4_writer(out, source.index.size(frames[0]), mean_fps(source.index)) as write,
    ):
        for count, frame in enumerate(frames):
            yield Progress(f"Writing {video.name}", count, len(frames))
            picture, everyone = reader.read(frame), project.poses.in_frame(video.id, frame)
            shown = everyone if request.proposals else project.poses.in_frame(video.id, frame, proposals=False)
            poses = [pose for pose in shown if not pose.is_empty]
            write(draw_poses(blurrer.blur(picture, everyone, source, frame) if blurrer else picture, poses))
            written.count(ExportFrame(video, source.index, frame, "", "", poses, {}))
