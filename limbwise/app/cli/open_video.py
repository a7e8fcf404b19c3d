"""Open the video that a command names."""

from pathlib import Path

from limbwise.app.cli.terminal import print_message, run_job
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project
from limbwise.video.folder import describe_left_out
from limbwise.video.source import VideoSource, open_source


def open_video(path: Path, project: Path | None = None) -> VideoSource:
    """Index a video, and say which of a folder's pictures are left out. If `project` has it, use its frame numbers."""
    source = run_job(open_source(path))
    if project and is_project(project):
        with Project(project) as store:
            source = store.videos.adopt_index(source)
    if left_out := describe_left_out(path, source.index):
        print_message(left_out)
    return source
