"""Write each video's kept frames as an MP4, with the masks, skeletons and measurements drawn on them."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import sanitise_filename
from limbwise.io.exporting.overlay import draw_poses
from limbwise.io.exporting.strokes import draw_strokes
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.writer import ExportFilter, ExportFrame, FormatWriter, select_videos
from limbwise.store.measurements import MeasurementTracer
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import mean_fps
from limbwise.video.writer import mp4_writer


class Mp4FolderWriter(FormatWriter):
    """A film for each video."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._paths = self._name_films(select_videos(project, selection))
        self._video: Video | None = None
        self._tracer: MeasurementTracer
        self._write_image: Callable[[Image], None]

    def count_frames(self) -> dict[Video, int]:
        """Count the kept frames, with or without poses."""
        return {video: len(self._list_frames(video)) for video in self._paths}

    def iter_frames(self) -> Iterator[ExportFrame]:
        """Yield every kept frame, so that the film runs on where nobody is labelled."""
        for video in self._paths:
            index = self.project.videos.index(video.id)
            for frame in self._list_frames(video):
                everyone = self.project.poses.in_frame(video.id, frame, proposals=self.selection.proposals)
                poses = [pose for pose in everyone if not pose.is_empty]
                yield ExportFrame(video, index, frame, name="", split="", poses=poses, outlines={})

    def add(self, frame: ExportFrame) -> None:
        """Start a new film at each video's first frame."""
        if frame.video != self._video:
            self.resources.close()
            self._video = frame.video
            self._tracer = MeasurementTracer(self.project, frame.video.id, proposals=self.selection.proposals)
            film = mp4_writer(self._paths[frame.video], frame.size, mean_fps(frame.index))
            self._write_image = self.resources.enter_context(film)

    def add_image(self, frame: ExportFrame, image: Image) -> None:
        """Draw the poses and measurements on the image, and add it to the film."""
        strokes = self._tracer.trace_all(frame.frame, frame.poses)
        self._write_image(draw_strokes(draw_poses(image, frame.poses), strokes))

    def _name_films(self, videos: list[Video]) -> dict[Video, Path]:
        if not videos:
            raise LimbwiseError(f"{self.project.folder}: has 0 videos with kept frames, so there is no film to write.")
        stems = {video: sanitise_filename(PurePosixPath(video.name).stem) for video in videos}
        stem_counts = Counter(stem.casefold() for stem in stems.values())
        return {
            video: self.out / (f"{stem}.mp4" if stem_counts[stem.casefold()] == 1 else f"{stem}-{video.id}.mp4")
            for video, stem in stems.items()
        }

    def _list_frames(self, video: Video) -> list[int]:
        every = self.selection.every
        frames = [frame for kept in self.project.curation.kept_segments(video) for frame in kept if frame % every == 0]
        if not frames:
            raise LimbwiseError(f"{video.name}: --every {every} leaves none of its kept frames.")
        return frames


class Mp4Writer(Mp4FolderWriter):
    """The film of a single video."""

    def _name_films(self, videos: list[Video]) -> dict[Video, Path]:
        if len(videos) != 1:
            raise LimbwiseError(
                f"{self.project.folder}: has {len(videos)} videos. Name one with --video, or give a folder as OUT."
            )
        return {videos[0]: self.out}


FORMAT = FormatSpec(
    name="mp4",
    title="Video with overlays (MP4)",
    export=ExportSpec(
        description="To show. It has no sound.",
        file_writer=Mp4Writer,
        suffix=".mp4",
        folder_writer=Mp4FolderWriter,
        suffix_decides=True,
        images=ImageUse.DRAWN_ON,
        one_video_per_file=True,
        proposals_by_default=True,
    ),
)
