"""Requests for the attention jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.analysis.attention.figure_data import FigureSettings
from limbwise.app.jobs.runtime.settings import ComputeDevice, VideoTarget
from limbwise.arrays import Box, Image
from limbwise.video.source import VideoSource


@dataclass(frozen=True, eq=False)
class AttentionRequest:
    target: VideoTarget
    track: int
    frame: int
    picture: Image
    models: tuple[str, ...]


@dataclass(frozen=True)
class AttentionByRegionRequest:
    target: VideoTarget
    track: int
    model: str


@dataclass(frozen=True)
class FigureFrame:
    """A frame for a figure, and who in it: a box, a project's track, or whoever is found."""

    source: VideoSource
    frame: int
    box: Box | None = None
    track: int | None = None


@dataclass(frozen=True)
class FigureRequest:
    frames: tuple[FigureFrame, ...]
    models: tuple[str, ...]
    settings: FigureSettings
    out: Path | None = None
    arrays: Path | None = None
    sweep: str | None = None
    """Through the `layers` or the `frames`."""
    blur_faces: bool = False
    project: Path | None = None
    device: ComputeDevice = ComputeDevice.AUTO
