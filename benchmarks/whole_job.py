"""Processor seconds for each second of video, stage by stage: python -m benchmarks.whole_job DATA

It runs `annotate`, with the models already loaded, on a walker at 30 frames a second, and on four copies of that video
in one picture.
"""

import itertools
import tempfile
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import typer

from benchmarks.measuring import format_numbers, print_table
from benchmarks.stage_timer import STAGES, StageTimer
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.video.source import VideoSource, open_source
from limbwise.video.writer import mp4_writer

_FIRST_FRAME = 100
_FPS = 30
_SIZE = 1280, 720
_WARM_UP_FRAMES = 2


def write_copies(video: Path, out: Path, frames: range, across: int) -> VideoSource:
    """Write a video that shows this many copies across, and as many down."""
    with closing(run_job(open_source(video)).open_reader()) as reader, mp4_writer(out, _SIZE, _FPS) as write:
        for frame in frames:
            small = cv2.resize(reader.read(frame), None, fx=1 / across, fy=1 / across, interpolation=cv2.INTER_AREA)
            write(np.tile(small, (across, across, 1)))
    return run_job(open_source(out))


def profile(source: VideoSource, frames: int, quality: Quality, models: ModelCache) -> tuple[dict[str, float], str]:
    """Return each stage's seconds for a second of video, and how many poses were written."""
    plan = AnnotationPlan(source, range(frames), 0, ModelSettings(quality=quality))
    with tempfile.TemporaryDirectory() as folder, StageTimer() as timer:
        summary = run_job(annotate(plan, Path(folder), Path(folder, "labels.json"), "benchmark", models))
    return {stage: timer.seconds[stage] * _FPS / frames for stage in STAGES}, str(summary.poses)


def main(data: Path, frames: int = 90, device: ComputeDevice = ComputeDevice.AUTO) -> None:
    models = ModelCache(device)
    with tempfile.TemporaryDirectory() as folder:

        def run(number: int, count: int, across: int, quality: Quality) -> tuple[dict[str, float], str]:
            """Each run starts a frame later, so that none finds its first picture's results kept from another."""
            wanted = range(_FIRST_FRAME + number, _FIRST_FRAME + number + count)
            source = write_copies(data / "videos/side_walk.mp4", Path(folder, f"{number}.mp4"), wanted, across)
            return profile(source, count, quality, models)

        run(0, _WARM_UP_FRAMES, 1, Quality.FAST)
        cases = itertools.product((1, 2), (Quality.FAST, Quality.DRAFT))
        runs = [run(number, frames, *case) for number, case in enumerate(cases, 1)]
    profiles, poses = zip(*runs, strict=True)
    rows = [[stage, *format_numbers((one[stage] for one in profiles), 2)] for stage in STAGES]
    rows += [["All", *format_numbers((sum(one.values()) for one in profiles), 2)], ["Poses written", *poses]]
    header = ["Stage", "One, fast", "One, draft", "Four, fast", "Four, draft"]
    print_table(f"Processor seconds for each second of video, over {frames} frames", header, rows)


if __name__ == "__main__":
    typer.run(main)
