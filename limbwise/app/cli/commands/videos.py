"""`limbwise add` and `relink`, which add videos to a project and find those that have moved."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise.app.cli.open_project import open_existing, open_for_editing
from limbwise.app.cli.options import ProjectArgument
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.videos.requests import OpenFolderRequest, RelinkRequest
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.video.source import VideoSource, open_source


def add(project: ProjectArgument, path: Annotated[Path, typer.Argument(help="A video, or a folder of them.")]) -> None:
    """Add videos to a project, which is made if it is new."""
    sources = _open_folder(path) if path.is_dir() else [run_job(open_source(path))]
    with open_for_editing(project) as store, store.transaction():
        added = {store.videos.add(source) for source in sources}
    print_message(f"Added {format_count(len(added), 'video')} to {project}.")


def _open_folder(folder: Path) -> list[VideoSource]:
    opened = run_job(OpenFolderRequest(folder).start())
    for message in opened.refused:
        print_message(f"Skipped {message}")
    if not opened.sources:
        raise LimbwiseError(f"{folder}: none of its videos can be read.")
    return opened.sources


def relink(
    project: ProjectArgument,
    folder: Annotated[Path, typer.Argument(help="Where the videos are now.")],
    video: Annotated[
        str | None, typer.Option(metavar="NAME", help="Link this video there, in place of where it is now.")
    ] = None,
) -> None:
    """Find a project's moved videos anywhere within a folder."""
    with open_existing(project) as store:
        video_id = None if video is None else _find_video(store, video)
        result = run_job(RelinkRequest(project, folder, video_id).start())
        if video and result.missing:
            raise LimbwiseError(f"{folder}: does not hold what {video} was labelled on.")
        print_message(result.record(store))
    for unclear, candidates in result.ambiguous.items():
        for candidate in candidates:
            typer.echo(f"{unclear.name}\t{candidate}")
    if result.ambiguous:
        raise LimbwiseError(
            f"{folder}: only you can say which pictures belong to {format_count(len(result.ambiguous), 'video')}. "
            "Link each with 'limbwise relink PROJECT ITS-FOLDER --video NAME'."
        )


def _find_video(project: Project, name: str) -> int:
    """Return the id of the video with this name or UUID."""
    matches = [video for video in project.videos.all() if name in (video.name, video.uuid)]
    if not matches:
        raise LimbwiseError(f"{project.folder}: has no video called {name}.")
    if len(matches) > 1:
        uuids = ", ".join(f"{video.uuid} ({project.videos.candidate_sources(video.id)[-1].path})" for video in matches)
        raise LimbwiseError(f"{project.folder}: has {len(matches)} videos called {name}. Give one's UUID: {uuids}.")
    return matches[0].id
