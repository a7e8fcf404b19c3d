"""Requests for the attention jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.analysis.attention.figure_data import FigureSettings
from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.attention.regions import AttentionByRegion
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ComputeDevice, VideoTarget
from limbwise.arrays import Box, Image
from limbwise.video.source import VideoSource


@dataclass(frozen=True)
class AttentionResult:
    """One entry for each requested model. A model without keypoint tokens has no positions."""

    attentions: list[Attention]
    positions: list[Positions | None]


@dataclass(frozen=True, eq=False)
class AttentionRequest(Request[AttentionResult]):
    """Read models' attention on a person in one frame. The window sends the picture, since seeking to it is slow."""

    target: VideoTarget
    track: int
    frame: int
    picture: Image
    models: tuple[str, ...]

    def start(self) -> Task[AttentionResult]:
        from limbwise.app.jobs.attention.inspect_track import read_attention
        from limbwise.app.jobs.inference.model_cache import shared_model_cache

        return read_attention(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class AttentionByRegionRequest(Request[AttentionByRegion]):
    """Measure where a model attends, by region of the body, over a track."""

    target: VideoTarget
    track: int
    model: str

    def start(self) -> Task[AttentionByRegion]:
        from limbwise.app.jobs.attention.inspect_track import measure_attention_by_region
        from limbwise.app.jobs.inference.model_cache import shared_model_cache

        return measure_attention_by_region(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class FigureFrame:
    """A frame for a figure, and who in it: a box, a project's track, or whoever is found."""

    source: VideoSource
    frame: int
    box: Box | None = None
    track: int | None = None


@dataclass(frozen=True)
class FigureRequest(Request[bytes]):
    """Save a figure, or return a PNG preview of it if there is no `out`."""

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

    def start(self) -> Task[bytes]:
        from limbwise.app.jobs.attention.figures import make_figure
        from limbwise.app.jobs.inference.model_cache import shared_model_cache

        return make_figure(self, shared_model_cache(self.device))
