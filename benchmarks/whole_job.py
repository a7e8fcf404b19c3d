"""Seconds a frame for the whole job, with its profile: python -m benchmarks.whole_job

The clips are the sample's walker, once and as four copies side by side.
"""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from benchmarks.measuring import show
from benchmarks.stage_timer import STAGES, Stages
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality, VideoTarget
from limbwise.app.jobs.tracking.find_people import find_people
from limbwise.app.jobs.tracking.requests import FindPeopleRequest, TrackPeopleRequest
from limbwise.app.jobs.tracking.track_people import track_people
from limbwise.store.project import Project
from limbwise.video.source import open_source

_FRAMES = range(100, 116)
_WALKER = np.s_[470:990, 760:1200]


def profiles(copies: int, folder: Path, toolbox: ModelCache) -> list[dict[str, float]]:
    with closing(run_job(open_sample()).open_reader()) as reader:
        for frame in _FRAMES:
            PIL.Image.fromarray(np.hstack([reader.read(frame)[_WALKER]] * copies)).save(
                folder / f"{frame}.jpg", quality=95
            )
    results = []
    with Project(folder / "project", writable=True) as project:
        video = project.videos.add(run_job(open_source(folder))).id
        finding = find_people(FindPeopleRequest(VideoTarget(project.folder, video, ModelSettings()), 0), toolbox)
        tracks = tuple(run_job(run_recorded(finding, project, video, "Find")))
        assert len(tracks) == copies
        for quality in (Quality.FAST, Quality.DRAFT):
            request = TrackPeopleRequest(
                VideoTarget(project.folder, video, ModelSettings(quality=quality)), tracks, range(len(_FRAMES)), 0
            )
            with Stages() as stages:
                run_job(run_recorded(track_people(request, toolbox), project, video, "Track"))
            project.history.undo()
            results.append({stage: stages.seconds[stage] / (len(_FRAMES) - 1) for stage in STAGES})
    return results


def main(device: ComputeDevice = ComputeDevice.AUTO) -> None:
    toolbox, columns = ModelCache(device), []
    for copies in (1, 4):
        with tempfile.TemporaryDirectory() as folder:
            columns += profiles(copies, Path(folder), toolbox)
    rows = [[stage, *(f"{column[stage]:.3f}" for column in columns)] for stage in STAGES]
    rows.append(["All", *(f"{sum(column.values()):.3f}" for column in columns)])
    show("Seconds a frame", ["Stage", "One, fast", "One, draft", "Four, fast", "Four, draft"], rows)


if __name__ == "__main__":
    typer.run(main)
