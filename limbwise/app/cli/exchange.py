"""Commands that bring labels in and send them out."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise import user
from limbwise.annotation.exporting import releases
from limbwise.annotation.formats.names import nearest_name
from limbwise.annotation.importing.taking import Terms, our_names, remembered_names, take
from limbwise.annotation.skeleton import squashed
from limbwise.annotation.store.folder import is_project
from limbwise.annotation.store.project import Project
from limbwise.app.cli import arguments
from limbwise.app.cli.opening import to_edit
from limbwise.app.cli.options import (
    BlurOption,
    EveryOption,
    ProjectArgument,
    ProposalsOption,
    SeedOption,
    SplitOption,
    VideosOption,
)
from limbwise.app.cli.terminal import run, say
from limbwise.app.jobs import importing, overnight
from limbwise.app.jobs.export import export as export_job
from limbwise.app.jobs.messages import Export, Format, MakeRelease, ReadImport
from limbwise.app.jobs.release import release as release_job
from limbwise.errors import LimbwiseError
from limbwise.progress import counted

_FORMATS = {squashed(one): one for one in Format} | {"yolopose": Format.YOLO, "xanylabeling": Format.LABELME}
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
    chosen = arguments.name_map(names or ())
    incoming = run(importing.read_import(ReadImport(project, file, dataset, video)))
    try:
        if is_project(project):
            with Project(project) as store:
                chosen = remembered_names(store) | chosen
        our_names(incoming, chosen)
        with to_edit(project) as store, store.transaction():
            taken = run(take(store, incoming, Terms(user.login_name(), chosen, overwrite, proposals)))
            for number in taken.videos:
                overnight.note_progress(store, store.videos.get(number))
    except BaseException:
        importing.discard(incoming.unpacked)
        raise
    if not taken.videos:  # All of it was erased before, so its pictures must not stay either.
        importing.discard(incoming.unpacked)
    details = taken.details()
    more = [f"And {len(details) - _MOST_LINES:,} more."] * (len(details) > _MOST_LINES)
    typer.echo("\n".join([taken.summary(), *details[:_MOST_LINES], *more]))
    if unknown := [name for name in incoming.unknown_names() if name not in chosen]:
        say(f"To take such a point, import again with --map '{unknown[0]}={nearest_name(unknown[0]) or 'KEYPOINT'}'.")
    if taken.tally["kept"]:
        say("To replace the labels that differ, import again with --overwrite.")


def export(
    project: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The file to write, or the new folder if there are several.")],
    file_format: Annotated[str, typer.Option("--format", help=f"{', '.join(Format)} or x-anylabeling.")] = "coco",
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
    if not (kind := _FORMATS.get(squashed(file_format))):
        raise LimbwiseError(f"--format {file_format}: unknown format. Give one of {', '.join(Format)}, x-anylabeling.")
    request = Export(
        project, out, proposals, kind, images, by_split, split, seed, every, tuple(video or ()), blur_faces
    )
    written = run(export_job(request))
    say(written.summary(out) + ("" if written.poses or proposals else " To include proposals, add --proposals."))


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
        written = run(release_job(MakeRelease(project, name, every, seed, images, blur_faces)))
        say(written.summary(project / "releases" / name))
        return
    Project(project).close()
    altered = {one.name: (one, one.altered()) for one in releases.listed(project)}
    for one, files in altered.values():
        state = f"altered: {', '.join(files[:5])}" if files else "intact"
        typer.echo(
            f"{one.name}  {one.date}  {counted(one.poses, 'pose')} in {counted(len(one.videos), 'video')}  {state}"
        )
    if not altered:
        say(f"{project} has no release yet.")
    if damaged := [name for name, (_, files) in altered.items() if files]:
        raise LimbwiseError(f"{project}: {', '.join(damaged)} no longer matches its checksums.")
