"""Requests for the videos jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass, field
from pathlib import Path

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Box, Image
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.source import VideoSource, open_source

VIDEO_SUFFIXES = ("mp4", "m4v", "mov", "mkv", "webm", "avi", "mts", "m2ts", "ts", "mpg", "mpeg", "wmv", "3gp")


DEMO_FRAMES = range(30, 70)


DEMO_NOTE = (
    f"The demo takes frames {DEMO_FRAMES[0]} to {DEMO_FRAMES[-1]} of the sample clip (from Sports2D, BSD-3-Clause). "
    "Nobody in it has a limb difference."
)


_MAX_NAMES_SHOWN = 5


@dataclass
class RelinkResult:
    """Where moved videos were found, and which were not."""

    found: dict[int, Path] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    ambiguous: dict[Video, list[Path]] = field(default_factory=dict)
    """Folders that fit a video but may hold someone else's pictures. The user must choose."""

    def record(self, project: Project) -> str:
        """Keep the places that are certain, and return what happened in words."""
        with project.transaction():
            for video, path in self.found.items():
                project.videos.relink(video, path)
        if not (self.found or self.missing or self.ambiguous):
            return "No video is missing."
        summary = f"Found {format_count(len(self.found), 'video')}."
        if self.missing:
            more = " and more" if len(self.missing) > _MAX_NAMES_SHOWN else ""
            summary += f" Still missing: {', '.join(self.missing[:_MAX_NAMES_SHOWN])}{more}."
        return summary


@dataclass
class OpenFolderResult:
    """The videos that were opened, and a message for each file that could not be."""

    sources: list[VideoSource] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class OpenVideoRequest(Request[VideoSource]):
    """Index a video. Without a path, the sample clip."""

    path: Path | None

    def start(self) -> Task[VideoSource]:
        from limbwise.app.jobs.library.sample_clip import open_sample

        return open_source(self.path) if self.path else open_sample()


@dataclass(frozen=True)
class OpenFolderRequest(Request[OpenFolderResult]):
    """Index every video in a folder and the folders within it."""

    folder: Path

    def start(self) -> Task[OpenFolderResult]:
        from limbwise.app.jobs.videos.folders import open_folder

        return open_folder(self.folder)


@dataclass(frozen=True)
class RelinkRequest(Request[RelinkResult]):
    """Look in a folder for a project's moved videos."""

    project: Path
    folder: Path
    video: int | None = None
    """Look only for this video, even if it is not missing."""

    def start(self) -> Task[RelinkResult]:
        from limbwise.app.jobs.videos.relink import relink

        return relink(self)


@dataclass(frozen=True)
class SceneCutsRequest(Request[list[int]]):
    """Search a video for scene cuts. The result lists the first frame of each new scene."""

    project: Path
    video: int

    def start(self) -> Task[list[int]]:
        from limbwise.app.jobs.videos.scene_cuts import find_cuts

        return find_cuts(self)


@dataclass(frozen=True)
class ComparePicturesRequest(Request[bool | None]):
    """Say whether a folder's pictures are unrelated photographs. The result is None if they cannot be read."""

    project: Path
    video: int

    def start(self) -> Task[bool | None]:
        from limbwise.app.jobs.videos.photographs import compare_pictures

        return compare_pictures(self)


@dataclass(frozen=True)
class ReadCropsRequest(Request[list[Image]]):
    """Cut boxes out of frames, each at most `longer_side` pixels long."""

    source: VideoSource
    areas: tuple[tuple[int, Box], ...]
    """Each is a frame, and a box of whole pixels within it."""
    longer_side: int

    def start(self) -> Task[list[Image]]:
        from limbwise.app.jobs.videos.crops import read_crops

        return read_crops(self)
