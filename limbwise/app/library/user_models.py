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
_MAX_NAME_LENGTH = 60
_PREFIX = "HTPE-"
"""Goes before a made-up name that would be a reserved one."""


@dataclass(frozen=True)
class LibraryModel:
    """The starter, or a model that the user has added."""

    name: str
    folder: Path
    summary: str
    megabytes: float


def library_folder() -> Path:
    return user.data_folder() / "models"


def list_models() -> list[LibraryModel]:
    """Return the starter, and then the added models."""
    models = []
    for folder in (STARTER_FOLDER, *_list_added_folders()):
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
            if not (active := project_models.active_model(project)):
                raise LimbwiseError(
                    f"{model}: this project has no fine-tuned model in use. 'limbwise learn' makes one."
                )
            return str(active.folder)
    folder = None if Path(model).exists() else _find_added(model)
    return str(folder) if folder else model


def find_proposing_model(project: Project, proposals: Iterable[PointProposal]) -> str | None:
    """Return the model that made most of these proposals, if it is still on this machine."""
    folders = [
        STARTER_FOLDER,
        *(model.folder for model in project_models.list_models(project.folder)),
        *_list_added_folders(),
    ]
    for identity, _ in Counter(point.model for point in proposals if "@" in point.model).most_common(1):
        name, _, digest = identity.rpartition("@")
        for folder in sorted(folders, key=lambda folder: folder.name != name):
            file = folder / FILE_NAME
            if _cached_hash(file, file.stat().st_mtime_ns) == digest:
                return STARTER if folder == STARTER_FOLDER else str(folder)
    return None


@lru_cache(maxsize=64)
def _cached_hash(file: Path, _modified_time: int) -> str:
    return hash_file(file)


def model_title(model: str) -> str:
    """Return what to call a model that is given by its name or its path."""
    return Path(model).resolve().name if Path(model).exists() else model


def new_model_folder(source: str, name: str | None) -> Path:
    """Return where a model that is being added is to go. Without a name, it gets one from its source."""
    if name is None:
        name = _name_after_source(Path(source).absolute())
    if not re.fullmatch(r"\w([\w .-]*\w)?", name) or len(name) > _MAX_NAME_LENGTH or _is_reserved(name):
        raise LimbwiseError(
            f"{name!r} cannot be a model's name. Use up to {_MAX_NAME_LENGTH} letters, digits, spaces, dots and "
            f"dashes, and none of {', '.join(RESERVED_NAMES)}."
        )
    if _find_added(name):
        raise LimbwiseError(f"{source}: there is already a model called {name}. Remove it, or choose another name.")
    return library_folder() / name


def _name_after_source(path: Path) -> str:
    if path.name in (FILE_NAME, "config.json"):
        stem = path.parent.name
    elif path.is_file():
        stem = path.stem
    else:
        stem = path.name
    if len(path.parents) > 1 and is_project(path.parents[1]):
        stem = f"{path.parents[1].name}-{stem}"
    name = re.sub(r"[^\w.-]+", "-", stem)[: _MAX_NAME_LENGTH - len(_PREFIX)].strip("-._") or "model"
    return _PREFIX + name if _is_reserved(name) else name


def remove_model(name: str) -> None:
    """Delete an added model's files."""
    if name.casefold() == STARTER:
        raise LimbwiseError("The starter is part of Limbwise, and cannot be removed.")
    if not (folder := _find_added(name)):
        raise LimbwiseError(
            f"{name}: no model has that name. There are: {', '.join(model.name for model in list_models())}."
        )
    with reporting_write_errors(folder):
        shutil.rmtree(folder)


def _list_added_folders() -> list[Path]:
    return sorted(
        (path.parent for path in library_folder().glob(f"*/{FILE_NAME}")), key=lambda path: path.name.casefold()
    )


def _find_added(name: str) -> Path | None:
    return next((folder for folder in _list_added_folders() if folder.name.casefold() == name.casefold()), None)


def _is_reserved(name: str) -> bool:
    return name.casefold() in map(str.casefold, RESERVED_NAMES)
