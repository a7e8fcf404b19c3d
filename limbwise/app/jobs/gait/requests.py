"""Requests for the gait jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class GaitAnalysisRequest:
    project: Path
    track: int
    frames: range | None = None


@dataclass(frozen=True)
class TemporalAttentionRequest:
    project: Path
    track: int
    frame: int


@dataclass(frozen=True)
class GaitReportRequest:
    project: Path
    track: int
    outs: tuple[Path, ...]
    """Each one's suffix says what it is to hold."""
    measures: Path | None = None
    frames: range | None = None
    before: int | None = None
    """The track to compare with."""
    blur_faces: bool = True
    height: float | None = None
