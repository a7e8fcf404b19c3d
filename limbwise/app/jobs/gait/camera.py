"""Follow the camera's motion through the frames in which a track is measured."""

from contextlib import closing
from functools import lru_cache

import numpy as np

from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Floats
from limbwise.core.pose import Track, bounding_box
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.camera_motion import Background, measure_shift

_FRAMES_PER_REPORT = 10
_MIN_MEASURED_FRACTION = 0.8
_REMEMBERED_TRACKS = 8


def follow_camera(project: Project, track: Track, frames: list[int]) -> Task[Floats | None]:
    """Return frames x 2: how many pixels the background has moved since the first of these rising frames.

    The result is None if the video cannot be read, or too little of its background can be followed.
    """
    try:
        shifts = yield from _measure_shifts(project, track, frames)
    except LimbwiseError:  # Labels can be measured without their video.
        return None
    steps = np.array([shifts.get(frame, (np.nan, np.nan)) for frame in frames[:-1]]).reshape(-1, 2)
    is_measured = np.isfinite(steps[:, 0])
    if is_measured.sum() < max(_MIN_MEASURED_FRACTION * len(steps), 1):
        return None
    measured_frames = np.array(frames[:-1])[is_measured]
    filled = np.stack([np.interp(frames[:-1], measured_frames, axis) for axis in steps[is_measured].T], 1)
    return np.asarray(np.vstack([np.zeros(2), filled * np.diff(frames)[:, None]]).cumsum(0))


def _measure_shifts(project: Project, track: Track, frames: list[int]) -> Task[dict[int, Floats]]:
    """Return the shift from each frame to the next, where both are among `frames`."""
    source = project.videos.source(track.video)
    shifts = _remember_shifts(source.fingerprint, track.uuid)
    starts = sorted({frame - 1 for frame in frames}.intersection(frames).difference(shifts))
    backgrounds: dict[int, Background] = {}
    with closing(source.open_reader()) as reader:
        for done, frame in enumerate(starts):
            if done % _FRAMES_PER_REPORT == 0:
                yield Progress("Measuring the camera's motion", done, len(starts))
            backgrounds = {
                number: backgrounds.get(number) or Background.from_picture(reader.read(number))
                for number in (frame, frame + 1)
            }
            poses = sorted(project.poses.in_frame(track.video, frame), key=lambda pose: pose.track.id != track.id)
            if boxes := [box for pose in poses if (box := pose.box or bounding_box(pose.placed.values()))]:
                shifts[frame] = measure_shift(backgrounds[frame], backgrounds[frame + 1], boxes)
    return shifts


@lru_cache(maxsize=_REMEMBERED_TRACKS)
def _remember_shifts(fingerprint: str, track: str) -> dict[int, Floats]:
    """The window measures again after each correction, which must not decode the video again."""
    return {}
