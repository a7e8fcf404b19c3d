"""Requests for the library jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.app.jobs.runtime.settings import ModelSettings


@dataclass(frozen=True)
class AddModelRequest:
    source: str
    folder: Path


@dataclass(frozen=True)
class LoadModelsRequest:
    settings: ModelSettings
