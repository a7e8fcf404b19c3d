"""Requests for the gait jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.core.skeleton_3d import TemporalAttention
from limbwise.core.visit_notes import VisitNotes

if TYPE_CHECKING:  # It brings SciPy, which is slow to import.
    from limbwise.analysis.gait.analysis import GaitAnalysis


@dataclass(frozen=True)
class GaitAnalysisRequest(Request["GaitAnalysis"]):
    """Measure a track's gait, in all its kept frames or only in `frames`."""

    project: Path
    track: int
    frames: range | None = None

    def start(self) -> Task["GaitAnalysis"]:
        from limbwise.app.jobs.gait.analyse import analyse_track_gait

        return analyse_track_gait(self)


@dataclass(frozen=True)
class TemporalAttentionRequest(Request[TemporalAttention]):
    """Read the lifter's attention over time, at one frame of a track."""

    project: Path
    track: int
    frame: int

    def start(self) -> Task[TemporalAttention]:
        from limbwise.app.jobs.gait.analyse import read_temporal_attention

        return read_temporal_attention(self)


@dataclass(frozen=True)
class GaitReportRequest(Request["GaitAnalysis"]):
    """Measure a track's gait, and save a report or files for other programs."""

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
    """In metres. It replaces the height and the scale that the project has."""
    capture_rate: float | None = None
    """In frames a second. It replaces the one that the project or the video has."""
    notes: VisitNotes = field(default_factory=VisitNotes)
    """Each one that is given replaces the project's."""
    device: ComputeDevice = ComputeDevice.AUTO
    """Where the models that prepare the stills run."""

    def start(self) -> Task["GaitAnalysis"]:
        from limbwise.app.jobs.gait.report import report_gait

        return report_gait(self)
