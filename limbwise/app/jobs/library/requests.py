"""Requests for the library jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task


@dataclass(frozen=True)
class AddModelRequest(Request[str]):
    """Copy a keypoint model into `folder` of the library. The result says what kind of model it is."""

    source: str
    folder: Path

    def start(self) -> Task[str]:
        from limbwise.app.jobs.library.add_model import add_model

        return add_model(self)
