"""Requests for the merge jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class HandOutRequest:
    project: Path
    out: Path
    videos: tuple[int, ...]


@dataclass(frozen=True)
class MergePreviewRequest:
    project: Path
    other: Path
