"""Requests for the exchange jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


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
class ExportRequest:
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


@dataclass(frozen=True)
class ReadImportRequest:
    project: Path
    path: Path
    dataset: Path | None = None
    """What gives a model's results their pictures."""
    video: Path | None = None
    """The video whose frames the pictures are."""


@dataclass(frozen=True)
class DatasetStatsRequest:
    project: Path
    proposals: bool = False
    every: int = 1
    seed: int = 0
    plot: str | None = None
    """The format of a plot, if one is wanted."""


@dataclass(frozen=True)
class ReleaseRequest:
    project: Path
    name: str
    every: int = 1
    seed: int = 0
    images: bool = False
    blur_faces: bool = False
