"""Commands that bring labels in and send them out."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise import user
from limbwise.app.cli import arguments
from limbwise.app.cli.open_project import open_for_editing
from limbwise.app.cli.options import (
    BlurOption,
    EveryOption,
    ProjectArgument,
    ProposalsOption,
    SeedOption,
    SplitOption,
    VideosOption,
)
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.exchange import read_import
from limbwise.app.jobs.exchange.export import export as export_job
from limbwise.app.jobs.exchange.release import make_release as release_job
from limbwise.app.jobs.exchange.requests import ExportRequest, ReadImportRequest, ReleaseRequest
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import releases
from limbwise.io.importing.apply import ImportOptions, apply_import, remembered_names, resolve_keypoint_names
from limbwise.io.importing.archive import discard_unpacked
from limbwise.io.keypoint_names import suggest_keypoint_name
from limbwise.io.registry import list_export_names
from limbwise.progress import format_count
from limbwise.store import video_state
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project

_MOST_LINES = 40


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
) -> None:
    """Bring in another tool's labels, or a model's results as proposals. It is one step of Undo."""
    chosen = arguments.parse_name_map(names or ())
    incoming = run_job(read_import.read_import(ReadImportRequest(project, file, dataset, video)))
    try:
        if is_project(project):
            with Project(project) as store:
                chosen = remembered_names(store) | chosen
        resolve_keypoint_names(incoming, chosen)
        with open_for_editing(project) as store, store.transaction():
            taken = run_job(
                apply_import(store, incoming, ImportOptions(user.login_name(), chosen, overwrite, proposals))
            )
            for number in taken.videos:
                video_state.record_progress(store, store.videos.get(number))
    except BaseException:
        discard_unpacked(incoming.unpacked)
        raise
    if not taken.videos:  # All of it was erased before, so its pictures must not stay either.
        discard_unpacked(incoming.unpacked)
    details = taken.details()
    more = [f"And {len(details) - _MOST_LINES:,} more."] * (len(details) > _MOST_LINES)
    typer.echo("\n".join([taken.summary(), *details[:_MOST_LINES], *more]))
    if unknown := [name for name in incoming.unknown_names() if name not in chosen]:
        print_message(
            "To take such a point, import again with "
            f"--map '{unknown[0]}={suggest_keypoint_name(unknown[0]) or 'KEYPOINT'}'."
        )
    if taken.tally["kept"]:
        print_message("To replace the labels that differ, import again with --overwrite.")


def export(
    project: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The file to write, or the new folder if there are several.")],
    file_format: Annotated[str, typer.Option("--format", help=f"One of {', '.join(list_export_names())}.")] = "coco",
    proposals: ProposalsOption = False,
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
        project, out, proposals, file_format, images, by_split, split, seed, every, tuple(video or ()), blur_faces
    )
    written = run_job(export_job(request))
    print_message(
        written.summary(out) + ("" if written.poses or proposals else " To include proposals, add --proposals.")
    )


def release(
    project: ProjectArgument,
    name: Annotated[str | None, typer.Argument(help="Such as v1.0. Without it, the releases are listed.")] = None,
    every: EveryOption = 1,
    seed: SeedOption = 0,
    images: Annotated[bool, typer.Option("--images", help="With the frames' pictures.")] = False,
    blur_faces: BlurOption = False,
) -> None:
    """Freeze the labels and splits under a name, or list the releases and verify their checksums."""
    if name is not None:
        written = run_job(release_job(ReleaseRequest(project, name, every, seed, images, blur_faces)))
        print_message(written.summary(project / "releases" / name))
        return
    Project(project).close()
    altered = {one.name: (one, one.find_altered_files()) for one in releases.list_releases(project)}
    for one, files in altered.values():
        state = f"altered: {', '.join(files[:5])}" if files else "intact"
        typer.echo(
            f"{one.name}  {one.date}  {format_count(one.poses, 'pose')} "
            f"in {format_count(len(one.videos), 'video')}  {state}"
        )
    if not altered:
        print_message(f"{project} has no release yet.")
    if damaged := [name for name, (_, files) in altered.items() if files]:
        raise LimbwiseError(f"{project}: {', '.join(damaged)} no longer matches its checksums.")
