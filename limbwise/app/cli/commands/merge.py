"""`limbwise handout` and `merge`, which send videos to a colleague and bring their work back."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from limbwise.app.cli.open_project import open_existing
from limbwise.app.cli.options import ProjectArgument
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.exchange.export import find_videos
from limbwise.app.jobs.merge.requests import HandOutRequest, MergePreviewRequest
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store import video_state
from limbwise.store.merge import conflict_text
from limbwise.store.project import Project


def hand_out(
    project: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The new project's folder.")],
    video: Annotated[list[str], typer.Option(metavar="NAME", help="A video to hand out. Give it once for each.")],
) -> None:
    """Make a project of some videos, for a colleague to label or review."""
    with Project(project) as store:
        video_ids = tuple(found.id for found in find_videos(store, video))
    run_job(HandOutRequest(project, out, video_ids).start())
    count = format_count(len(video_ids), "video")
    print_message(f"Handed out {count} as {out}. The video files themselves are not in it.")


def merge(
    project: ProjectArgument,
    other: Annotated[Path, typer.Argument(help="The project to bring in. It is not changed.")],
    winner: Annotated[
        Literal["ours", "theirs"] | None, typer.Option("--conflicts", help="Settle every conflict this way.")
    ] = None,
) -> None:
    """Bring a colleague's work in. If there are conflicts, list them, and change nothing unless told how."""
    with open_existing(project) as store:
        plan = run_job(MergePreviewRequest(project, other).start())
        for conflict in plan.conflicts:
            ours = conflict_text.describe_version(conflict, conflict.ours)
            theirs = conflict_text.describe_version(conflict, conflict.theirs)
            typer.echo(f"{conflict_text.describe_subject(conflict)}\tours: {ours}\ttheirs: {theirs}")
        if plan.conflicts and not winner:
            raise LimbwiseError(
                f"{other}: {format_count(len(plan.conflicts), 'conflict')}, so nothing was merged. "
                "Settle each in the window, or all with --conflicts ours or theirs."
            )
        store.team.apply(plan, dict.fromkeys(plan.conflicts, winner == "theirs"))
        for video in store.videos.all():
            video_state.record_progress(store, video)
    print_message(plan.summary())
