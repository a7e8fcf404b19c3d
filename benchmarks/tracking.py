"""Tracking beside stock SAM 2, and through a fall: python -m benchmarks.tracking DAVIS

DAVIS holds a folder for each clip, with `frames` and `masks` in it. Limbwise runs its whole job, as
`limbwise annotate --box` does. Stock SAM 2 proposes no keypoints, so their time is shown apart.
"""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from benchmarks.measuring import format_numbers, print_table
from benchmarks.stage_timer import FIRST_OUTLINES, KEYPOINT_STAGES, StageTimer
from benchmarks.stock_sam import track_with_stock_sam
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.core.mask import Mask
from limbwise.models.crop import Crop
from limbwise.store.project import Project
from limbwise.video.images import read_image
from limbwise.video.source import VideoSource, open_source

_FRAMES_BESIDE_STOCK = 12
_SOMERSAULT_FRAMES = 36
_VIDEO_ID = 1


@dataclass(frozen=True)
class MaskedClip:
    """A clip of one person, with their true mask in every frame."""

    name: str
    source: VideoSource
    truth: list[Mask]

    def mean_iou(self, masks: Sequence[Mask]) -> float:
        """The masks are of the clip's first frames, or of all."""
        return float(np.mean([mask.iou(true) for mask, true in zip(masks, self.truth, strict=False)]))


@dataclass(frozen=True)
class TrackingScores:
    """A tracker's mean IoU on one clip, and its processor seconds for each tracked frame."""

    iou: float
    seconds: float
    seconds_with_keypoints: float


def read_clip(folder: Path) -> MaskedClip:
    paths = sorted((folder / "masks").iterdir())
    truth = [Mask.from_bitmap(read_image(path, str(path))[..., 0] > 127) for path in paths]
    return MaskedClip(folder.name, run_job(open_source(folder / "frames")), truth)


def make_somersault(clip: MaskedClip, folder: Path) -> MaskedClip:
    """Make a synthetic fall: the picture turns once about the person, so that the middle frame is upside down."""
    truth = []
    with closing(clip.source.open_reader()) as reader:
        for frame, mask in enumerate(clip.truth[:_SOMERSAULT_FRAMES]):
            picture = reader.read(frame)
            height, width, _ = picture.shape
            left, top, right, bottom = mask.box
            camera = Crop(((left + right) / 2, (top + bottom) / 2), 1, (640, 640), 360 * frame / _SOMERSAULT_FRAMES)
            PIL.Image.fromarray(camera.cut(picture)).save(folder / f"{frame}.png", compress_level=1)
            mask_image = mask.crop_bitmap((0, 0, width, height)) * np.uint8(255)
            truth.append(Mask.from_bitmap(camera.cut(mask_image) > 127))
    return MaskedClip(f"{clip.name}, turning over", run_job(open_source(folder)), truth)


def track_ours(clip: MaskedClip, frames: range, start: int, quality: Quality, models: ModelCache) -> TrackingScores:
    """Track from the true box in frame `start`."""
    plan = AnnotationPlan(clip.source, frames, start, ModelSettings(quality=quality), clip.truth[start].box)
    with tempfile.TemporaryDirectory() as folder, StageTimer() as timer:
        run_job(annotate(plan, Path(folder), Path(folder, "labels.json"), "benchmark", models))
        with Project(Path(folder)) as project:
            masks = [project.poses.in_frame(_VIDEO_ID, frame)[0].mask for frame in frames]
    total = sum(timer.seconds.values()) - timer.seconds[FIRST_OUTLINES]
    keypoints = sum(timer.seconds[stage] for stage in KEYPOINT_STAGES)
    tracked = len(frames) - 1
    return TrackingScores(clip.mean_iou(masks), (total - keypoints) / tracked, total / tracked)


def track_stock(clip: MaskedClip, frames: range, models: ModelCache) -> TrackingScores:
    with closing(clip.source.open_reader()) as reader:
        pictures = [reader.read(frame) for frame in frames]
    masks, seconds = track_with_stock_sam(pictures, clip.truth[0].box, models.device.type)
    return TrackingScores(clip.mean_iou(masks), seconds, seconds)


def print_beside_stock(clips: Sequence[MaskedClip], models: ModelCache, qualities: Sequence[Quality]) -> None:
    frames = range(_FRAMES_BESIDE_STOCK)
    scores: dict[str, list[TrackingScores]] = defaultdict(list)
    for clip in clips:
        scores["stock"].append(track_stock(clip, frames, models))
        for quality in qualities:
            scores[quality].append(track_ours(clip, frames, 0, quality, models))
    stock_seconds = np.mean([score.seconds for score in scores["stock"]])
    rows = []
    for tracker, by_clip in scores.items():
        ious = [score.iou for score in by_clip]
        seconds = np.mean([score.seconds for score in by_clip])
        with_keypoints = np.mean([score.seconds_with_keypoints for score in by_clip])
        speeds = format_numbers((float(stock_seconds / seconds), float(stock_seconds / with_keypoints)), 1)
        rows.append([tracker, *format_numbers((*ious, float(np.mean(ious)), float(seconds)), 3), *speeds])
    header = ["Tracker", *(clip.name for clip in clips), "Mean IoU", "s a frame", "Speed", "With keypoints too"]
    print_table(f"The first {len(frames)} frames, from a box on frame 0", header, rows)


def print_somersault(clip: MaskedClip, models: ModelCache) -> None:
    with tempfile.TemporaryDirectory() as folder:
        turning = make_somersault(clip, Path(folder))
        frames = range(len(turning.truth))
        qualities = Quality.FAST, Quality.DRAFT
        ious = [track_ours(turning, frames, len(frames) // 2, quality, models).iou for quality in qualities]
    rows = [[turning.name, *format_numbers(ious, 3)]]
    print_table("From a box in the frame that is upside down", ["Clip", "IoU, fast", "IoU, draft"], rows)


def main(davis: Path, *, stock: bool = True, best: bool = True, device: ComputeDevice = ComputeDevice.AUTO) -> None:
    clips = [read_clip(folder) for folder in sorted(davis.iterdir()) if folder.is_dir()]
    models = ModelCache(device)
    print_somersault(clips[1], models)  # This comes first, so that loading the models is not timed.
    if stock:
        print_beside_stock(clips, models, [quality for quality in Quality if best or quality is not Quality.BEST])


if __name__ == "__main__":
    typer.run(main)
