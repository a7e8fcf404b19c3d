"""The `--photographs` option, which several commands share."""

from typing import Annotated

import typer

from limbwise.app import batch_proposals
from limbwise.app.cli.terminal import print_message
from limbwise.errors import LimbwiseError
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.source import VideoSource

PhotographsOption = Annotated[
    bool | None,
    typer.Option(help="Whether a folder's pictures are unrelated, or a video's frames. Default: as they look."),
]


def check_photographs_option(source: VideoSource, *, stated: bool | None) -> None:
    if stated and not source.path.is_dir() and len(source.index) > 1:
        raise LimbwiseError(f"{source.path}: is a video. --photographs is for a folder of pictures.")


def settle_photographs(project: Project, video: Video, *, stated: bool | None) -> None:
    """Store whether a folder is photographs, and tell the user if that was judged from their looks just now."""
    before = project.photographs.read(video.id)
    is_photographs = project.photographs.settle(video.id, stated=stated)
    if before is not None and is_photographs != before:
        batch_proposals.forget_done(project, video.id)
    if is_photographs and before is None and stated is None:
        advice = "If they are a video's frames, add --no-photographs."
        print_message(f"{video.name}: its pictures look unrelated, so each is taken by itself. {advice}")
