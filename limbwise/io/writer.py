"""`FormatWriter`: what a format implements to be exported, and the frames that it is given, one at a time."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from limbwise.arrays import Box, Image
from limbwise.core.labels import BODY, PointState
from limbwise.core.pose import Pose, bounding_box
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.io.bundle import OCCLUDED, VISIBLE
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.images import IMAGE_SUFFIXES, WRITTEN_SUFFIXES, save_image
from limbwise.video.index import FolderIndex, VideoIndex

_MAX_NAMES_LISTED = 5
_UNWRITTEN_SUFFIXES = IMAGE_SUFFIXES - WRITTEN_SUFFIXES
_UUID_DIGITS = 8
"""As many as tell two videos of the same name apart."""


@dataclass(frozen=True)
class ExportFilter:
    """Which of a project's labels to take. None takes all."""

    proposals: bool = False
    every: int = 1
    videos: Collection[int] | None = None
    frames: range | None = None
    """If given, each kept frame of these is exported, even one with nobody in it."""
    tracks: Collection[int] | None = None
    splits: Mapping[int, str] = field(default_factory=dict)
    """Each video's split, if the output is to be divided."""
    suffix: str = ".png"
    """For the names of a video's frames."""


@dataclass(frozen=True)
class ExportFrame:
    """One frame with the poses to be written."""

    video: Video
    index: VideoIndex
    frame: int
    name: str
    """Its image's name: a folder for the video, and then a file."""
    split: str
    poses: Sequence[Pose]
    outlines: Mapping[int, Pose]
    """Everyone's pose with its proposals, by track. A pose whose mask is only proposed borrows its box from here."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, in pixels."""
        return self.index.size(self.frame)

    @property
    def timestamp(self) -> float:
        """Seconds from the video's first frame, to a microsecond."""
        return round(self.index.timestamp(self.frame), 6)

    @property
    def folder(self) -> str:
        """A folder name for its video."""
        path = PurePosixPath(self.name)
        return str(path.parent) if "/" in self.name else path.stem

    def box(self, pose: Pose) -> Box:
        """Return a pose's left, top, right and bottom, in pixels."""
        return self.outlines[pose.track.id].box or bounding_box(pose.placed.values()) or (0, 0, 0, 0)

    def area(self, pose: Pose) -> float:
        """Return the area of a pose's mask, or else of its box, in square pixels."""
        left, top, right, bottom = self.box(pose)
        return self.outlines[pose.track.id].area or (right - left) * (bottom - top)


@dataclass
class ExportSummary:
    """What was written, and what the user should know about it."""

    images: int = 0
    poses: int = 0
    undeclared: dict[str, None] = field(default_factory=dict)
    """The people whose anatomy nobody has declared, in the order in which they came."""
    partly_labelled: int = 0
    """The frames in which someone is labelled and someone else is only tracked."""
    has_proposals: bool = False
    """Whether proposals were to be written too."""
    notes: list[str] = field(default_factory=list)

    def count(self, frame: ExportFrame) -> None:
        """Add a frame that was written."""
        self.images += 1
        self.poses += len(frame.poses)
        self.undeclared |= {pose.track.name: None for pose in frame.poses if not pose.is_declared}
        with_points = {pose.track.id for pose in frame.poses if pose.placed}
        if with_points and frame.outlines.keys() - with_points:
            self.partly_labelled += 1

    def warnings(self) -> list[str]:
        """Return a sentence for each thing that could mislead whoever uses the export."""
        lines = []
        if self.undeclared:
            names = ", ".join(list(self.undeclared)[:_MAX_NAMES_LISTED])
            if len(self.undeclared) > _MAX_NAMES_LISTED:
                names += f" and {len(self.undeclared) - _MAX_NAMES_LISTED} more"
            lines.append(f"Anatomy not declared, so written as suggested, as inferred, or else as intact: {names}.")
        if self.partly_labelled:
            lines.append(
                f"Only some people are labelled in {format_count(self.partly_labelled, 'frame')}: "
                "a detector would learn the others as background."
            )
        return lines + self.notes

    def summary(self, path: Path) -> str:
        """Return the message for the user, with the warnings."""
        wrote = f"Wrote {format_count(self.poses, 'pose')} in {format_count(self.images, 'frame')} to {path}."
        return " ".join([wrote, *self.warnings()])


