"""Find and track people in the open video, and refresh or clear its proposals."""

from limbwise.app.jobs.tracking.requests import FindPeopleRequest, RefreshKeypointsRequest, TrackPeopleRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.selection import Tool
from limbwise.progress import format_count

FORWARDS = (1,)
BACKWARDS = (-1,)
BOTH_WAYS = (1, -1)


class TrackingController:
    """Starts the jobs. Their proposals are saved as they come, and each job is one undo step."""

    def __init__(self, app: AppContext) -> None:
        self._app = app

    def find_people(self) -> None:
        app = self._app
        frame = app.player.frame
        if video := app.inference.video_target():
            request = FindPeopleRequest(video, frame)
            app.inference.run_recorded("Find people", video.video, request, lambda ids: self._report_found(ids, frame))

    def track_everyone(self, frames: range | None = None) -> None:
        """Track through these frames, or else the selected range, or else the whole video."""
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
        note = f"Tracking is done{where}. Press N for the frames most worth a look, correct them, accept, and export."
        app.inference.run_recorded(title, video.video, request, lambda _: app.messages.show(note))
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
        app.messages.show(text)
