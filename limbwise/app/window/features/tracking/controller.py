"""Find and track people in the open video, and refresh or clear its proposals."""

import numpy as np

from limbwise.app import batch_proposals
from limbwise.app.jobs.tracking.requests import FindPeopleRequest, RefreshKeypointsRequest, TrackPeopleRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.selection import Tool
from limbwise.core.pose import Track
from limbwise.progress import format_count

FORWARDS = (1,)
BACKWARDS = (-1,)
BOTH_WAYS = (1, -1)


class TrackingController:
    """Starts the jobs. Their proposals are saved as they come, and each job is one undo step."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._tracked: set[str] = set()
        """The UUIDs of the tracks that tracking has been run to its end for."""

    def has_tracked(self, track: Track) -> bool:
        """Say whether this person is in several frames, or tracking has found them in no other."""
        return track.uuid in self._tracked or int(np.count_nonzero(self._app.state.coverage[track.id])) > 1

    def find_people(self) -> None:
        app = self._app
        frame = app.player.frame
        if video := app.inference.video_target():
            request = FindPeopleRequest(video, frame)
            app.inference.run_recorded("Find people", video.video, request, lambda ids: self._report_found(ids, frame))

    def track_everyone(self, frames: range | None = None) -> None:
        """Track through these frames, or else the selected range, or else the whole video."""
        if self._app.state.is_photographs:
            self._find_everyone(frames or self._app.selection.span or range(self._app.player.count))
        else:
            self._track("Track everyone", None, BOTH_WAYS, frames)

    def track_selected(self, directions: tuple[int, ...] = BOTH_WAYS) -> None:
        if pose := self._app.selection.pose:
            self._track(f"Track {pose.track.name}", (pose.track.id,), directions, None)

    def refresh_proposals(self) -> None:
        app = self._app

        def report(count: int) -> None:
            app.messages.show(f"Refreshed {format_count(count, 'pose')}. No label has changed.")

        if video := app.inference.video_target():
            app.inference.run_recorded("Refresh proposals", video.video, RefreshKeypointsRequest(video), report)

    def clear_proposals(self) -> None:
        app = self._app
        if video := app.state.video:
            with app.state.edit() as project:
                project.track_edits.clear_proposals(video.id)
                app.messages.show("This video's proposals are cleared. Undo brings them back.")

    def _find_everyone(self, frames: range) -> None:
        app = self._app
        project = app.state.project
        video = app.inference.video_target()
        if not (project and video):
            return
        request = TrackPeopleRequest(video, None, frames, frames.start)

        def report(_: object) -> None:
            batch_proposals.record_done(project, request)
            app.messages.show("The pictures have been searched. Press N to go from person to person.")

        app.inference.run_recorded("Find everyone", video.video, request, report)

    def _track(
        self, title: str, track_ids: tuple[int, ...] | None, directions: tuple[int, ...], frames: range | None
    ) -> None:
        app = self._app
        video = app.inference.video_target()
        if not video:
            return
        frames = frames or app.selection.span
        request = TrackPeopleRequest(video, track_ids, frames or range(app.player.count), app.player.frame, directions)
        where = f" in frames {frames[0]} to {frames[-1]}" if frames else ""

        def report(_: object) -> None:
            tracks = [track for track in app.state.tracks if track_ids is None or track.id in track_ids]
            self._tracked |= {track.uuid for track in tracks if np.count_nonzero(app.state.coverage[track.id]) == 1}
            app.messages.show(f"Tracking is done{where}. Next, check the frames most worth a look.")

        app.inference.run_recorded(title, video.video, request, report)
        app.selection.use_tool(Tool.POINTS)

    def _report_found(self, track_ids: list[int], frame: int) -> None:
        app = self._app
        if not track_ids:
            app.messages.show(
                f"Found nobody new in frame {frame}. "
                "'Track everyone' looks through the whole video, and 'Add person' takes a click."
            )
            return
        text = f"Found {format_count(len(track_ids), 'person', 'people')} in frame {frame}."
        coverage = app.state.coverage
        if track_ids[0] in coverage and not all(covered[frame] for covered in coverage.values()):
            text += " If one is already listed from another frame, tracking joins the two."
            if app.selection.pose and app.selection.pose.is_empty:
                app.selection.select(track_ids[0])
        elif len(track_ids) > 1 and set(track_ids) == set(coverage):
            text += self._select_largest()
        app.messages.show(text)

    def _select_largest(self) -> str:
        """Select the person whom a new video is most likely of, and return a sentence that says so."""
        largest = max(self._app.state.poses, key=lambda pose: pose.area or 0, default=None)
        if not (largest and largest.area):
            return ""
        self._app.selection.select(largest.track.id)
        return f" {largest.track.name} is the largest, and is selected. Click anyone else to work on them."
