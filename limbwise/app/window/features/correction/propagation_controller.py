"""After a point is corrected, carry the correction to the frames round it."""

from limbwise.annotation.labels import Place, State
from limbwise.annotation.pose import Track
from limbwise.annotation.store.project import Project
from limbwise.app.jobs.answers import Spreads
from limbwise.app.jobs.messages import Spread
from limbwise.app.window.session import Session
from limbwise.app.window.worker_link import Running, WorkerLink


class Spreading:
    def __init__(self, session: Session, link: WorkerLink) -> None:
        self._session, self._link = session, link
        self.is_on = True
        session.corrected.connect(self._start)

    def toggle(self) -> None:
        self.is_on = not self.is_on

    def _start(self, track: Track, frame: int, names: tuple[str, ...]) -> None:
        session, project = self._session, self._session.project
        if not (project and self.is_on and names and session.player.count > 1) or track.loose:
            return
        # One run serves a burst of edits to a pose, such as nudges.
        for job in [job for job in self._link.jobs if isinstance(job.request, Spread)]:
            assert isinstance(job.request, Spread)
            if (job.request.project, job.request.track, job.request.frame) == (project.folder, track.id, frame):
                names = tuple(dict.fromkeys((*names, *job.request.names)))
                self._link.cancel(job)
        step, before = project.history.latest(), _labels(project, track, frame, names)

        def keep(points: Spreads) -> None:
            if session.project is project and points and _labels(project, track, frame, names) == before:
                project.labelling(session.annotator).spread(track, points, step)
                frames = [one for one, _ in points]
                shown = session.video and session.video.id == track.video
                session.refresh(range(min(frames), max(frames) + 1) if shown else range(0))

        self._link.submit(
            Running("Spreading", Spread(project.folder, track.id, frame, names), urgent=True, on_done=keep)
        )


def _labels(
    project: Project, track: Track, frame: int, names: tuple[str, ...]
) -> list[tuple[State, Place | None] | None]:
    stored = project.poses.stored(track.id, frame, proposals=False).point_labels
    return [(stored[name].state, stored[name].place) if name in stored else None for name in names]
