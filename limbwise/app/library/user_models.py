"""The keypoint models that a user has added: a folder for each, which all their projects can use."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from limbwise import user
from limbwise.app.library import project_models
from limbwise.core.labels import PointProposal
from limbwise.core.model_header import FILE_NAME, STARTER, STARTER_FOLDER, hash_file, read_header
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import reporting_write_errors
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project

RESERVED_NAMES = (STARTER, "new", "T", "S-V1", "S-V2", "B", "RLE")
"""The manual gives these a meaning as --model. Any other architecture gives way to an added model of its name."""
_LONGEST_NAME = 60


@dataclass(frozen=True)
class LibraryModel:
    name: str
    folder: Path
    summary: str
    megabytes: float


def library_folder() -> Path:
    return user.data_folder() / "models"


def list_models() -> list[LibraryModel]:
    """Return the starter, and then the added models."""
    models = []
    for folder in (STARTER_FOLDER, *_added()):
        try:
            summary = read_header(folder).summary
        except LimbwiseError:
            summary = "Damaged, or from a newer Limbwise"
        models.append(LibraryModel(folder.name, folder, summary, (folder / FILE_NAME).stat().st_size / 1e6))
    return models


def resolve_model(model: str) -> str:
    """Return the folder of an added model, or of the one that a project uses. Anything else stays as it is."""
    if is_project(Path(model)):
        with Project(Path(model)) as project:
            if not (learned := project_models.active_model(project)):
                raise LimbwiseError(
                    f"{model}: this project has no fine-tuned model in use. 'limbwise learn' makes one."
                )
            return str(learned.folder)
    return str(folder) if not Path(model).exists() and (folder := _find(model)) else model


def find_proposing_model(project: Project, proposals: Iterable[PointProposal]) -> str | None:
    """Return the model that made most of these proposals, if it is still on this machine."""
    folders = [STARTER_FOLDER, *(model.folder for model in project_models.list_models(project.folder)), *_added()]
    for identity, _ in Counter(point.model for point in proposals if "@" in point.model).most_common(1):
        name, _, digest = identity.rpartition("@")
        for folder in sorted(folders, key=lambda folder: folder.name != name):
            if _digest(file := folder / FILE_NAME, file.stat().st_mtime_ns) == digest:
                return STARTER if folder == STARTER_FOLDER else str(folder)
    return None


@lru_cache(maxsize=64)
def _digest(file: Path, _changed: int) -> str:
    return hash_file(file)


def model_title(model: str) -> str:
    return Path(model).resolve().name if Path(model).exists() else model


def new_model_folder(source: str, name: str | None) -> Path:
    """Return where a model that is being added is to go. Without a name, it gets one from its source."""
    if name is None:
        path = Path(source).absolute()
        stem = (
            path.parent.name if path.name in (FILE_NAME, "config.json") else path.stem if path.is_file() else path.name
        )
        stem = f"{path.parents[1].name}-{stem}" if len(path.parents) > 1 and is_project(path.parents[1]) else stem
        name = re.sub(r"[^\w.-]+", "-", stem)[: _LONGEST_NAME - 5].strip("-._") or "model"
        name = f"HTPE-{name}" if _is_reserved(name) else name
    if not re.fullmatch(r"\w([\w .-]*\w)?", name) or len(name) > _LONGEST_NAME or _is_reserved(name):
        raise LimbwiseError(
            f"{name!r} cannot be a model's name. Use up to {_LONGEST_NAME} letters, digits, spaces, dots and dashes, "
            f"and none of {', '.join(RESERVED_NAMES)}."
        )
    if _find(name):
        raise LimbwiseError(f"{source}: there is already a model called {name}. Remove it, or choose another name.")
    return library_folder() / name


def remove_model(name: str) -> None:
    if name.casefold() == STARTER:
        raise LimbwiseError("The starter is part of Limbwise, and cannot be removed.")
    if not (folder := _find(name)):
        raise LimbwiseError(f"{name}: no model has that name. There are: {', '.join(m.name for m in list_models())}.")
    with reporting_write_errors(folder):
        shutil.rmtree(folder)


def _added() -> list[Path]:
    return sorted(
        (path.parent for path in library_folder().glob(f"*/{FILE_NAME}")), key=lambda path: path.name.casefold()
    )


def _find(name: str) -> Path | None:
    return next((folder for folder in _added() if folder.name.casefold() == name.casefold()), None)


def _is_reserved(name: str) -> bool:
    return name.casefold() in map(str.casefold, RESERVED_NAMES)
