"""Find and index the videos within a folder."""

from pathlib import Path

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.steps import JobSteps
from limbwise.app.jobs.videos.requests import VIDEO_SUFFIXES, OpenFolderResult
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.db.folder import FILE_NAME
from limbwise.video.source import open_source


def open_folder(folder: Path) -> Task[OpenFolderResult]:
    """Index every video file in a folder and the folders within it. A broken one stops no other."""
    paths = [path for path in list_paths_within(folder) if path.suffix[1:].lower() in VIDEO_SUFFIXES and path.is_file()]
    if not paths:
        raise LimbwiseError(f"{folder}: holds no video files.")
    opened = OpenFolderResult()
    for count, path in enumerate(paths):
        try:
            with JobSteps(open_source(path)) as steps:
                for _ in steps:
                    yield Progress("Adding videos", count, len(paths), path.name)
            opened.sources.append(steps.result)
        except LimbwiseError as error:
            opened.refused.append(str(error))
    return opened


def list_paths_within(folder: Path) -> list[Path]:
    """Return every file and folder under this one, in order, except hidden ones and projects' stores."""
    if not folder.is_dir():
        raise LimbwiseError(f"{folder}: there is no such folder.")
    # Merely opening and closing a store's file would drop the locks that SQLite holds on it in this process.
    paths = (path for path in folder.rglob("*") if not path.name.startswith(FILE_NAME))
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))
