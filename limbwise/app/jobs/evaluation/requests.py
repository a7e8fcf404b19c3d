"""Requests for the evaluation jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.app.jobs.runtime.settings import ComputeDevice


@dataclass(frozen=True)
class EvaluateRequest:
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
