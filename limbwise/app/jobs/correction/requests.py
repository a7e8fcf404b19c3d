"""Requests for the correction jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.analysis.quality.checks import QualityFlag
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Job, Task
from limbwise.store.tables.proposals import Spread


@dataclass(frozen=True)
class PropagateRequest(Request[Spread]):
    """Propagate these keypoints, which were just edited in `frame`, to the frames round it."""

    project: Path
    track: int
    frame: int
    names: tuple[str, ...]

    def start(self) -> Task[Spread]:
        from limbwise.app.jobs.correction.propagate import propagate_labels

        return propagate_labels(self)


@dataclass(frozen=True)
class RefineRequest(Request[int]):
    """Propagate all of a video's labels, such as those that were imported. The result counts the poses that changed."""

    project: Path
    video: int

    def start(self) -> Job[int]:
        from limbwise.app.jobs.correction.refine import refine

        return refine(self)


@dataclass(frozen=True)
class QualityCheckRequest(Request[list[QualityFlag]]):
    """Flag the poses in these frames that are worth a look."""

    project: Path
    video: int
    frames: range
    track: int | None = None
    """Check only this one."""

    def start(self) -> Task[list[QualityFlag]]:
        from limbwise.app.jobs.correction.quality_checks import check_quality

        return check_quality(self)
