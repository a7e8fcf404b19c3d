"""Requests for the training jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.library.project_models import FineTunedModel


@dataclass(frozen=True)
class FineTuneRequest(Request[FineTunedModel]):
    """Fine-tune on a project's labels, or go on with the run that was cut short."""

    project: Path
    current: str
    """The model to beat."""
    minutes: float = 5
    by_time: bool = False
    """Whether to hold out stretches of time, even where there are several people."""
    device: ComputeDevice = ComputeDevice.AUTO
    steps: int | None = None
    """None suits the number of labels."""

    def start(self) -> Task[FineTunedModel]:
        from limbwise.app.jobs.training.fine_tune import fine_tune

        return fine_tune(self)
