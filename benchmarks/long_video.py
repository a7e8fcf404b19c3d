"""Memory and waiting on long and large videos: python -m benchmarks.long_video

The videos are the sample's walker, going back and forth.
"""

import json
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
import typer

from benchmarks.measuring import measure_cost, show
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

_LOOP, _WALKER, _WIDTH = [*range(107, 137), *range(137, 107, -1)], (908, 520, 1046, 934), 1768
"""It starts on the frame that the box is of."""


def write_loop(path: Path, width: int, frames: int) -> Box:
    """Encode one turn and repeat its packets. Return the walker's box at the start of each turn."""
    size, turn = (width, width * 9 // 16), path.with_stem("turn")
    with closing(run_job(open_sample()).open_reader()) as reader, av.open(turn, "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "superfast", "g": "30"})
        stream.width, stream.height = size
        pictures = {frame: reader.read(frame) for frame in sorted(set(_LOOP))}
        for frame in _LOOP:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(cv2.resize(pictures[frame], size), np.uint8))))
        file.mux(stream.encode())
    with av.open(turn) as source, av.open(path, "w") as file:
        copy, given = file.add_stream_from_template(source.streams.video[0]), source.streams.video[0]
        for count in range(-(-frames // len(_LOOP))):
            source.seek(0)
            for packet in source.demux(given):
                if packet.pts is not None and packet.dts is not None:
                    shift = count * (given.duration or 0)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, copy
                    file.mux(packet)
    left, top, right, bottom = (value * width / _WIDTH for value in _WALKER)
    return left, top, right, bottom


def tracked(video: Path, box: Box, frames: int, quality: str) -> list[str]:
    out, given = video.with_suffix(".json"), ",".join(map(str, box))
    cost = measure_cost(
        "annotate", video, "--out", out, "--box", given, "--frames", f"0:{frames}", "--quality", quality
    )
    poses = json.loads(out.read_bytes())["annotations"]
    x, y, width, height = poses[:: len(_LOOP)][-1]["bbox"]
    fit = box_iou(box, (x, y, x + width, y + height))
    return [f"{frames:,}", f"{len(poses):,}", f"{fit:.2f}", f"{cost.megabytes:,.0f}"]


def first_masks(scratch: Path, lengths: tuple[int, ...]) -> list[float]:
    """Return the seconds from opening the project to a mask near the video's end, with the models loaded."""
    toolbox, times = ModelCache(), {length: list[float]() for length in lengths}
    run_job(toolbox.load(ModelSettings()))
    for length in lengths:
        box = write_loop(video := scratch / f"{length}.mp4", 1280, length)
        with Project(scratch / str(length), writable=True) as project:
            project.people.new_track(project.videos.add(run_job(open_source(video))).id)
    for turn in range(1, 8):
        for length in lengths:
            start, frame = time.process_time(), length - turn * len(_LOOP)
            answer = run_job(
                segment(
                    SegmentRequest(VideoTarget(scratch / str(length), 1, ModelSettings()), 1, frame, BODY, Prompt(box)),
                    toolbox,
                )
            )
            times[length].append(time.process_time() - start)
            assert box_iou(answer.mask.mask.box, box) > 0.7
    return [statistics.median(times[length]) for length in lengths]


def main(frames: int = 500, quality: str = "fast") -> None:
    with tempfile.TemporaryDirectory() as folder:
        minute, hour = first_masks(scratch := Path(folder), (1800, 108_000))
        row = [f"{value:.2f}" for value in (minute, hour, hour / minute)]
        show("Processor seconds to the first mask", ["A minute", "An hour", "Ratio"], [row])
        rows = []
        for width, count in ((3840, 61), (1280, frames), (1280, 10 * frames)):
            box = write_loop(video := scratch / "long.mp4", width, count)
            rows.append([f"{width} x {width * 9 // 16}", *tracked(video, box, count, quality)])
        show("Tracking", ["Video", "Frames", "With a pose", "Box's IoU in the last turn", "Peak MB"], rows)


if __name__ == "__main__":
    typer.run(main)
