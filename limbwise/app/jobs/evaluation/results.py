"""What scoring answers. It brings no model with it, so the window can hold it."""

from dataclasses import dataclass, field

from limbwise.analysis.scoring.report import ScoreReport


@dataclass(frozen=True)
class PoseLocation:
    video: int
    frame: int
    track: int
    title: str


@dataclass
class EvaluateResult:
    report: ScoreReport
    places: list[PoseLocation] = field(default_factory=list)
    """Of each true pose, if they are a project's."""
