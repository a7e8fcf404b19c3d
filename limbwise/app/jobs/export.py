"""Export a project, in any format. The output appears whole or not at all."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from limbwise.annotation.exporting import faces
from limbwise.annotation.exporting.drawing import drawn
from limbwise.annotation.exporting.splits import splits_of
from limbwise.annotation.files import plain_name
from limbwise.annotation.formats import coco, labelme, mmpose, posetrack, tidy_csv, yolo
from limbwise.annotation.formats.outgoing import Scope, Shot, Sink, Written, frames_in, shots, videos_in
from limbwise.annotation.outputs import write_file, write_folder
from limbwise.annotation.pictures import save_picture
from limbwise.annotation.store.project import Project
from limbwise.annotation.store.videos import Video
from limbwise.annotation.video.index import rate
from limbwise.annotation.video.source import Pictures, Source
from limbwise.annotation.video.writer import mp4_writer
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.blurring import FaceBlurrer
from limbwise.app.jobs.messages import Export, Format
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress

_FILES: dict[Format, type[Sink]] = {
    Format.COCO: coco.Coco,
    Format.CSV: tidy_csv.TidyCsv,
    Format.MMPOSE: mmpose.MmposeFile,
}
_FOLDERS: dict[Format, type[Sink]] = {
    Format.COCO: coco.CocoFolder,
    Format.INCLUSIVEVIDPOSE: coco.InclusiveVidPose,
    Format.MMPOSE: mmpose.Mmpose,
    Format.YOLO: yolo.Yolo,
    Format.POSETRACK: posetrack.PoseTrack,
    Format.LABELME: labelme.Labelme,
}


def export(request: Export) -> Task[Written]:
    if request.with_images and request.format in (Format.CSV, Format.MP4):
        raise LimbwiseError(f"--format {request.format} takes no --images.")
    with (
        Project(request.project) as project,
        project.transaction(),
        write_folder(request.out) if request.is_folder else write_file(request.out, [request.project]) as partial,
    ):
        scope = _scope(project, request)
        if request.format is Format.MP4:
            written = yield from _films(project, scope, partial, request)
        else:
            sink = (_FOLDERS if request.is_folder else _FILES)[request.format](project, scope, partial)
            written = yield from fill(sink, request.with_images, request.blur_faces)
        if request.blur_faces and (request.with_images or request.format is Format.MP4):
            written.notes.append(faces.REMINDER)
        return written


def fill(
    sink: Sink, images: bool = False, blur: bool = False, watch: Callable[[Shot], None] | None = None
) -> Task[Written]:
    """Pass each shot to the sink, and save its picture."""
    project, scope, written = sink.project, sink.scope, Written()
    with project.transaction(), sink.files, closing(Pictures()) as pictures:
        frames = {video: len(frames_in(project, scope, video)) for video in videos_in(project, scope)}
        sources = {video: project.videos.source(video.id) for video, count in frames.items() if images and count}
        blurrer = (yield from FaceBlurrer.load()) if images and blur else None
        for shot in shots(project, scope):
            if images or written.images % 100 == 0:
                yield Progress("Exporting", written.images, sum(frames.values()))
            sink.add(shot)
            written.count(shot)
            if watch:
                watch(shot)
            if images:
                picture = pictures.read(sources[shot.video], shot.frame)
                if blurrer:
                    known = project.poses.at(shot.video.id, shot.frame)
                    picture = blurrer.blur(picture, known, sources[shot.video], shot.frame)
                save_picture(picture, sink.picture(shot))
        sink.finish(written)
    return written


def chosen_videos(project: Project, names: Sequence[str]) -> list[Video]:
    videos = project.videos.all()
    if unknown := set(names) - {video.name for video in videos}:
        raise LimbwiseError(f"{project.folder}: has no video called {min(unknown)}.")
    return [video for video in videos if video.name in names or not names]


def _scope(project: Project, request: Export) -> Scope:
    videos = [video.id for video in chosen_videos(project, request.videos)]
    scope = Scope(request.proposals, request.every, videos, suffix=".jpg" if request.with_images else ".png")
    if not (request.split or request.is_divided):
        return scope
    splits = splits_of(project, request.seed)
    splits = {video: splits[video] for video in videos if video in splits and request.split in (None, splits[video])}
    if request.split and not splits:
        raise LimbwiseError(
            f"{request.project}: no video is in the {request.split} split. It takes three that share no person."
        )
    return replace(scope, videos=splits.keys(), splits=splits)


def _films(project: Project, scope: Scope, out: Path, request: Export) -> Task[Written]:
    written, videos = Written(), videos_in(project, scope)
    if not videos or (len(videos) > 1 and not request.is_folder):
        raise LimbwiseError(
            f"{request.project}: has {len(videos)} videos. Name one with --video, or give a folder as OUT."
        )
    blurrer = (yield from FaceBlurrer.load()) if request.blur_faces else None
    names = [plain_name(Path(video.name).stem).casefold() for video in videos]
    for (video, source), name in zip({v: project.videos.source(v.id) for v in videos}.items(), names, strict=True):
        file = f"{plain_name(Path(video.name).stem)}{f'-{video.id}' * (names.count(name) > 1)}.mp4"
        yield from _film(project, video, source, out / file if request.is_folder else out, request, written, blurrer)
    return written


def _film(
    project: Project,
    video: Video,
    source: Source,
    out: Path,
    request: Export,
    written: Written,
    blurrer: FaceBlurrer | None,
) -> Task[None]:
    frames = [frame for kept in project.curation.kept(video) for frame in kept if frame % request.every == 0]
    if not frames:
        raise LimbwiseError(f"{video.name}: --every {request.every} leaves none of its kept frames.")
    with closing(source.reader()) as reader, mp4_writer(out, source.index.size(frames[0]), rate(source.index)) as write:
        for count, frame in enumerate(frames):
            yield Progress(f"Writing {video.name}", count, len(frames))
            picture, everyone = reader.read(frame), project.poses.at(video.id, frame)
            shown = everyone if request.proposals else project.poses.at(video.id, frame, proposals=False)
            poses = [pose for pose in shown if not pose.is_empty]
            write(drawn(blurrer.blur(picture, everyone, source, frame) if blurrer else picture, poses))
            written.count(Shot(video, source.index, frame, "", "", poses, {}))
