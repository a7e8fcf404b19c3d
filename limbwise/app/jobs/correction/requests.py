"""Requests for the correction jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PropagateRequest:
    project: Path
    track: int
    frame: int
    names: tuple[str, ...]


@dataclass(frozen=True)
class QualityCheckRequest:
    project: Path
    video: int
    frames: range
