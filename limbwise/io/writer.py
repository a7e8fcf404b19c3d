"""A project's frames, one at a time, as every format's writer takes them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from limbwise.arrays import Box
from limbwise.core.labels import BODY, PointState
from limbwise.core.pose import Pose, bounding_box
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import FolderIndex, VideoIndex


@dataclass(frozen=True)
class ExportFilter:
    """What to take. With `frames`, each kept one is a shot, also one with nobody in it."""

    proposals: bool = False
    every: int = 1
    videos: Collection[int] | None = None
    frames: range | None = None
    tracks: Collection[int] | None = None
    splits: Mapping[int, str] = field(default_factory=dict)
    """Each video's, if the output is to be divided."""
    suffix: str = ".png"
    """Of a video's frames."""


@dataclass(frozen=True)
class ExportFrame:
    video: Video
    index: VideoIndex
    frame: int
    name: str
    """Its picture's: the video's folder, and then a file."""
    split: str
    poses: Sequence[Pose]
    outlines: Mapping[int, Pose]
    """By track, with proposals. COCO and others need a box, which a pose whose mask is only proposed borrows."""

    @property
    def size(self) -> tuple[int, int]:
        return self.index.size(self.frame)

    @property
    def folder(self) -> str:
        return str(PurePosixPath(self.name).parent if "/" in self.name else PurePosixPath(self.name).stem)

    def box(self, pose: Pose) -> Box:
        return self.outlines[pose.track.id].box or bounding_box(pose.placed.values()) or (0, 0, 0, 0)

    def area(self, pose: Pose) -> float:
        left, top, right, bottom = self.box(pose)
        return self.outlines[pose.track.id].area or (right - left) * (bottom - top)


@dataclass
class ExportSummary:
    images: int = 0
    poses: int = 0
    undeclared: dict[str, None] = field(default_factory=dict)
    """The people whose anatomy nobody has declared."""
    partly_labelled: int = 0
    notes: list[str] = field(default_factory=list)

    def count(self, shot: ExportFrame) -> None:
        self.images += 1
        self.poses += len(shot.poses)
        self.undeclared |= {pose.track.name: None for pose in shot.poses if not pose.track.anatomy.declared}
        with_points = {pose.track.id for pose in shot.poses if pose.placed}
        self.partly_labelled += bool(with_points and shot.outlines.keys() - with_points)

    def warnings(self) -> list[str]:
        names, lines = list(self.undeclared), []
        if names:
            more = f" and {len(names) - 5} more" if len(names) > 5 else ""
            lines.append(f"Anatomy not declared, so written as intact or as inferred: {', '.join(names[:5])}{more}.")
        if self.partly_labelled:
            lines.append(
                f"Only some people are labelled in {format_count(self.partly_labelled, 'frame')}: "
                "a detector would learn the others as background."
            )
        return lines + self.notes

    def summary(self, path: Path) -> str:
        return " ".join(
            [
                f"Wrote {format_count(self.poses, 'pose')} in {format_count(self.images, 'frame')} to {path}.",
                *self.warnings(),
            ]
        )


class FormatWriter(ABC):
    """A format's writer. Shots come video by video, in order. `files` is closed whether or not it finishes."""

    def __init__(self, project: Project, scope: ExportFilter, out: Path) -> None:
        self.project, self.scope, self.out, self.files = project, scope, out, ExitStack()

    @abstractmethod
    def add(self, shot: ExportFrame) -> None: ...

    def image_path(self, shot: ExportFrame) -> Path:
        """Return where the shot's picture goes."""
        return self.out / "images" / shot.name

    def finish(self, written: ExportSummary) -> None:  # noqa: B027
        """Write what comes last."""

    def open(self, path: Path) -> IO[str]:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("w", encoding="utf-8", newline="")

    def write(self, path: Path, text: str) -> None:
        with self.open(path) as file:
            file.write(text)


def select_videos(project: Project, scope: ExportFilter) -> list[Video]:
    chosen = [video for video in project.videos.all() if scope.videos is None or video.id in scope.videos]
    return chosen if scope.frames else list(filter(project.curation.kept_segments, chosen))


def select_frames(project: Project, scope: ExportFilter, video: Video) -> Sequence[int]:
    if scope.frames:
        return project.curation.frames_in_segments(video, scope.frames)
    return [n for n in project.kept_frames(video, scope.proposals) if n % scope.every == 0]


def iter_export_frames(project: Project, scope: ExportFilter) -> Iterator[ExportFrame]:
    stems = {video: sanitise_filename(PurePosixPath(video.name).stem) for video in project.videos.all()}
    uses = Counter(stem.casefold() for stem in stems.values())
    for video in select_videos(project, scope):
        index, is_unique = project.videos.index(video.id), uses[stems[video].casefold()] == 1
        folder = stems[video] if is_unique else f"{stems[video]}-{sanitise_filename(video.uuid)[:8]}"
        files = _file_names(index) if isinstance(index, FolderIndex) else []
        for frame in select_frames(project, scope, video):
            everyone = project.poses.in_frame(video.id, frame, scope.proposals)
            outlines = {
                pose.track.id: pose
                if scope.proposals or BODY in pose.parts
                else project.poses.for_track(pose.track, frame)
                for pose in everyone
                if not scope.tracks or pose.track.id in scope.tracks
            }
            poses = [pose for pose in everyone if pose.track.id in outlines and not pose.is_empty]
            if poses or scope.frames:
                name = files[frame] if files else f"{frame:06d}{scope.suffix}"
                name = name if files == [video.name] and is_unique else f"{folder}/{name}"
                present = {track: pose for track, pose in outlines.items() if not pose.is_empty}
                yield ExportFrame(video, index, frame, name, scope.splits.get(video.id, ""), poses, present)


def coco_triple(pose: Pose, name: str) -> tuple[float, float, int]:
    point = pose.points.get(name)
    if not (point and point.state.has_place and point.place):
        return 0, 0, 0
    return *point.place, 2 if point.state is PointState.VISIBLE else 1


def _file_names(index: FolderIndex) -> list[str]:
    """Several formats pair a picture with its labels by the name without its suffix, which must then be unique."""
    names = [PurePosixPath(sanitise_filename(name)) for name in index.files]
    uses = Counter(name.stem.casefold() for name in names)
    return [
        name.name if uses[name.stem.casefold()] == 1 else f"{name.stem}-{frame}{name.suffix}"
        for frame, name in enumerate(names)
    ]
