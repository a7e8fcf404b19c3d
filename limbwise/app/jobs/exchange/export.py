"""Export a project in any format of the registry. The output appears whole or not at all."""

from collections.abc import Sequence
from dataclasses import replace

from limbwise.app.jobs.exchange.requests import ExportRequest
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import faces
from limbwise.io.exporting.splits import assign_splits
from limbwise.io.exporting.write_frames import write_frames
from limbwise.io.outputs import write_file, write_folder
from limbwise.io.registry import plan_export
from limbwise.io.writer import ExportFilter, ExportSummary
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video


def export(request: ExportRequest) -> Task[ExportSummary]:
    """Write the project's labels as the request asks."""
    plan = plan_export(
        request.format, request.out, images=request.images, by_split=request.by_split, proposals=request.proposals
    )
    with (
        Project(request.project) as project,
        project.transaction(),
        write_folder(request.out) if plan.is_folder else write_file(request.out, [request.project]) as partial,
    ):
        videos = [video.id for video in find_videos(project, request.videos)]
        suffix = ".jpg" if plan.needs_images else ".png"
        selection = ExportFilter(proposals=plan.has_proposals, every=request.every, videos=videos, suffix=suffix)
        if request.split or plan.is_divided:
            splits = _choose_splits(project, videos, request)
            selection = replace(selection, videos=splits.keys(), splits=splits)
        blurrer = (yield from FaceBlurrer.load()) if request.blur_faces and plan.needs_images else None
        writer = plan.writer(project, selection, partial)
        summary = yield from write_frames(writer, images=plan.needs_images, blur=blurrer.blur if blurrer else None)
        if blurrer:
            summary.notes.append(faces.REMINDER)
        return summary


def find_videos(project: Project, names: Sequence[str]) -> list[Video]:
    """Return the videos with these names, or all of them if no name is given."""
    videos = project.videos.all()
    if unknown := set(names) - {video.name for video in videos}:
        raise LimbwiseError(f"{project.folder}: has no video called {min(unknown)}.")
    return [video for video in videos if video.name in names or not names]


def _choose_splits(project: Project, videos: Sequence[int], request: ExportRequest) -> dict[int, str]:
    """Return the split of each of these videos that is kept, and is in the split that was asked for, if one was."""
    splits = assign_splits(project, request.seed)
    chosen = {video: splits[video] for video in videos if video in splits and request.split in (None, splits[video])}
    if request.split and not chosen:
        raise LimbwiseError(
            f"{request.project}: no video is in the {request.split} split. It takes three that share no person."
        )
    return chosen
