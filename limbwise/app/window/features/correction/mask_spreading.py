"""After the user corrects a mask in a tracked stretch, track again from it through the frames round it."""

from PySide6.QtCore import QObject, QTimer

from limbwise.app.jobs.tracking.requests import TrackPeopleRequest
from limbwise.app.window.features.correction.propagation_controller import PropagationController
from limbwise.app.window.shell.context import AppContext
from limbwise.core.labels import BODY, SAM_PREFIX
from limbwise.core.pose import Track
from limbwise.store.project import Project
from limbwise.video.index import mean_fps

_REACH_SECONDS = 1
_PAUSE_MS = 3000


class MaskSpreading(QObject):
    """A mask often takes several clicks or strokes, so this waits until the user pauses or leaves the frame."""

    def __init__(self, app: AppContext, propagation: PropagationController) -> None:
        super().__init__()
        self._app = app
        self._propagation = propagation
        self._waiting: tuple[Track, int, str] | None = None
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._start)
        app.state.mask_corrected.connect(self._wait)
        app.state.video_closing.connect(self._forget)
        app.player.moved.connect(self._start)

    def _wait(self, track: Track, frame: int, part: str) -> None:
        if self._waiting and self._waiting[:2] != (track, frame):
            self._start()
        project = self._app.state.project
        if not (project and self._propagation.is_on and self._app.state.is_open(track.video)) or track.loose:
            return
        # Frames that are tracked from now on already follow from this mask.
        if len(_find_tracked_frames(project, track, frame, 1)) > 1:
            self._waiting = track, frame, part
            self._timer.start()

    def _forget(self) -> None:
        self._waiting = None

    def _start(self) -> None:
        app = self._app
        waiting, self._waiting = self._waiting, None
        project = app.state.project
        if not (waiting and project and (target := app.inference.video_target())):
            return
        track, frame, part = waiting
        is_undone = part not in project.poses.read_record(track.id, frame, proposals=False).mask_labels
        reach = max(round(_REACH_SECONDS * mean_fps(project.videos.index(track.video))), 1)
        frames = _find_tracked_frames(project, track, frame, reach)
        if len(frames) > 1 and not is_undone:
            request = TrackPeopleRequest(target, (track.id,), frames, frame)
            app.inference.run_recorded("Spread the mask", track.video, request)


def _find_tracked_frames(project: Project, track: Track, frame: int, reach: int) -> range:
    first, last = (_find_tracked_end(project, track, frame, step * reach) for step in (-1, 1))
    return range(first, last + 1)


def _find_tracked_end(project: Project, track: Track, frame: int, reach: int) -> int:
    """Return the last frame within this many that SAM has tracked the person into without a break."""
    step = 1 if reach > 0 else -1
    for other in range(frame + step, frame + reach + step, step):
        if not project.poses.read_mask_model(track.id, other, BODY).startswith(SAM_PREFIX):
            return other - step
    return frame + reach
