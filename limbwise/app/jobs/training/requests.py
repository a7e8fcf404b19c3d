"""Requests for the training jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.app.jobs.runtime.settings import ComputeDevice


@dataclass(frozen=True)
class FineTuneRequest:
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