class FormatWriter(ABC):
    """Writes one export to `out`, which is a new file or an empty folder.

    Frames come video by video, in order. `resources` is closed whether or not the export finishes.
    """

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        self.project = project
        self.selection = selection
        self.out = out
        self.resources = ExitStack()

    def count_frames(self) -> dict[Video, int]:
        """Return about how many frames `iter_frames` will yield of each video."""
        videos = select_videos(self.project, self.selection)
        return {video: len(select_frames(self.project, self.selection, video)) for video in videos}

    def iter_frames(self) -> Iterator[ExportFrame]:
        """Yield the frames to write. Most formats take those that hold a pose."""
        return iter_export_frames(self.project, self.selection)

    @abstractmethod
    def add(self, frame: ExportFrame) -> None:
        """Write one frame's labels."""

    def add_image(self, frame: ExportFrame, image: Image) -> None:
        """Write that frame's image, if the export has images. It is RGB, and any faces are blurred already."""
        save_image(image, self.image_path(frame))

    def image_path(self, frame: ExportFrame) -> Path:
        """Return where a frame's image goes."""
        return self.out / "images" / frame.name

    def finish(self, summary: ExportSummary) -> None:  # noqa: B027
        """Write what comes after the last frame, and add any notes to the summary."""

    def open(self, path: Path) -> IO[str]:
        """Open a UTF-8 file to write, and make its folder."""
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("w", encoding="utf-8", newline="")

    def write(self, path: Path, text: str) -> None:
        """Write a whole UTF-8 file, and make its folder."""
        with self.open(path) as file:
            file.write(text)


def select_videos(project: Project, selection: ExportFilter) -> list[Video]:
    """Return the chosen videos, without those that are excluded."""
    chosen = [video for video in project.videos.all() if selection.videos is None or video.id in selection.videos]
    if selection.frames:
        return chosen
    return [video for video in chosen if project.curation.kept_segments(video)]


def select_frames(project: Project, selection: ExportFilter, video: Video) -> Sequence[int]:
    """Return the numbers of a video's frames that may be exported."""
    if selection.frames:
        return project.curation.frames_in_segments(video, selection.frames)
    return [
        frame for frame in project.kept_frames(video, proposals=selection.proposals) if frame % selection.every == 0
    ]


def iter_export_frames(project: Project, selection: ExportFilter) -> Iterator[ExportFrame]:
    """Yield the chosen frames that hold a pose, video by video."""
    stems = {video: sanitise_filename(PurePosixPath(video.name).stem) for video in project.videos.all()}
    stem_counts = Counter(stem.casefold() for stem in stems.values())
    for video in select_videos(project, selection):
        index = project.videos.index(video.id)
        files = _name_images(index) if isinstance(index, FolderIndex) else []
        if stem_counts[stems[video].casefold()] > 1:
            folder = f"{stems[video]}-{sanitise_filename(video.uuid)[:_UUID_DIGITS]}/"
        elif isinstance(index, FolderIndex) and index.files == [video.name]:  # A single image needs no folder.
            folder = ""
        else:
            folder = f"{stems[video]}/"
        for frame in select_frames(project, selection, video):
            poses, outlines = _read_poses(project, selection, video, frame)
            if poses or selection.frames:
                name = folder + (files[frame] if files else f"{frame:06d}{selection.suffix}")
                yield ExportFrame(video, index, frame, name, selection.splits.get(video.id, ""), poses, outlines)


def coco_triple(pose: Pose, name: str) -> tuple[float, float, int]:
    """Return a point's x and y in pixels and COCO's v, or 0, 0, 0 if it has no place in the frame."""
    point = pose.points.get(name)
    if not (point and point.state.has_place and point.place):
        return 0, 0, 0
    x, y = point.place
    return x, y, VISIBLE if point.state is PointState.VISIBLE else OCCLUDED


def list_extra_points(pose: Pose) -> list[str]:
    """Return the names of a pose's labelled or proposed points that are not among the benchmark's 25."""
    return [name for name, point in pose.points.items() if name not in BENCHMARK_SKELETON and point.source]


def _read_poses(
    project: Project, selection: ExportFilter, video: Video, frame: int
) -> tuple[list[Pose], dict[int, Pose]]:
    """Return a frame's `ExportFrame.poses` and `ExportFrame.outlines`."""
    poses = []
    outlines = {}
    for pose in project.poses.in_frame(video.id, frame, proposals=selection.proposals):
        if selection.tracks and pose.track.id not in selection.tracks:
            continue
        outline = pose if selection.proposals or BODY in pose.parts else project.poses.for_track(pose.track, frame)
        if not outline.is_empty:
            outlines[pose.track.id] = outline
        if not pose.is_empty:
            poses.append(pose)
    return poses, outlines


def _name_images(index: FolderIndex) -> list[str]:
    """Return a file name for each image. Several formats pair an image with its labels by stem, so stems are unique."""
    names = [PurePosixPath(sanitise_filename(name)) for name in index.files]
    names = [name.with_suffix(".jpg") if name.suffix.lower() in _UNWRITTEN_SUFFIXES else name for name in names]
    stem_counts = Counter(name.stem.casefold() for name in names)
    return [
        name.name if stem_counts[name.stem.casefold()] == 1 else f"{name.stem}-{frame}{name.suffix}"
        for frame, name in enumerate(names)
    ]
