"""Requests for the exchange jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.analysis.tables import Table
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.io.bundle import ImportBundle
from limbwise.io.writer import ExportSummary


@dataclass(frozen=True)
class ExportRequest(Request[ExportSummary]):
    project: Path
    out: Path
    proposals: bool
    format: str = "coco"
    """A name from `io/registry.py`."""
    images: bool | None = None
    """None is as the format usually has it."""
    by_split: bool = False
    split: str | None = None
    seed: int = 0
    every: int = 1
    videos: tuple[str, ...] = ()
    blur_faces: bool = False

    def start(self) -> Task[ExportSummary]:
        from limbwise.app.jobs.exchange.export import export

        return export(self)


@dataclass(frozen=True)
class ReadImportRequest(Request[ImportBundle]):
    project: Path
    path: Path
    dataset: Path | None = None
    """What gives a model's results their pictures."""
    video: Path | None = None
    """The video whose frames the pictures are."""

    def start(self) -> Task[ImportBundle]:
        from limbwise.app.jobs.exchange.read_import import read_import

        return read_import(self)


@dataclass(frozen=True)
class DatasetStatsResult:
    tables: list[Table]
    plot: bytes


@dataclass(frozen=True)
class DatasetStatsRequest(Request[DatasetStatsResult]):
    project: Path
    proposals: bool = False
    every: int = 1
    seed: int = 0
    plot: str | None = None
    """The format of a plot, if one is wanted."""

    def start(self) -> Task[DatasetStatsResult]:
        from limbwise.app.jobs.exchange.release import count_dataset

        return count_dataset(self)


@dataclass(frozen=True)
class ReleaseRequest(Request[ExportSummary]):
    project: Path
    name: str
    every: int = 1
    seed: int = 0
    images: bool = False
    blur_faces: bool = False

    def start(self) -> Task[ExportSummary]:
        from limbwise.app.jobs.exchange.release import make_release

        return make_release(self)
