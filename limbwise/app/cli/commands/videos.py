"""`limbwise add` and `relink`, which add videos to a project and find those that have moved."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise.app.cli.open_project import open_existing, open_for_editing
from limbwise.app.cli.options import ProjectArgument
from limbwise.app.cli.photographs import PhotographsOption, check_photographs_option, settle_photographs
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.videos.folders import list_paths_within
from limbwise.app.jobs.videos.requests import VIDEO_SUFFIXES, OpenFolderRequest, RelinkRequest
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.video.images import IMAGE_SUFFIXES
from limbwise.video.source import VideoSource, open_source


def add(
    project: ProjectArgument,
    path: Annotated[Path, typer.Argument(help="A video, a folder of them, or a folder of pictures.")],
    photographs: PhotographsOption = None,
) -> None:
    """Add videos to a project, which is made if it is new."""
    sources = _open_folder(path) if _is_folder_of_videos(path, stated=photographs) else [run_job(open_source(path))]
    for source in sources:
        check_photographs_option(source, stated=photographs)
    with open_for_editing(project) as store, store.transaction():
        added = {store.videos.add(source) for source in sources}
        for video in added:
            settle_photographs(store, video, stated=photographs)
    print_message(f"Added {format_count(len(added), 'video')} to {project}.")


def _is_folder_of_videos(path: Path, *, stated: bool | None) -> bool:
    """A folder that holds both videos and pictures is one of videos, unless the user speaks of its pictures."""
    if not path.is_dir():
        return False
    if not any(child.suffix.lower() in IMAGE_SUFFIXES for child in path.iterdir()):
        return True
    return stated is None and any(child.suffix[1:].lower() in VIDEO_SUFFIXES for child in list_paths_within(path))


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
