"""Requests for the videos jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class OpenVideoRequest:
    """Index a video. Without a path, the sample clip."""

    path: Path | None


@dataclass(frozen=True)
class OpenFolderRequest:
    folder: Path


@dataclass(frozen=True)
class RelinkRequest:
    project: Path
    folder: Path
    video: int | None = None
    """Look only for this video, even if it is not missing."""


@dataclass(frozen=True)
class SceneCutsRequest:
    project: Path
    video: int
