"""Back a project up, check it, and say what erasing a person cannot reach."""

from collections.abc import Callable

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


def back_up(request: BackupRequest) -> Task[IntegrityReport]:
    yield Progress("Backing up")
    try:
        backups.make_backup(request.project)
    except DamagedProject as damage:
        return IntegrityReport(damage)
    return IntegrityReport()


def check_integrity(request: IntegrityCheckRequest) -> Task[IntegrityReport]:
    """Read everything, and change nothing."""

    def attempt(read: Callable[..., object], *given: object) -> None:
        try:
            read(*given)
        except LimbwiseError as error:
            found.problems.append(str(error))

    def verify_releases() -> None:
        for release in releases.list_releases(folder):
            if altered := release.find_altered_files():
                found.problems.append(f"{release.folder}: has changed since its release: {', '.join(altered[:5])}.")

    folder, found = request.project, IntegrityReport()
    check_project(folder)
    try:
        yield Progress("Checking the store")
        verify_format(folder / FILE_NAME, "integrity_check")
        with Project(folder) as project, project.transaction():
            for count, video in enumerate(videos := project.videos.all()):
                yield Progress("Checking the videos", count, len(videos), video.name)
                attempt(project.videos.source, video.id)
                attempt(project.poses.verify, video)
    except DamagedProject as damage:
        found.damage = damage
    yield Progress("Checking the models, releases and backups")
    for model in project_models.list_models(folder):
        attempt(read_header, model.folder)
    attempt(verify_releases)
    found.leftovers = partials.find_abandoned(ownership.list_own_folders(folder))
    for backup in backups.list_backups(folder):
        try:
            verify_format(backup.path, "quick_check")
        except LimbwiseError:
            found.problems.append(f"{backup.path}: this backup cannot be restored.")
    return found
