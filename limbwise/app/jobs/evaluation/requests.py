"""Requests for the evaluation jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass, field
from pathlib import Path

from limbwise.analysis.scoring.report import ScoreReport
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.io.keypoint_layouts import KeypointLayout


@dataclass(frozen=True)
class PoseLocation:
    """Where in a project a scored pose is."""

    video: int
    frame: int
    track: int
    title: str


@dataclass
class EvaluateResult:
    """The scores, and the way back from a scored pose to the project."""

    report: ScoreReport
    places: list[PoseLocation] = field(default_factory=list)
    """Of each true pose, if they are a project's."""


@dataclass(frozen=True)
class EvaluateRequest(Request[EvaluateResult]):
    """Score models or files of results against `truth`, which is a project or a COCO set."""

    truth: Path
    results: tuple[str, ...]
    """Files of results, and models."""
    split: str | None = None
    every: int = 1
    seed: int = 0
    flip_test: bool = False
    device: ComputeDevice = ComputeDevice.AUTO
    dataset: Path | None = None
    """The COCO file that the results were made for, if their image ids are not the project's own."""
    layout: KeypointLayout | None = None
    """The order of the points in the files of results, if the user has said."""

    def start(self) -> Task[EvaluateResult]:
        from limbwise.app.jobs.evaluation.evaluate import evaluate

        return evaluate(self)
