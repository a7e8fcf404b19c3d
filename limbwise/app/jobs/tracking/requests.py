"""Requests for the tracking jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass

from limbwise.app.jobs.runtime.settings import VideoTarget
from limbwise.core.labels import Prompt


@dataclass(frozen=True)
class RefreshKeypointsRequest:
    """Propose keypoints afresh in the masks and boxes that a video has."""

    target: VideoTarget


@dataclass(frozen=True)
class SegmentRequest:
    target: VideoTarget
    track: int
    frame: int
    part: str
    prompt: Prompt


@dataclass(frozen=True)
class FindPeopleRequest:
    target: VideoTarget
    frame: int


@dataclass(frozen=True)
class TrackPeopleRequest:
    """Both ways, each person starts from their anchor nearest to `at`. One way, they start from `at` if they can."""

    target: VideoTarget
    tracks: tuple[int, ...] | None
    """None is everyone, also those who have yet to be found."""
    frames: range
    at: int
    directions: tuple[int, ...] = (1, -1)
