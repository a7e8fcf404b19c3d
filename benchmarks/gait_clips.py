"""Real clips of one whole-bodied person, tracked as `limbwise annotate` tracks them."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import shared_model_cache
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.video.source import VideoSource, open_source
from limbwise.video.writer import mp4_writer


@dataclass(frozen=True)
class Clip:
    """A video, the frames of it that are measured, and the person's box in the first of them."""

    name: str
    file: str | None
    """Within the data folder. None is the sample clip."""
    frames: range
    first_box: Box
    pan: int = 0
    """If not 0, a narrower window is cut from the video, which moves left by this many pixels a frame."""

    def locate(self, data: Path) -> Path:
        return data / self.file if self.file else run_job(open_sample()).path

    def find_window_left(self, row: int) -> int:
        """Return where the window begins, in the measured frame with this row."""
        return self.pan * (len(self.frames) - 1 - row)


OPENCAP_WALK = Clip("opencap-walk", "laboratory/opencap-walk.mp4", range(0, 75, 2), (490, 562, 636, 946))
OPENCAP_SQUAT = Clip("opencap-squat", "laboratory/opencap-squat.mp4", range(0, 808, 4), (266, 523, 425, 1080))
SAMPLE = Clip("sample", None, range(60, 189), (1310, 520, 1520, 970))
SIDE_WALK = Clip("side_walk", "videos/side_walk.mp4", range(44, 164), (1080, 240, 1240, 660))
TREADMILL_RUN = Clip("treadmill_run", "videos/treadmill_run.mp4", range(100), (190, 600, 440, 1250))


def track_clip(data: Path, clip: Clip, model: str, folder: Path) -> Path:
    """Return the folder of a project in which the clip is tracked. One that is there already is kept."""
    if not (folder / "coco.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        source, frames = run_job(open_source(clip.locate(data))), clip.frames
        if frames.step > 1 or clip.pan:
            source, frames = _cut_video(source, clip, folder / f"{clip.name}.mp4"), range(len(frames))
        left, top, right, bottom = clip.first_box
        box = left - clip.find_window_left(0), top, right - clip.find_window_left(0), bottom
        plan = AnnotationPlan(source, frames, frames[0], ModelSettings(keypoints=model), box, Anatomy(declared=True))
        run_job(annotate(plan, folder / "project", folder / "coco.json", "benchmark", shared_model_cache()))
    return folder / "project"


def _cut_video(source: VideoSource, clip: Clip, out: Path) -> VideoSource:
    width, height = source.index.size(0)
    width -= clip.find_window_left(0)
    fps = (len(clip.frames) - 1) / (source.index.timestamp(clip.frames[-1]) - source.index.timestamp(clip.frames[0]))
    with closing(source.open_reader()) as reader, mp4_writer(out, (width, height), fps) as write:
        for row, frame in enumerate(clip.frames):
            write(reader.read(frame)[:, clip.find_window_left(row) :][:, :width])
    return run_job(open_source(out))
