"""Seconds a frame for the whole tracking job, stage by stage: python -m benchmarks.whole_job

The clips are the sample's walker, once and as four copies side by side.
"""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from benchmarks.measuring import format_numbers, print_table
from benchmarks.stage_timer import STAGES, StageTimer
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
_ROUND_THE_WALKER = np.s_[470:990, 760:1200]


def write_frames(folder: Path, copies: int) -> None:
    with closing(run_job(open_sample()).open_reader()) as reader:
        for frame in _FRAMES:
            walker = reader.read(frame)[_ROUND_THE_WALKER]
            PIL.Image.fromarray(np.hstack([walker] * copies)).save(folder / f"{frame}.jpg", quality=95)


def profile_tracking(copies: int, folder: Path, models: ModelCache) -> list[dict[str, float]]:
    """Return each stage's seconds a frame, at quality `fast` and then `draft`."""
    write_frames(folder, copies)
    profiles = []
    with Project(folder / "project", writable=True) as project:
        video = project.videos.add(run_job(open_source(folder))).id
        finding = FindPeopleRequest(VideoTarget(project.folder, video, ModelSettings()), frame=0)
        tracks = tuple(run_job(run_recorded(find_people(finding, models), project, video, "Find")))
        assert len(tracks) == copies
        for quality in (Quality.FAST, Quality.DRAFT):
            target = VideoTarget(project.folder, video, ModelSettings(quality=quality))
            request = TrackPeopleRequest(target, tracks, range(len(_FRAMES)), at=0)
            with StageTimer() as timer:
                run_job(run_recorded(track_people(request, models), project, video, "Track"))
            project.history.undo()
            profiles.append({stage: timer.seconds[stage] / (len(_FRAMES) - 1) for stage in STAGES})
    return profiles


def main(device: ComputeDevice = ComputeDevice.AUTO) -> None:
    models = ModelCache(device)
    profiles = []
    for copies in (1, 4):
        with tempfile.TemporaryDirectory() as folder:
            profiles += profile_tracking(copies, Path(folder), models)
    rows = [[stage, *format_numbers((profile[stage] for profile in profiles), 3)] for stage in STAGES]
    rows.append(["All", *format_numbers((sum(profile.values()) for profile in profiles), 3)])
    print_table("Seconds a frame", ["Stage", "One, fast", "One, draft", "Four, fast", "Four, draft"], rows)


if __name__ == "__main__":
    typer.run(main)
