"""Requests for the tracking jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Job, Task
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.core.labels import MaskProposal, PointProposal, Prompt


@dataclass(frozen=True)
class SegmentResult:
    mask: MaskProposal
    points: dict[str, PointProposal]


@dataclass(frozen=True)
class RefreshKeypointsRequest(Request[int]):
    """Propose keypoints afresh in the masks and boxes that a video has."""

    target: VideoTarget

    def start(self) -> Job[int]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.refresh import refresh_keypoints

        return refresh_keypoints(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class SegmentRequest(Request[SegmentResult]):
    target: VideoTarget
    track: int
    frame: int
    part: str
    prompt: Prompt

    def start(self) -> Task[SegmentResult]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.segment import segment

        return segment(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class FindPeopleRequest(Request[list[int]]):
    target: VideoTarget
    frame: int

    def start(self) -> Job[list[int]]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.find_people import find_people

        return find_people(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class TrackPeopleRequest(Request[dict[int, int]]):
    """Both ways, each person starts from their anchor nearest to `at`. One way, they start from `at` if they can."""

    target: VideoTarget
    tracks: tuple[int, ...] | None
    """None is everyone, also those who have yet to be found."""
    frames: range
    at: int
    directions: tuple[int, ...] = (1, -1)

    def start(self) -> Job[dict[int, int]]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.track_people import track_people

        return track_people(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class LoadModelsRequest(Request[tuple[str, str]]):
    settings: ModelSettings

    def start(self) -> Task[tuple[str, str]]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache

        return shared_model_cache(self.settings.device).load(self.settings)
