"""Relate a video's own time to real time."""

from contextlib import suppress
from dataclasses import dataclass

from limbwise.errors import LimbwiseError
from limbwise.store.project import Project
from limbwise.video.capture_rate import CAPTURE_RATE_FIELD, parse_capture_rate, read_capture_rate
from limbwise.video.index import mean_fps

_MIN_TAGGED_SLOWDOWN = 1.75
"""Phones tag ordinary videos too, with a rate that they fall short of in dim light. There the timestamps are right."""


@dataclass(frozen=True)
class VideoTiming:
    """How a video was captured."""

    fps: float
    """Frames in each real second."""
    slowdown: float = 1
    """Seconds of video for each real second."""
    is_stated: bool = False
    """Whether a user gave the rate."""


def read_timing(project: Project, video: int, capture_rate: float | None = None) -> VideoTiming:
    """Take the capture rate that is given, or else the video's field, or the phone's tag, or the rate of playing."""
    playing_rate = mean_fps(project.videos.index(video))
    with suppress(LimbwiseError):
        rate = capture_rate or parse_capture_rate(project.curation.fields(video).get(CAPTURE_RATE_FIELD, ""))
        return VideoTiming(rate, rate / playing_rate, is_stated=True)
    with suppress(LimbwiseError):
        tagged = read_capture_rate(project.videos.source(video).path)
        if tagged and max(tagged / playing_rate, playing_rate / tagged) >= _MIN_TAGGED_SLOWDOWN:
            return VideoTiming(tagged, tagged / playing_rate)
    return VideoTiming(playing_rate)
