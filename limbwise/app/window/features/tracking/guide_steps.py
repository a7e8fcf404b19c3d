"""The guide's steps that find someone, and track them."""

from limbwise.app.jobs.tracking.requests import FindPeopleRequest, TrackPeopleRequest
from limbwise.app.window.features.tracking.controller import TrackingController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStep


class TrackingSteps:
    """Each is a wait while its job runs."""

    def __init__(self, app: AppContext, tracking: TrackingController) -> None:
        self._app = app
        self._tracking = tracking

    def find_search_step(self) -> GuideStep | None:
        if self._app.has_pose():
            return None
        if self._is_running(FindPeopleRequest) or self._is_running(TrackPeopleRequest):
            return GuideStep("Looking for people…", "You can play the video meanwhile.")
        hint = "Nobody is outlined here. Look through the whole video, or click someone with Add person."
        return GuideStep("Find and track everyone", hint, self._tracking.track_everyone)

    def find_tracking_step(self) -> GuideStep | None:
        track = self._app.selection.track
        if self._is_running(TrackPeopleRequest):
            return GuideStep("Tracking…", "The timeline fills as it goes. You can watch and correct meanwhile.")
        if not track or self._app.player.count == 1 or self._tracking.has_tracked(track):
            return None
        hint = f"Next, track {track.name} through the video. To work on someone else, click them first."
        return GuideStep("Track this person", hint, self._tracking.track_selected)

    def _is_running(self, kind: type[FindPeopleRequest | TrackPeopleRequest]) -> bool:
        """Say whether there is such a job for the open video."""
        requests = (job.request for job in self._app.workers.models.jobs)
        return any(isinstance(request, kind) and self._app.state.is_open(request.target.video) for request in requests)
