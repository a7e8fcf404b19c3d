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
