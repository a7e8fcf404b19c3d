"""Requests for the tracking jobs. The window imports these, so each imports its job only when started."""

from collections.abc import Mapping
from dataclasses import dataclass

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Job, Task
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.core.labels import MaskProposal, PointProposal, Prompt


@dataclass(frozen=True)
class SegmentResult:
    """The part's new mask, and the person's keypoints with it."""

    mask: MaskProposal
    points: Mapping[str, PointProposal]
    limb_masks: Mapping[str, MaskProposal]
    """The keypoint model's mask of the prosthesis that each limb would wear, where it has no outline."""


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
    """Outline one part of a person, the body or a prosthesis, from clicks or a box."""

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
class PrepareRequest(Request[None]):
    """Get ready for finding and tracking and, first, for any click that is expected on a frame."""

    target: VideoTarget
    frame: int
    track: int | None
    """Whose mask the click would correct. None is someone new."""
    expects_click: bool

    def start(self) -> Task[None]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.prepare import prepare

        return prepare(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class FindPeopleRequest(Request[list[int]]):
    """Start a track for everyone in a frame who has none. The result lists the new tracks."""

    target: VideoTarget
    frame: int

    def start(self) -> Job[list[int]]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.find_people import find_people

        return find_people(self, shared_model_cache(self.target.settings.device))


@dataclass(frozen=True)
class TrackPeopleRequest(Request[dict[int, int]]):
    """Track people through the kept ones of `frames`. The result maps each duplicate track to the one that it joined.

    In both directions, each person starts from their anchor nearest to `at`. In one, they start from `at` if they can.
    """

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
    """Load the models ahead of the first click. The result is their device's name, and why a GPU is unused."""

    settings: ModelSettings

    def start(self) -> Task[tuple[str, str]]:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache

        return shared_model_cache(self.settings.device).load(self.settings)
