"""Memory and waiting on long and large videos: python -m benchmarks.long_video

The videos are the sample's walker, going back and forth in a loop.
"""

import json
import math
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import av
import typer

from benchmarks.large_project import encode_video
from benchmarks.measuring import format_numbers, measure_cost, print_table
from benchmarks.sample_walker import WALKER_BOX, WALKER_FRAME
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.requests import SegmentRequest
from limbwise.app.jobs.tracking.segment import segment
from limbwise.arrays import Box
from limbwise.core.labels import BODY, Prompt
from limbwise.core.mask import box_iou
from limbwise.store.project import Project
from limbwise.video.source import open_source

_TURNING_FRAME = WALKER_FRAME + 30
_LOOP = [*range(WALKER_FRAME, _TURNING_FRAME), *range(_TURNING_FRAME, WALKER_FRAME, -1)]
_FRAMES_IN_A_MINUTE = 30 * 60
_TIMED_MASKS = 7
_MIN_BOX_IOU = 0.7


def frame_size(width: int) -> tuple[int, int]:
    return width, width * 9 // 16


def write_looped_video(path: Path, width: int, frames: int) -> Box:
    """Encode one loop and repeat its packets. Return the walker's box at the start of each loop."""
    sample = run_job(open_sample())
    with closing(sample.open_reader()) as reader:
        images = {frame: reader.read(frame) for frame in sorted(set(_LOOP))}
    one_loop = path.with_stem("loop")
    encode_video(one_loop, (images[frame] for frame in _LOOP), frame_size(width))
    with av.open(one_loop) as source, av.open(path, "w") as file:
        original = source.streams.video[0]
        copy = file.add_stream_from_template(original)
        for loop in range(math.ceil(frames / len(_LOOP))):
            shift = loop * (original.duration or 0)
            source.seek(0)
            for packet in source.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts += shift
                    packet.dts += shift
                    packet.stream = copy
                    file.mux(packet)
    sample_width, _ = sample.index.size(0)
    left, top, right, bottom = (value * width / sample_width for value in WALKER_BOX)
    return left, top, right, bottom


def measure_tracking(video: Path, box: Box, frames: int, quality: str) -> list[str]:
    """Track the boxed person with `limbwise annotate`, and return the cells of a row."""
    out = video.with_suffix(".json")
    options = ["--box", ",".join(map(str, box)), "--frames", f"0:{frames}", "--quality", quality]
    cost = measure_cost("annotate", video, "--out", out, *options)
    poses = json.loads(out.read_bytes())["annotations"]
    at_loop_starts = poses[:: len(_LOOP)]
    x, y, width, height = at_loop_starts[-1]["bbox"]
    iou = box_iou(box, (x, y, x + width, y + height))
    return [f"{frames:,}", f"{len(poses):,}", f"{iou:.2f}", f"{cost.megabytes:,.0f}"]


def time_first_masks(scratch: Path, lengths: Sequence[int]) -> list[float]:
    """For each length in frames, return the processor seconds from opening a project to a mask near its end."""
    models = ModelCache()
    run_job(models.load(ModelSettings()))
    targets = {}
    for length in lengths:
        path = scratch / f"{length}.mp4"
        box = write_looped_video(path, 1280, length)
        with Project(scratch / str(length), writable=True) as project:
            video = project.videos.add(run_job(open_source(path)))
            track = project.people.new_track(video.id)
            targets[length] = VideoTarget(project.folder, video.id, ModelSettings())
    seconds: dict[int, list[float]] = {length: [] for length in lengths}
    for loops_from_end in range(1, _TIMED_MASKS + 1):
        for length, target in targets.items():
            request = SegmentRequest(target, track, length - loops_from_end * len(_LOOP), BODY, Prompt(box))
            start = time.process_time()
            result = run_job(segment(request, models))
            seconds[length].append(time.process_time() - start)
            assert box_iou(result.mask.mask.box, box) > _MIN_BOX_IOU
    return [statistics.median(seconds[length]) for length in lengths]


def main(frames: int = 500, quality: str = "fast") -> None:
    with tempfile.TemporaryDirectory() as folder:
        minute, hour = time_first_masks(Path(folder), (_FRAMES_IN_A_MINUTE, 60 * _FRAMES_IN_A_MINUTE))
        row = format_numbers((minute, hour, hour / minute), 2)
        print_table("Processor seconds to the first mask", ["A minute", "An hour", "Ratio"], [row])

        rows = []
        video = Path(folder, "long.mp4")
        for width, count in ((3840, len(_LOOP) + 1), (1280, frames), (1280, 10 * frames)):
            box = write_looped_video(video, width, count)
            rows.append([" x ".join(map(str, frame_size(width))), *measure_tracking(video, box, count, quality)])
        print_table("Tracking", ["Video", "Frames", "With a pose", "Box's IoU in the last loop", "Peak MB"], rows)


if __name__ == "__main__":
    typer.run(main)
