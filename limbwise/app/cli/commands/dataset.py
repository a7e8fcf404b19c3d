"""`limbwise stats` and `release`, which describe a project's labels as a data set and freeze them."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from limbwise.analysis import tables
from limbwise.app.cli import arguments
from limbwise.app.cli.options import (
    BlurOption,
    EveryOption,
    JsonOption,
    ProjectArgument,
    ProposalsOption,
    SeedOption,
    TablesOption,
)
from limbwise.app.cli.table_files import saving_tables
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.exchange.requests import DatasetStatsRequest, ReleaseRequest
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import releases
from limbwise.io.outputs import write_file
from limbwise.progress import format_count
from limbwise.store.project import Project

_PLOT_SUFFIXES = (".pdf", ".svg", ".png")
_MAX_FILES_SHOWN = 5


def stats(
    project: ProjectArgument,
    as_json: JsonOption = False,
    out: TablesOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw them: .pdf, .svg or .png.")] = None,
    proposals: ProposalsOption = False,
    every: EveryOption = 1,
    seed: SeedOption = 0,
) -> None:
    """Count a project's videos, poses and people, by split, site of limb difference, gender and prosthesis use."""
    if plot:
        arguments.check_suffix(plot, _PLOT_SUFFIXES)
    plot_format = plot.suffix.removeprefix(".").lower() if plot else None
    request = DatasetStatsRequest(project, proposals=proposals, every=every, seed=seed, plot=plot_format)
    with saving_tables(out or [], [project]) as save, ExitStack() as stack:
        plot_file = stack.enter_context(write_file(plot, [project])) if plot else None
        statistics = run_job(request.start())
        save(statistics.tables)
        if plot_file:
            plot_file.write_bytes(statistics.plot)
    if as_json:
        typer.echo(json.dumps(tables.to_json_data(statistics.tables)))
    else:
        typer.echo(tables.format_text(statistics.tables).rstrip())


def release(
    project: ProjectArgument,
    name: Annotated[str | None, typer.Argument(help="Such as v1.0. Without it, the releases are listed.")] = None,
    every: EveryOption = 1,
    seed: SeedOption = 0,
    images: Annotated[bool, typer.Option("--images", help="With the frames' pictures.")] = False,
    blur_faces: BlurOption = False,
) -> None:
    """Freeze the labels and splits under a name, or list the releases and verify their checksums."""
    if name is None:
        _verify_releases(project)
        return
    request = ReleaseRequest(project, name, every=every, seed=seed, images=images, blur_faces=blur_faces)
    print_message(run_job(request.start()).summary(project / "releases" / name))


def _verify_releases(project: Path) -> None:
    """Print a line for each release, and fail if any has been altered."""
    Project(project).close()  # It refuses a folder that is no project.
    existing = releases.list_releases(project)
    if not existing:
        print_message(f"{project} has no release yet.")
    altered_names = []
    for frozen in existing:
        state = "intact"
        if altered_files := frozen.find_altered_files():
            altered_names.append(frozen.name)
            state = f"altered: {', '.join(altered_files[:_MAX_FILES_SHOWN])}"
        size = f"{format_count(frozen.poses, 'pose')} in {format_count(len(frozen.videos), 'video')}"
        typer.echo(f"{frozen.name}  {frozen.date}  {size}  {state}")
    if altered_names:
        raise LimbwiseError(f"{project}: {', '.join(altered_names)} no longer matches its checksums.")
