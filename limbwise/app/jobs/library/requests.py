"""Requests for the library jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task


@dataclass(frozen=True)
class AddModelRequest(Request[str]):
    source: str
    folder: Path

    def start(self) -> Task[str]:
        from limbwise.app.jobs.library.add_model import add_model

        return add_model(self)
