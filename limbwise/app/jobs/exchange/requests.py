"""Requests for the exchange jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.analysis.tables import Table
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.io.bundle import ImportBundle
from limbwise.io.writer import ExportSummary


@dataclass(frozen=True)
class ExportRequest(Request[ExportSummary]):
    """Write a project's labels in one of the export formats."""

    project: Path
    out: Path
    proposals: bool | None
    """None is as the format usually has it."""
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
class SaveStillRequest(Request[None]):
    """Save one frame as a PNG, with its measurements and perhaps its masks and skeletons."""

    project: Path
    video: int
    frame: int
    out: Path
    with_poses: bool
    blur_faces: bool

    def start(self) -> Task[None]:
        from limbwise.app.jobs.exchange.save_still import save_still

        return save_still(self)


@dataclass(frozen=True)
class ReadImportRequest(Request[ImportBundle]):
    """Read a file, folder or zip of labels, ready for importing. The store is not changed."""

    project: Path
    path: Path
    dataset: Path | None = None
    """What gives a model's results their pictures."""
    video: Path | None = None
    """The video whose frames the pictures are."""
    photographs: bool | None = None
    """Whether the pictures in its folders are unrelated. None leaves that to the project, or else to their looks."""
    with_previews: bool = False
    """Whether to cut out a few poses, if the user is to be asked what their points are."""

    def start(self) -> Task[ImportBundle]:
        from limbwise.app.jobs.exchange.read_import import read_import

        return read_import(self)


@dataclass(frozen=True)
class DatasetStatsResult:
    """The data set's tables, and its plot if one was asked for."""

    tables: list[Table]
    plot: bytes


@dataclass(frozen=True)
class DatasetStatsRequest(Request[DatasetStatsResult]):
    """Count what a project's data set holds."""

    project: Path
    proposals: bool = False
    every: int = 1
    seed: int = 0
    plot: str | None = None
    """The format of a plot, if one is wanted."""

    def start(self) -> Task[DatasetStatsResult]:
        from limbwise.app.jobs.exchange.dataset_stats import count_dataset

        return count_dataset(self)


@dataclass(frozen=True)
class ReleaseRequest(Request[ExportSummary]):
    """Freeze a project's labels as a named release."""

    project: Path
    name: str
    every: int = 1
    seed: int = 0
    images: bool = False
    blur_faces: bool = False

    def start(self) -> Task[ExportSummary]:
        from limbwise.app.jobs.exchange.release import make_release

        return make_release(self)
