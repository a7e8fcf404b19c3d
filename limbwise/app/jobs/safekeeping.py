"""Back a project up, check it, and say what erasing a person cannot reach."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from limbwise.annotation import partials
from limbwise.annotation.exporting import releases
from limbwise.annotation.model_file import read_header
from limbwise.annotation.pose import Person
from limbwise.annotation.store import backups, ownership
from limbwise.annotation.store.connection import verified_format
from limbwise.annotation.store.folder import FILE_NAME, IMPORTED, check_project
from limbwise.annotation.store.project import Project
from limbwise.app.jobs import model_library, project_models
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.messages import BackUp, Check
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.progress import Progress, counted

ERASING = (
    "This erases their name, anatomy, labels and proposals in every video, and cannot be undone. "
    "The project's whole undo history and all its backups go too, since those hold them."
)


@dataclass
class Findings:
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
        return "The store is sound" + (f", with {counted(len(self.problems), 'problem')}." if self.problems else ".")


def back_up(request: BackUp) -> Task[Findings]:
    yield Progress("Backing up")
    try:
        backups.make(request.project)
    except DamagedProject as damage:
        return Findings(damage)
    return Findings()


def check(request: Check) -> Task[Findings]:
    """Read everything, and change nothing."""

    def attempt(read: Callable[..., object], *given: object) -> None:
        try:
            read(*given)
        except LimbwiseError as error:
            found.problems.append(str(error))

    def verify_releases() -> None:
        for release in releases.listed(folder):
            if altered := release.altered():
                found.problems.append(f"{release.folder}: has changed since its release: {', '.join(altered[:5])}.")

    folder, found = request.project, Findings()
    check_project(folder)
    try:
        yield Progress("Checking the store")
        verified_format(folder / FILE_NAME, "integrity_check")
        with Project(folder) as project, project.transaction():
            for count, video in enumerate(videos := project.videos.all()):
                yield Progress("Checking the videos", count, len(videos), video.name)
                attempt(project.videos.source, video.id)
                attempt(project.poses.verify, video)
    except DamagedProject as damage:
        found.damage = damage
    yield Progress("Checking the models, releases and backups")
    for model in project_models.listed(folder):
        attempt(read_header, model.folder)
    attempt(verify_releases)
    found.leftovers = partials.find_abandoned(ownership.list_own_folders(folder))
    for backup in backups.listed(folder):
        try:
            verified_format(backup.path, "quick_check")
        except LimbwiseError:
            found.problems.append(f"{backup.path}: this backup cannot be restored.")
    return found


def beyond_erasing(project: Project, person: Person) -> list[str]:
    """Return a line for each thing that will still hold them."""
    reach, folder = project.erasure.reach(person), project.folder
    models = [one.folder for one in project_models.listed(folder)] + [one.folder for one in model_library.listed()]
    taught = [model for model in models if _saw(model, person)]
    lines = [f"This model was trained on them. Delete it, and train again: {model}" for model in taught]
    lines = lines or ["No model in this project, or in your list of models, was trained on them."]
    going = project.erasure.find_unpacked(reach.alone)
    for video in (*reach.alone, *reach.shared):
        path = next((one for one in project.videos.places(video) if one.path.exists()), None)
        fate = "leaves the project, but its file stays" if video in reach.alone else "shows others too, and stays"
        if path and any(path.path.is_relative_to(one) for one in going):
            continue
        lines.append(f"This video {fate}: {path.path if path else project.videos.get(video).name}")
    theirs = {project.videos.get(video).uuid for video in (*reach.alone, *reach.shared)}
    frozen = [one.folder for one in releases.listed(folder) if theirs & one.videos.keys()]
    lines += [f"This release has a video of theirs, and is not changed: {one}" for one in frozen]
    for unpacked in sorted(folder.glob(f"{IMPORTED}/[!.]*")):
        fate = "are theirs alone, and are deleted" if unpacked.resolve() in going else "are not changed"
        lines.append(f"Files that an import unpacked {fate}: {unpacked}")
    return [*lines, "Exports, reports, hand-outs and your own copies are not changed."]


def _saw(model: Path, person: Person) -> bool:
    with suppress(LimbwiseError):
        return person.uuid in read_header(model).training.get("people", ())
    return False
