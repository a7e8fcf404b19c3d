"""Tracking beside stock SAM 2: python -m benchmarks.tracking DAVIS

DAVIS holds a folder for each clip, with `frames` and `masks` in it. Limbwise runs its whole job, as
`limbwise annotate --box` does. Stock SAM 2 proposes no keypoints, so their time is shown apart.
"""

import resource
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from benchmarks.measuring import show
from benchmarks.stage_timer import KEYPOINT_STAGES, Stages
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.core.mask import Mask
from limbwise.models.crop import Crop
from limbwise.store.project import Project
from limbwise.video.images import read_image
from limbwise.video.source import VideoSource, open_source

FIRST = 12


@dataclass(frozen=True)
class Clip:
    name: str
    source: VideoSource
    truth: list[Mask]

    def iou(self, masks: list[Mask]) -> float:
        return float(np.mean([mask.iou(true) for mask, true in zip(masks, self.truth, strict=False)]))


def read_clip(folder: Path) -> Clip:
    truth = [
        Mask.from_bitmap(read_image(path, str(path))[..., 0] > 127) for path in sorted((folder / "masks").iterdir())
    ]
    return Clip(folder.name, run_job(open_source(folder / "frames")), truth)


def somersault(clip: Clip, folder: Path, frames: int = 36) -> Clip:
    """A synthetic fall: the picture makes a whole turn about the person, so that the middle frame is upside down."""
    reader, truth = clip.source.open_reader(), []
    for frame, mask in enumerate(clip.truth[:frames]):
        picture, (left, top, right, bottom) = reader.read(frame), mask.box
        camera = Crop(((left + right) / 2, (top + bottom) / 2), 1, (640, 640), 360 * frame / frames)
        PIL.Image.fromarray(camera.cut(picture)).save(folder / f"{frame}.png", compress_level=1)
        truth.append(
            Mask.from_bitmap(
                camera.cut(mask.crop_bitmap((0, 0, picture.shape[1], picture.shape[0])) * np.uint8(255)) > 127
            )
        )
    return replace(clip, name=f"{clip.name}, turning over", source=run_job(open_source(folder)), truth=truth)


def ours(clip: Clip, frames: range, at: int, quality: Quality, toolbox: ModelCache) -> tuple[list[Mask], float, float]:
    """Return the masks, and the seconds a tracked frame without and with keypoints."""
    plan = AnnotationPlan(clip.source, frames, at, ModelSettings(quality=quality), clip.truth[at].box)
    with tempfile.TemporaryDirectory() as folder, Stages() as stages:
        run_job(annotate(plan, Path(folder), Path(folder, "labels.json"), "benchmark", toolbox))
        with Project(Path(folder)) as project:
            masks = [project.poses.in_frame(1, frame)[0].mask for frame in frames]
    whole, keypoints = sum(stages.seconds.values()), sum(stages.seconds[stage] for stage in KEYPOINT_STAGES)
    return masks, (whole - keypoints) / (len(frames) - 1), whole / (len(frames) - 1)


def beside_stock(clips: list[Clip], toolbox: ModelCache, qualities: list[Quality]) -> None:
    from benchmarks import stock_sam

    results: dict[str, list[tuple[float, ...]]] = {name: [] for name in ("stock", *qualities)}
    for clip in clips:
        reader = clip.source.open_reader()
        pictures = [reader.read(frame) for frame in range(FIRST)]
        masks, seconds = stock_sam.track(pictures, clip.truth[0].box, toolbox.device.type)
        results["stock"].append((clip.iou(masks), seconds, seconds))
        for quality in qualities:
            masks, *times = ours(clip, range(FIRST), 0, quality, toolbox)
            results[quality].append((clip.iou(masks), *times))
    stock, rows = np.mean(results["stock"], 0)[1], []
    for name, values in results.items():
        iou, seconds, whole = np.mean(values, 0)
        ious = [f"{value:.3f}" for value in (*(value[0] for value in values), iou)]
        rows.append([name, *ious, f"{seconds:.3f}", f"{stock / seconds:.1f}", f"{stock / whole:.1f}"])
    header = ["Tracker", *(clip.name for clip in clips), "Mean IoU", "s a frame", "Speed", "With keypoints too"]
    show(f"The first {FIRST} frames, from a box on frame 0", header, rows)


def whole_clips(clips: list[Clip], toolbox: ModelCache) -> None:
    """Run this first: the peak of memory never falls, and stock SAM 2 would raise it."""

    def peak() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    ours(clips[0], range(20), 0, Quality.FAST, toolbox)
    short, rows = peak(), []
    for clip in clips:
        frames = range(len(clip.truth))
        ious = [
            clip.iou(ours(clip, frames, len(frames) // 2, one, toolbox)[0]) for one in (Quality.FAST, Quality.DRAFT)
        ]
        rows.append([clip.name, str(len(frames)), *(f"{iou:.3f}" for iou in ious), f"{peak() / short:.2f}"])
    header = ["Clip", "Frames", "IoU, fast", "IoU, draft", "Peak memory against 20 frames"]
    show("Whole clips, from a box in the middle", header, rows)


def main(
    davis: Path, whole: bool = True, stock: bool = True, best: bool = True, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    clips, toolbox = [read_clip(folder) for folder in sorted(davis.iterdir()) if folder.is_dir()], ModelCache(device)
    if whole:
        with tempfile.TemporaryDirectory() as folder:
            whole_clips([*clips, somersault(clips[1], Path(folder))], toolbox)
    if stock:
        beside_stock(clips, toolbox, [quality for quality in Quality if best or quality is not Quality.BEST])


if __name__ == "__main__":
    typer.run(main)
