"""What a job is asked. These pass between processes, and bring no model with them."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from limbwise.analysis.attention.exhibit import Settings
from limbwise.annotation.labels import Prompt
from limbwise.annotation.video.source import Source
from limbwise.arrays import Box, Image


class Quality(StrEnum):
    DRAFT = "draft"
    FAST = "fast"
    BEST = "best"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


class SamSize(StrEnum):
    TINY = "tiny"
    SMALL = "small"
    BASE_PLUS = "base-plus"
    LARGE = "large"


@dataclass(frozen=True)
class Choice:
    """Which models to use, and how."""

    keypoints: str = "starter"
    sam: SamSize = SamSize.TINY
    quality: Quality = Quality.FAST
    device: Device = Device.AUTO


@dataclass(frozen=True)
class Target:
    project: Path
    video: int
    choice: Choice


@dataclass(frozen=True)
class OpenVideo:
    """Index a video. Without a path, the sample clip."""

    path: Path | None


class Format(StrEnum):
    COCO = "coco"
    INCLUSIVEVIDPOSE = "inclusivevidpose"
    MMPOSE = "mmpose"
    YOLO = "yolo"
    POSETRACK = "posetrack"
    LABELME = "labelme"
    CSV = "csv"
    MP4 = "mp4"


@dataclass(frozen=True)
class Export:
    project: Path
    out: Path
    proposals: bool
    format: Format = Format.COCO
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
        if self.format in (Format.MP4, Format.MMPOSE):
            return self.out.suffix.lower() != {Format.MP4: ".mp4", Format.MMPOSE: ".py"}[self.format]
        return bool(self.images or self.by_split) if self.format is Format.COCO else self.format is not Format.CSV

    @property
    def with_images(self) -> bool:
        usual = self.is_folder and self.format not in (Format.COCO, Format.MP4)
        return usual if self.images is None else self.images

    @property
    def is_divided(self) -> bool:
        return self.by_split or (self.is_folder and self.format in (Format.YOLO, Format.MMPOSE))


@dataclass(frozen=True)
class ReadImport:
    project: Path
    path: Path
    dataset: Path | None = None
    """What gives a model's results their pictures."""
    video: Path | None = None
    """The video whose frames the pictures are."""


@dataclass(frozen=True)
class Count:
    project: Path
    proposals: bool = False
    every: int = 1
    seed: int = 0
    plot: str | None = None
    """The format of a plot, if one is wanted."""


@dataclass(frozen=True)
class MakeRelease:
    project: Path
    name: str
    every: int = 1
    seed: int = 0
    images: bool = False
    blur_faces: bool = False


@dataclass(frozen=True)
class Evaluate:
    truth: Path
    results: tuple[str, ...]
    """Files of results, and models."""
    split: str | None = None
    every: int = 1
    seed: int = 0
    flip_test: bool = False
    device: Device = Device.AUTO
    dataset: Path | None = None
    """The COCO file that the results were made for, if their image ids are not the project's own."""


@dataclass(frozen=True)
class Learn:
    """Fine-tune on a project's labels, or go on with the run that was cut short."""

    project: Path
    current: str
    """The model to beat."""
    minutes: float = 5
    by_time: bool = False
    """Whether to hold out stretches of time, even where there are several people."""
    device: Device = Device.AUTO
    steps: int | None = None
    """None suits the number of labels."""


@dataclass(frozen=True)
class Refresh:
    """Propose keypoints afresh in the masks and boxes that a video has."""

    target: Target


@dataclass(frozen=True)
class AddModel:
    source: str
    folder: Path


@dataclass(frozen=True)
class LoadModels:
    choice: Choice


@dataclass(frozen=True)
class Segment:
    target: Target
    track: int
    frame: int
    part: str
    prompt: Prompt


@dataclass(frozen=True)
class FindPeople:
    target: Target
    frame: int


@dataclass(frozen=True)
class TrackPeople:
    """Both ways, each person starts from their anchor nearest to `at`. One way, they start from `at` if they can."""

    target: Target
    tracks: tuple[int, ...] | None
    """None is everyone, also those who have yet to be found."""
    frames: range
    at: int
    directions: tuple[int, ...] = (1, -1)


@dataclass(frozen=True)
class OpenFolder:
    folder: Path


@dataclass(frozen=True)
class Relink:
    project: Path
    folder: Path
    video: int | None = None
    """Look only for this video, even if it is not missing."""


@dataclass(frozen=True)
class CopyProject:
    project: Path
    out: Path


@dataclass(frozen=True)
class HandOut:
    project: Path
    out: Path
    videos: tuple[int, ...]


@dataclass(frozen=True)
class Compare:
    project: Path
    other: Path


@dataclass(frozen=True)
class BackUp:
    project: Path


@dataclass(frozen=True)
class Check:
    project: Path


@dataclass(frozen=True)
class Spread:
    project: Path
    track: int
    frame: int
    names: tuple[str, ...]


@dataclass(frozen=True)
class FindDoubts:
    project: Path
    video: int
    frames: range


@dataclass(frozen=True)
class FindCuts:
    project: Path
    video: int


@dataclass(frozen=True, eq=False)
class Attend:
    target: Target
    track: int
    frame: int
    picture: Image
    models: tuple[str, ...]


@dataclass(frozen=True)
class MeasureShares:
    target: Target
    track: int
    model: str


@dataclass(frozen=True)
class Sitting:
    """A frame for a figure, and who in it: a box, a project's track, or whoever is found."""

    source: Source
    frame: int
    box: Box | None = None
    track: int | None = None


@dataclass(frozen=True)
class Illustrate:
    sittings: tuple[Sitting, ...]
    models: tuple[str, ...]
    settings: Settings
    out: Path | None = None
    arrays: Path | None = None
    sweep: str | None = None
    """Through the `layers` or the `frames`."""
    blur_faces: bool = False
    project: Path | None = None
    device: Device = Device.AUTO


@dataclass(frozen=True)
class Measure:
    project: Path
    track: int
    frames: range | None = None


@dataclass(frozen=True)
class AttendInTime:
    project: Path
    track: int
    frame: int


@dataclass(frozen=True)
class ReportGait:
    project: Path
    track: int
    outs: tuple[Path, ...]
    """Each one's suffix says what it is to hold."""
    measures: Path | None = None
    frames: range | None = None
    before: int | None = None
    """The track to compare with."""
    blur_faces: bool = True
    height: float | None = None


Request = (
    (OpenVideo | OpenFolder | Relink | Export | ReadImport | Count | MakeRelease | HandOut | Compare)
    | (Spread | FindDoubts | FindCuts | AddModel | LoadModels | Segment | FindPeople | TrackPeople | Refresh)
    | (Evaluate | Learn | Attend | MeasureShares | Illustrate | Measure | AttendInTime | ReportGait | BackUp | Check)
    | CopyProject
)
