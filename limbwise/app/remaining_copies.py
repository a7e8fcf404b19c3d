"""Tell the user what erasing a person does, and which copies of them it cannot reach."""

from contextlib import suppress
from pathlib import Path

from limbwise.app.library import project_models, user_models
from limbwise.core.model_header import read_header
from limbwise.core.pose import Person
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import releases
from limbwise.store.db.folder import IMPORTED
from limbwise.store.project import Project

ERASURE_WARNING = (
    "This erases their name, anatomy, labels and proposals in every video, and cannot be undone. "
    "The project's whole undo history and all its backups go too, since those hold them."
)


def list_remaining_copies(project: Project, person: Person) -> list[str]:
    """Return a line for each thing that will still hold a person after they are erased."""
    scope = project.erasure.find_scope(person)
    videos = (*scope.alone, *scope.shared)
    deleted_folders = project.erasure.find_unpacked(scope.alone)
    lines = _describe_models(project.folder, person)
    for video in videos:
        paths = (source.path for source in project.videos.candidate_sources(video))
        path = next((path for path in paths if path.exists()), None)
        if path and any(path.is_relative_to(folder) for folder in deleted_folders):
            continue
        fate = "leaves the project, but its file stays" if video in scope.alone else "shows others too, and stays"
        lines.append(f"This video {fate}: {path or project.videos.get(video).name}")
    video_uuids = {project.videos.get(video).uuid for video in videos}
    for release in releases.list_releases(project.folder):
        if video_uuids & release.videos.keys():
            lines.append(f"This release has a video of theirs, and is not changed: {release.folder}")
    for unpacked in sorted(project.folder.glob(f"{IMPORTED}/[!.]*")):
        fate = "are theirs alone, and are deleted" if unpacked.resolve() in deleted_folders else "are not changed"
        lines.append(f"Files that an import unpacked {fate}: {unpacked}")
    return [*lines, "Exports, reports, hand-outs and your own copies are not changed."]


def _describe_models(project: Path, person: Person) -> list[str]:
    folders = [model.folder for model in project_models.list_models(project)]
    folders += [model.folder for model in user_models.list_models()]
    lines = [
        f"This model was trained on them. Delete it, and train again: {folder}"
        for folder in folders
        if _was_trained_on(folder, person)
    ]
    return lines or ["No model in this project, or in your list of models, was trained on them."]


def _was_trained_on(model: Path, person: Person) -> bool:
    with suppress(LimbwiseError):
        return person.uuid in read_header(model).training.get("people", ())
    return False
