"""Read a project without changing it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

import pandas as pd
import xarray as xr

from limbwise.api.checks import check_frames
from limbwise.api.gait import GaitResult, summarise_gait
from limbwise.api.pose_data import build_dataset, build_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.gait.requests import GaitReportRequest
from limbwise.arrays import Image
from limbwise.core import lengths
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.io.writer import ExportFilter, iter_export_frames
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import mean_fps

_MAX_CHOICES_SHOWN = 20


class ProjectView:
    """A project, for reading. Nothing stays open between calls, so each sees the window's latest edits.

    A `video` is a name or an id from `videos()`, and may be left out if the project has only one.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __repr__(self) -> str:
        return f"open_project({str(self.folder)!r})"

    def videos(self) -> pd.DataFrame:
        """Return each video's name, number of frames, mean rate, and the size of its first frame, by its id."""
        rows = []
        with self._open() as project:
            for video in project.videos.all():
                index = project.videos.index(video.id)
                rows.append([video.id, video.name, len(index), mean_fps(index), *index.size(0)])
        return pd.DataFrame(rows, columns=["id", "video", "frames", "fps", "width", "height"]).set_index("id")

    def tracks(self) -> pd.DataFrame:
        """Return each track's video and person, and where each of their limbs ends, by the track's id."""
        with self._open() as project:
            rows = [
                [track.id, video.name, track.name, track.anatomy.declared, *_list_levels(track)]
                for video in project.videos.all()
                for track in project.people.tracks(video.id)
            ]
        columns = ["track", "video", "person", "anatomy_declared", *(limb.value for limb in Limb)]
        return pd.DataFrame(rows, columns=columns).set_index("track")

    def poses(
        self, video: str | int | None = None, *, frames: range | None = None, proposals: bool = True
    ) -> xr.Dataset:
        """Return one video's poses as arrays over time, space, keypoint and individual.

        A proposal is taken wherever there is no label, unless `proposals` is False.
        """
        with self._open() as project:
            chosen = self._find_video(project, video)
            index = project.videos.index(chosen.id)
            check_frames(frames, index)
            selection = ExportFilter(proposals=proposals, videos=[chosen.id], frames=frames)
            return build_dataset(iter_export_frames(project, selection), index, frames)

    def table(self, video: str | int | None = None, *, proposals: bool = True) -> pd.DataFrame:
        """Return a row for each point of each pose, in one video or by default in all."""
        with self._open() as project:
            videos = None if video is None else [self._find_video(project, video).id]
            return build_table(iter_export_frames(project, ExportFilter(proposals=proposals, videos=videos)))

    def picture(self, frame: int, video: str | int | None = None) -> Image:
        """Return a frame as height x width x RGB, in the pixels that the poses are in. Faces are not blurred."""
        with self._open() as project:
            source = project.videos.source(self._find_video(project, video).id)
        source.check_frame(frame)
        with closing(source.open_reader()) as reader:
            return reader.read(frame)

    def gait(
        self,
        person: str | int | None = None,
        video: str | int | None = None,
        *,
        frames: range | None = None,
        height: float | None = None,
    ) -> GaitResult:
        """Measure one person's gait in one video.

        Args:
            person: A name, or a track's id. It may be left out if there is only one.
            height: The person's, in metres, in place of the height and scale that the project has.
        """
        with self._open() as project:
            track = self._find_track(project, person, video)
            check_frames(frames, project.videos.index(track.video))
        metres = None if height is None else lengths.parse_metres(f"{height} m", is_height=True)
        request = GaitReportRequest(self.folder, track.id, outs=(), frames=frames, height=metres)
        return summarise_gait(run_job(request.start()))

    @contextmanager
    def _open(self) -> Iterator[Project]:
        with Project(self.folder) as project, project.transaction():
            yield project

    def _find_video(self, project: Project, wanted: str | int | None) -> Video:
        videos = project.videos.all()
        fitting = [video for video in videos if wanted in (None, video.name, video.id)]
        if len(fitting) != 1:
            raise self._refuse_choice("video", wanted, [f"{video.name} ({video.id})" for video in fitting or videos])
        return fitting[0]

    def _find_track(self, project: Project, person: str | int | None, video: str | int | None) -> Track:
        videos = project.videos.all() if video is None else [self._find_video(project, video)]
        names = {one.id: one.name for one in videos}
        tracks = [track for video_id in names for track in project.people.tracks(video_id)]
        fitting = [track for track in tracks if person in (None, track.name, track.id)]
        if len(fitting) != 1:
            choices = [f"{track.name} in {names[track.video]} ({track.id})" for track in fitting or tracks]
            raise self._refuse_choice("person", person, choices)
        return fitting[0]

    def _refuse_choice(self, argument: str, wanted: object, choices: list[str]) -> LimbwiseError:
        listed = ", ".join(choices[:_MAX_CHOICES_SHOWN]) or "none"
        return LimbwiseError(f"{self.folder}: {argument}={wanted!r} does not name just one. It has {listed}.")


def _list_levels(track: Track) -> list[str | None]:
    return [level.value if level else None for level in map(track.anatomy.level, Limb)]


def open_project(folder: str | PathLike[str]) -> ProjectView:
    """Open a project for reading. It may be open in the window meanwhile."""
    path = Path(folder).absolute()
    Project(path).close()
    return ProjectView(path)
