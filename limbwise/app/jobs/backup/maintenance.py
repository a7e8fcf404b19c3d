"""Back a project up, check it, and say what erasing a person cannot reach."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from limbwise.app.jobs.backup.requests import BackupRequest, IntegrityCheckRequest
from limbwise.app.jobs.library import project_models, user_models
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.model_header import read_header
from limbwise.core.pose import Person
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.filesystem import partials
from limbwise.io.exporting import releases
from limbwise.progress import Progress, format_count
from limbwise.store.db import backups, ownership
from limbwise.store.db.connection import verify_format
from limbwise.store.db.folder import FILE_NAME, IMPORTED, check_project
from limbwise.store.project import Project

ERASURE_WARNING = (
    "This erases their name, anatomy, labels and proposals in every video, and cannot be undone. "
    "The project's whole undo history and all its backups go too, since those hold them."
)


@dataclass
class IntegrityReport:
    damage: DamagedProject | None = None
    problems: list[str] = field(default_factory=list)
    """Those that leave the store itself sound."""
    leftovers: list[Path] = field(default_factory=list)
    """Hidden, unfinished output of a Limbwise that was killed."""

    @property
    def notes(self) -> list[str]:
        ending = "It is removed by the next export, or when the project is next opened for editing."
        return [f"{path}: is unfinished output. {ending}" for path in self.leftovers]

    @property
    def verdict(self) -> str:
        if self.damage:
            return f"The store is damaged: {self.damage.cause}."
        return "The store is sound" + (
            f", with {format_count(len(self.problems), 'problem')}." if self.problems else "."
        )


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


def list_remaining_copies(project: Project, person: Person) -> list[str]:
    """Return a line for each thing that will still hold them."""
    reach, folder = project.erasure.find_scope(person), project.folder
    models = [one.folder for one in project_models.list_models(folder)] + [
        one.folder for one in user_models.list_models()
    ]
    taught = [model for model in models if _saw(model, person)]
    lines = [f"This model was trained on them. Delete it, and train again: {model}" for model in taught]
    lines = lines or ["No model in this project, or in your list of models, was trained on them."]
    going = project.erasure.find_unpacked(reach.alone)
    for video in (*reach.alone, *reach.shared):
        path = next((one for one in project.videos.candidate_sources(video) if one.path.exists()), None)
        fate = "leaves the project, but its file stays" if video in reach.alone else "shows others too, and stays"
        if path and any(path.path.is_relative_to(one) for one in going):
            continue
        lines.append(f"This video {fate}: {path.path if path else project.videos.get(video).name}")
    theirs = {project.videos.get(video).uuid for video in (*reach.alone, *reach.shared)}
    frozen = [one.folder for one in releases.list_releases(folder) if theirs & one.videos.keys()]
    lines += [f"This release has a video of theirs, and is not changed: {one}" for one in frozen]
    for unpacked in sorted(folder.glob(f"{IMPORTED}/[!.]*")):
        fate = "are theirs alone, and are deleted" if unpacked.resolve() in going else "are not changed"
        lines.append(f"Files that an import unpacked {fate}: {unpacked}")
    return [*lines, "Exports, reports, hand-outs and your own copies are not changed."]


def _saw(model: Path, person: Person) -> bool:
    with suppress(LimbwiseError):
        return person.uuid in read_header(model).training.get("people", ())
    return False
