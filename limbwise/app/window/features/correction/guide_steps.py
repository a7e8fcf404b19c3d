"""The guide's steps that show the few frames of a track that matter most."""

import itertools
from collections.abc import Iterator
from functools import partial

from limbwise.analysis.quality.checks import MIN_FLAG_WEIGHT, SAME_FLAG_FRAMES, QualityFlag
from limbwise.app.window.features.correction.full_view import FullView
from limbwise.app.window.features.correction.quality_monitor import QualityMonitor
from limbwise.app.window.features.correction.suggestion_queue import SuggestionQueue
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStep
from limbwise.core.pose import Track
from limbwise.core.skeleton import JOINT_GROUPS

_MAX_OFFERED_FRAMES = 3
_MAX_CANDIDATES = 60
_HINT = "Drag a wrong point to where it belongs, and the frames round it follow. N goes on to further doubts."


class CheckingSteps:
    """Offers the strongest doubts about the body, from different moments. Those about the face are left to N.

    Frames that show the whole person come first: the model errs most as they enter and leave, where it matters least.
    """

    def __init__(self, app: AppContext, monitor: QualityMonitor, suggestions: SuggestionQueue) -> None:
        self._app = app
        self._monitor = monitor
        self._suggestions = suggestions
        self._full_view = FullView(app.state)
        monitor.changed.connect(app.guide.changed)

    def find_step(self) -> GuideStep | None:
        track = self._app.selection.track
        if not track:
            return None
        visited = self._suggestions.list_visited_frames(track)
        flags = self._choose_flags(track, visited)
        if flags:
            text = f"Check frame {len(visited) + 1} of {len(visited) + len(flags)}"
            return GuideStep(text, _HINT, partial(self._suggestions.visit, flags[0]))
        if self._monitor.is_checking_widely and not visited:
            return GuideStep("Looking for doubts…", _HINT)
        return None

    def _choose_flags(self, track: Track, visited: list[int]) -> list[QualityFlag]:
        frames = list(visited)
        chosen = []
        candidates = list(itertools.islice(self._iter_body_flags(track), _MAX_CANDIDATES))
        in_full_view = (flag for flag in candidates if self._full_view.holds(track, flag.frame))
        for flag in itertools.chain(in_full_view, candidates):
            if len(frames) >= _MAX_OFFERED_FRAMES:
                break
            if all(abs(flag.frame - frame) > SAME_FLAG_FRAMES for frame in frames):
                frames.append(flag.frame)
                chosen.append(flag)
        return chosen

    def _iter_body_flags(self, track: Track) -> Iterator[QualityFlag]:
        for flag in self._monitor.ranked:
            if flag.weight < MIN_FLAG_WEIGHT:
                return
            is_of_body = flag.track == track.id and flag.point not in JOINT_GROUPS["Head"]
            if is_of_body and any(flag.frame in kept for kept in self._app.state.kept_ranges):
                yield flag
