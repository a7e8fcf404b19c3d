"""Which models a job uses, where they run, and the video that it works on."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Quality(StrEnum):
    """How tracking trades accuracy against speed."""

    DRAFT = "draft"
    FAST = "fast"
    BEST = "best"


class ComputeDevice(StrEnum):
    """Where the models run."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


class SamSize(StrEnum):
    """The sizes of SAM 2.1."""

    TINY = "tiny"
    SMALL = "small"
    BASE_PLUS = "base-plus"
    LARGE = "large"


@dataclass(frozen=True)
class ModelSettings:
    """Which models to use, and how."""

    keypoints: str = "starter"
    sam: SamSize = SamSize.TINY
    quality: Quality = Quality.FAST
    device: ComputeDevice = ComputeDevice.AUTO


@dataclass(frozen=True)
class VideoTarget:
    """One video of a project, and the models to run on it."""

    project: Path
    video: int
    settings: ModelSettings
