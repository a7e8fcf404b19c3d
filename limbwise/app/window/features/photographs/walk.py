"""Go through the people in a folder of photographs, one by one."""

from collections.abc import Iterator

from limbwise.app import batch_proposals
from limbwise.app.jobs.tracking.requests import FindPeopleRequest, TrackPeopleRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStep
from limbwise.core.pose import Pose

_CHECK_HINT = "Drag a point to correct it, and right-click a hidden one. N passes over this person."
_SEARCH_HINT = "Nobody is outlined here. Search all the pictures, or click someone with Add person."


class PictureWalk:
    """The guide's steps for photographs, and what N does in them."""

    def __init__(self, app: AppContext) -> None:
        self._app = app

    def go(self, direction: int) -> None:
        """Go to the next person who has proposals for 1, or the previous for -1. With none, go on one picture."""
        app = self._app
        pose = next((pose for pose in self._iter_poses(direction) if pose.has_proposals), None)
        if pose:
            app.selection.go_to(pose.track.id, pose.frame, None)
        elif 0 <= app.player.wanted + direction < app.player.count and not self._is_searched():
            app.player.step(direction)
        else:
            app.messages.show(f"Nobody {'after' if direction > 0 else 'before'} this person is waiting to be checked.")

    def find_search_step(self) -> GuideStep | None:
        app = self._app
        if not app.state.is_photographs or app.has_pose():
            return None
        if any(isinstance(job.request, FindPeopleRequest | TrackPeopleRequest) for job in app.workers.models.jobs):
            return GuideStep("Looking for people…", "You can check the pictures that are done meanwhile.")
        if self._is_searched():
            hint = "Nobody was found here. Click anyone who was missed with Add person, or go on."
            return GuideStep("Next person", hint, lambda: self.go(1))
        return GuideStep("Find everyone", _SEARCH_HINT, app.actions["track_all"].trigger)

    def find_checking_step(self) -> GuideStep | None:
        pose = self._app.selection.pose
        if not (self._app.state.is_photographs and pose):
            return None
        if pose.has_proposals:
            return GuideStep("Accept, and go on", _CHECK_HINT, self._accept_and_go_on)
        return GuideStep("Next person", f"{pose.track.name} is labelled.", lambda: self.go(1))

    def _accept_and_go_on(self) -> None:
        self._app.actions["accept"].trigger()
        self.go(1)

    def _is_searched(self) -> bool:
        state = self._app.state
        if not (state.project and state.video):
            return False
        return not batch_proposals.list_pending_requests(state.project, state.video, self._app.inference.settings)

    def _iter_poses(self, direction: int) -> Iterator[Pose]:
        """Yield the poses beyond the selected one, in the kept pictures."""
        app = self._app
        project = app.state.project
        video = app.state.video
        if not (project and video):
            return
        current = app.player.wanted
        for frame in range(current, app.player.count if direction > 0 else -1, direction):
            if not any(frame in kept for kept in app.state.kept_ranges):
                continue
            poses = project.poses.in_frame(video.id, frame)[::direction]
            track_ids = [pose.track.id for pose in poses]
            if frame == current and app.selection.track_id in track_ids:
                poses = poses[track_ids.index(app.selection.track_id) + 1 :]
            yield from poses
