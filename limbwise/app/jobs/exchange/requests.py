"""Requests for the exchange jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from limbwise.analysis.tables import Table
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.io.bundle import ImportBundle
from limbwise.io.writer import ExportSummary


class ExportFormat(StrEnum):
    COCO = "coco"
    INCLUSIVEVIDPOSE = "inclusivevidpose"
    MMPOSE = "mmpose"
    YOLO = "yolo"
    POSETRACK = "posetrack"
    LABELME = "labelme"
    CSV = "csv"
    MP4 = "mp4"


@dataclass(frozen=True)
class ExportRequest(Request[ExportSummary]):
    project: Path
    out: Path
    proposals: bool
    format: ExportFormat = ExportFormat.COCO
    images: bool | None = None
    """None is as the format usually has it."""
    by_split: bool = False
    split: str | None = None
    seed: int = 0
    every: int = 1
    videos: tuple[str, ...] = ()
    blur_faces: bool = False

    @property
    def is_folder(self) -> bool:
        if self.format in (ExportFormat.MP4, ExportFormat.MMPOSE):
            return self.out.suffix.lower() != {ExportFormat.MP4: ".mp4", ExportFormat.MMPOSE: ".py"}[self.format]
        return (
            bool(self.images or self.by_split)
            if self.format is ExportFormat.COCO
            else self.format is not ExportFormat.CSV
        )

    @property
    def with_images(self) -> bool:
        usual = self.is_folder and self.format not in (ExportFormat.COCO, ExportFormat.MP4)
        return usual if self.images is None else self.images

    @property
    def is_divided(self) -> bool:
        return self.by_split or (self.is_folder and self.format in (ExportFormat.YOLO, ExportFormat.MMPOSE))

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
