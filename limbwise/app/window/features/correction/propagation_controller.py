"""After the user corrects a point, spread the correction to the frames round it."""

from limbwise.app.jobs.correction.requests import PropagateRequest, RefineRequest
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.core.labels import Point2D, PointState
from limbwise.core.pose import Track
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Spread


class PropagationController:
    """Runs a background job for each correction, and saves its answer in the same undo step."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._worker = app.workers.background
        self.is_on = True
        app.state.points_corrected.connect(self._propagate)

    def toggle(self) -> None:
        self.is_on = not self.is_on

    def refine(self) -> None:
        """Spread every label of the open video, such as those that were imported or merged."""
        app = self._app

        def report(count: int) -> None:
            app.messages.show(f"The labels changed the proposals of {format_count(count, 'pose')}.")

        if app.state.project and (video := app.state.video):
            request = RefineRequest(app.state.project.folder, video.id)
            app.inference.run_recorded("Spread all labels", video.id, request, report)

    def _propagate(self, track: Track, frame: int, names: tuple[str, ...]) -> None:
        state = self._app.state
        project = state.project
        if not project or not self.is_on or track.loose or self._app.player.count <= 1:
            return
        names = tuple(dict.fromkeys([*names, *self._cancel_earlier_jobs(project, track, frame)]))
        step = project.history.latest()
        corrected = _read_labels(project, track, frame, names)

        def save(spread: Spread) -> None:
            frames = spread.frames
            # If the correction has been undone or changed meanwhile, the answer no longer applies.
            if frames and state.project is project and _read_labels(project, track, frame, names) == corrected:
                with state.edit_or_raise(range(min(frames), max(frames) + 1), video_id=track.video):
                    project.labelling(state.annotator).store_propagated(track, spread, step)

        request = PropagateRequest(project.folder, track.id, frame, names)
        self._worker.submit(JobHandle("Spreading", request, urgent=True, on_done=save))

    def _cancel_earlier_jobs(self, project: Project, track: Track, frame: int) -> list[str]:
        """Cancel the jobs for this pose and return their points, so that one job serves a burst of nudges."""
        pose = project.folder, track.id, frame
        names: list[str] = []
        for job in list(self._worker.jobs):
            request = job.request
            if isinstance(request, PropagateRequest) and (request.project, request.track, request.frame) == pose:
                names += request.names
                self._worker.cancel(job)
        return names


def _read_labels(
    project: Project, track: Track, frame: int, names: tuple[str, ...]
) -> dict[str, tuple[PointState, Point2D | None]]:
    labels = project.poses.read_record(track.id, frame, proposals=False).point_labels
    return {name: (labels[name].state, labels[name].place) for name in names if name in labels}
