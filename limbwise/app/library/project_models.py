"""The models that were fine-tuned on a project's labels, which live in its folder."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from limbwise.analysis.scoring.model_comparison import ModelComparison
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write
from limbwise.store.project import Project

ORIGIN = "origin.json"
"""Names the model that a run started from, and the one that it has to beat."""
_ACTIVE_MODEL_SETTING = "model"
_USED_MARKER = "used"
"""A file that marks a model as once used. A setting would be lost with the restoring of a backup."""


@dataclass(frozen=True)
class FineTunedModel:
    """A model in a project's folder, and how it compared with the one in use when it was trained."""

    folder: Path
    number: int
    comparison: ModelComparison | None

    @property
    def name(self) -> str:
        return self.folder.name


def list_models(project: Path) -> list[FineTunedModel]:
    """Return the project's fine-tuned models, the oldest first."""
    models = []
    for file in project.glob(f"models/*/{FILE_NAME}"):
        if match := re.fullmatch(r"fine-tuned-(\d{1,9})", file.parent.name):
            try:
                comparison = ModelComparison.from_stored(read_header(file.parent).training.get("comparison"))
            except LimbwiseError:
                comparison = None
            models.append(FineTunedModel(file.parent, int(match[1]), comparison))
    return sorted(models, key=lambda model: model.number)


def active_model(project: Project) -> FineTunedModel | None:
    name = project.setting(_ACTIVE_MODEL_SETTING)
    return next((model for model in list_models(project.folder) if model.name == name), None) if name else None


def activate_model(project: Project, model: FineTunedModel | None) -> None:
    """Make the project use this model. None goes back to the model that the user has chosen for all projects."""
    if model:
        with atomic_write(model.folder / _USED_MARKER) as mark:
            mark.touch()
    project.set_setting(_ACTIVE_MODEL_SETTING, model and model.name)


def adopt_if_better(project: Project, new: FineTunedModel) -> bool:
    """Adopt a new model if it is better, and say so. Of those that were never used, only the newest is kept."""
    is_better = bool(new.comparison and new.comparison.is_better)
    if is_better:
        activate_model(project, new)
    for model in list_models(project.folder):
        if model.number < new.number and not (model.folder / _USED_MARKER).exists():
            shutil.rmtree(model.folder, ignore_errors=True)
    return is_better


def unfinished_run_folder(project: Path) -> Path:
    return project / "models" / "unfinished"


def has_unfinished_run(project: Path) -> bool:
    return (unfinished_run_folder(project) / ORIGIN).is_file()


def discard_unfinished_run(project: Path) -> None:
    (unfinished_run_folder(project) / ORIGIN).unlink(missing_ok=True)
    shutil.rmtree(unfinished_run_folder(project), ignore_errors=True)


def read_origin(folder: Path) -> dict[str, object]:
    """Return how a run was started, or nothing if its record cannot be read."""
    try:
        return dict(json.loads((folder / ORIGIN).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
