"""Back a project up, and check its integrity."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from limbwise.app.jobs.backup.requests import BackupRequest, IntegrityCheckRequest, IntegrityReport
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.library import project_models
from limbwise.core.model_header import read_header
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.filesystem import partials
from limbwise.io.exporting import releases
from limbwise.progress import Progress
from limbwise.store.db import backups, ownership
from limbwise.store.db.connection import verify_format
from limbwise.store.db.folder import FILE_NAME, check_project
from limbwise.store.project import Project

_MAX_FILES_NAMED = 5


def back_up(request: BackupRequest) -> Task[IntegrityReport]:
    """Make a backup, unless the store turns out to be damaged."""
    yield Progress("Backing up")
    try:
        backups.make_backup(request.project)
    except DamagedProject as damage:
        return IntegrityReport(damage)
    return IntegrityReport()


def check_integrity(request: IntegrityCheckRequest) -> Task[IntegrityReport]:
    """Read everything, and change nothing."""
    folder = request.project
    report = IntegrityReport()
    check_project(folder)
    try:
        yield from _check_store(folder, report)
    except DamagedProject as damage:
        report.damage = damage
    yield Progress("Checking the models, releases and backups")
    for model in project_models.list_models(folder):
        with _noting_problems(report):
            read_header(model.folder)
    with _noting_problems(report):
        for release in releases.list_releases(folder):
            if altered := release.find_altered_files():
                names = ", ".join(altered[:_MAX_FILES_NAMED])
                report.problems.append(f"{release.folder}: has changed since its release: {names}.")
    report.leftovers = partials.find_abandoned(ownership.list_own_folders(folder))
    for backup in backups.list_backups(folder):
        try:
            verify_format(backup.path, "quick_check")
        except LimbwiseError:
            report.problems.append(f"{backup.path}: this backup cannot be restored.")
    return report


def _check_store(folder: Path, report: IntegrityReport) -> Task[None]:
    yield Progress("Checking the store")
    verify_format(folder / FILE_NAME, "integrity_check")
    with Project(folder) as project, project.transaction():
        videos = project.videos.all()
        for done, video in enumerate(videos):
            yield Progress("Checking the videos", done, len(videos), video.name)
            with _noting_problems(report):
                project.videos.source(video.id)
            with _noting_problems(report):
                project.poses.verify(video)


@contextmanager
def _noting_problems(report: IntegrityReport) -> Iterator[None]:
    try:
        yield
    except LimbwiseError as error:
        report.problems.append(str(error))
