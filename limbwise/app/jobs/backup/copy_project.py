"""Copy a project to another folder, such as from a network drive to this computer, or back."""

import shutil
from pathlib import Path

from limbwise.app.jobs.backup.requests import CopyProjectRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.io.outputs import write_folder
from limbwise.progress import Progress
from limbwise.store.db.connection import open_verified, sqlite_uri
from limbwise.store.db.folder import FILE_NAME, check_links, check_project
from limbwise.store.project import Project


def copy_project(request: CopyProjectRequest) -> Task[None]:
    """The copy appears whole or not at all, and finds the videos that the original finds. The original may be open."""
    source = request.project.resolve()
    out = request.out.resolve()
    check_project(source)
    check_links(source)
    if out.is_relative_to(source):
        raise LimbwiseError(f"{request.out}: is inside the project that is to be copied. Choose another place.")
    with write_folder(out) as partial:
        yield Progress("Copying the labels")
        with open_verified(source / FILE_NAME, "quick_check") as connection:
            connection.execute("VACUUM INTO ?", [sqlite_uri(partial / FILE_NAME)])
        files = _other_files(source)
        for count, file in enumerate(files):
            yield Progress("Copying the project", count, len(files), file.name)
            (partial / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, partial / file)
        with Project(source) as original, Project(partial, writable=True, staged=True) as copy:
            for video in original.videos.ever_added():
                try:
                    path = original.videos.source(video.id).path
                except LimbwiseError:
                    continue
                if path.is_relative_to(source) and (partial / path.relative_to(source)).exists():
                    path = out / path.relative_to(source)
                copy.videos.relink(video.id, path, project_folder=out)


def _other_files(folder: Path) -> list[Path]:
    """Return the files to copy as they are, relative to the folder: not the store, its lock, links or hidden files."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [
        file
        for file in files
        if not file.parts[0].startswith((FILE_NAME, "project.lock"))
        and not any(part.startswith(".") for part in file.parts)
    ]
