"""Tell the frames that show all of a person from those in which they are entering or leaving."""

import numpy as np

from limbwise.app.window.state.project_state import ProjectState
from limbwise.core.pose import Track

_AREA_SAMPLES = 9
_MIN_AREA_FRACTION = 0.7
_EDGE_PIXELS = 2


class FullView:
    """It remembers its answers while the video is open, since the guide asks at every frame."""

    def __init__(self, state: ProjectState) -> None:
        self._state = state
        self._answers: dict[tuple[int, int], bool] = {}
        self._usual_areas: dict[int, float] = {}
        state.video_closing.connect(self._answers.clear)
        state.video_closing.connect(self._usual_areas.clear)

    def holds(self, track: Track, frame: int) -> bool:
        """Say whether the person's mask is clear of the frame's sides, and not much smaller than usual."""
        if (track.id, frame) not in self._answers:
            self._answers[track.id, frame] = self._judge(track, frame)
        return self._answers[track.id, frame]

    def _judge(self, track: Track, frame: int) -> bool:
        project = self._state.project
        assert project
        mask = project.poses.for_track(track, frame).mask
        width, _ = project.videos.index(track.video).size(frame)
        left, _, right, _ = mask.box
        if left <= _EDGE_PIXELS or right >= width - _EDGE_PIXELS:
            return False
        if track.id not in self._usual_areas:
            samples = [frame, *project.poses.sample_proposed_frames(track.id, _AREA_SAMPLES)]
            areas = [project.poses.for_track(track, sample).mask.area for sample in samples]
            self._usual_areas[track.id] = float(np.median(areas))
        return mask.area >= _MIN_AREA_FRACTION * self._usual_areas[track.id]
