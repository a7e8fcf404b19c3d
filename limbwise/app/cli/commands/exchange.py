"""`limbwise import`, `export` and `frames`, which bring labels in and send labels and pictures out."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from limbwise import user
from limbwise.app.cli import arguments
from limbwise.app.cli.open_project import open_for_editing
from limbwise.app.cli.open_video import open_video
from limbwise.app.cli.options import (
    BlurOption,
    EveryOption,
    ProjectArgument,
    SeedOption,
    SplitOption,
    VideoArgument,
    VideosOption,
)
from limbwise.app.cli.photographs import PhotographsOption, settle_photographs
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.exchange.requests import ExportRequest, ReadImportRequest
from limbwise.app.jobs.exchange.save_frames import save_frames
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.exporting import faces
from limbwise.io.importing.apply import ImportOptions, apply_import, read_remembered_names, resolve_keypoint_names
from limbwise.io.importing.archive import discard_unpacked
from limbwise.io.importing.guess_layout import choose_layout
from limbwise.io.importing.summary import ImportSummary
from limbwise.io.keypoint_names import suggest_keypoint_name
from limbwise.io.registry import list_export_names
from limbwise.store import video_state
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project
from limbwise.video.source import VideoSource

_MAX_DETAIL_LINES = 40


def import_labels(
    project: Annotated[Path, typer.Argument(help="The project's folder. It is made if it is new.")],
    file: Annotated[Path, typer.Argument(help="A file, folder or zip of labels or results. Its format is recognised.")],
    names: Annotated[
        list[str] | None, typer.Option("--map", metavar="NAME=KEYPOINT", help="What one of the file's points is.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the project's labels where they differ.")
    ] = False,
    proposals: Annotated[bool, typer.Option("--proposals", help="Take its labels as proposals.")] = False,
    dataset: Annotated[Path | None, typer.Option(help="The COCO file that a model's results were made for.")] = None,
    video: Annotated[Path | None, typer.Option(help="The video whose frames its pictures are.")] = None,
    layout: Annotated[
        str | None, typer.Option(help="The order of unnamed points: a layout such as body-25, or a list of names.")
    ] = None,
    photographs: PhotographsOption = None,
) -> None:
    """Bring in another tool's labels, or a model's results as proposals. It is one step of Undo."""
    given_names = arguments.parse_name_map(names or ())
    given_layout = None if layout is None else arguments.parse_layout(layout)
    bundle = run_job(ReadImportRequest(project, file, dataset=dataset, video=video, photographs=photographs).start())
    try:
        if given_layout:
            choose_layout(bundle, given_layout)
        name_map = _read_name_map(project) | given_names
        resolve_keypoint_names(bundle, name_map)  # It refuses a bad map before a new project is made.
        options = ImportOptions(user.login_name(), name_map, overwrite=overwrite, as_proposals=proposals)
        summary = _write_import(project, bundle, options, photographs=photographs)
    except BaseException:
        discard_unpacked(bundle.unpacked)
        raise
    if not summary.videos:  # All of it was erased before, so its pictures must not stay either.
        discard_unpacked(bundle.unpacked)
    _report_import(bundle, summary, name_map)


def _read_name_map(folder: Path) -> dict[str, str | None]:
    """Return what unknown keypoint names were taken for in earlier imports."""
    if not is_project(folder):
        return {}
    with Project(folder) as project:
        return read_remembered_names(project)


def _write_import(
    folder: Path, bundle: ImportBundle, options: ImportOptions, *, photographs: bool | None
) -> ImportSummary:
    with open_for_editing(folder) as project, project.transaction():
        summary = run_job(apply_import(project, bundle, options))
        for video_id in summary.videos:
            settle_photographs(project, project.videos.get(video_id), stated=photographs)
            video_state.record_progress(project, project.videos.get(video_id))
    return summary


def _report_import(bundle: ImportBundle, summary: ImportSummary, name_map: Mapping[str, str | None]) -> None:
    details = summary.details()
    typer.echo("\n".join([summary.summary(), *details[:_MAX_DETAIL_LINES]]))
    if len(details) > _MAX_DETAIL_LINES:
        typer.echo(f"And {len(details) - _MAX_DETAIL_LINES:,} more.")
    if unmapped := [name for name in bundle.unknown_names() if name not in name_map]:
        example = f"{unmapped[0]}={suggest_keypoint_name(unmapped[0]) or 'KEYPOINT'}"
        print_message(f"To take such a point, import again with --map '{example}'.")
    if summary.tally["kept"]:
        print_message("To replace the labels that differ, import again with --overwrite.")


def export(
    project: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The file to write, or the new folder if there are several.")],
    file_format: Annotated[str, typer.Option("--format", help=f"One of {', '.join(list_export_names())}.")] = "coco",
    proposals: Annotated[bool | None, typer.Option(help="Also what is only proposed. Default: only in mp4.")] = None,
    images: Annotated[
        bool | None, typer.Option(help="With the frames' pictures. Default: as the format has it.")
    ] = None,
    by_split: Annotated[bool, typer.Option("--by-split", help="Divide it 7:1:2 into train, val and test.")] = False,
    split: SplitOption = None,
    seed: SeedOption = 0,
    every: EveryOption = 1,
    video: VideosOption = None,
    blur_faces: BlurOption = False,
) -> None:
    """Write a project's labels. It may be open in the window meanwhile."""
    request = ExportRequest(
        project,
        out,
        proposals=proposals,
        format=file_format,
        images=images,
        by_split=by_split,
        split=split,
        seed=seed,
        every=every,
        videos=tuple(video or ()),
        blur_faces=blur_faces,
    )
    summary = run_job(request.start())
    message = summary.summary(out)
    if not (summary.poses or summary.has_proposals):
        message += " To include proposals, add --proposals."
    print_message(message)


def frames(
    video: VideoArgument,
    out: Annotated[Path, typer.Option(help="The folder for the pictures.")],
    at: Annotated[str, typer.Option(metavar="N,N,...", help="The frames, counted from 0.")] = "0",
    blur_faces: Annotated[
        Path | None, typer.Option(metavar="PROJECT", help="Blur everyone's face, helped by this project's tracks.")
    ] = None,
) -> None:
    """Save frames as PNG, and print the video's frame count and size as JSON."""
    wanted = arguments.parse_frame_list(at)
    source = open_video(video, blur_faces)
    if blur_faces:
        with Project(blur_faces) as project:
            video_id = _find_video(project, source)
            run_job(save_frames(source, wanted, out, lambda frame: project.poses.in_frame(video_id, frame)))
        print_message(faces.REMINDER)
    else:
        run_job(save_frames(source, wanted, out))
    width, height = source.index.size(0)
    typer.echo(json.dumps({"frame_count": len(source.index), "width": width, "height": height}))


def _find_video(project: Project, source: VideoSource) -> int:
    for video in project.videos.all():
        if project.videos.fingerprint(video.id) == source.fingerprint:
            return video.id
    raise LimbwiseError(f"{project.folder}: does not have {source.path}. Name a project that has it.")
